import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createLogger } from '../../src/base/log';
import { isAlive } from '../../src/base/process';
import { EarlyLaunch } from '../../src/browser/early-launch';
import { findBrowser } from '../../src/browser/find';
import { parseConfig } from '../../src/runtime/options';
import { OFFLINE_ARGS, temporaryFolder } from '../support/engine';
import { CLI, connectStdio } from '../support/mcp';
import { removeFolder } from '../support/offline';

const onPosix = test.skipIf(process.platform === 'win32');

/** The real browser, through a script that notes the id of each process. */
function countingBrowser() {
  const folder = temporaryFolder();
  onTestFinished(() => removeFolder(folder));
  const [program, list] = [path.join(folder, 'chrome'), path.join(folder, 'pids')];
  fs.writeFileSync(list, '');
  fs.writeFileSync(program, `#!/bin/sh\necho $$ >> "${list}"\nexec "${findBrowser()}" "$@"\n`, { mode: 0o755 });
  return { folder, program, pids: () => (fs.readFileSync(list, 'utf8').match(/\d+/g) ?? []).map(Number) };
}

async function serve(...flags) {
  const { folder, program, pids } = countingBrowser();
  const args = [CLI, '--executable-path', program, ...OFFLINE_ARGS.map((arg) => `--browser-arg=${arg}`), ...flags];
  const connection = await connectStdio({ args, cwd: folder, env: { WEB_DEBUG_HOME: path.join(folder, 'home') } });
  onTestFinished(() => connection.client.close());
  return { ...connection, pids };
}

const soon = (read) => expect.poll(read, { timeout: 30_000 });

onPosix('a headless, isolated server starts its browser before the first call, which then uses it', async () => {
  const { call, pids } = await serve('--headless', '--isolated');
  await soon(pids).toHaveLength(1);
  expect((await call('navigate', { url: 'about:blank' })).isError).toBe(false);
  expect(pids()).toHaveLength(1);
});

onPosix('a server that is never asked to browse leaves no browser', async () => {
  const { client, pids } = await serve('--headless', '--isolated');
  await soon(pids).toHaveLength(1);
  await client.close();
  await soon(() => pids().some(isAlive)).toBe(false);
});

onPosix.each([['--headless'], ['--isolated']])('with only %s, nothing starts before a call', async (flag) => {
  const { client, pids } = await serve(flag);
  await client.listTools();
  await client.close();
  expect(pids()).toEqual([]);
});

function launchEarly() {
  const { program, pids } = countingBrowser();
  const options = parseConfig({ headless: true, isolated: true, executablePath: program, args: OFFLINE_ARGS });
  const early = new EarlyLaunch(options, createLogger('off', console.error));
  onTestFinished(() => early.stop());
  return { early, pids };
}

onPosix('a browser that no call takes is closed after a while', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const { early, pids } = launchEarly();
  vi.advanceTimersByTime(30_000);
  vi.useRealTimers();
  await soon(() => pids().map(isAlive)).toEqual([false]);
  expect(await early.take()).toBeUndefined();
});
