import { afterEach, expect, test } from 'vitest';
import { familyOf } from '../../src/browser/takeover';
import { useEngine } from '../support/engine';

const web = useEngine({ allowCdp: ['Network.clearBrowserCookies'] }, { '/api.json': '"real"', '/old.json': '"real"' });
const PAGE = `<input id="text"><div style="height: 3000px"></div><p id="end">End</p>`;
const OUTSIDE = { caller: { id: 'outside', label: 'Outside' } };
const PERSON = { caller: { id: 'test', label: 'You', person: true } };

const current = (caller = web.caller) => web.runtime.tabs.current(caller);
const hold = (tab, takenOver = true) =>
  familyOf(tab, web.runtime.browsers.browser).forEach((one) => one.update({ takenOver }));
/** Runs in the page as the page itself would, past the dispatcher. */
const inPage = async (tab, expression) =>
  (await tab.session.send('Runtime.evaluate', { expression, awaitPromise: true, userGesture: true })).result.value;
const fetched = (tab, file) => inPage(tab, `fetch('/${file}.json').then((reply) => reply.json())`);
const mock = (file) => ({ command: 'mock', url: `*/${file}.json`, response: { body: '"mocked"' } });

async function openHeld() {
  await web.open(PAGE);
  hold(current());
  return current();
}

async function expectRefused(calls, options = {}) {
  const answers = [];
  for (const [name, args] of calls) answers.push([name, args, (await web.dispatch(name, args, options)).text]);
  expect(answers.filter(([, , text]) => !text.startsWith('E_TAB_BUSY: The user has taken over'))).toEqual([]);
}

afterEach(async () => {
  for (const tab of web.runtime.browsers.browser.tabs()) hold(tab, false);
  web.runtime.release(OUTSIDE.caller);
  await web.text('page_monitor', { command: 'unmock' });
  await web.text('tabs', { action: 'close_mine' });
});

test('every call that would change the held tab is refused, and reading works', async () => {
  await web.open(PAGE);
  await web.text('click', { selector: '#text' });
  await web.text('emulate', { color_scheme: 'dark' });
  await web.text('flow', { action: 'save', name: 'held' });
  await web.text('page_monitor', mock('old'));
  hold(current());
  await expectRefused([
    ['navigate', { action: 'reload' }],
    ['fill', { fields: [{ selector: '#text', value: 'x' }] }],
    ['execute_js', { code: '1' }],
    ['keyboard_shortcut', { shortcut: 'closeTab' }],
    ['handle_dialog', { action: 'dismiss' }],
    ['tabs', { action: 'close' }],
    ['session', { action: 'close' }],
    ['page_monitor', mock('api')],
    ['page_monitor', { command: 'block', url: '*' }],
    ['page_monitor', { command: 'delay', url: '*', delay: 10 }],
    ['page_monitor', { command: 'unmock' }],
    ['page_monitor', { command: 'config', bypass_service_worker: true }],
    ['page_monitor', { command: 'stop' }],
    ['emulate', { reset: true }],
    ['storage', { action: 'clear' }],
    ['debug', { action: 'pause_on_exceptions', mode: 'all' }],
    ['debug', { action: 'stop' }],
    ['profile', { action: 'start' }],
    ['trace', { action: 'start' }],
    ['flow', { action: 'replay', name: 'held' }],
    ['screenshot', { selector: '#end' }],
    ['screenshot', { full_page: true }],
    ['screenshot', { annotate: true }],
    ['screenshot', { width: 400 }],
    ['inspect', { selector: '#end', highlight: true }],
    ['cdp', { method: 'Page.captureScreenshot', params: { captureBeyondViewport: true } }],
  ]);
  expect(await web.text('tabs', { action: 'close_mine' })).toContain('no tabs to close');
  for (const name of ['read_page', 'screenshot', 'storage', 'emulate', 'page_network']) await web.text(name);
  expect(await inPage(current(), `scrollY + ' ' + matchMedia('(prefers-color-scheme: dark)').matches`)).toBe('0 true');
  expect(await fetched(current(), 'old')).toBe('mocked');
  await web.text('emulate', { reset: true }, PERSON);
});

test("another tab cannot change the held site's cookies, storage or permissions", async () => {
  await web.open(PAGE);
  await web.text('storage', { action: 'set', area: 'cookies', key: 'who', value: 'me' });
  await web.text('storage', { action: 'save', path: 'state.json' });
  const held = current();
  hold(held);
  await web.text('tabs', { action: 'open', url: held.url });
  await expectRefused([
    ['storage', { action: 'clear' }],
    ['storage', { action: 'set', area: 'local', key: 'a', value: 'b' }],
    ['storage', { action: 'load', path: 'state.json' }],
    ['navigate', { url: held.url, cookies: { who: 'agent' } }],
    ['execute_js', { code: 'localStorage.clear()' }],
    ['cdp', { method: 'Runtime.evaluate', params: { expression: '1' } }],
    ['cdp', { method: 'Network.clearBrowserCookies' }],
    ['emulate', { permissions: 'camera' }],
    ['debug', { action: 'pause_on_exceptions', mode: 'all' }],
  ]);
  await web.text('fill', { fields: [{ selector: '#text', value: 'its own tab' }] });
  await web.text('navigate', { url: web.site.crossUrl(web.site.add('')) });
  await web.text('storage', { action: 'clear' });
  await web.text('session', { action: 'open', isolated: true }, OUTSIDE);
  await web.text('navigate', { url: held.url }, OUTSIDE);
  await web.text('storage', { action: 'clear' }, OUTSIDE);
  expect(await inPage(held, 'document.cookie')).toBe('who=me');
});

test("mocks made in other tabs wait until the tab is handed back, and the user's own do not", async () => {
  const held = await openHeld();
  await web.text('tabs', { action: 'open', url: held.url });
  await web.text('page_monitor', mock('api'));
  await web.text('page_monitor', mock('old'), OUTSIDE);
  await web.text('tabs', { action: 'select', tab_id: held.id }, OUTSIDE);
  expect([await fetched(current(), 'api'), await fetched(held, 'api'), await fetched(held, 'old')]).toEqual([
    'mocked',
    'real',
    'real',
  ]);
  const own = await web.runtime.network.mocksOf(held).mock({ url: '*/api.json' }, { body: '"mine"' });
  expect(await fetched(held, 'api')).toBe('mine');
  await web.runtime.network.remove(own.id);
  hold(held, false);
  await expect.poll(async () => [await fetched(held, 'api'), await fetched(held, 'old')]).toEqual(['mocked', 'mocked']);
});

test('an action that is under way stops', async () => {
  await web.open(PAGE);
  const text = 'a'.repeat(200);
  const typing = web.failure('keyboard_action', { action_type: 'type', text, delay: 100, target_selector: '#text' });
  await expect.poll(() => inPage(current(), 'text.value'), { timeout: 20_000 }).not.toBe('');
  hold(current());
  expect(await typing).toMatch(/^E_TAB_BUSY: .*This call was stopped/);
});

test('a popup of the held tab is held too', async () => {
  const held = await openHeld();
  await inPage(held, `void open(location.href)`);
  const popup = () => web.runtime.browsers.browser.tabs().find((tab) => tab.opener === held);
  await expect.poll(popup, { timeout: 20_000 }).toBeDefined();
  await expectRefused([['tabs', { action: 'close', tab_id: popup().id }]]);
});

test('an agent that disconnects leaves its isolated tab and its emulation until the tab is handed back', async () => {
  await web.text('session', { action: 'open', isolated: true }, OUTSIDE);
  await web.text('navigate', { url: web.site.url(web.site.add(PAGE)) }, OUTSIDE);
  await web.text('emulate', { viewport: '500x400' }, OUTSIDE);
  const held = current(OUTSIDE.caller);
  hold(held);
  web.runtime.release(OUTSIDE.caller);
  await web.open('');
  expect(await inPage(held, 'innerWidth')).toBe(500);
  hold(held, false);
  await expect.poll(() => held.isClosed, { timeout: 20_000 }).toBe(true);
});

test("macOS's Command keys move and delete by line", async () => {
  await web.open('<textarea id="text"></textarea>');
  await web.text('fill', { fields: [{ selector: '#text', value: 'one two\nthree four' }] });
  const after = async (custom_shortcut) => {
    await web.text('keyboard_shortcut', { custom_shortcut });
    return inPage(current(), `[text.selectionStart, text.selectionEnd, text.value].join('|')`);
  };
  expect(await after('Cmd+ArrowLeft')).toBe('8|8|one two\nthree four');
  expect(await after('Cmd+Shift+ArrowUp')).toBe('0|8|one two\nthree four');
  expect(await after('Cmd+ArrowDown')).toBe('18|18|one two\nthree four');
  expect(await after('Cmd+Backspace')).toBe('8|8|one two\n');
});
