import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { send } from '../support/cli';

const CLI = `Z:${path.join(import.meta.dirname, '../../dist/cli.js').replaceAll('/', '\\')}`;
const drive = path.join(process.env.WINEPREFIX, 'drive_c');
const folder = fs.mkdtempSync(path.join(drive, 'test-'));
const onWindows = (file) => `C:\\${path.relative(drive, file).replaceAll('/', '\\')}`;
const workspace = path.join(folder, 'My Café');
const local = path.join(folder, 'Local');
const state = path.join(local, 'web-debug');
let outputs = 0;

/** Under Wine, Node can write only to a file. */
function start(...args) {
  const file = path.join(folder, `output-${++outputs}`);
  const output = fs.openSync(file, 'w');
  // Wine replaces LOCALAPPDATA, so it is set from inside.
  const prepare = `process.env.LOCALAPPDATA = ${JSON.stringify(onWindows(local))}`;
  const child = spawn(
    'wine',
    [process.env.WINDOWS_NODE, '--import', `data:text/javascript,${encodeURIComponent(prepare)}`, CLI, ...args],
    {
      cwd: workspace,
      stdio: ['ignore', output, output],
      env: { ...process.env, LC_ALL: 'C.UTF-8', WEB_DEBUG_HOME: '', WEB_DEBUG_TOKEN: '', CHROME_PATH: '' },
    },
  );
  const text = () => fs.readFileSync(file, 'utf8');
  return { text, ended: once(child, 'exit').then(([status]) => ({ status, text: text() })) };
}

let server, port;
async function call(name, args) {
  const headers = { authorization: `Bearer ${fs.readFileSync(path.join(state, 'token'), 'utf8').trim()}` };
  const { text } = await send(port, '/mcp/tools/call', { headers, body: { name, arguments: args } });
  return JSON.parse(JSON.parse(text).content[0].text);
}

beforeAll(async () => {
  fs.mkdirSync(workspace);
  fs.writeFileSync(path.join(workspace, 'index.html'), '<title>Shop</title>');
  fs.writeFileSync(path.join(folder, 'outside.html'), '<title>Outside</title>');
  server = start('serve', 'start', '--foreground', '--port', '0');
  await Promise.race([
    server.ended.then(({ text }) => port ?? expect.fail(text)),
    (async () => {
      while (!(port = /127\.0\.0\.1:(\d+)\//.exec(server.text())?.[1]))
        await new Promise((done) => setTimeout(done, 100));
    })(),
  ]);
});
afterAll(() => {
  // It ends the processes of this prefix alone.
  spawnSync('wineserver', ['--kill']);
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
});

test('it serves, and keeps its token and record under LOCALAPPDATA', async () => {
  expect(JSON.parse((await send(port, '/health', { method: 'GET' })).text)).toMatchObject({ status: 'ok' });
  expect((await send(port, '/mcp/tools/call', { body: { name: 'tabs' } })).status).toBe(401);
  expect(server.text()).toContain(onWindows(path.join(state, 'token')));
  const [record] = fs.readdirSync(path.join(state, 'servers'));
  expect(JSON.parse(fs.readFileSync(path.join(state, 'servers', record), 'utf8')).cwd).toBe(onWindows(workspace));
});

// With no browser installed, an address that passes the guard ends in E_CHROME_NOT_FOUND.
test.each([
  ['index.html', 'E_CHROME_NOT_FOUND'],
  ['.\\index.html', 'E_CHROME_NOT_FOUND'],
  [`${onWindows(workspace)}\\index.html`, 'E_CHROME_NOT_FOUND'],
  [`${onWindows(workspace).toLowerCase()}\\INDEX.html`, 'E_CHROME_NOT_FOUND'],
  [`file:///${encodeURI(onWindows(workspace).replaceAll('\\', '/'))}/index.html`, 'E_CHROME_NOT_FOUND'],
  ['..\\outside.html', 'E_DENIED'],
  [`${onWindows(folder)}\\outside.html`, 'E_DENIED'],
])('the address %s gives %s', async (url, code) => {
  expect(await call('navigate', { url })).toMatchObject({ code });
});

test('doctor says that no browser is installed', async () => {
  expect(await start('doctor').ended).toMatchObject({
    status: 1,
    text: expect.stringMatching(/host: ok, .* on win32, output in C:\\[^]*driver: broken, E_CHROME_NOT_FOUND/),
  });
});

test('the companion is copied into the state folder', async () => {
  const { status, text } = await start('companion').ended;
  expect([status, text]).toEqual([0, expect.stringContaining(onWindows(state))]);
  expect(fs.readdirSync(state, { recursive: true }).map((file) => path.basename(file))).toContain('manifest.json');
});

test("run starts a batch file, passes on its output and status, and the server's log has its lines", async () => {
  fs.writeFileSync(path.join(workspace, 'dev.cmd'), '@echo off\r\necho Error: no %1\r\nexit /b 3\r\n');
  expect(await start('run', '--', 'dev', 'database').ended).toMatchObject({
    status: 3,
    text: expect.stringMatching(/Error: no "?database/),
  });
  await expect
    .poll(async () => JSON.stringify(await call('server', { action: 'log' })), { timeout: 30_000 })
    .toContain('Error: no');
});
