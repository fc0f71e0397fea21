import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../support/offline';

const POLL = { timeout: 25_000 };
/** Writes half, then waits to be told whether to finish. */
const INSTALLER = `
  import fs from 'node:fs';
  import { once } from 'node:events';
  import { ensureCached } from '../../scripts/setup/cache';
  ensureCached('editor-1', async (folder) => {
    fs.writeFileSync(folder + '/first', String(process.pid));
    console.log('Installing in ' + folder);
    if (String((await once(process.stdin, 'data'))[0]) === 'fail') throw new Error('No network');
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(folder + '/second', String(process.pid));
  }).then((folder) => console.log('Ready in ' + folder));`;

const scratch = temporaryFolder();
const program = path.join(scratch, 'installer.cjs');
beforeAll(() => {
  const stdin = { contents: INSTALLER, resolveDir: import.meta.dirname };
  buildSync({ stdin, bundle: true, platform: 'node', outfile: program });
});
afterAll(() => fs.rmSync(scratch, { recursive: true }));

function newCache() {
  const cache = fs.mkdtempSync(path.join(scratch, 'cache-'));
  function start() {
    const child = spawn(process.execPath, [program], { env: { ...process.env, WEB_DEBUG_CACHE: cache } });
    onTestFinished(() => void child.kill('SIGKILL'));
    const installer = { child, output: '', ended: once(child, 'close') };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (installer.output += data));
    return installer;
  }
  return { cache, start };
}

const printed = (installer, text) => expect.poll(() => installer.output, POLL).toContain(text);
const folderOf = ({ output }, state = 'Ready') => new RegExp(`${state} in (.*)`).exec(output)[1];

async function expectInstalledBy(installer) {
  installer.child.stdin.end('finish');
  await installer.ended;
  const writers = ['first', 'second'].map((name) => fs.readFileSync(path.join(folderOf(installer), name), 'utf8'));
  expect(writers).toEqual(Array(2).fill(String(installer.child.pid)));
}

test('of four processes at once, one installs and all get its folder', async () => {
  const { start } = newCache();
  const all = Array.from({ length: 4 }, start);
  await expect.poll(() => all.every(({ output }) => /Installing|Waiting/.test(output)), POLL).toBe(true);
  const working = all.filter(({ output }) => output.includes('Installing'));
  expect(working).toHaveLength(1);
  await expectInstalledBy(working[0]);
  await Promise.all(all.map(({ ended }) => ended));
  expect(all.map((one) => folderOf(one))).toEqual(Array(4).fill(folderOf(working[0])));
});

test.each([
  ['fails', ({ child }) => child.stdin.end('fail')],
  ['is killed', ({ child }) => child.kill('SIGKILL')],
])('when the installer %s, the next starts afresh and nothing is left over', async (_how, end) => {
  const { cache, start } = newCache();
  const first = start();
  await printed(first, 'Installing');
  const second = start();
  await printed(second, 'Waiting');
  end(first);
  await expectInstalledBy(second);
  expect(folderOf(second)).not.toBe(folderOf(first, 'Installing'));
  expect(fs.readdirSync(cache)).toEqual([path.basename(folderOf(second))]);
});

test.skipIf(process.platform === 'win32')('a suspended installer cannot pass off its half as complete', async () => {
  const { cache, start } = newCache();
  const first = start();
  await printed(first, 'Installing');
  first.child.kill('SIGSTOP');
  fs.utimesSync(path.join(cache, 'editor-1.lock'), 0, 0);
  const second = start();
  await expectInstalledBy(second);
  first.child.kill('SIGCONT');
  first.child.stdin.end('finish');
  expect((await first.ended)[0]).toBe(1);
  expect(fs.readdirSync(cache)).toEqual([path.basename(folderOf(second))]);
});
