import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, freePort, startUsersBrowser } from '../support/browsers';
import { startEngine } from '../support/engine';
import { connectStdio } from '../support/mcp';
import { fieldPaths } from '../support/release/interface';
import { load, releases, root } from '../support/release/releases';
import { readJson, startServer } from '../support/release/server';
import { SHOP, mockShop, readIni, useShop } from '../support/release/stored-files';
import { startSite } from '../support/site';

describe.each(releases)('a file of release %s', (_version, folder) => {
  let server;
  const call = (tool, args = {}) => server.call(tool, args);
  const evaluate = async (code) => (await call('execute_js', { code })).result;
  const copy = (name) => (fs.copyFileSync(path.join(folder, name), path.join(server.workspace, name)), name);
  /** Puts a record in place, with the process, port or address that this run has. */
  const place = (name, file, live) => {
    expect(Object.keys(readJson(folder, name))).toEqual(expect.arrayContaining(Object.keys(live)));
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, JSON.stringify({ ...readJson(folder, name), ...live }));
  };

  beforeAll(async () => {
    server = await startServer(root);
    await mockShop(server);
  });
  afterAll(() => server.stop());

  test('a flow replays, and its recorded error is recognised', async () => {
    const { summary } = await call('flow', { action: 'replay', path: copy('flow.json') });
    expect(summary).toMatch(/Still there: Uncaught TypeError.*order/);
    expect(await evaluate('document.title')).toBe('Ann,M');
  });

  test('a storage state loads', async () => {
    await call('storage', { action: 'load', path: copy('storage-state.json') });
    await call('navigate', { url: SHOP });
    expect(await evaluate('[document.cookie, localStorage.size]')).toEqual(['size=M', 'M']);
  });

  test('a JSON export is known as ours, and the one that replaces it has all its fields', async () => {
    await useShop(server);
    await call('page_monitor', { command: 'export', path: copy('export.json') });
    const [before, after] = [folder, server.workspace].map((where) => readJson(where, 'export.json'));
    expect(after.time).not.toBe(before.time);
    expect(fieldPaths(before).filter((field) => !fieldPaths(after).includes(field))).toEqual([]);
  });

  test('a HAR export answers requests', async () => {
    await call('page_monitor', { command: 'unmock' });
    await call('page_monitor', { command: 'mock', har: copy('export.har') });
    await call('navigate', { url: SHOP });
    expect(await evaluate(`(await fetch('/api/items')).json()`)).toEqual({ items: [1] });
  });

  test('a window record leads --editor to its window', async () => {
    const { port, token, home, workspace, program } = server;
    const live = { pid: process.pid, url: `http://127.0.0.1:${port}/mcp`, token, roots: [workspace] };
    place('window.json', path.join(home, 'editors/window.json'), live);
    await call('navigate', { url: SHOP });
    const bridge = await connectStdio({ args: [program, '--editor'], cwd: workspace, env: { WEB_DEBUG_HOME: home } });
    onTestFinished(() => bridge.client.close());
    expect((await bridge.call('tabs')).text).toContain(`(another caller's) "Shop"`);
  });

  test('a server record finds its server, and restarts it with its flags', async () => {
    const file = path.join(server.home, 'servers', `${server.port}.json`);
    const { pid, port, key, cwd } = readJson(file);
    place('server.json', file, { pid, port, key, cwd });
    expect(await server.cli('serve', 'status')).toContain(`process ${pid}`);
    await server.cli('serve', 'restart');
    expect(readJson(file).pid).not.toBe(pid);
    expect(readJson(file).args).toEqual(expect.arrayContaining(readJson(folder, 'server.json').args));
  });

  test('a pairing connects the companion, with the token of that time', async () => {
    const relayPort = await freePort();
    const engine = startEngine({ driver: 'extension', relayPort });
    onTestFinished(engine.stop, 30_000);
    const extension = path.join(engine.runtime.home, 'companion');
    fs.cpSync(path.join(root, 'dist/companion'), extension, { recursive: true });
    fs.copyFileSync(path.join(folder, 'token'), path.join(engine.runtime.home, 'token'));
    place('pairing.json', path.join(extension, 'pairing.json'), { ports: [relayPort] });
    const user = await startUsersBrowser({ extension });
    onTestFinished(user.stop, 30_000);
    const site = await startSite({ '/': '<title>Paired</title>' });
    onTestFinished(() => site.close());
    await engine.text('navigate', { url: site.url(), timeout: 50_000 });
    await eventually(async () => (await user.targets()).map(({ url }) => url)).toContain(site.url());
  });

  test('an INI file means the same', async () => {
    expect(await readIni(load, path.join(folder, 'settings.ini'))).toMatchObject(readJson(folder, 'settings.ini.json'));
  });
});
