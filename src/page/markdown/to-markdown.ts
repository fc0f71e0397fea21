/// <reference lib="dom" />
import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import Turndown from 'turndown';
import { oneLine } from '../../base/text';
import type { MarkdownJob } from './converter';

const SAFE_SCHEMES = ['http:', 'https:', 'mailto:', 'tel:'];
const LANGUAGE_CLASS = /(?:^|\s)(?:language-|lang-|highlight-source-|brush:\s*)([\w+#.-]+)/;
const MAX_COLSPAN = 50;
// An article this short is probably a fragment of a page that is not an article.
const MIN_ARTICLE_LENGTH = 200;

const all = <T extends Element = HTMLElement>(root: ParentNode, css: string) =>
  Array.from(root.querySelectorAll<T>(css));

function safeUrl(address: string | null, base: string): string | undefined {
  const url = address !== null && URL.canParse(address, base) ? new URL(address, base) : undefined;
  const allowed =
    url && (SAFE_SCHEMES.includes(url.protocol) || (url.protocol === 'file:' && base.startsWith('file:')));
  return allowed
    ? url.href.replace(/[()\s<>]/g, (mark) => `%${mark.charCodeAt(0).toString(16).padStart(2, '0')}`)
    : undefined;
}

function resolveAddresses(document: Document, base: string): void {
  for (const [css, attribute] of [
    ['a', 'href'],
    ['img', 'src'],
  ] as const) {
    for (const element of all(document, css)) {
      const url = safeUrl(element.getAttribute(attribute), base) ?? safeUrl(element.getAttribute('data-src'), base);
      element.removeAttribute('title');
      if (url) element.setAttribute(attribute, url);
      else element.removeAttribute(attribute);
    }
  }
}

/** Highlighters name the language in many places, and split code into elements that an extractor takes for clutter. */
function simplifyCode(document: Document): void {
  for (const pre of all(document, 'pre')) {
    const named = [pre.querySelector('code'), pre, pre.parentElement, pre.parentElement?.parentElement].map(
      (element) =>
        LANGUAGE_CLASS.exec(element?.getAttribute('class') ?? '')?.[1] ??
        element?.getAttribute('data-language') ??
        element?.getAttribute('data-lang'),
    );
    for (const lineBreak of all(pre, 'br')) lineBreak.replaceWith(document.createTextNode('\n'));
    const code = document.createElement('code');
    code.textContent = pre.textContent;
    code.className = `language-${/^[\w+#.-]*/.exec(named.find(Boolean) ?? '')?.[0]}`;
    pre.textContent = '';
    pre.appendChild(code);
  }
}

/** Math is rendered twice, visually and for screen readers, and Readability discards the hidden copy. */
function simplifyFormulas(document: Document): void {
  for (const formula of all(document, 'mjx-container, .katex')) {
    const source = formula.querySelector('annotation') ?? formula.querySelector('math');
    if (source) formula.replaceWith(document.createTextNode(source.textContent));
  }
}

// Turndown's GFM plugins fall back to raw HTML for a table without a header row, and that would pass any link through.
function tableToMarkdown(table: HTMLElement, turndown: Turndown): string {
  const rows = all(table, 'tr').map((row) =>
    Array.from(row.children).flatMap((cell) => {
      const span = Math.min(Math.max(Number(cell.getAttribute('colspan')) || 1, 1), MAX_COLSPAN);
      return [
        oneLine(turndown.turndown(cell as HTMLElement)).replaceAll('|', '\\|'),
        ...Array<string>(span - 1).fill(''),
      ];
    }),
  );
  const width = rows.reduce((widest, cells) => Math.max(widest, cells.length), 1);
  const line = (cells: string[], filler = '') =>
    `| ${Array.from({ length: width }, (_, at) => cells[at] ?? filler).join(' | ')} |`;
  const header = table.querySelector('tr')?.querySelector('th') ? rows.shift() : undefined;
  const caption = turndown.escape(oneLine(table.querySelector('caption')?.textContent ?? ''));
  return `\n\n${caption}\n\n${[line(header ?? []), line([], '---'), ...rows.map((cells) => line(cells))].join('\n')}\n\n`;
}

function createTurndown(): Turndown {
  const turndown = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-', hr: '---' });
  const escape = turndown.escape.bind(turndown);
  // Text that looks like markup must stay text.
  turndown.escape = (text) => escape(text).replace(/<(?=[a-z/!?])/gi, '\\<');
  const holdsData = (node: HTMLElement) =>
    node.nodeName === 'TABLE' && !node.querySelector('table, pre, h1, h2, h3') && all(node, 'td, th').length > 1;
  return turndown
    .remove(['head', 'title'])
    .addRule('strikethrough', { filter: ['del', 's'], replacement: (content) => `~~${content}~~` })
    .addRule('empty link', {
      filter: (node) => node.nodeName === 'A' && !node.textContent.trim() && !node.querySelector('img'),
      replacement: () => '',
    })
    .addRule('table', { filter: holdsData, replacement: (_content, table) => tableToMarkdown(table, turndown) });
}

export function toMarkdown({ html, url, extractArticle }: MarkdownJob): string {
  const parse = () => {
    // Outside a table the tags of a row would be dropped.
    const body = /^<t(r|body|head)[\s>]/.test(html) ? `<table>${html}</table>` : html;
    const { document } = parseHTML(html.startsWith('<html') ? html : `<html><body>${body}</body></html>`);
    resolveAddresses(document, url);
    simplifyCode(document);
    simplifyFormulas(document);
    return document;
  };
  const article = extractArticle ? new Readability(parse(), { keepClasses: true }).parse() : undefined;
  const isArticle = article?.content && (article.length ?? 0) >= MIN_ARTICLE_LENGTH;
  return createTurndown().turndown(isArticle ? (article.content ?? '') : parse().body.innerHTML);
}
