import { once } from 'node:events';
import { afterAll, beforeAll, expect, test } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { startUsersBrowser } from '../support/browsers';
import { startEngine } from '../support/engine';
import { textOnceItHas } from '../support/monitors';
import { startSite } from '../support/site';

// Electron's builds are in no package registry. This is Chromium behind a proxy that refuses what Electron lacks.
const REFUSED = {
  'Target.createTarget': 'Not supported',
  'Target.createBrowserContext': 'Failed to create browser context.',
  'Browser.setDownloadBehavior': 'Browser context management is not supported.',
  'Browser.getWindowForTarget': "'Browser.getWindowForTarget' wasn't found",
};
let app, site, proxy, web;

beforeAll(async () => {
  [app, site] = await Promise.all([startUsersBrowser(), startSite()]);
  proxy = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (client) => {
    const browser = new WebSocket(app.socketUrl).on('error', () => {});
    const opened = once(browser, 'open');
    browser.on('message', (text) => client.send(String(text).replace(/("userAgent":"[^"]*)/, '$1 Electron/45.0.0')));
    client.on('close', () => browser.terminate());
    client.on('message', (text) => {
      const { id, method, sessionId } = JSON.parse(text);
      if (REFUSED[method]) client.send(JSON.stringify({ id, sessionId, error: { message: REFUSED[method] } }));
      else void opened.then(() => browser.send(String(text)));
    });
  });
  await once(proxy, 'listening');
  web = startEngine({ endpoint: `ws://127.0.0.1:${proxy.address().port}/` });
});
afterAll(async () => {
  await web.stop();
  proxy.close();
  await Promise.all([app.stop(), site.close()]);
});

test("an app's window is adopted and debugged, and what an app cannot do is explained", async () => {
  const url = site.url(site.add('<title>Notes</title><button onclick="save()">Save</button>'));
  await app.open(url);
  expect(await web.text('health_check')).toMatch(/^Healthy[^]*This is an Electron app/);
  expect(await web.failure('navigate', { url: site.url('/other') })).toMatch(
    /^E_UNSUPPORTED: .*Electron.*tabs action=select/,
  );
  expect(await web.failure('session', { action: 'open', name: 'guest', isolated: true })).toMatch(
    /^E_UNSUPPORTED: .*no isolated sessions/,
  );

  await web.text('navigate', { url });
  await web.text('click', { selector: 'button' });
  await textOnceItHas(web, 'page_errors', /save is not defined/);
  expect((await web.dispatch('screenshot')).images).toHaveLength(1);
  expect(await web.text('navigate', { url: site.url(site.add('<title>Settings</title>')) })).toContain('"Settings"');
});
