import { exec } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../support/cli';
import { OFFLINE_ARGS } from '../support/engine';
import { connectStdio } from '../support/mcp';
import { startSite } from '../support/site';

const root = path.resolve(import.meta.dirname, '../..');
const run = (command, cwd) => promisify(exec)(command, { cwd });

const SOURCES = {
  async 'npm pack'(folder) {
    await run(`npm pack --pack-destination "${folder}"`, root);
    return `./${fs.readdirSync(folder).find((name) => name.endsWith('.tgz'))}`;
  },
  'a git URL of the last commit': () => `git+${pathToFileURL(root).href}`,
};

test.each(Object.keys(SOURCES))('installed from %s, web-debug opens a page and reads its error', async (source) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-test-'));
  const site = await startSite({ '/': '<!doctype html><title>Shop</title><script>missing()</script>' });
  onTestFinished(() => site.close().then(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 })));
  fs.writeFileSync(path.join(folder, 'package.json'), '{}');
  await run(`npm install --no-audit --no-fund --prefer-offline "${await SOURCES[source](folder)}"`, folder);

  const { client, call } = await connectStdio({
    command: path.join(folder, 'node_modules/.bin/web-debug'),
    args: ['--headless', '--isolated', ...OFFLINE_ARGS.map((arg) => `--browser-arg=${arg}`)],
    cwd: folder,
    env: { WEB_DEBUG_HOME: folder },
  });
  onTestFinished(() => client.close());
  expect((await call('navigate', { url: site.url('/'), timeout: 90_000 })).text).toContain('"Shop"');
  expect((await call('page_errors')).text).toContain('ReferenceError: missing is not defined');

  await runCli(folder, ['companion'], { cli: path.join(folder, 'node_modules/web-debug/dist/cli.js') });
  expect(fs.readdirSync(path.join(folder, 'companion'))).toEqual(
    expect.arrayContaining(['manifest.json', 'background.js', 'pairing.json']),
  );
});
