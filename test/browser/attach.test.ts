import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { isInUse } from '../../src/browser/data-folders';
import { as, eventually, freePort, listen, selfSigned, startUsersBrowser } from '../support/browsers';
import { OFFLINE_ARGS, startEngine, temporaryFolder } from '../support/engine';
import { CLI, connectStdio } from '../support/mcp';
import { textOnceItHas } from '../support/monitors';
import { startSite } from '../support/site';

let user, site;
const page = (title) => site.url(site.add(`<title>${title}</title>`));
beforeAll(async () => ([user, site] = await Promise.all([startUsersBrowser(), startSite()])));
afterAll(() => Promise.all([user.stop(), site.close()]));

function engineWith(options) {
  const engine = startEngine(options);
  onTestFinished(engine.stop);
  return engine;
}

/** Stands before the real browser, as a grid or the consent switch does. `admit` gives a status to refuse with. */
async function startGate(admit, server = http.createServer((_request, response) => response.writeHead(404).end())) {
  const sockets = [];
  server.on('upgrade', async (request, socket) => {
    sockets.push(socket.on('error', () => {}));
    const status = await admit(request);
    if (status) return socket.end(`HTTP/1.1 ${status} No\r\n\r\n`);
    const browser = net.connect(user.port, '127.0.0.1').on('error', () => {});
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    browser.write(`GET ${new URL(user.socketUrl).pathname} HTTP/1.1\r\n${headers.join('')}\r\n`);
    socket
      .on('close', () => browser.destroy())
      .pipe(browser)
      .pipe(socket);
  });
  const drop = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(() => void server.close(drop()));
  return { port: await listen(server), sockets, drop };
}

function announce(port) {
  const folder = temporaryFolder();
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  fs.writeFileSync(path.join(folder, 'DevToolsActivePort'), `${port}\r\n/devtools/browser/abc`);
  return [`--user-data-dir=${folder}`];
}

test('a hosted browser is reached over wss with a header, and a wrong key is explained', async () => {
  const gate = await startGate(
    ({ headers, url }) => (headers['x-key'] !== 'k: 1' || url !== '/?plan=a' ? 401 : 0),
    https.createServer(selfSigned()),
  );
  const home = temporaryFolder();
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const navigateWith = async (key) => {
    const { client, call } = await connectStdio({
      args: [CLI, '--endpoint', `wss://localhost:${gate.port}/?plan=a`, '--endpoint-header', `X-Key: ${key}`],
      env: { WEB_DEBUG_HOME: home, NODE_EXTRA_CA_CERTS: path.resolve('test/fixtures/tls/cert.pem') },
    });
    return (await call('navigate', { url: page('Hosted') }).finally(() => client.close())).text;
  };
  const [right, wrong] = await Promise.all([navigateWith('k: 1'), navigateWith('no')]);
  expect(right).toContain('"Hosted"');
  expect(wrong).toMatch(/^E_DRIVER_UNAVAILABLE.*401.*--endpoint-header/);
});

test.each(['auto', 'port'])('while consent is pending by %s, calls say so and share one connection', async (by) => {
  let allow;
  const allowed = new Promise((resolve) => (allow = resolve));
  const gate = await startGate(() => allowed);
  const web = engineWith({ endpoint: by === 'auto' ? by : String(gate.port), args: announce(gate.port) });
  const url = page('Allowed');
  await eventually(() => web.failure('navigate', { url, timeout: 200 })).toMatch(
    /^E_DRIVER_UNAVAILABLE.*whether to allow/,
  );
  expect(await web.failure('tabs', { timeout: 200 }, as('other'))).toContain('whether to allow');
  allow();
  expect(await web.text('navigate', { url })).toContain('Allowed');
  expect(gate.sockets).toHaveLength(1);
});

test('a refusal of consent, and a port file that outlived its browser, are told apart', async () => {
  const gate = await startGate(() => 403);
  expect(await engineWith({ endpoint: 'auto', args: announce(gate.port) }).failure('tabs')).toContain(
    'The user declined',
  );
  const stale = engineWith({ endpoint: 'auto', args: announce(await freePort()) });
  expect(await stale.text('health_check')).toMatch(/^Broken at the driver[^]*chrome:\/\/inspect[^]*page: not checked/);
});

test('after a dropped socket the call fails at once, and the caller gets its tab back', async () => {
  const gate = await startGate(() => 0);
  const web = engineWith({ endpoint: `ws://127.0.0.1:${gate.port}/` });
  await web.text('navigate', { url: page('Before') });
  const code = 'sessionStorage.mark = "same tab"; console.log("waiting"); await new Promise(() => {})';
  const waiting = web.failure('execute_js', { code, timeout: 50_000 });
  await textOnceItHas(web, 'page_log', /waiting/);
  gate.drop();
  expect(await waiting).toMatch(/^E_SESSION_EXPIRED.*connection dropped/);
  expect(await web.text('page_log')).toContain('waiting');
  await web.text('navigate', { url: page('After') });
  expect(await web.evaluate('sessionStorage.mark')).toBe('same tab');
  expect((await web.data('tabs', { action: 'close_mine' })).closed).toHaveLength(1);
});

test('fifty tabs are listed without attaching, and a frozen one holds up no other', async () => {
  const frozen = await user.open(site.crossUrl(site.add('<title>Frozen</title>')));
  const opener = await user.open(page('Opener'));
  frozen.session.post('Runtime.evaluate', { expression: 'while (true);' });
  // Tabs that share one process are quick to make.
  await opener.session.send('Runtime.evaluate', { expression: 'window.many = []' });
  for (let count = 0; count < 48; count++)
    await opener.session.send('Runtime.evaluate', { expression: 'many.push(open())', userGesture: true });
  onTestFinished(async () => {
    await user.root.send('Target.closeTarget', { targetId: frozen.targetId });
    await opener.run('many.forEach((tab) => tab.close())');
  }, 30_000);
  const web = engineWith({ endpoint: user.port });
  const { tabs } = await web.data('tabs');
  expect(tabs.length).toBeGreaterThanOrEqual(50);
  expect(tabs.filter((tab) => tab.controlled)).toEqual([]);
  const { targetInfos } = await user.root.send('Target.getTargets');
  expect(targetInfos.filter((info) => info.type === 'page' && info.attached)).toHaveLength(2);

  await web.text('tabs', { action: 'select', tab_id: tabs.find((tab) => tab.title === 'Frozen').tab_id }, as('stuck'));
  expect(await web.failure('read_page', { timeout: 300 }, as('stuck'))).toMatch(/^E_TIMEOUT/);
  expect(await web.text('navigate', { url: page('Free') })).toContain('Free');
  await web.text('tabs', { action: 'close_mine' });
});

test("each caller's window is its own, and the user's tab is adopted only when the caller has none", async () => {
  const url = page('Theirs');
  const users = await user.open(url);
  await users.run('window.draft = "unsent"');
  const web = engineWith({ endpoint: user.port });
  const windowOf = async (targetId) => (await user.root.send('Browser.getWindowForTarget', { targetId })).windowId;
  for (const id of ['a', 'b']) await web.text('navigate', { url: page(id) }, as(id));
  const targets = [users.targetId, ...['a', 'b'].map((id) => web.runtime.tabs.current({ id }).targetId)];
  expect(new Set(await Promise.all(targets.map(windowOf))).size).toBe(3);
  await web.text('tabs', { action: 'open' }, as('b'));
  const window = await windowOf(targets[2]);
  expect(await windowOf(web.runtime.tabs.current({ id: 'b' }).targetId)).toBe(window);
  expect(await web.text('tabs')).not.toContain('data:');
  await web.text('tabs', { action: 'close_mine' }, as('b'));
  await eventually(() => user.root.send('Browser.getWindowBounds', { windowId: window }).catch(() => 'closed')).toBe(
    'closed',
  );
  expect(await web.text('navigate', { url }, as('a'))).toMatch(/^Opened/);
  expect(await web.text('navigate', { url })).toMatch(/^Adopted/);
  expect(await web.evaluate('draft')).toBe('unsent');
  expect((await web.data('tabs', { action: 'close_mine' })).closed).toEqual([]);
});

test.skipIf(process.platform === 'win32')(
  'a browser without the port is restarted only if the user says so',
  async () => {
    const running = await startUsersBrowser();
    const lockHolder = () => Number(fs.readlinkSync(path.join(running.profile, 'SingletonLock')).split('-').at(-1));
    const first = lockHolder();
    onTestFinished(async () => {
      process.kill(lockHolder(), 'SIGKILL');
      await eventually(() => isInUse(running.profile)).toBe(false);
      await running.stop();
    }, 30_000);
    const args = [...OFFLINE_ARGS, '--disable-background-networking', `--user-data-dir=${running.profile}`];
    const options = { endpoint: String(await freePort()), args };
    expect(await engineWith(options).failure('tabs')).toMatch(/^E_DRIVER_UNAVAILABLE: No browser answers/);
    expect(lockHolder()).toBe(first);
    expect(
      await engineWith({ ...options, restartBrowser: true }).text('navigate', {
        url: page('Restarted'),
        timeout: 50_000,
      }),
    ).toContain('Restarted');
    expect(lockHolder()).not.toBe(first);
  },
);
