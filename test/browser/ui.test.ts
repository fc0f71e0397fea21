import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import WebSocket from 'ws';
import { announceEngine } from '../../src/cli/announce';
import { as, eventually } from '../support/browsers';
import { UPGRADE, runCli, send } from '../support/cli';
import { startEngine } from '../support/engine';
import { CLI, connectStdio } from '../support/mcp';
import { OFFLINE_ARGS, temporaryFolder, removeFolder } from '../support/offline';
import { startSite } from '../support/site';
import { startUi, useViewer } from '../support/ui';

const visit = useViewer();
const FLAGS = ['--headless', '--isolated', ...OFFLINE_ARGS.map((arg) => `--browser-arg=${arg}`)];
let site, folder;

beforeAll(async () => {
  site = await startSite({ '/': '<script>console.log("said by the shop")</script>' });
  folder = temporaryFolder();
});
afterAll(async () => {
  await site.close();
  await removeFolder(folder);
});

function newFolder(name) {
  const made = path.join(fs.mkdtempSync(path.join(folder, 'x')), name);
  fs.mkdirSync(made);
  return made;
}

const recordsIn = (home, kind) =>
  fs
    .readdirSync(path.join(home, kind))
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(fs.readFileSync(path.join(home, kind, name), 'utf8')));

async function startAgent(home, cwd, name) {
  const client = new Client({ name, version: '1' });
  const agent = await connectStdio({ args: [CLI, ...FLAGS], env: { WEB_DEBUG_HOME: home }, cwd, client });
  onTestFinished(() => client.close());
  await agent.call('tabs');
  await eventually(() => recordsIn(home, 'stdio').map((record) => record.agent)).toContain(name);
  return agent;
}

test("the tab waits for the agent's server, shows its browser, and follows it through a restart", async () => {
  const [home, shop] = [newFolder('home'), newFolder('shop')];
  const ui = await startUi(home, shop);
  expect(ui.output()).toContain('Web Debug is not running yet');
  const { page, panel } = await visit(ui.link);
  await page.getByText('Web Debug is not running.').waitFor();

  const first = await startAgent(home, shop, 'first-agent');
  await first.call('navigate', { url: site.url('/') });
  await panel('console').getByText('said by the shop').waitFor();
  await panel('live').locator('.screen img[src]').waitFor();
  await eventually(() => page.title()).toBe('first-agent · shop – Web Debug');

  const { port } = new URL(ui.link);
  for (const host of ['127.0.0.1', 'localhost'])
    expect(JSON.stringify(await first.call('navigate', { url: `${host}:${port}` }))).toMatch(/E_DENIED.*panels/);

  await first.client.close();
  await page.getByText('first-agent has stopped.').waitFor();
  expect(await panel('console').getByText('said by the shop').count()).toBe(1);
  await eventually(() => fs.readdirSync(path.join(home, 'stdio'))).toEqual([]);

  await startAgent(home, shop, 'second-agent');
  await page.getByRole('tab', { name: 'Activity' }).click();
  await eventually(() => panel('activity').locator('.cell-caller').allTextContents()).toEqual(['second-agent']);
  expect(await page.getByRole('alert').count()).toBe(0);

  await ui.stop();
  await page.getByText('web-debug ui has stopped.').waitFor();
});

test('an agent that calls before its server is announced is named', async () => {
  const engine = startEngine();
  onTestFinished(() => engine.stop());
  await engine.text('flow', { action: 'list' }, as('early-agent'));
  const announced = await announceEngine(engine.runtime);
  onTestFinished(() => announced.dispose());
  expect(recordsIn(engine.runtime.home, 'stdio')).toMatchObject([{ agent: 'early-agent' }]);
});

test('the engine on the folder is shown; elsewhere there is a choice, which outlasts a reload', async () => {
  const [home, shop, blog] = [newFolder('home'), newFolder('shop'), newFolder('blog')];
  const agent = await startAgent(home, shop, 'shop-agent');
  await runCli(home, ['serve', '--port', '0', ...FLAGS], { cwd: blog });
  onTestFinished(() => runCli(home, ['serve', 'stop']));
  await runCli(home, ['call', 'tabs']);
  expect((await startUi(home, shop)).output()).toContain(`Showing shop-agent (process ${agent.pid}) in ${shop}.`);

  const ui = await startUi(home, folder);
  expect(ui.output()).toMatch(/Choose one[^]*shop-agent[^]*serve :\d+/);
  const { page, panel } = await visit(ui.link.replace('#', '?panel=activity#'));
  const callers = () =>
    panel('activity')
      .locator('.cell-caller')
      .allTextContents()
      .catch(() => []);
  await page.getByRole('button', { name: blog }).click();
  await eventually(callers).toEqual(['HTTP']);
  await page.getByLabel('Shown').selectOption(`shop-agent · shop (${agent.pid})`);
  await eventually(callers).toEqual(['shop-agent']);
  await page.reload();
  await eventually(callers).toEqual(['shop-agent']);

  // The panels take neither a web page's request nor the user's token, which --no-auth can waive.
  const [{ port, key }] = recordsIn(home, 'servers');
  const statusWith = async (token, headers = {}) =>
    (
      await send(port, '/panels', {
        method: 'GET',
        headers: { ...UPGRADE, ...headers, authorization: `Bearer ${token}` },
      })
    ).status;
  expect(await statusWith(fs.readFileSync(path.join(home, 'token'), 'utf8').trim())).toBe(401);
  expect(await statusWith(key, { origin: site.url('') })).toBe(403);
  const [{ socket }] = recordsIn(home, 'stdio');
  const [refusal] = await once(new WebSocket(`ws+unix:${socket}:/panels`), 'error');
  expect(refusal.message).toContain('401');
});

test('a link signs in one browser, leaves no token behind, and other origins and hosts are refused', async () => {
  const ui = await startUi(newFolder('home'), folder);
  const { origin, port } = new URL(ui.link);
  const { page } = await visit(ui.link);
  await page.getByText('Web Debug is not running.').waitFor();
  expect(page.url()).toBe(`${origin}/`);
  expect(await page.context().cookies()).toEqual([]);
  const token = await page.evaluate(() => localStorage.token);
  expect(token).toHaveLength(32);
  expect(ui.output()).not.toContain(token);

  const second = await visit(ui.link);
  await second.page.getByText('This tab is not signed in.').waitFor();
  await second.page.goto(await ui.newLink());
  await second.page.getByText('Web Debug is not running.').waitFor();

  const get = (route, headers = {}) => send(port, route, { method: 'GET', headers });
  expect((await get('/')).headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  const refused = [
    get('/', { host: 'remote.test' }),
    get('/', { ...UPGRADE, host: 'remote.test' }),
    get('/', { ...UPGRADE, origin: site.url('') }),
    get('/../cli.js'),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([403, 403, 403, 404]);
  for (const first of ['null', 'not JSON', '{"type":"signIn","secrets":[1,""]}', '{"type":"choose","id":"x"}']) {
    const socket = new WebSocket(origin);
    socket.on('open', () => socket.send(first));
    expect((await once(socket, 'close'))[0], first).toBe(4401);
  }
  expect((await runCli(folder, ['ui', '--no-open', '--port', port])).stderr).toContain(`Port ${port} is in use`);
});

test("a killed server's record is cleared, and a server without panels is explained", async () => {
  const home = newFolder('home');
  const killed = spawn(process.execPath, [CLI], { env: { ...process.env, WEB_DEBUG_HOME: home } });
  await eventually(() => recordsIn(home, 'stdio')).toHaveLength(1);
  killed.kill('SIGKILL');
  await once(killed, 'exit');
  fs.mkdirSync(path.join(home, 'servers'));
  const record = { version: 1, pid: process.pid, port: site.port, key: 'k', args: [], cwd: folder };
  fs.writeFileSync(path.join(home, 'servers', `${site.port}.json`), JSON.stringify(record));

  const { page } = await visit((await startUi(home, folder)).link);
  await page.getByText('It may run an older version').waitFor();
  expect(fs.readdirSync(path.join(home, 'stdio'))).toEqual([]);
});
