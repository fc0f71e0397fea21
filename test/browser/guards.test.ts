import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { forwardInput } from '../../src/page/live/input';
import { Consent } from '../../src/tools/consent';
import { definePageTool } from '../../src/tools/definition';
import { Dispatcher } from '../../src/tools/dispatcher';
import { listingOf } from '../../src/tools/schema';
import { Approvals } from '../../src/tools/sites';
import { ProtocolTrace } from '../../src/panels/trace';
import { as, eventually } from '../support/browsers';
import { useEngine } from '../support/engine';

let remoteLoads = 0;
const web = useEngine(
  {},
  {
    '/private': (_request, response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(++remoteLoads && '<title>Private title</title>Hi'),
    '/away': (_request, response) => response.writeHead(302, { location: web.site.remoteUrl('/private') }).end(),
  },
);
const tab = () => web.runtime.tabs.current(web.caller);
const CODE = { method: 'Runtime.evaluate', params: { expression: 'document.title = "Changed"' } };

describe("chat's policy", () => {
  test('asks once for an origin on a channel without confirmations, whichever tool acts', async () => {
    const consent = new Consent(web.runtime.dispatcher);
    await web.text('navigate', { url: web.site.remoteUrl('/private') });
    const ask = vi.fn(async () => false);
    const call = async (name, args) => (await consent.askAndDispatch(name, args, { caller: web.caller }, ask)).text;
    for (const [name, args] of [
      ['cdp', CODE],
      ['storage', {}],
      ['debug', { action: 'evaluate', expression: '1' }],
      ['page_monitor', { command: 'block', url: '*' }],
      ['trace', { action: 'start' }],
      ['trace', { action: 'calls' }],
      ['profile', { action: 'start' }],
      ['emulate', { color_scheme: 'dark' }],
      ['batch', { steps: [{ tool: 'cdp', arguments: CODE }] }],
    ]) {
      expect(await call(name, args), name).toMatch(/^E_DENIED: The user did not allow/);
      expect(ask.mock.lastCall[0].origins).toEqual([web.site.remoteUrl('')]);
      expect((await consent.dispatch(name, args, { caller: web.caller })).text, name).toMatch(/^E_DENIED/);
    }
    consent.approvals.wanted.clear();
    for (const [name, args] of [
      ['page_log', {}],
      ['navigate', { action: 'reload' }],
      ['screenshot', {}],
      ['cdp', { method: 'DOM.getDocument' }],
      ['trace', { action: 'stop' }],
    ])
      expect(await call(name, args), name).not.toMatch(/^E_/);
    ask.mockClear().mockResolvedValue(true);
    expect(await call('cdp', CODE)).toContain('Changed');
    expect(await call('storage', {})).not.toMatch(/^E_/);
    expect(ask).toHaveBeenCalledOnce();
  });

  test.each(['act', 'read', 'navigate', 'immediate'])('covers a tool of kind %s that checks nothing', async (use) => {
    const run = vi.fn(() => ({}));
    const careless = { name: 'careless', toolset: 'devtools', tab: use, schema: z.object({}), run };
    const dispatcher = new Dispatcher(web.runtime, () => [definePageTool(careless)]);
    await web.text('navigate', { url: web.site.remoteUrl('/private') });
    const { text } = await dispatcher.dispatch('careless', {}, { caller: web.caller, approvals: new Approvals() });
    expect([text, run.mock.calls]).toEqual([expect.stringContaining('has not approved'), []]);
  });
});

describe('a saved login', () => {
  async function save(args = {}) {
    await web.open('Hi');
    await web.text('storage', { action: 'set', area: 'cookies', key: 'sid', value: 'real-value; HttpOnly' });
    return (await web.data('storage', { action: 'save', ...args })).path;
  }

  test.each([[{}], [{ path: 'login.json' }]])('saved with %j is read by load alone', async (args) => {
    const file = await save(args);
    await web.open('<input type=file>');
    for (const [name, given] of [
      ['navigate', { url: pathToFileURL(file).href }],
      ['cdp', { method: 'Page.navigate', params: { url: pathToFileURL(file).href } }],
      ['fill', { fields: [{ selector: 'input', value: file }] }],
      ['page_monitor', { command: 'mock', har: file }],
    ])
      expect(await web.failure(name, given), name).toMatch(/^E_DENIED/);

    fs.writeFileSync(path.join(web.workspace, 'inner.html'), 'Inner');
    const frames = `<iframe src="${pathToFileURL(file).href}"></iframe><iframe src="inner.html"></iframe>`;
    fs.writeFileSync(path.join(web.workspace, 'frames.html'), frames);
    await web.text('navigate', { url: 'frames.html', wait_until: 'load' });
    const shown = [...tab().frames.main.children].map(({ url }) => path.basename(url));
    expect(shown).toEqual(['about:blank', 'inner.html']);
    expect(await web.text('storage', { action: 'load', path: file })).toContain('Loaded 1 cookie');
  });

  test("is its workspace's own, and one from the shared place of 0.1.0 still loads", async () => {
    const file = await save();
    const other = { roots: [path.join(web.workspace, 'other')] };
    expect(await web.failure('storage', { action: 'load' }, other)).toMatch(/^E_FILE/);
    expect(await web.failure('storage', { action: 'load', path: file }, other)).toMatch(/^E_DENIED/);
    const old = path.join(web.runtime.outputFolder, 'storage-state.json');
    fs.copyFileSync(path.join(__dirname, '../fixtures/releases/0.1.0/storage-state.json'), old);
    expect(await web.data('storage', { action: 'load' }, other)).toMatchObject({ path: old });
    expect(await web.data('storage', { action: 'load' })).toMatchObject({ path: file });
    expect(await web.failure('navigate', { url: old })).toMatch(/^E_DENIED: .* is a saved login/);
  });

  test('and the token stay private when the state folder is inside a root', async () => {
    const { home } = web.runtime;
    fs.writeFileSync(path.join(home, 'token'), 'secret');
    for (const url of [await save(), ...['token', 'stdio/a.json', 'screenshots/a.json'].map((n) => path.join(home, n))])
      expect(await web.failure('navigate', { url }, { roots: [path.dirname(home)] })).toMatch(/logins or tokens/);
  });
});

test('clear empties a list for its caller alone, and stop is asked about', async () => {
  const { monitors, dispatcher } = web.runtime;
  await web.text('tabs', { action: 'open' });
  await web.open(`<script>console.log('Kept'); fetch('/missing'); null.x</script>Hi`);
  await eventually(() => web.text('page_errors')).toContain('/missing');
  const tabId = tab().id;
  for (const [name, text] of [
    ['page_log', 'Kept'],
    ['page_network', '/missing'],
    ['page_errors', '/missing'],
  ]) {
    const { annotations } = listingOf(dispatcher.tools().find((tool) => tool.name === name));
    expect(annotations).toEqual({ readOnlyHint: false, destructiveHint: false });
    expect(await web.text(name, { command: 'clear' })).toMatch(/^Cleared [1-9]/);
    expect(await web.text(name)).toMatch(/^No \w+( entries)?\.$/);
    for (const call of [as('other'), { caller: { ...web.caller, person: true } }])
      expect(await web.text(name, { tab_id: tabId }, call)).toContain(text);
    const asked = (command) => dispatcher.preview(name, { command }, { caller: web.caller }).sideEffects;
    expect(['get', 'clear', 'stop', 'pause'].map(asked)).toEqual([[], [], ['stops-recording'], ['stops-recording']]);
  }
  await web.text('page_monitor', { command: 'clear' });
  expect(await web.data('read_page')).toMatchObject({ errors: 0, failed_requests: 0 });
  expect(
    monitors
      .history(tabId)
      .timeline(0)
      .map(({ text }) => text),
  ).toContain('Kept');
  await web.evaluate(`console.log('Kept')`);
  expect(await web.text('page_log')).toMatch(/^1 console entry\.\n.*Kept/);
});

test('with allowed sites, no redirect, link, script or popup loads another, and tabs shows no title of one', async () => {
  await web.text('navigate', { url: web.site.remoteUrl('/private') });
  const { config } = web.runtime;
  web.runtime.config = { ...config, allowSites: ['https://allowed.test'] };
  onTestFinished(() => void (web.runtime.config = config));
  expect(await web.text('tabs')).toMatch(/\(current\) is not at an allowed site http:\/\/remote\.test:\d+$/m);
  expect(JSON.stringify(await web.data('tabs'))).not.toMatch(/private/i);

  remoteLoads = 0;
  await web.open(`<title>Home</title><a id=link href=/away>Link</a><a id=popup href=/away target=_blank>Popup</a>
    <button onclick="location = '${web.site.remoteUrl('/private')}'">Script</button>`);
  expect(await web.failure('navigate', { url: web.site.url('/away') })).toMatch(
    /^E_DENIED: .*\/away redirects, and http:\/\/remote\.test:\d+ is not an allowed site/,
  );
  for (const selector of ['#link', 'button'])
    expect(await web.text('click', { selector })).toMatch(/A navigation was stopped: .* is not an allowed site/);
  const refused = new Promise((resolve) => tab().state.navigationGuard.refused.on(resolve));
  await web.text('click', { selector: '#popup' });
  await refused;
  expect([remoteLoads, await web.evaluate('document.title')]).toEqual([0, 'Home']);

  tab().update({ takenOver: true });
  await tab().session.send('Page.navigate', { url: web.site.url('/away') });
  tab().update({ takenOver: false });
  expect(remoteLoads).toBe(1);
});

test('a password that the user types in Live View is in neither the trace nor a later log', async () => {
  await web.open(`<input type=password autofocus onchange="console.log('Typed', this.value)"><p>sesame`);
  await web.evaluate(`document.querySelector('input').focus()`);
  const [trace, recording] = [new ProtocolTrace(web.runtime), web.runtime.flows.recordPerson(tab())];
  onTestFinished(() => [trace, recording].forEach((one) => one.dispose()));
  trace.switch(true);
  await tab().session.send('Runtime.evaluate', { expression: '0' });
  for (const text of ['ses', 'ame', '-42']) await forwardInput(tab(), { kind: 'text', text });
  await forwardInput(tab(), { kind: 'key', down: true, key: 'Tab', code: 'Tab', keyCode: 9, modifiers: 0 });
  await eventually(() => web.text('page_log')).toContain('Typed [masked]');
  expect(trace.rows.all().map(({ method }) => method)).toContain('Runtime.bindingCalled');
  expect(trace.rows.all().filter(({ params }) => /\bses(ame)?\b/.test(params))).toEqual([]);
  expect(await web.text('read_page')).toContain('sesame');
});

test('a preference is no secret, in a cookie, in storage or in a log', async () => {
  const url = web.site.url(web.site.add('<p>Your order was accepted, and is active</p>'));
  await web.text('navigate', { url, cookies: { sidebar: 'expanded-to-the-left' } });
  for (const [area, key, value] of [
    ['cookies', 'consent', 'accepted'],
    ['cookies', 'session', 'active'],
    ['cookies', 'visitor', 'Zx81kQ0pLm3nV7aa9'],
    ['local', 'token', 'identifier'],
  ])
    await web.text('storage', { action: 'set', area, key, value });
  await web.text('navigate', { action: 'reload' });
  await web.evaluate(
    `console.log({ token: 'identifier', pass: 'first', nextPageToken: 'page2' }, 'expanded-to-the-left')`,
  );
  expect(await web.text('read_page')).toContain('Your order was accepted, and is active');
  expect(await web.text('page_log')).toMatch(/"identifier".*"first".*"page2".*expanded-to-the-left/);
  expect(await web.text('storage')).toMatch(
    /"consent" = accepted[^]*"session" = \[masked\][^]*"visitor" = \[masked\][^]*"token" = identifier/,
  );
});
