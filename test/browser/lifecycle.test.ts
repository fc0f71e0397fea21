import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { OFFLINE_ARGS, startEngine, temporaryFolder } from '../support/engine';
import { CLI, connectStdio } from '../support/mcp';
import { removeFolder } from '../support/offline';
import { startSite } from '../support/site';

let site;
const engines = [];
const start = (options) => engines[engines.push(startEngine(options)) - 1];
beforeAll(async () => (site = await startSite({ '/': '<title>Home</title>Hi' })));
afterAll(() => site.close());
afterEach(() => Promise.all(engines.splice(0).map((engine) => engine.stop())));

test('nothing starts a browser before the first navigation', async () => {
  const engine = start();
  expect(await engine.text('tabs')).toBe('No tabs are open.');
  expect(await engine.failure('read_page')).toBe('E_NO_TAB: No page is open. Call navigate first.');
  expect(await engine.failure('navigate', { url: 'chrome://settings' })).toMatch(/^E_DENIED/);
  expect(engine.runtime.browsers.state).toBe('closed');
  await Promise.all([engine.text('navigate', { url: site.url() }), engine.text('navigate', { url: site.url() })]);
  expect((await engine.data('tabs')).tabs).toHaveLength(1);
});

test('no browser, a program that is none, and a dead endpoint are coded errors, and the next call works', async () => {
  const engine = start();
  const { config } = engine.runtime;
  const closed = await startSite();
  await closed.close();
  for (const [options, error] of [
    [{ executablePath: path.join(engine.workspace, 'chrome') }, /^E_CHROME_NOT_FOUND: .* Install one/],
    [{ executablePath: process.execPath }, /^E_DRIVER_UNAVAILABLE: .* did not start/],
    [{ endpoint: String(closed.port) }, /^E_DRIVER_UNAVAILABLE: .*--remote-debugging-port/],
    [{ endpoint: site.url() }, /^E_DRIVER_UNAVAILABLE/],
  ]) {
    engine.runtime.config = { ...config, ...options };
    expect(await engine.failure('navigate', { url: site.url() })).toMatch(error);
  }
  engine.runtime.config = config;
  expect(await engine.text('navigate', { url: site.url() })).toContain('"Home"');
});

test.each(['port', 'socket'])('attaching by %s leaves the browser and its tabs as they were', async (form) => {
  const owner = start();
  await owner.text('navigate', { url: site.url() });
  const { socketUrl } = owner.runtime.browsers.browser.link;
  const guest = start({ endpoint: form === 'port' ? new URL(socketUrl).port : socketUrl });
  const [theirs] = (await guest.data('tabs')).tabs;
  expect(theirs).toMatchObject({ title: 'Home', controlled: false });
  expect(await guest.failure('read_page', { tab_id: theirs.tab_id })).toMatch(/^E_DENIED/);
  await guest.text('navigate', { url: site.url(site.add('<h1>Guest</h1>')) });
  expect(await guest.text('read_page')).toContain('Guest');
  await guest.text('tabs', { action: 'close_mine' });
  await guest.text('tabs', { action: 'select', tab_id: theirs.tab_id });
  expect(await guest.evaluate('document.title')).toBe('Home');
  await guest.runtime.browsers.close();
  expect((await owner.data('tabs')).tabs.map((tab) => tab.title)).toEqual(['Home']);
});

test("a workspace's profile keeps its cookies from one launch to the next", async () => {
  const engine = start({ isolated: false });
  await engine.text('navigate', { url: site.url() });
  await engine.evaluate('document.cookie = "login=yes; max-age=999"');
  await engine.runtime.browsers.close();
  await engine.text('navigate', { url: site.url() });
  expect(await engine.evaluate('document.cookie')).toBe('login=yes');
});

test.skipIf(process.platform === 'win32').each(['SIGKILL', 'SIGTERM'])(
  'the browser does not outlive a host ended by %s',
  async (signal) => {
    const home = temporaryFolder();
    const processes = () =>
      execFileSync('ps', ['-axww', '-o', 'command'], { encoding: 'utf8' })
        .split('\n')
        .filter((line) => line.includes(`--user-data-dir=${home}`));
    const { call, pid } = await connectStdio({
      args: [CLI, '--headless', ...OFFLINE_ARGS.map((arg) => `--browser-arg=${arg}`)],
      env: { WEB_DEBUG_HOME: home },
    });
    await call('navigate', { url: site.url(site.add('<script>alert("Stuck")</script>')) });
    expect(processes()).not.toEqual([]);
    process.kill(pid, signal);
    await expect.poll(processes, { timeout: 30_000 }).toEqual([]);
    await removeFolder(home);
  },
);
