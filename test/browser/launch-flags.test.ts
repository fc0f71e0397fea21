import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { eventually, listen, selfSigned } from '../support/browsers';
import { MODE, startEngine } from '../support/engine';
import { startSite } from '../support/site';

const CORS = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' };
const GOOGLE = 'https://accounts.google.com';
let site, api, secure, web, rules;

beforeAll(async () => {
  api = await startSite({ '/end': (_request, response) => response.writeHead(200, CORS).end('arrived') });
  site = await startSite({
    '/': '<title>Plain</title>',
    '/hop': ({ method }, response) =>
      response.writeHead(method === 'OPTIONS' ? 204 : 307, { ...CORS, location: api.url('/end') }).end(),
  });
  // It stands in for Google's sign-in, and for the HTTPS side of a staging site.
  secure = https.createServer(selfSigned(), (_request, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(`<title>Secure</title>
      <button onclick="history.pushState(0, '', navigator.webdriver ? '/v3/signin/rejected?dsh=1' : '/done')">Next</button>`),
  );
  const port = await listen(secure);
  rules = `--host-resolver-rules=MAP staging.example.com:80 127.0.0.1:${site.port}, MAP staging.example.com:443 127.0.0.1:${port}, MAP accounts.google.com:443 127.0.0.1:${port}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost`;
  web = startEngine({ args: [...MODE.args, rules, '--ignore-certificate-errors'] });
});
afterAll(async () => {
  await web.stop();
  secure.close().closeAllConnections();
  await Promise.all([site.close(), api.close()]);
});

test('an http: site is not upgraded to HTTPS', async () => {
  expect(await web.data('navigate', { url: 'http://staging.example.com/' })).toMatchObject({ title: 'Plain' });
  await web.text('navigate', { url: site.url(site.add('<a href="http://staging.example.com/?link">Staging</a>')) });
  await web.text('click', { selector: 'a' });
  await eventually(() => web.evaluate('location.href')).toBe('http://staging.example.com/?link');
});

test('a preflighted request follows a redirect to another origin while a mock is in force', async () => {
  await web.text('navigate', { url: site.url('/') });
  await web.text('page_monitor', { command: 'mock', url: 're:/other$', response: { body: 'mocked' } });
  const get = (url) => web.evaluate(`fetch('${url}', { headers: { 'x-token': '1' } }).then((r) => r.text(), String)`);
  expect([await get(site.crossUrl('/hop')), await get('/other')]).toEqual(['arrived', 'mocked']);
});

test("Google's refusal of a sign-in comes with the way to sign in, in the tab or in its popup", async () => {
  const OFFER = /Google refused the sign-in.*--endpoint.*--driver extension/;
  expect(await web.text('navigate', { url: `${GOOGLE}/v3/signin/identifier` })).not.toMatch(OFFER);
  expect(await web.text('click', { selector: 'button' })).toMatch(OFFER);
  expect(await web.text('health_check')).toMatch(OFFER);

  const page = site.add(`<button onclick="window.open('${GOOGLE}/v3/signin/rejected')">Sign in</button>`);
  const { tab_id, sign_in } = await web.data('navigate', { url: site.url(page) });
  expect(sign_in).toBeUndefined();
  await web.text('click', { selector: 'button' });
  await eventually(() => web.text('read_page', { tab_id })).toMatch(OFFER);
});

test.runIf(process.platform === 'linux')(
  'a display that has gone gives a headless browser, unless a window was asked for',
  async () => {
    vi.stubEnv('DISPLAY', 'gone');
    vi.stubEnv('WAYLAND_DISPLAY', '');
    vi.stubEnv('XDG_SESSION_TYPE', 'x11');
    onTestFinished(() => void vi.unstubAllEnvs());
    const [any, headed] = [startEngine({ headless: undefined }), startEngine({ headless: false })];
    onTestFinished(() => Promise.all([any.stop(), headed.stop()]), 30_000);
    expect(await any.text('navigate', { url: site.url('/') })).toContain('headless: the display could not be reached');
    expect(await headed.text('health_check')).toMatch(
      /^Broken at the driver[^]*cannot reach a display\. Use --headless/,
    );
  },
);

test('Chrome takes the preferences of a profile that an earlier version made, and keeps the others', async () => {
  const lasting = startEngine({ isolated: false });
  onTestFinished(lasting.stop, 30_000);
  const { browsers } = lasting.runtime;
  const file = path.join((await browsers.connect()).link.launched.profile, 'Default/Preferences');
  await browsers.close();
  fs.writeFileSync(
    file,
    '{"profile":{"name":"Mine","password_manager_leak_detection":true},"intl":{"selected_languages":"eo"}}',
  );
  await lasting.text('navigate', { url: site.url('/') });
  await browsers.close();
  const saved = JSON.parse(fs.readFileSync(file, 'utf8'));
  expect(Object.keys(saved).length).toBeGreaterThan(15);
  expect(saved).toMatchObject({
    profile: { name: 'Mine', password_manager_leak_detection: false },
    intl: { selected_languages: 'eo' },
    credentials_enable_service: false,
  });
});
