import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { sameAsChrome, wordsOfHtml, wordsOfMarkdown, overlap } from '../support/agreement';
import { articles } from '../support/corpus';
import { useEngine } from '../support/engine';

const t = useEngine();
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const percent = (share) => `${(share * 100).toFixed(1)}%`;

test(
  'real articles: roles and names agree with Chrome, Markdown holds the article, and results are in budget',
  { timeout: 400_000 },
  async ({ skip }) => {
    skip(articles.length === 0, 'WEB_DEBUG_CORPUS is not set');
    const rows = [];
    for (const { name, source, expected } of articles) {
      t.site.routes[`/${name}`] = source;
      await t.text('navigate', { url: t.site.url(`/${name}`), wait_until: 'load' });
      const controls = await sameAsChrome(t.runtime.tabs.current(t.caller));
      const { markdown } = await t.data('fetch_page', { format: 'markdown' });
      const words = overlap(wordsOfHtml(expected), wordsOfMarkdown(markdown));
      const calls = [
        ['read_page'],
        ['read_page', { filter: 'interactive' }],
        ['find', { query: 'link' }],
        ['query_dom', { selector: 'p, a' }],
        ['page_errors'],
        ['page_network'],
        ...['html', 'text', 'markdown'].map((format) => ['fetch_page', { format }]),
      ];
      let tokens = 0;
      for (const [tool, args] of calls) tokens = Math.max(tokens, encode(await t.text(tool, args)).length);
      rows.push({ name, ...controls, ...words, tokens });
    }
    const total = (field) => rows.reduce((sum, row) => sum + row[field], 0);
    const scores = {
      controls: total('agreed') / total('total'),
      recall: mean(rows.map((row) => row.recall)),
      precision: mean(rows.map((row) => row.precision)),
    };
    const tokens = Math.max(...rows.map((row) => row.tokens));
    console.log(
      `Controls agree: ${percent(scores.controls)} of ${total('total')}. Markdown recall ${percent(scores.recall)}, precision ${percent(scores.precision)}. Largest result: ${tokens} tokens.`,
    );
    expect(scores.controls, rows.flatMap((row) => row.differences.slice(0, 3)).join('\n')).toBeGreaterThanOrEqual(0.98);
    expect(scores.recall).toBeGreaterThanOrEqual(0.95);
    expect(scores.precision).toBeGreaterThanOrEqual(0.95);
    expect(tokens).toBeLessThanOrEqual(5000);
  },
);
