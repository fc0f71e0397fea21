import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../../src/base/process';
import { eventually } from '../support/browsers';
import { UPGRADE, runCli, send } from '../support/cli';
import { OFFLINE_ARGS, temporaryFolder } from '../support/engine';
import { removeFolder } from '../support/offline';
import { startSite } from '../support/site';

const ROUTE = '/mcp/tools/call';
const FRIEND = 'http://app.localhost:3000';
const home = temporaryFolder();
const cli = (...args) => runCli(home, args);
let site, port, bearer;

const post = (body, headers = {}) => send(port, ROUTE, { body, headers: { ...bearer, ...headers } });
const plain = async (name, args) =>
  JSON.parse(JSON.parse((await post({ name, arguments: args })).text).content[0].text);

async function connect(name, roots = undefined) {
  const client = new Client({ name, version: '1' }, { capabilities: roots ? { roots: {} } : {} });
  if (roots)
    client.setRequestHandler(ListRootsRequestSchema, () => ({
      roots: roots.map((root) => ({ uri: pathToFileURL(root).href })),
    }));
  await client.connect(
    new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`), { requestInit: { headers: bearer } }),
  );
  onTestFinished(() => client.close());
  return async (tool, args = {}) => (await client.callTool({ name: tool, arguments: args })).content[0].text;
}

beforeAll(async () => {
  site = await startSite({ '/': '<!doctype html><title>Shop</title><h1>Beans</h1><script>missing()</script>' });
  const settings = ['[server]', 'port = 0', `allow_origin = ${FRIEND}/`, '[browser]', 'headless = yes', 'isolated'];
  fs.writeFileSync(
    path.join(home, 'my.ini'),
    [...settings, ...OFFLINE_ARGS.map((arg) => `browser-arg = ${arg}`)].join('\r\n'),
  );
  const { stdout, stderr } = await cli('serve', 'start', '--config', 'my.ini');
  port = /127\.0\.0\.1:(\d+)/.exec(stdout)?.[1] ?? expect.fail(stderr);
  bearer = { authorization: `Bearer ${fs.readFileSync(path.join(home, 'token'), 'utf8').trim()}` };
});
afterAll(async () => {
  await Promise.all([cli('serve', 'stop', '--port', port), site.close()]);
  await removeFolder(home);
});

test('the plain route takes a call or JSON-RPC, and answers with JSON', async () => {
  expect(JSON.parse((await send(port, '/health', { method: 'GET' })).text)).toMatchObject({
    status: 'ok',
    server: 'web-debug',
  });
  expect(await plain('navigate', { url: site.url('/') })).toMatchObject({ status: 'success', title: 'Shop' });
  expect(atob((await plain('screenshot', { full_page: false })).screenshot).slice(1, 4)).toBe('PNG');
  expect(await plain('click', { selectr: 'h1' })).toMatchObject({ status: 'error', error_code: -32602 });
  expect(await plain('nothing')).toMatchObject({ status: 'error', error_code: -32601 });
  const rpc = async (method, params) => JSON.parse((await post({ jsonrpc: '2.0', id: 7, method, params })).text);
  expect((await rpc('initialize', { protocolVersion: '2024-11-05' })).result.protocolVersion).toBe('2024-11-05');
  expect((await rpc('tools/list')).result.tools.map((tool) => tool.name)).toContain('navigate');
  const { id, result } = await rpc('tools/call', { name: 'execute_js', arguments: { code: 'document.title' } });
  expect([id, JSON.parse(result.content[0].text).result]).toEqual([7, 'Shop']);
  expect((await rpc('toString')).error.code).toBe(-32601);
  expect((await rpc('tools/call', {})).error.code).toBe(-32600);
});

test('call shares that tab, and its status tells of a failure', async () => {
  const [errors, piped, failed, broken] = await Promise.all([
    cli('call', 'page_errors'),
    runCli(home, ['call', 'execute_js', '-', '--json'], { input: '{"code": "\'x\'.repeat(300000)"}' }),
    cli('call', 'click', '{"selector": "#none", "timeout": 100}'),
    cli('call', 'click', '{selector}'),
  ]);
  expect(errors).toMatchObject({ status: 0, stdout: expect.stringContaining('missing is not defined') });
  expect(JSON.parse(piped.stdout).result.length).toBeGreaterThan(100_000);
  expect(failed).toMatchObject({ status: 1, stdout: expect.stringMatching(/^E_/) });
  expect(broken).toMatchObject({ status: 1, stderr: expect.stringContaining('not JSON') });
});

test('eight clients work at once with no crossed result, while one waits in its tab', async () => {
  const clients = await Promise.all(Array.from({ length: 8 }, (_, index) => connect(`agent ${index}`)));
  const html = (index) =>
    `<button onclick="console.log(this.textContent = 'agent${index} ' + ++window.n)">Go</button><script>n = 0</script>`;
  await Promise.all(
    clients.map((call, index) => call('navigate', { url: site.url(site.add(html(index))), timeout: 55_000 })),
  );
  // It ends only when the test lets it, after all the others have finished.
  let held;
  site.routes['/held'] = (_request, response) => (held = response);
  const slow = clients[0]('execute_js', { code: '(await fetch("/held")).text()', timeout: 55_000 });
  await eventually(() => held).toBeDefined();
  const work = async (call, index) => {
    for (let round = 1; round <= 3; round++)
      expect(await call('click', { selector: 'button' })).toContain(`agent${index} ${round}`);
    expect((await call('page_log')).match(/agent\d \d/g)).toEqual([1, 2, 3].map((round) => `agent${index} ${round}`));
  };
  await Promise.all(clients.slice(1).map((call, index) => work(call, index + 1)));
  held.end('released');
  expect(await slow).toContain('released');
  await work(clients[0], 0);
}, 120_000);

test("a client's roots hold for its own calls alone", async () => {
  const folder = temporaryFolder();
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const file = path.join(folder, 'index.html');
  fs.writeFileSync(file, '<title>Rooted</title>');
  expect(await (await connect('rooted', [folder]))('navigate', { url: 'index.html' })).toContain('Rooted');
  expect(await (await connect('other'))('navigate', { url: file })).toMatch(/^E_DENIED/);
});

test('a cancelled call does not keep its stream open', async () => {
  const headers = { ...bearer, accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const rpc = (message) =>
    fetch(`http://127.0.0.1:${port}/mcp`, {
      method: 'POST',
      headers,
      body: JSON.stringify({ jsonrpc: '2.0', ...message }),
    });
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  headers['mcp-session-id'] = (await rpc({ id: 1, method: 'initialize', params })).headers.get('mcp-session-id');
  site.routes['/never'] = () => {};
  const navigate = { name: 'navigate', arguments: { url: site.url('/never'), timeout: 300_000 } };
  const waiting = await rpc({ id: 2, method: 'tools/call', params: navigate });
  await rpc({ method: 'notifications/cancelled', params: { requestId: 2 } });
  expect(await waiting.text()).not.toContain('"result"');
});

const CALL = { name: 'tabs' };
test.each(
  [ROUTE, '/mcp'].flatMap((route) => [
    [route, 'a wrong token', { authorization: 'Bearer wrong' }, CALL, 401, /token/],
    [route, 'a foreign Host', { host: 'rebound.test' }, CALL, 403, /Host/],
    [route, 'a foreign Origin', { origin: 'http://localhost:1' }, CALL, 403, /--allow-origin/],
    [route, 'an upgrade from a foreign Origin', { ...UPGRADE, origin: 'null' }, undefined, 403, /origin/],
    [route, 'an upgrade with a foreign Host', { ...UPGRADE, host: 'rebound.test' }, undefined, 403, /Host/],
    [route, 'a malformed body', {}, '{"name":', 400, /-32700.*not JSON/],
    [route, 'a body that is announced as too large', { 'content-length': '5000000' }, '{', 413, /4 MB/],
    [
      route,
      'a body that grows too large',
      { 'transfer-encoding': 'chunked', connection: 'keep-alive' },
      ' '.repeat(5e6),
      413,
      /4 MB/,
    ],
  ]),
)('%s refuses %s', async (route, _what, headers, body, status, text) => {
  expect(await send(port, route, { headers: { ...bearer, ...headers }, body })).toMatchObject({
    status,
    text: expect.stringMatching(text),
  });
});

test('an allowed origin gets CORS but still needs the token, and no token can stop the server', async () => {
  const preflight = await send(port, ROUTE, { method: 'OPTIONS', headers: { origin: FRIEND } });
  expect(preflight).toMatchObject({ status: 204, headers: { 'access-control-allow-origin': FRIEND } });
  expect((await send(port, ROUTE, { body: CALL, headers: { origin: FRIEND } })).status).toBe(401);
  expect((await post(CALL, { origin: FRIEND })).status).toBe(200);
  expect((await post('[]')).status).toBe(400);
  expect((await send(port, '/control', { method: 'DELETE', headers: bearer })).status).toBe(401);
  if (process.platform !== 'win32') expect(fs.statSync(path.join(home, 'token')).mode & 0o077).toBe(0);
});

test('a port in use is refused, and a stale record never ends the process that now has its id', async () => {
  const bystander = spawn(process.execPath, ['-e', 'process.stdin.resume()']);
  onTestFinished(() => void bystander.kill());
  const file = path.join(home, 'servers', `${site.port}.json`);
  fs.writeFileSync(file, JSON.stringify({ version: 1, pid: bystander.pid, port: site.port, key: 'old', args: [] }));
  const [stale, ours] = await Promise.all([
    cli('serve', 'stop', '--port', `${site.port}`),
    cli('serve', 'start', '--port', port),
  ]);
  expect(stale).toMatchObject({ stdout: 'No server is running.\n', stderr: expect.stringContaining('stale') });
  expect([isAlive(bystander.pid), fs.existsSync(file)]).toEqual([true, false]);
  expect(ours).toMatchObject({ status: 1, stderr: expect.stringContaining('already running') });
  expect(await cli('serve', 'start', '--port', `${site.port}`)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is in use'),
  });
});

test('doctor checks each hop, and its status tells of a broken one', async () => {
  const [well, ill] = await Promise.all([
    cli('doctor', '--config', 'my.ini'),
    cli('doctor', '--executable-path', path.join(home, 'none')),
  ]);
  expect(well).toMatchObject({ status: 0, stdout: expect.stringMatching(/^Healthy[^]*page: ok/) });
  expect(ill).toMatchObject({ status: 1, stdout: expect.stringMatching(/driver: broken, E_CHROME_NOT_FOUND/) });
});

test('restart keeps the port and the settings, --no-auth drops only the token, and stop ends the server', async () => {
  expect((await cli('serve', 'restart')).stdout).toContain(`127.0.0.1:${port}`);
  expect((await post(CALL, { origin: FRIEND })).status).toBe(200);
  await cli('serve', 'restart', '--no-auth');
  expect((await send(port, ROUTE, { body: CALL })).status).toBe(200);
  expect((await send(port, ROUTE, { body: CALL, headers: { origin: FRIEND } })).status).toBe(403);
  expect((await cli('serve', 'status')).stdout).toContain('The browser is closed');
  expect((await cli('serve', 'stop')).stdout).toContain('Stopped');
  expect(await cli('serve', 'status')).toMatchObject({ status: 1, stdout: 'No server is running.\n' });
});
