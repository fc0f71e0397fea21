import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { tablePage } from '../support/corpus';
import { useEngine } from '../support/engine';

const t = useEngine();

test(
  'on 20,000 rows every default result is in budget, the end is shown, and find reaches any row',
  { timeout: 180_000 },
  async () => {
    await t.text('navigate', { url: t.site.url(t.site.add(tablePage(20_000))), timeout: 120_000 });
    const run = (tool, args = {}) => t.text(tool, { ...args, timeout: 120_000 });
    const text = await run('read_page');
    expect(text).toMatch(
      /row: 1 \| Customer 1 \| user1@example.com \| \$10.00 \| button "Edit" \[e\d+\]\n[^]*… 19\d\d\d more rows\n[^]*row: 20000 [^]*Back to top/,
    );
    const results = [
      text,
      await run('read_page', { filter: 'interactive' }),
      await run('fetch_page'),
      await run('fetch_page', { format: 'text' }),
      await run('query_dom', { selector: 'tr' }),
      await run('find', { query: 'edit' }),
    ];
    for (const result of results) expect(encode(result).length).toBeLessThanOrEqual(5000);
    expect(await run('find', { query: 'Customer 20000' })).toMatch(/^row \[e\d+\]: 20000 \| Customer 20000 /);
    expect(await run('find', { query: 'customer 1234' })).toMatch(/^row \[e\d+\]: 1234 /);
  },
);
