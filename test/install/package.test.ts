import { exec } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json';
import { startDemo } from '../fixtures/demo/server.mjs';
import { runCli } from '../support/cli';
import { OFFLINE_ARGS } from '../support/engine';
import { connectStdio } from '../support/mcp';
import { startUi } from '../support/ui';

const root = path.resolve(import.meta.dirname, '../..');
const DEMO = path.join(root, 'test/fixtures/demo');
const run = (command, cwd) => promisify(exec)(command, { cwd });

const SOURCES = {
  async 'npm pack'(folder) {
    await run(`npm pack --pack-destination "${folder}"`, root);
    return `./${fs.readdirSync(folder).find((name) => name.endsWith('.tgz'))}`;
  },
  'a git URL of the last commit': () => `git+${pathToFileURL(root).href}`,
};

test.each(Object.keys(SOURCES))(
  "installed from %s, web-debug traces the demo's wrong total to its line",
  async (source) => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-test-'));
    const demo = await startDemo();
    onTestFinished(() => demo.close().then(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 })));
    fs.writeFileSync(path.join(folder, 'package.json'), '{}');
    await run(`npm install --no-audit --no-fund --prefer-offline "${await SOURCES[source](folder)}"`, folder);

    // The server is started as a client would start it: from the entry that the installed command writes.
    const flags = ['--headless', '--isolated', '--root', DEMO, ...OFFLINE_ARGS.map((arg) => `--browser-arg=${arg}`)];
    const cli = path.join(folder, 'node_modules/web-debug/dist/cli.js');
    expect(await runCli(folder, ['install', 'cursor', '--project', ...flags], { cli })).toMatchObject({ status: 0 });
    expect(fs.existsSync(path.join(folder, '.cursor/skills/web-debug/SKILL.md'))).toBe(true);
    expect((await run('npx --no-install web-debug --version', folder)).stdout.trim()).toBe(manifest.version);
    const entry = JSON.parse(fs.readFileSync(path.join(folder, '.cursor/mcp.json'), 'utf8')).mcpServers['web-debug'];
    const { client, call } = await connectStdio(entry);
    onTestFinished(() => client.close());

    expect((await call('navigate', { url: demo.url, timeout: 90_000 })).text).toMatch(
      /TypeError[^]*src\/account\.js:2/,
    );
    expect((await call('click', { selector: 'text=Gift wrap' })).text).toContain('$32502.50');
    const { text } = await call('trace', { action: 'why', selector: '#total', timeout: 110_000 });
    expect(text).toMatch(/src\/cart\.js:22 .*\n\s*! A string is added to a number/);

    const ui = await startUi(folder, DEMO, cli);
    expect(ui.output()).toContain('Showing test (process');
    for (const file of ['page.js', 'page.css', 'theme.css', 'panels.js', 'panels.css', 'icon.svg'])
      expect((await fetch(new URL(file, ui.link))).status, file).toBe(200);
    await ui.stop();

    await runCli(folder, ['companion'], { cli });
    expect(fs.readdirSync(path.join(folder, 'companion'))).toEqual(
      expect.arrayContaining(['manifest.json', 'background.js', 'pairing.json']),
    );
  },
);
