import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createLogger } from '../../src/base/log';
import { DETACHED, openInspector } from '../../src/server/node/inspector';
import { startEngine, temporaryFolder, useEngine } from '../support/engine';
import { CLI } from '../support/mcp';
import { removeFolder } from '../support/offline';
import {
  SHOP,
  THROW,
  at,
  attachAndOpen,
  connectDebugger,
  lineOf,
  order,
  send,
  startServer,
  writeFiles,
} from '../support/servers';

const engine = useEngine();
const eventually = (read) => expect.poll(read, { timeout: 20_000 });

async function start(args = [], env = {}, folder = engine.workspace) {
  const server = await startServer(folder, [...args, 'server.mjs'], { env });
  onTestFinished(() => server.stop());
  return server;
}

beforeAll(() => writeFiles(engine.workspace, SHOP));

describe('processes', () => {
  afterEach(() => engine.text('server', { action: 'detach' }));

  test('a crash is reported, and the restarted server is attached with its breakpoints', async () => {
    const first = await start();
    await attachAndOpen(engine, first);
    await engine.text('debug', { action: 'log', location: THROW, expression: 'id' });
    onTestFinished(() => engine.text('debug', { action: 'stop' }));
    const report = await send(engine, [['/crash', {}]]);
    expect(report).toContain(`Server error: Error: on purpose\n    at ${at('new Error(reason)')}`);
    expect(await first.ended).toEqual([1, null]);
    expect(await engine.text('server')).toContain('not running');
    const second = await start([], { PORT: String(first.port) });
    await eventually(() => engine.text('server')).toContain(`(pid ${second.pid}): attached`);
    const again = await send(engine, [order(3)]);
    expect(again).toContain(`at ${THROW}`);
    expect(again).toContain('id = 3');
  });

  test('two servers are attached at once, and an exception in the second is tied through the first', async () => {
    const api = await start();
    const front = await start([], { API_PORT: String(api.port) });
    const { servers } = await engine.data('server', { action: 'attach' });
    expect(servers.map(({ pid, state }) => [pid, state]).sort()).toEqual(
      [
        [api.pid, 'attached'],
        [front.pid, 'attached'],
      ].sort(),
    );
    await engine.text('navigate', { url: front.url });
    expect(await send(engine, [['/proxy', { id: 3 }]])).toContain(
      `  Server error: TypeError: Cannot read properties of undefined (reading 'name')\n    at ${THROW}`,
    );
    await engine.text('server', { action: 'detach', port: api.port });
    expect([(await api.ports()).length, (await front.ports()).length]).toEqual([1, 2]);
  });

  test('the API behind an attached proxy is attached when it is first called', async () => {
    const api = await start();
    await attachAndOpen(engine, await start([], { API_PORT: String(api.port) }));
    expect(await engine.text('server')).toContain(`(pid ${api.pid}): not attached`);
    await send(engine, [['/proxy', { id: 1 }]]);
    await eventually(() => engine.text('server')).toContain(`(pid ${api.pid}): attached`);
  });

  test('a replay does not call an error gone when the API behind the proxy has stopped', async () => {
    const api = await start();
    const proxy = await start([], { API_PORT: String(api.port) });
    await engine.text('server', { action: 'attach', port: api.port });
    await attachAndOpen(engine, proxy);
    await send(engine, [['/proxy', { id: 3 }]]);
    expect(await engine.text('flow', { action: 'save', name: 'proxied' })).toContain("reading 'name'");
    await api.stop();
    const { text } = await engine.dispatch('flow', { action: 'replay', name: 'proxied' });
    expect(text).toMatch(new RegExp(`^Not checked: .*no server answers at http://127.0.0.1:${api.port}`));
    expect(text).not.toContain('Gone');
  });

  test('with attachServers, the first navigation is enough', async () => {
    const folder = temporaryFolder();
    writeFiles(folder, SHOP);
    const server = await start([], {}, folder);
    const automatic = startEngine({ attachServers: true, roots: [folder] });
    onTestFinished(() => automatic.stop().then(() => fs.rmSync(folder, { recursive: true })));
    await automatic.text('navigate', { url: server.url });
    await eventually(() => automatic.text('server')).toContain(': attached');
    expect(await send(automatic, [order(3)])).toContain(`at ${THROW}`);
  });

  test('a server outside the workspace is neither listed nor signalled', async () => {
    const folder = temporaryFolder();
    writeFiles(folder, SHOP);
    const server = await start([], {}, folder);
    onTestFinished(() => fs.rmSync(folder, { recursive: true }));
    expect(await engine.failure('server', { action: 'attach', port: server.port })).toContain('E_NOT_FOUND');
    expect(await engine.text('server')).not.toContain(String(server.port));
    expect(server.output()).not.toContain('Debugger');
  });

  test.skipIf(process.platform === 'win32')('a listener that is not Node is listed and never signalled', async () => {
    const code = `use IO::Socket::INET; $| = 1; $0 = 'node server.js';
      my $socket = IO::Socket::INET->new(Listen => 1, LocalAddr => '127.0.0.1'); print 'port ', $socket->sockport, "\\n"; sleep 600`;
    const other = await startServer(engine.workspace, ['-e', code], { command: 'perl' });
    onTestFinished(() => other.stop());
    expect(await engine.failure('server', { action: 'attach' })).toMatch(/E_UNSUPPORTED.*perl.* is not Node/);
    expect(await other.ports()).toEqual([other.port]);
  });

  test('a taken inspector port is explained, and its owner is not contacted', async () => {
    const folder = temporaryFolder();
    const code = `const server = require('net').createServer(() => console.log('contacted')).listen(0, '127.0.0.1', () => console.log('port', server.address().port))`;
    const holder = await startServer(folder, ['-e', code]);
    onTestFinished(() => holder.stop().then(() => fs.rmSync(folder, { recursive: true })));
    const server = await start([`--inspect-port=${holder.port}`]);
    const text = await engine.failure('server', { action: 'attach' });
    expect(text).toMatch(
      new RegExp(`needs port ${holder.port}, which node\\S* \\(pid ${holder.pid}\\) has.*--inspect-port=0`),
    );
    expect(holder.output()).not.toContain('contacted');
    expect(await server.get('/statement')).toBe('0');
  });

  test('another debugger keeps its pauses and its port', async () => {
    const server = await start(['--inspect=0']);
    const { events, command } = await connectDebugger(server);
    command('Debugger.enable');
    expect(await attachAndOpen(engine, server)).toContain('Its inspector was open already');
    expect(await send(engine, [order(3)])).toContain(`at ${THROW}`);

    events.length = 0;
    const answer = server.get('/statement');
    await eventually(() => events).toContain('Debugger.paused');
    await engine.text('server', { action: 'log' });
    await engine.text('server', { action: 'detach' });
    expect(events.slice(events.lastIndexOf('Debugger.paused'))).not.toContain('Debugger.resumed');
    command('Debugger.resume');
    expect(await answer).toBe('0');
    expect(await server.ports()).toHaveLength(2);
  });

  test('a server survives a disconnect while its inspector is sending', async () => {
    const code = `let count = 0;
      (function parse() { eval('() => ' + count++); setImmediate(parse); })();
      require('http').createServer((_, response) => response.end('alive'))
        .listen(0, '127.0.0.1', function () { console.log('port ' + this.address().port); });`;
    const server = await startServer(engine.workspace, ['--inspect=0', '-e', code]);
    onTestFinished(() => server.stop());
    for (let round = 0; round < 10; round++) {
      const { connection, disconnected } = await openInspector(
        { pid: server.pid },
        createLogger('error', console.error),
      );
      await connection.root.send('Debugger.enable', { maxScriptsCacheSize: 0 });
      connection.close(DETACHED);
      await disconnected;
    }
    expect(await server.get('/')).toBe('alive');
  });

  test('an inspector that closes itself does so alone, because Node can crash when both ends close at once', async () => {
    writeFiles(engine.workspace, {
      'slow-close.cjs': `const inspector = require('inspector'), { close } = inspector;
        inspector.close = () => {
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
          close();
          console.error('closed');
        };`,
    });
    const server = await start(['--require', './slow-close.cjs']);
    await engine.text('server', { action: 'attach' });
    await engine.text('server', { action: 'detach' });
    // Once to move it, and once to leave.
    await eventually(() => server.output().match(/^closed$/gm)).toHaveLength(2);
    // Node prints this when the debugger is the one to disconnect.
    expect(server.output()).not.toContain('Debugger ending');
  });

  test('killed during a pause, we leave the server running, and its port closes by itself', async () => {
    const server = await start(['--inspect-port=0']);
    const home = temporaryFolder();
    const args = [
      CLI,
      'stdio',
      '--headless',
      '--isolated',
      '--root',
      engine.workspace,
      ...engine.runtime.config.args.map((arg) => `--browser-arg=${arg}`),
    ];
    const child = spawn(process.execPath, args, { env: { ...process.env, WEB_DEBUG_HOME: home, TMPDIR: home } });
    onTestFinished(() => void child.kill('SIGKILL'));
    let replies = '';
    child.stdout.on('data', (chunk) => (replies += chunk));
    let id = 0;
    const request = async (method, params) => {
      child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
      await eventually(() => replies).toContain(`"id":${id}`);
    };
    const call = (name, given) => request('tools/call', { name, arguments: given });
    await request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'test', version: '1' },
    });
    await call('server', { action: 'attach' });
    await call('debug', { action: 'break', location: lineOf(SHOP, 'db.mjs', 'const total') });
    await call('navigate', { url: `${server.url}/quote` });
    expect(replies).toContain('Paused on the server');

    // A second engine shares the process, and its leaving closes nothing.
    await engine.text('server', { action: 'attach' });
    await engine.text('server', { action: 'detach' });
    expect(await server.ports()).toHaveLength(2);

    child.kill('SIGKILL');
    expect(await server.get('/quote')).toContain('8053');
    await eventually(() => server.ports()).toEqual([server.port]);
    expect((await fetch(`${server.url}/quote`)).headers.has('x-web-debug-request')).toBe(false);
    await removeFolder(path.resolve(home));
  });
});
