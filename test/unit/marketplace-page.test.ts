import path from 'node:path';
import { parseHTML } from 'linkedom';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { selfContainedPage } from '../../scripts/marketplace-page';

const root = path.resolve(import.meta.dirname, '../..');
const markdown = selfContainedPage(root);
const { document } = parseHTML(`<body>${new MarkdownIt({ html: true }).render(markdown)}</body>`);
const attributes = (tag, name) =>
  [...document.querySelectorAll(`${tag}[${name}]`)].map((one) => one.getAttribute(name));

test('it has no picture that VS Code would show as broken', () => {
  expect(attributes('img', 'src').filter((source) => !source.startsWith('https:'))).toEqual([]);
});

test('every link leads to the web, or to a heading of the page', () => {
  const targets = new Set(attributes('a', 'id').map((id) => `#${id}`));
  const links = attributes('a', 'href');
  expect(links).toContain('#docs-clients');
  expect(links.filter((link) => !/^https?:/.test(link) && !targets.has(link))).toEqual([]);
});

test('it does not open with the commands that build from source', () => {
  expect(markdown.slice(0, markdown.indexOf('\n## '))).not.toMatch(/^npm (start|test|run)/m);
});
