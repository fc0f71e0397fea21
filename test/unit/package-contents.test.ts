import { exec } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { PackageManager, listFiles } from '@vscode/vsce';
import { afterAll, beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json';
import { temporaryFolder } from '../support/offline';

const root = path.resolve(import.meta.dirname, '../..');
const SHIPPED = [
  'CHANGELOG.md',
  'LICENSE',
  'dist/THIRD_PARTY_NOTICES.txt',
  'dist/cli.js',
  'dist/companion/manifest.json',
  'dist/extension.js',
  'l10n/bundle.l10n.zh-cn.json',
  'media/icon.png',
  'media/skills/web-debug/SKILL.md',
  'media/web-debug.agent.md',
  'package.json',
  'package.nls.json',
  'package.nls.zh-cn.json',
];
const STRAY = ['.env', 'notes.txt', 'old.vsix', '.web-debug/flows/a.json', 'docs/README.md', 'test/app/dist/a.js'];

// A copy with every top-level name of the checkout, so that the test leaves no stray file in the real one.
const folder = temporaryFolder();
beforeAll(() => {
  const entries = fs.readdirSync(root).filter((name) => !SHIPPED.some((file) => file.startsWith(`${name}/`)));
  const others = entries.map((name) => (fs.statSync(path.join(root, name)).isDirectory() ? `${name}/a.js` : name));
  for (const file of [...SHIPPED, '.cache/marketplace.md', ...STRAY, ...others]) {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), '');
  }
  for (const name of ['.vscodeignore', '.npmignore', '.gitignore'])
    fs.copyFileSync(path.join(root, name), path.join(folder, name));
  fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
});
afterAll(() => fs.rmSync(folder, { recursive: true }));

test('the .vsix holds the product and nothing else', async () => {
  expect(
    (await listFiles({ cwd: folder, packageManager: PackageManager.None, readmePath: '.cache/marketplace.md' })).sort(),
  ).toEqual(['.cache/marketplace.md', ...SHIPPED]);
});

test('the npm package holds the product and nothing else', async () => {
  const { stdout } = await promisify(exec)('npm pack --dry-run --json --offline', { cwd: folder });
  const [{ files }] = JSON.parse(stdout);
  expect(files.map((file) => file.path).sort()).toEqual([...SHIPPED, 'README.md'].sort());
});
