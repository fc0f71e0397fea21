import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';

const root = path.join(import.meta.dirname, '../..');
const pages = ['.', 'docs'].flatMap((folder) =>
  fs.readdirSync(path.join(root, folder)).flatMap((name) => (name.endsWith('.md') ? path.join(folder, name) : [])),
);

const proseOf = (file) => fs.readFileSync(file, 'utf8').replace(/^```[^]*?^```/gm, '');
const anchorsOf = (file) =>
  [...proseOf(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(pages)('every link in %s leads to a file and a heading that exist', (page) => {
  const file = path.join(root, page);
  const links = [...proseOf(file).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, link]) => link);
  const isBroken = (link) => {
    const [name, anchor] = link.split('#');
    const target = name ? path.join(path.dirname(file), name) : file;
    return !fs.existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  };
  expect(links.filter(isBroken)).toEqual([]);
});

test('the README links to every page of the manual', () => {
  const readme = proseOf(path.join(root, 'README.md'));
  const manual = fs.readdirSync(path.join(root, 'docs')).filter((name) => name.endsWith('.md'));
  expect(manual.filter((name) => !readme.includes(`(docs/${name})`))).toEqual([]);
});
