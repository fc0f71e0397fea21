import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readJson } from './server';

/** Mocks answer for this address, so that the files name no port. */
export const SHOP = 'https://shop.test/';
const PAGE = `<title>Shop</title><input aria-label=Name><select aria-label=Size><option>S<option>M</select>
<button onclick="document.title = [...document.querySelectorAll('input, select')].map((field) => field.value); null.order">Order</button>
<script>console.log('Ready'); fetch('/api/items')</script>`;

export async function mockShop({ call }) {
  await call('page_monitor', { command: 'mock', url: `${SHOP}*`, response: { body: PAGE } });
  await call('page_monitor', { command: 'mock', url: `${SHOP}api/items`, response: { body: { items: [1] } } });
}

export async function useShop({ call }) {
  await call('navigate', { url: SHOP });
  const values = { input: 'Ann', select: 'M' };
  await call('fill', { fields: Object.entries(values).map(([selector, value]) => ({ selector, value })) });
  await call('click', { selector: 'button' });
}

/** People write this file, not the product. It has each key that can stand beside the others. */
const INI = `; Settings for the shop
[browser]
driver = attach
endpoint = 9222
endpoint-header = X-Key: abc
restart-browser = no
relay_port = 19300
executable-path = bin/chrome
browser-arg = --lang=fr
browser-arg = "--user-agent=Test # 1"
headless
isolated = yes
idleTimeout = 60
ignore-https-errors = true
proxy = http://127.0.0.1:3128
http-auth = https://user:example@shop.test

[server]
port = 9000 ; a comment
root = app
toolsets = core, recipes
json = on
debug-mode = 1
max-resolution = 1920x1080
allow-site = https://shop.test
allow-cdp = Profiler.*
allow-origin = http://localhost:5173
no-auth = false
show-secrets = off
log-level = info
editor = false
foreground = true
`;

/** What an INI file means to a build, with its folder as `<folder>`. */
export async function readIni(load, config) {
  const { invocationOf } = await load('src/cli/flags.ts');
  const folder = path.dirname(config);
  const portable = (_key, value) =>
    typeof value === 'string' ? value.replace(folder, '<folder>').replaceAll('\\', '/') : value;
  return JSON.parse(JSON.stringify(invocationOf({ auth: true, config }), portable));
}

/** Has a build write each kind of file that users keep. Only the temporary folder and the secrets are replaced. */
export async function saveStoredFiles(server, load, target) {
  const { call, home, workspace } = server;
  const { key } = readJson(home, 'servers', `${server.port}.json`);
  const keep = (name, ...source) =>
    fs.writeFileSync(
      path.join(target, name),
      fs
        .readFileSync(path.join(...source), 'utf8')
        .replaceAll(server.folder, '/recorded')
        .replaceAll(server.token, 'example-token')
        .replaceAll(key, 'example-key'),
    );
  await mockShop(server);
  await useShop(server);
  keep('flow.json', (await call('flow', { action: 'save', name: 'order' })).path);
  for (const area of ['cookies', 'local']) await call('storage', { action: 'set', area, key: 'size', value: 'M' });
  keep('storage-state.json', (await call('storage', { action: 'save' })).path);
  for (const name of ['export.json', 'export.har']) {
    await call('page_monitor', { command: 'export', path: name });
    keep(name, workspace, name);
  }
  keep('server.json', home, 'servers', `${server.port}.json`);
  await server.cli('companion');
  keep('pairing.json', home, 'companion/pairing.json');
  keep('token', home, 'token');

  const { registerWindow, windowsOn } = await load('src/base/editor-windows.ts');
  registerWindow({ url: `http://127.0.0.1:${server.port}/mcp`, token: server.token, roots: [workspace] }, home);
  for (let tries = 0; tries < 200 && !(await windowsOn(workspace, home)).length; tries++) await sleep(50);
  keep('window.json', (await windowsOn(workspace, home))[0].file);

  const ini = path.join(target, 'settings.ini');
  fs.writeFileSync(ini, INI);
  fs.writeFileSync(`${ini}.json`, `${JSON.stringify(await readIni(load, ini), null, 2)}\n`);
}
