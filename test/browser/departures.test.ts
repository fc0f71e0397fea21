import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { McpHttpRoute } from '../../src/mcp/http';
import { as, eventually, listen } from '../support/browsers';
import { useEngine } from '../support/engine';
import { CLI } from '../support/mcp';

const web = useEngine({}, { '/': '<title>Home</title>Hi' });
const openTabs = () => web.runtime.browsers.browser?.tabs().map(({ id }) => id);
const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };

test.each([['stdio'], ['--editor']])(
  '%s refuses a huge message by its id, goes on, and ends with its input',
  async (mode) => {
    const child = spawn(process.execPath, [CLI, mode], { cwd: web.workspace, stdio: ['pipe', 'pipe', 'ignore'] });
    onTestFinished(() => void child.kill());
    const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
    const ask = async (message) => {
      child.stdin.write(`${JSON.stringify(message)}\n`);
      return JSON.parse((await replies.next()).value);
    };
    const huge = { name: 'execute_js', arguments: { id: 9, code: 'x'.repeat(11 * 1024 * 1024) } };
    const error = { message: expect.stringMatching(/larger than (10|4) MB/) };
    expect(await ask({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: huge })).toMatchObject({ id: 1, error });
    expect(await ask({ method: 'tools/call', params: huge, jsonrpc: '2.0', id: 'b' })).toMatchObject({
      id: 'b',
      error,
    });
    expect(await ask({ jsonrpc: '2.0', id: 3, method: 'ping' })).toMatchObject({ id: 3, result: {} });
    child.stdin.end();
    expect(await once(child, 'exit')).toEqual([0, null]);
  },
);

test.each(['a call', 'its event stream'])('an HTTP client that drops %s loses its call and its tabs', async (what) => {
  const route = new McpHttpRoute(web.runtime, { dropped: 300, silent: 60_000 });
  const server = http.createServer((request, response) => void route.handle(request, response));
  const url = `http://127.0.0.1:${await listen(server)}/mcp`;
  onTestFinished(() => route.close().then(() => server.close().closeAllConnections()));
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  let id = 0;
  const post = (method, params, signal = undefined) =>
    fetch(url, { method: 'POST', headers, signal, body: JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params }) });
  const call = async (name, given, signal = undefined) =>
    (await post('tools/call', { name, arguments: given }, signal)).text();
  headers['mcp-session-id'] = (await post('initialize', params)).headers.get('mcp-session-id');
  await call('navigate', { url: web.site.url() });
  await call('session', { action: 'open', isolated: true });
  await call('navigate', { url: web.site.url() });
  expect(openTabs()).toHaveLength(2);

  const gone = new AbortController();
  if (what === 'a call') {
    call('wait_for', { selector: '#never', timeout: 600_000 }, gone.signal).catch(String);
    await eventually(() => web.runtime.calls.running).toBe(1);
  } else await fetch(url, { headers, signal: gone.signal });
  gone.abort();
  await eventually(() => [web.runtime.calls.running, openTabs()]).toEqual([0, []]);
  if (what === 'a call') expect(web.runtime.calls.records.all().at(-1).result).toMatch(/^E_CANCELLED/);
  expect(await call('navigate', { url: web.site.url() })).toContain('Home');
  await call('tabs', { action: 'close_mine' });
});

test("a departed caller's tab stays only while somebody uses or watches it", async () => {
  const ids = {};
  for (const name of ['unused', 'used', 'watched'])
    ids[name] = (await web.data('navigate', { url: web.site.url() }, as(name))).tab_id;
  await web.text('tabs', { action: 'select', tab_id: ids.used });
  const watched = web.runtime.tabs.current(as('watched').caller);
  watched.streaming = true;
  for (const name in ids) web.runtime.release(as(name).caller);
  await eventually(openTabs).toEqual([ids.used, ids.watched]);
  watched.streaming = false;
  web.runtime.release(web.caller);
  await eventually(openTabs).toEqual([]);
});
