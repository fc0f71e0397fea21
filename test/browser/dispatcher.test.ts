import { describe, expect, test } from 'vitest';
import { Approvals } from '../../src/tools/sites';
import { useEngine } from '../support/engine';

const t = useEngine();
const HOLD = { code: 'window.holding = true; await new Promise((resolve) => window.release = resolve)' };
const currentTab = () => t.runtime.tabs.current(t.caller);
const inPage = async (expression) => (await currentTab().session.send('Runtime.evaluate', { expression })).result.value;

describe('deadlines and the queue', () => {
  test('an action waits its turn, reads and other tabs do not, and a call that timed out in the queue never runs', async () => {
    await t.open('<button onclick="this.textContent++">0</button>');
    const held = t.dispatch('execute_js', HOLD);
    await expect.poll(() => inPage('window.holding'), { timeout: 20_000 }).toBe(true);
    const late = await t.dispatch('click', { selector: 'button', timeout: 200 });
    expect(late.error).toMatchObject({ code: 'E_TIMEOUT', details: { phase: 'queued' } });
    expect(await t.text('read_page')).toContain('button "0"');
    await t.text('page_log');
    await t.text('navigate', { url: t.site.url(t.site.add('Hi')) }, { caller: { id: 'other', label: 'Other' } });
    await inPage('release()');
    expect((await held).isError).toBe(false);
    expect(await t.evaluate('document.body.innerText')).toBe('0');
  });

  test('a cancelled call ends at once, and does not act later', async () => {
    await t.open('<p>Empty</p>');
    const cancel = new AbortController();
    const clicking = t.dispatch('click', { selector: 'button' }, { signal: cancel.signal });
    await t.text('read_page');
    cancel.abort();
    expect((await clicking).text).toMatch(/^E_CANCELLED: click was cancelled while executing/);
    await t.evaluate('document.body.innerHTML = "<button onclick=this.remove()>Late</button>"');
    await t.text('wait_for', { ms: 300 });
    expect(await t.text('read_page')).toContain('Late');
  });

  test('a call fails when its tab closes or crashes, and navigate works afterwards', async () => {
    for (const end of [() => t.text('tabs', { action: 'close' }), () => currentTab().session.post('Page.crash')]) {
      await t.open('Hi');
      const waiting = t.dispatch('wait_for', { selector: '#never' });
      await t.text('read_page');
      await end();
      expect((await waiting).text).toMatch(/^E_SESSION_EXPIRED/);
      expect(await t.failure('read_page')).toMatch(/^E_SESSION_EXPIRED: .*navigate/);
      expect(await t.open('<title>Again</title>Hi')).toContain('"Again"');
    }
  });
});

test('errors as JSON carry both codes', async () => {
  const json = async (name, args) => JSON.parse((await t.dispatch(name, args, { json: true })).text);
  expect(await json('click', { selektor: 'a' })).toMatchObject({
    status: 'error',
    code: 'E_INVALID_ARGS',
    error_code: -32602,
    error: expect.stringContaining('Valid: selector'),
  });
  expect(await json('nope', {})).toMatchObject({ code: 'E_UNKNOWN_TOOL', error_code: -32601 });
  expect(await json('read_page', { tab_id: 999 })).toMatchObject({ code: 'E_NO_TAB', error_code: -32603 });
});

describe('sites', () => {
  const BUTTON = '<button onclick="this.textContent++">0</button>';

  test('a chat tool reads anywhere, but acts outside this machine only once the user has approved', async () => {
    const call = { caller: t.caller, approvals: new Approvals() };
    const preview = (name, args) => t.runtime.dispatcher.preview(name, args, call);
    const url = t.site.remoteUrl(t.site.add(BUTTON));
    const { origin } = new URL(url);
    await t.open(BUTTON);
    expect(preview('click', { selector: 'button' })).toMatchObject({
      message: 'Clicking button',
      origins: [],
      writes: [],
    });
    expect(preview('navigate', { url }).origins).toEqual([]);
    expect(preview('navigate', { url, cookies: { a: 'b' } }).origins).toEqual([origin]);
    const steps = [
      { tool: 'navigate', arguments: { url } },
      { tool: 'click', arguments: { selector: 'button' } },
    ];
    expect(preview('batch', { steps }).origins).toEqual([origin]);
    expect(await t.failure('batch', { steps }, call)).toMatch(/^E_DENIED: Step 2/);

    expect(await t.text('read_page', {}, call)).toContain('button "0"');
    for (const [name, args] of [
      ['click', { selector: 'button' }],
      ['click', { x: 12, y: 12 }],
      ['execute_js', { code: 'document.cookie' }],
      ['fill', { fields: [{ selector: 'button', value: '' }] }],
      ['keyboard_action', { action_type: 'press', key: 'a' }],
      ['keyboard_shortcut', { shortcut: 'paste' }],
      ['mouse_action', { action: 'scroll', dy: 5 }],
    ]) {
      expect(await t.failure(name, args, call)).toMatch(/^E_DENIED: The user has not approved/);
    }
    call.approvals.grant(preview('click', { selector: 'button' }).origins);
    expect(await t.text('click', { selector: 'button' }, call)).toContain('~ button "1"');
  });

  test("the origin that counts is the target frame's", async () => {
    const call = { caller: t.caller, approvals: new Approvals() };
    await t.text('navigate', {
      url: t.site.url(t.site.add(`<iframe src="${t.site.remoteUrl(t.site.add(BUTTON))}"></iframe>`)),
      wait_until: 'load',
    });
    expect(await t.failure('click', { selector: 'button' }, call)).toMatch(/^E_DENIED/);
    expect(await t.failure('click', { x: 25, y: 25 }, call)).toMatch(/^E_DENIED/);
    expect(await t.failure('click', { selector: 'iframe' }, call)).toMatch(/^E_DENIED/);
    expect(await t.failure('keyboard_action', { action_type: 'sequence', keys: ['Tab', 'Enter'] }, call)).toMatch(
      /^E_DENIED/,
    );
    expect(await t.text('read_page')).toContain('button "0"');
    expect(t.runtime.dispatcher.preview('click', { selector: 'button' }, call).origins).toEqual([t.site.remoteUrl('')]);
  });

  test('a key does not follow Tab into a frame that is slow to take the focus', async () => {
    const busy = '<script>setInterval(() => { for (const end = Date.now() + 100; Date.now() < end; ); })</script>';
    const page = t.site.add(`<iframe src="${t.site.remoteUrl(t.site.add(BUTTON + busy))}"></iframe>`);
    await t.text('navigate', { url: t.site.url(page), wait_until: 'load' });
    const keys = { action_type: 'sequence', keys: ['Tab', 'Enter'] };
    expect(await t.failure('keyboard_action', keys, { approvals: new Approvals() })).toMatch(/^E_DENIED/);
    await t.open(BUTTON);
  });

  test('allowed sites confine opening and reading too', async () => {
    const { config } = t.runtime;
    t.runtime.config = { ...config, allowSites: ['https://example.com'] };
    try {
      const remote = t.site.remoteUrl(t.site.add('<title>private</title>private'));
      expect(await t.failure('navigate', { url: remote })).toMatch(/^E_DENIED: .* is not an allowed site/);
      await t.text('navigate', {
        url: t.site.url(t.site.add(`<a href="${remote}">Out</a><iframe src="${remote}"></iframe>`)),
        wait_until: 'load',
      });
      expect(await t.text('read_page')).toMatch(/iframe \[e\d+\] not-an-allowed-site$/);
      expect(await t.text('fetch_page', { format: 'text' })).not.toContain('private');
      expect(await t.text('click', { selector: 'a' })).not.toContain('private');
      expect(currentTab().url).not.toBe(remote);
      currentTab().update({ takenOver: true });
      await currentTab().session.send('Page.navigate', { url: remote });
      await expect.poll(() => currentTab().url, { timeout: 20_000 }).toBe(remote);
      expect(await t.failure('screenshot')).toMatch(/^E_DENIED/);
    } finally {
      t.runtime.config = config;
    }
  });
});
