import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { sleep } from '../../src/base/async';
import { sweepProfiles } from '../../src/browser/profile';
import { eventually, listen, selfSigned } from '../support/browsers';
import { startEngine } from '../support/engine';
import { textOnceItHas } from '../support/monitors';
import { startSite } from '../support/site';

let site;
beforeAll(async () => (site = await startSite({ '/': '<title>Home</title>' })));
afterAll(() => site.close());

function engineWith(options) {
  const engine = startEngine(options);
  onTestFinished(engine.stop, 30_000);
  return engine;
}

function serve(server) {
  onTestFinished(() => server.close().closeAllConnections());
  return listen(server);
}

test('a locked profile gives way to a second; after a kill, calls name the cause and the stale lock is no bar', async () => {
  const first = engineWith({ isolated: false });
  const second = new first.runtime.constructor(first.runtime.config, first.runtime.log);
  onTestFinished(() => second.dispose(), 30_000);
  const url = site.url('/');
  const { tab_id, note } = await first.data('navigate', { url });
  expect(note).toBeUndefined();
  const { text } = await second.dispatcher.dispatch('navigate', { url }, { caller: first.caller });
  expect(text).toMatch(/"Home"[^]*Another browser holds this workspace's profile, so this one has profile 2/);

  const waiting = first.failure('execute_js', {
    code: 'console.log("last words"); await new Promise(() => {})',
    timeout: 50_000,
  });
  await textOnceItHas(first, 'page_log', /last words/);
  const { processInfo } = await first.runtime.browsers.browser.link.connection.root.send('SystemInfo.getProcessInfo');
  process.kill(processInfo.find(({ type }) => type === 'browser').id, 'SIGKILL');
  expect(await waiting).toMatch(/^E_SESSION_EXPIRED: The browser exited/);
  expect(await first.text('page_log')).toContain('last words');
  const again = await first.text('navigate', { url });
  expect(again).toContain(`under tab_id ${tab_id}`);
  expect(again).not.toContain('profile');
  expect(await first.text('page_log', { tab_id })).toContain('last words');
});

test('without a display the browser is headless and says so; idle, it closes, but not in a call or while watched', async () => {
  for (const name of ['DISPLAY', 'WAYLAND_DISPLAY']) vi.stubEnv(name, '');
  vi.stubEnv('SSH_CONNECTION', 'remote');
  onTestFinished(() => void vi.unstubAllEnvs());
  const web = engineWith({ idleTimeout: 0.4, headless: undefined });
  web.runtime.browsers.tabAttached.on((tab) => (tab.streaming = true));
  expect(await web.text('navigate', { url: site.url('/') })).toContain('headless: no display was found');
  await sleep(1000);
  web.runtime.tabs.current(web.caller).streaming = false;
  await web.text('wait_for', { ms: 1000 });
  await eventually(() => web.runtime.browsers.state).toBe('closed');
  expect(await web.failure('read_page')).toContain('closed after 0.4 s without use');
});

test('on request, a self-signed site loads in every session, behind a proxy that wants a login', async () => {
  const securePort = await serve(
    https.createServer(selfSigned(), (_request, response) => response.end('<!doctype html><title>Secure</title>')),
  );
  const proxyPort = await serve(
    http
      .createServer(({ headers, url }, response) => {
        if (headers['proxy-authorization'] !== `Basic ${btoa('pat:proxy#pass')}`)
          response.writeHead(407, { 'proxy-authenticate': 'Basic realm="office"' }).end('Proxy login');
        else if (url.endsWith('/private') && headers.authorization !== `Basic ${btoa('ada:site-pass')}`)
          response.writeHead(401, { 'www-authenticate': 'Basic realm="site"' }).end('Site login');
        else response.writeHead(200, { 'content-type': 'text/html' }).end(`<title>Proxied ${url}</title>`);
      })
      .on('connect', (_request, socket) => socket.destroy()),
  );
  const web = engineWith({
    ignoreHttpsErrors: true,
    proxy: `http://pat:proxy%23pass@127.0.0.1:${proxyPort}`,
    httpAuth: ['http://ada:site-pass@remote.test'],
  });
  for (const name of ['default', 'isolated']) {
    await web.text('session', { action: 'open', name, isolated: name === 'isolated' });
    expect(await web.text('navigate', { url: `https://localhost:${securePort}/` })).toContain('"Secure"');
    expect(await web.text('navigate', { url: 'http://remote.test/private' })).toContain(
      '"Proxied http://remote.test/private"',
    );
  }
  expect((await web.dispatch('navigate', { url: 'http://other.test/private' })).text).toMatch(/401|INVALID_AUTH/);
});

test('the throwaway profile of a host that has gone is swept, and that of a live one is not', async () => {
  const parent = fs.mkdtempSync(path.join(os.tmpdir(), 'web-debug-test-'));
  onTestFinished(() => fs.rmSync(parent, { recursive: true }));
  const gone = spawnSync(process.execPath, ['--version']).pid;
  const kept = ['other', `web-debug-profile-${process.pid}-b`];
  for (const name of [...kept, `web-debug-profile-${gone}-a`]) fs.mkdirSync(path.join(parent, name));
  await sweepProfiles(parent);
  expect(fs.readdirSync(parent).sort()).toEqual(kept);
});
