import fs from 'node:fs';
import { expect, test } from 'vitest';
import { as, eventually } from '../support/browsers';
import { useEngine } from '../support/engine';

const web = useEngine(
  { allowCdp: ['Performance.*', 'DOM.setFileInputFiles'], allowSites: ['https://example.test'] },
  { '/': '<title>Home</title>' },
);
const home = (call) => web.data('navigate', { url: web.site.url('/') }, call);

test('a session has its own tab, and an isolated one its own cookies', async () => {
  const first = await home();
  await web.evaluate('document.cookie = "user=ada"');
  await web.text('session', { action: 'open', name: 'second tab' });
  expect(await web.failure('read_page')).toMatch(/^E_NO_TAB/);
  expect((await home()).tab_id).not.toBe(first.tab_id);
  expect(await web.evaluate('document.cookie')).toBe('user=ada');

  await web.text('session', { action: 'open', name: 'guest', isolated: true });
  const guest = await home();
  expect(await web.evaluate('document.cookie')).toBe('');
  await web.evaluate('document.cookie = "user=guest"');
  await web.text('session', { action: 'open', name: 'default' });
  expect(await web.evaluate('document.cookie')).toBe('user=ada');
  expect(await web.text('session', { action: 'open', name: 'guest' })).toContain(
    `"guest" (current, isolated): tab ${guest.tab_id}`,
  );
  expect(await web.evaluate('document.cookie')).toBe('user=guest');
  expect(await web.failure('session', { action: 'open', name: 'default', isolated: true })).toContain(
    'is not isolated',
  );

  expect((await web.data('session', { action: 'close' })).closed).toEqual([guest.tab_id]);
  expect(web.runtime.tabs.currentId(web.caller)).toBe(first.tab_id);
  expect(await web.failure('session', { action: 'close', name: 'guest' })).toMatch(/^E_NOT_FOUND.*second tab, default/);
});

test("a name is its caller's own, and an isolated session ends with its caller", async () => {
  const ids = [];
  for (const id of ['a', 'b']) {
    await web.text('session', { action: 'open', name: 'same', isolated: true }, as(id));
    ids.push((await home(as(id))).tab_id);
    expect((await web.data('execute_js', { code: `localStorage.who ??= '${id}'` }, as(id))).result).toBe(id);
  }
  web.runtime.release(as('a').caller);
  await eventually(async () =>
    (await web.data('tabs')).tabs.map((tab) => tab.tab_id).filter((id) => ids.includes(id)),
  ).toEqual([ids[1]]);
});

const cdp = async (method, params) => (await web.data('cdp', { method, params })).result;

test('cdp returns values, and never an empty object for a node', async () => {
  await home();
  expect(
    (await cdp('Runtime.evaluate', { expression: '({ runs: window.runs = (window.runs ?? 0) + 1 })' })).result.value,
  ).toEqual({ runs: 1 });
  const { result } = await cdp('Runtime.evaluate', { expression: 'document.body', returnByValue: true });
  expect(result).toMatchObject({ subtype: 'node', description: 'body' });
  expect(result).not.toHaveProperty('value');
  expect((await cdp('DOM.getDocument')).root.nodeName).toBe('#document');
  expect(fs.readFileSync((await cdp('Page.captureScreenshot')).path).toString('latin1', 1, 4)).toBe('PNG');
  expect(await cdp('Performance.enable')).toEqual({});
});

test.each([
  ['Browser.close', {}, /^E_DENIED: Browser\.close is not an allowed method/],
  ['Network.setExtraHTTPHeaders', {}, /^E_DENIED: Network\.setExtraHTTPHeaders/],
  ['Page.navigate', { url: 'chrome://version' }, /^E_DENIED: chrome: URLs/],
  ['Page.navigate', { url: ' JavaScript:alert(1)' }, /^E_DENIED: javascript: URLs/],
  ['Page.navigate', { url: 'http://remote.test/' }, /^E_DENIED.*not an allowed site/],
  ['Page.navigate', { url: '../outside.html' }, /^E_DENIED.*outside the workspace/],
  ['DOM.setFileInputFiles', { files: ['../outside.txt'] }, /^E_DENIED.*outside the workspace/],
  ['DOM.querySelector', {}, /^E_CDP_RAW_FAILED: DOM\.querySelector failed/],
  ['Runtime.evaluate', { expression: 'missing' }, /^E_CDP_RAW_FAILED.*missing is not defined/],
  ['Runtime.evaluate', { expression: 'window' }, /^E_CDP_RAW_FAILED.*chain is too long/],
  ['evaluate', {}, /^E_INVALID_ARGS.*Domain\.method/],
])('cdp refuses %s %j', async (method, params, expected) => {
  await home();
  expect(await web.failure('cdp', { method, params })).toMatch(expected);
});

test('health_check finds a page that a dialog blocks', async () => {
  await web.open('<button onclick="alert(1)">Go</button>');
  await web.text('click', { selector: 'button' });
  expect(await web.data('health_check')).toMatchObject({ healthy: false, broken: 'page' });
  await web.text('handle_dialog', { action: 'accept' });
  expect((await web.data('health_check')).healthy).toBe(true);
});
