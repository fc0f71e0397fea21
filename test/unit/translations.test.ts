import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import chinese from '../../l10n/bundle.l10n.zh-cn.json';
import manifestStrings from '../../package.nls.json';

const CALL = /\bt\(\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")/g;

const inCode = ['src/panels', 'src/vscode', 'webview'].flatMap((folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) => [...fs.readFileSync(path.join(folder, file), 'utf8').matchAll(CALL)])
    .map(([, single, double]) => single ?? double),
);
const english = new Set([...inCode, ...Object.values(manifestStrings)]);
const marks = (text) => (text.match(/\{\d\}|\(command:[\w.]+\)/g) ?? []).sort();

test('every text of the editor is translated, and no translation is left over', () => {
  expect(inCode).toContain('Ask Copilot');
  expect([...english].filter((text) => !chinese[text])).toEqual([]);
  expect(Object.keys(chinese).filter((text) => !english.has(text))).toEqual([]);
});

test('a translation keeps the placeholders and links', () => {
  for (const [text, translated] of Object.entries(chinese)) expect(marks(translated), text).toEqual(marks(text));
});
