import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { findBrowser } from '../../src/browser/find';
import { isInUse } from '../../src/browser/data-folders';
import { installCompanion } from '../../src/browser/relay/install';
import { COMPANION_ORIGIN } from '../../src/protocol/relay';
import { as, eventually, freePort, startOn } from '../support/browsers';
import { OFFLINE_ARGS, startEngine } from '../support/engine';
import { textOnceItHas } from '../support/monitors';
import { startSite } from '../support/site';

let web, site, popup;
const open = (html, call) => web.data('navigate', { url: site.url(site.add(html)) }, call);
const popupText = () => popup.run('document.body.innerText');
const press = (label) =>
  popup.run(`[...document.querySelectorAll('button')].find((b) => b.textContent === '${label}').click()`);
const pair = (token) => popup.run(`token.value = '${token}'; port.value = ${web.relayPort}; pair.requestSubmit()`);
const chromeTab = async (title) => (await popup.run(`chrome.tabs.query({ title: '${title}' })`))[0];

async function callInFlight() {
  const mark = `waiting ${Math.random()}`;
  const failure = web.failure('execute_js', {
    code: `console.log('${mark}'); await new Promise(() => {})`,
    timeout: 50_000,
  });
  await textOnceItHas(web, 'page_log', mark);
  return { failure, mark };
}

beforeAll(async () => {
  site = await startSite();
  web = await startOn('extension', { allowCdp: ['Profiler.*'] });
  popup = await web.user.open(`${COMPANION_ORIGIN}/popup.html`);
});
afterAll(() => Promise.all([web.stop(), site.close()]));

test('a caller works in a marked window of its own, and the popup lists its tabs as text', async () => {
  await open('<title>One &lt;b></title>');
  await web.text('tabs', { action: 'open', url: site.url(site.add('<title>Two</title>')) });
  await open('<title>Other</title>', as('other'));
  const [one, two, other] = await Promise.all(['One <b>', 'Two', 'Other'].map(chromeTab));
  const users = await popup.run('chrome.tabs.getCurrent()');
  // A click in a front tab would raise its window.
  expect([one.active, two.active, other.active]).toEqual([false, false, false]);
  expect(two.windowId).toBe(one.windowId);
  expect(new Set([one.windowId, other.windowId, users.windowId]).size).toBe(3);
  expect((await popup.run(`chrome.tabGroups.get(${two.groupId})`)).title).toBe('Web Debug');
  await eventually(() => popup.run(`chrome.action.getBadgeText({ tabId: ${one.id} })`)).toBe('ON');
  await eventually(popupText).toMatch(new RegExp(`Connected on port ${web.relayPort}[^]*One <b>[^]*Two[^]*Other`));
  await Promise.all([
    web.text('tabs', { action: 'close_mine' }),
    web.text('tabs', { action: 'close_mine' }, as('other')),
  ]);
  await eventually(() => popup.run('chrome.windows.getAll()')).toHaveLength(1);
});

test("the user's tab is adopted without a reload, and can be taken back in the popup", async () => {
  const url = site.url(site.add('<title>Draft</title>'));
  const users = await web.user.open(url);
  await users.run('window.draft = "unsent"');
  expect(await web.text('tabs')).toContain(`(the user's) "Draft"`);
  expect(await web.text('navigate', { url })).toContain("Adopted the user's tab");
  expect(await web.evaluate('draft')).toBe('unsent');
  await eventually(popupText).toMatch(/Draft\s+Release/);
  const { failure } = await callInFlight();
  await press('Release');
  expect(await failure).toContain('The user released the tab');
  expect(await web.failure('read_page')).toContain('The user released the tab');
  expect(await web.text('navigate', { url })).not.toContain('Adopted');
  expect(await users.run('draft')).toBe('unsent');
});

test('what Chrome refuses names the drivers that can do it', async () => {
  await open('');
  const refusal = /^E_UNSUPPORTED: Chrome refuses .*--driver launch.*--driver attach/;
  expect(await web.failure('cdp', { method: 'Profiler.enable' })).toMatch(refusal);
  expect(await web.failure('session', { action: 'open', isolated: true })).toMatch(refusal);
  expect((await web.data('session')).sessions).toHaveLength(1);
});

test('a frame of another extension is named as the cause, and the next page works', async () => {
  const folder = path.join(web.workspace, 'passwords');
  fs.mkdirSync(folder);
  fs.writeFileSync(path.join(folder, 'menu.html'), 'Saved passwords');
  const resources = [{ resources: ['menu.html'], matches: ['<all_urls>'] }];
  const manifest = { manifest_version: 3, name: 'Passwords', version: '1', web_accessible_resources: resources };
  fs.writeFileSync(path.join(folder, 'manifest.json'), JSON.stringify(manifest));
  const url = site.url(site.add(`<iframe src="${await web.user.load(folder)}/menu.html"></iframe>`));
  await web.dispatch('navigate', { url });
  await eventually(async () => (await web.dispatch('read_page')).text).toMatch(
    /^E_.*(another extension|extensions may not debug)/,
  );
  expect((await open('<title>Plain</title>')).title).toBe('Plain');
});

test('after Chrome stops the worker, the caller gets its tab back and keeps its log', async () => {
  await open('<title>Kept</title>');
  await web.evaluate('sessionStorage.mark = "same tab"');
  const { failure, mark } = await callInFlight();
  await popup.session.send('ServiceWorker.enable');
  await popup.session.send('ServiceWorker.stopAllWorkers');
  expect(await failure).toMatch(/^E_SESSION_EXPIRED: The link to the companion dropped/);
  expect(await web.text('page_log')).toContain(mark);
  expect((await open('')).note).toMatch(/companion dropped.*Your tab is now tab \d+/);
  expect(await web.evaluate('sessionStorage.mark')).toBe('same tab');
  expect(await web.text('page_log')).toContain(mark);
});

test('Disconnect holds until the user connects again', async () => {
  const { failure } = await callInFlight();
  await press('Disconnect');
  expect(await failure).toContain('The user disconnected the companion');
  expect(await web.failure('navigate', { url: site.url('/page-1'), timeout: 1000 })).toMatch(
    /^E_DRIVER_UNAVAILABLE.*has not called in/,
  );
  await eventually(popupText).toContain('Disconnected');
  await press('Connect');
  expect((await open('<title>Back</title>')).title).toBe('Back');
});

test('a wrong token is named at both ends, and pairing again mends it', async () => {
  await pair('wrong');
  await eventually(popupText).toContain('The token is wrong');
  expect(await web.failure('tabs')).toMatch(/^E_DRIVER_UNAVAILABLE.*The token is wrong/);
  await pair(web.companion.token);
  expect((await open('<title>Paired</title>')).title).toBe('Paired');
});

test('a program that does not know the token gets no socket', async () => {
  const impostor = await startSite({
    '/hello': (_request, response) => response.end('{"nonce": "n", "proof": "guess"}'),
  });
  onTestFinished(() => impostor.close());
  const heard = [];
  impostor.server.on('request', ({ url }) => heard.push(url)).on('upgrade', ({ url }) => heard.push(url));
  await popup.run(
    `chrome.storage.local.set(${JSON.stringify({ pairing: { version: 1, token: web.companion.token, ports: [web.relayPort, impostor.port] } })})`,
  );
  await eventually(popupText).toContain('does not know the token');
  expect(heard.filter((url) => !url.startsWith('/hello') || url.includes(web.companion.token))).toEqual([]);
});

test('two hosts share the browser, and one that restarts is found again', async () => {
  const relayPort = await freePort();
  await popup.run(
    `chrome.storage.local.set(${JSON.stringify({ pairing: { version: 1, token: web.companion.token, ports: [web.relayPort, relayPort] } })})`,
  );
  await open('<title>First host</title>');
  for (const run of [1, 2]) {
    const second = startEngine({ driver: 'extension', relayPort, args: web.runtime.config.args });
    fs.cpSync(path.join(web.runtime.home, 'token'), path.join(second.runtime.home, 'token'));
    try {
      expect(await second.text('navigate', { url: site.url(site.add(`<title>Run ${run}</title>`)) })).toContain(
        `Run ${run}`,
      );
      const { tab_id } = (await second.data('tabs')).tabs.find((tab) => tab.title === 'First host');
      expect(await second.failure('tabs', { action: 'select', tab_id })).toMatch(/^E_TAB_BUSY: Another Web Debug/);
    } finally {
      await second.stop();
    }
  }
  expect(await web.evaluate('document.title')).toBe('First host');
});

test('an upload that Chrome refuses says how to allow it', async () => {
  await web.user.open('chrome://extensions/').then(({ run }) =>
    run(`chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true }).then(() =>
      chrome.developerPrivate.updateExtensionConfiguration({ extensionId: '${new URL(COMPANION_ORIGIN).host}', fileAccess: false }))`),
  );
  fs.writeFileSync(path.join(web.workspace, 'a.txt'), 'abc');
  // The change reloads the extension.
  await eventually(async () => {
    await web.dispatch('navigate', { url: site.url(site.add('<input type=file>')) });
    return (await web.dispatch('fill', { fields: [{ selector: 'input', value: 'a.txt' }] })).text;
  }).toMatch(/^E_UNSUPPORTED.*file URLs.*--driver launch/);
});

// Google Chrome takes no extension from its command line.
test.skipIf(!/chromium|testing/i.test(findBrowser()))(
  'a browser that is not running is started, and is then left open',
  async () => {
    const relayPort = await freePort();
    const engine = startEngine({ driver: 'extension', relayPort, executablePath: findBrowser() });
    const { folder } = await installCompanion(engine.runtime.home, relayPort);
    const profile = path.join(engine.workspace, 'profile');
    const args = [
      ...OFFLINE_ARGS,
      '--disable-background-networking',
      `--user-data-dir=${profile}`,
      `--load-extension=${folder}`,
    ];
    engine.runtime.config = { ...engine.runtime.config, args };
    onTestFinished(async () => {
      const lost = new Promise((resolve) => engine.runtime.browsers.lost.on(resolve));
      process.kill(Number(fs.readlinkSync(path.join(profile, 'SingletonLock')).split('-').at(-1)), 'SIGKILL');
      await lost;
      await engine.stop();
    }, 30_000);
    expect(
      await engine.text('navigate', { url: site.url(site.add('<title>Started</title>')), timeout: 50_000 }),
    ).toContain('Started');
    await engine.runtime.browsers.close();
    expect(await isInUse(profile)).toBe(true);
    expect(await engine.text('tabs')).toContain('Started');
  },
);
