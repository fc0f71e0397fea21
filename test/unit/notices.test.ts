import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { renderNotices } from '../../scripts/notices';

const base = mkdtempSync(path.join(os.tmpdir(), 'notices-'));
afterAll(() => rmSync(base, { recursive: true }));

function addPackage(folder: string, manifest: object, files = {}) {
  mkdirSync(path.join(base, folder), { recursive: true });
  for (const [name, text] of Object.entries({ 'package.json': JSON.stringify(manifest), ...files })) {
    writeFileSync(path.join(base, folder, name), text);
  }
}

test('gives each bundled package one notice, scoped and nested ones too', () => {
  addPackage('node_modules/@a/b', { name: '@a/b', version: '1.0.0', license: 'MIT' }, { 'Licence.md': 'Terms of b' });
  addPackage('node_modules/@a/b/node_modules/c', { name: 'c', version: '2.0.0', license: 'ISC', author: 'Team C' });
  const notices = renderNotices(
    ['src/own.ts', 'node_modules/@a/b/x.js', 'node_modules\\@a\\b\\lib\\y.js', 'node_modules/@a/b/node_modules/c/z.js'],
    base,
  );
  expect(notices.split(/\n\n-+\n\n/).slice(1)).toEqual([
    '@a/b 1.0.0 (MIT)\n\nTerms of b',
    'c 2.0.0 (ISC)\n\nBy Team C. The package names its licence, and includes no text of it.\n',
  ]);
});

test('refuses to ship a package without a licence', () => {
  addPackage('node_modules/bare', { name: 'bare', version: '1.0.0' });
  expect(() => renderNotices(['node_modules/bare/index.js'], base)).toThrow('bare is bundled but states no licence');
});
