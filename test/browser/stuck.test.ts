import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { sleep } from '../../src/base/async';
import { createLogger } from '../../src/base/log';
import { workspaceProfile } from '../../src/browser/profile';
import { Runtime } from '../../src/runtime/runtime';
import { Workspace } from '../../src/sources/workspace';
import { eventually } from '../support/browsers';
import { startEngine, useEngine } from '../support/engine';
import { largeBundle } from '../support/large-map';

const web = useEngine({}, { '/next': '<title>Next</title>Next', '/never': () => {} });
const tab = () => web.runtime.tabs.current(web.caller);
const next = () => web.text('navigate', { url: web.site.url('/next') });

/** Starts code in the page, and resolves once it is about to run. */
function start(code) {
  return new Promise((resolve) => {
    web.site.routes['/started'] = (_request, response) => resolve(response.end());
    const expression = `{ const call = new XMLHttpRequest(); call.open('GET', '/started', false); call.send(); ${code} }`;
    tab().session.post('Runtime.evaluate', { expression: `setTimeout(() => ${expression})` });
  });
}

describe('navigate leaves a page', () => {
  test.each(['for (;;);', 'setInterval(() => { for (;;); }); for (;;);', '(async () => { for (;;) await 0; })()'])(
    'that runs %s',
    async (code) => {
      await web.open('<title>Frozen</title>Hi');
      await start(code);
      expect(await web.text('navigate', { action: 'reload' })).toMatch(/"Frozen"[^]*never returned, and was stopped/);
      expect(await web.evaluate('1 + 1')).toBe(2);
    },
  );

  test('whose pagehide listener never returns', async () => {
    await web.open('<script>onpagehide = () => { for (;;); }</script>Hi');
    expect(await next()).toMatch(/"Next"$/);
  });

  test('and loads the next one whole when its commit is reported late', async () => {
    await web.open('Hi');
    // The script runs until it is terminated, the first time.
    const pages = ['for (;;);', ''].map((code) => `<script>${code} document.title = 'Whole'</script>Hi`);
    web.site.routes['/stalled'] = (_request, response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(pages.shift());
    const { session } = tab();
    const [deliver, send] = [session.deliver.bind(session), session.send.bind(session)];
    onTestFinished(() => void vi.restoreAllMocks());
    const held = [];
    const holding = vi.spyOn(session, 'deliver').mockImplementation((event) => {
      if (held.length || event.method === 'Page.frameNavigated') held.push(event);
      else deliver(event);
    });
    vi.spyOn(session, 'send').mockImplementation((method, ...rest) => {
      const reply = send(method, ...rest);
      if (method === 'Runtime.terminateExecution' && held.length) {
        holding.mockRestore();
        held.splice(0).forEach(deliver);
      }
      return reply;
    });
    expect(await web.text('navigate', { url: web.site.url('/stalled') })).toMatch(/"Whole"\n.*loaded again/);
  });

  test.each(['alert("Hi")', 'for (let n = 0; n < 10; n++) confirm("Hi")'])('that shows %s', async (code) => {
    await web.open('Hi');
    await start(code);
    await eventually(() => tab().dialog).toBeDefined();
    expect(await next()).toMatch(/"Next"[^]*Dismissed the earlier page's (alert|confirm) "Hi"/);
  });

  test("with a dialog, and does not dismiss the next page's", async () => {
    await web.open('<script>alert("At load")</script>');
    expect(await web.text('navigate', { action: 'reload' })).toMatch(/A dialog is open: alert "At load"[^]*Dismissed/);
    await web.text('handle_dialog', { action: 'accept' });
  });

  test('and blames the server only when it is the server', async () => {
    await web.open('Hi');
    const silent = await web.failure('navigate', { url: web.site.url('/never'), timeout: 1000 });
    expect(silent).toContain('Check the server');
    await start('for (;;);');
    expect(await web.failure('navigate', { action: 'reload', timeout: 1200 })).toContain('frozen by a script');
    expect(await next()).toContain('"Next"');
  });
});

test('a service worker that was stopped serves the next load', async () => {
  web.site.routes['/app/worker.js'] = `console.log('Worker started');
    onfetch = (event) => event.respondWith(new Response('<title>Served</title>Hi', { headers: { 'content-type': 'text/html' } }));`;
  web.site.routes['/app/'] = 'Hi';
  await web.text('navigate', { url: web.site.url('/app/') });
  await web.evaluate(`navigator.serviceWorker.register('worker.js'); await navigator.serviceWorker.ready; 0`);
  const { session } = tab();
  await session.send('ServiceWorker.enable');
  for (let round = 0; round < 2; round++) {
    await session.send('ServiceWorker.stopAllWorkers');
    expect(await web.text('navigate', { action: 'reload' })).toContain('"Served"');
  }
  await eventually(async () => (await web.text('page_log')).match(/Worker started/g)?.length).toBeGreaterThan(1);
});

test('a large source map is fetched once, for every report and for the debugger', async () => {
  const { script, map } = largeBundle(23, { mappingsShare: 0.8 });
  let fetched = 0;
  web.site.routes['/bundle.js'] = script;
  web.site.routes['/bundle.js.map'] = (_request, response) => response.end(++fetched && map);
  await web.open('<script src=/bundle.js></script><button onclick="fail()">Go</button>');
  for (let click = 0; click < 3; click++)
    expect(await web.text('click', { selector: 'button' })).toContain('src/last.js:2:3');
  expect(await web.text('debug', { action: 'break', location: 'src/last.js:2' })).toContain('src/last.js:2');
  await web.text('debug', { action: 'stop' });
  expect(fetched).toBe(1);
});

test('a large source map that loads just before the timeout is still used', async () => {
  const { script, map } = largeBundle(5);
  web.site.routes['/late.js'] = script;
  web.site.routes['/bundle.js.map'] = (_request, response) => response.end(map);
  await web.open('<script src=/late.js></script>');
  // The file is looked up after the map has loaded, so the timeout falls between the two.
  const slow = vi.spyOn(Workspace.prototype, 'locate').mockImplementationOnce(() => sleep(3000));
  onTestFinished(() => slow.mockRestore());
  const { frames } = await tab().state.sources.resolve([{ url: web.site.url('/late.js'), line: 2, column: 25 }]);
  expect(frames).toMatchObject([{ path: web.site.url('/src/last.js'), line: 2, column: 3 }]);
  expect(slow).toHaveBeenCalled();
});

describe('the state folder', () => {
  const lock = (folder, host) => {
    fs.rmSync(path.join(folder, 'SingletonLock'), { force: true });
    fs.symlinkSync(`${host}-4242`, path.join(folder, 'SingletonLock'));
  };

  test.skipIf(process.platform === 'win32')("keeps its logins behind another host name's stale lock", async () => {
    const engine = startEngine({ isolated: false });
    onTestFinished(engine.stop, 30_000);
    const url = web.site.url('/next');
    await engine.text('navigate', { url });
    await engine.evaluate('document.cookie = "login=yes; max-age=999"');
    await engine.runtime.browsers.close();
    const profile = await workspaceProfile(engine.runtime.home, engine.workspace);
    lock(profile.folder, `not-${os.hostname()}`);
    expect(await engine.text('navigate', { url })).not.toContain('profile');
    expect(await engine.evaluate('document.cookie')).toBe('login=yes');
    await engine.runtime.browsers.close();

    // The other host is alive this time.
    lock(profile.folder, `not-${os.hostname()}`);
    profile.started();
    onTestFinished(profile.release);
    await eventually(() => fs.readdirSync(profile.folder)).toContain('web-debug-heartbeat');
    await workspaceProfile(engine.runtime.home, engine.workspace);
    expect(fs.readlinkSync(path.join(profile.folder, 'SingletonLock'))).toMatch(/^not-/);
  });

  test('may be unwritable: the browser works, and says what is lost', async () => {
    // Permissions would not stop root, but nobody can make a folder inside a file.
    const file = path.join(web.workspace, 'file');
    fs.writeFileSync(file, '');
    process.env.WEB_DEBUG_HOME = path.join(file, 'home');
    const runtime = new Runtime({ ...web.runtime.config, isolated: false }, createLogger('off'));
    onTestFinished(() => runtime.dispose().then(() => fs.rmSync(runtime.outputFolder, { recursive: true })), 30_000);
    const call = async (name, args) => (await runtime.dispatcher.dispatch(name, args, { caller: web.caller })).text;
    expect(await call('navigate', { url: web.site.url('/next') })).toMatch(
      /"Next"[^]*cannot be written.*WEB_DEBUG_HOME/,
    );
    expect(await call('page_monitor', { command: 'export' })).toMatch(/^Saved /);
    expect(await call('storage', { action: 'save' })).toMatch(/^E_FILE: .*WEB_DEBUG_HOME/);
  });
});
