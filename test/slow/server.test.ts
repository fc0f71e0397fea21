import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startEngine, temporaryFolder, useEngine } from '../support/engine';
import { CLI } from '../support/mcp';
import { SHOP, connectDebugger, lineOf, send, startServer, writeFiles } from '../support/servers';

const engine = useEngine();
const KEY = 'pk_9f8e7d6c5b4a39281706';
const THROW = lineOf(SHOP, 'db.mjs', 'product.supplier.name');
const at = (text) => lineOf(SHOP, 'server.mjs', text);
const order = (id, delay = 0) => ['/order', { id, delay }];
const eventually = (read) => expect.poll(read, { timeout: 20_000 });

async function start(args = [], env = {}, folder = engine.workspace) {
  const server = await startServer(folder, [...args, 'server.mjs'], { env });
  onTestFinished(() => server.stop());
  return server;
}

async function attachAndOpen(server) {
  const text = await engine.text('server', { action: 'attach', port: server.port });
  await engine.text('navigate', { url: server.url });
  return text;
}

beforeAll(() => writeFiles(engine.workspace, SHOP));

describe('one server', () => {
  let server;
  beforeAll(async () => {
    server = await startServer(engine.workspace, ['server.mjs'], { env: { PAYMENT_KEY: KEY } });
    await engine.text('navigate', { url: server.url });
  });
  afterEach(() => engine.text('debug', { action: 'stop' }));
  afterAll(() => server.stop());

  test('unattached, a 500 and a breakpoint name server attach', async () => {
    expect(await engine.text('server')).toBe(`server.mjs on ${server.port} (pid ${server.pid}): not attached`);
    expect(await send(engine, [order(3)])).toContain('call server attach');
    expect(await send(engine, [order(1)])).not.toContain('server attach');
    expect(await engine.text('debug', { action: 'break', location: at('orders++') })).toContain('runs on the server');
  });

  test('unattached, trace why names server attach', async () => {
    await engine.text('trace', { action: 'start' });
    onTestFinished(() =>
      engine.text('trace', { action: 'stop' }).then(() => engine.text('navigate', { url: server.url })),
    );
    await engine.text('navigate', { url: server.url });
    await send(engine, [['/quote']]);
    expect(await engine.text('trace', { action: 'why', selector: 'output' })).toContain('call server attach');
  });

  test("a refusal of the host's user signals nothing", async () => {
    engine.runtime.servers.consent = async () => false;
    onTestFinished(() => (engine.runtime.servers.consent = undefined));
    expect(await engine.failure('server', { action: 'attach' })).toContain('E_DENIED');
    expect(server.output()).not.toContain('Debugger');
  });

  test("a click shows the handler's exception, with its line, locals and caller", async () => {
    expect(await engine.text('server', { action: 'attach' })).toContain(`(pid ${server.pid}): attached`);
    expect(await server.ports()).not.toContain(9229);
    const report = await send(engine, [order(3)]);
    expect(report).toContain(
      [
        '  Server log: ordering 3 @ ' + at('ordering') + ':13',
        "  Server error: TypeError: Cannot read properties of undefined (reading 'name')",
        `    at ${THROW}:27  return product.supplier.name;`,
        '    product: {id: 3, name: "Keyboard", price: 80}',
        '    id: 3',
        '    delay: 0',
        `    from ${at('await supplierOf(id, delay)')}:22`,
        '  sent at ',
      ].join('\n'),
    );
    expect(report).not.toContain('server attach');
    const id = /Failed request #(\d+)/.exec(report)[1];
    expect(await engine.text('page_network', { id })).toContain(`at ${THROW}:27`);
    expect(await send(engine, [order(1)])).not.toContain('Server error');
  });

  test('no page can reach the inspector', async () => {
    const [port] = (await server.ports()).filter((one) => one !== server.port);
    expect(await engine.failure('navigate', { url: `http://127.0.0.1:${port}/json/list` })).toContain(
      'ERR_UNSAFE_PORT',
    );
    await engine.text('navigate', { url: server.url });
  });

  test('overlapping requests to one address each get their own exception', async () => {
    const { effects } = await send(engine, [order(3, 150), order(1, 75), order(4, 0)], engine.data);
    const thrown = effects.server.filter(({ type }) => type === 'exception');
    expect(thrown).toHaveLength(2);
    for (const { request_id: id, locals } of thrown) {
      const { request } = (await engine.data('page_network', { id })).data;
      expect(JSON.parse(request.request_body.text).id).toBe(Number(locals.id));
      expect(request.server.map(({ message }) => message)).toEqual([
        `ordering ${locals.id}`,
        expect.stringContaining('TypeError'),
      ]);
    }
  });

  test("another client's exception stays out of the report", async () => {
    await engine.evaluate(`calls = ${JSON.stringify([order(1, 300)])}`);
    const [report] = await Promise.all([engine.text('click', { selector: 'button' }), server.get('/swallowed')]);
    expect(report).not.toContain('Server error');
  });

  test('an exception that the framework sends with a 200 is reported', async () => {
    expect(await send(engine, [['/swallowed']])).toMatch(
      new RegExp(`Server error in #\\d+ GET /swallowed 200: TypeError.*\n  at ${THROW}`),
    );
  });

  test('a handled exception is reported only if it is logged, or its request fails', async () => {
    expect(await send(engine, [['/handled']])).not.toContain('Server');
    expect(await send(engine, [['/logged']])).toContain(`(caught)\n  at ${THROW}`);
    expect(await send(engine, [['/refused']])).toContain(`(caught)\n    at ${at('JSON.parse(request.url)')}`);
  });

  test('thousands of handled exceptions hide no real one', async () => {
    const report = await send(engine, [['/often']]);
    expect(report).not.toContain('SyntaxError');
    expect(report).toContain(`at ${at('after many')}`);
  });

  test("the server's own failed request is reported", async () => {
    const report = await send(engine, [['/outgoing']]);
    expect(report).toMatch(/Server's own request in #\d+ GET \/outgoing 200: GET http:\S+\/missing answered 404/);
  });

  test('secrets of the environment and of variables are masked', async () => {
    const text = (await send(engine, [['/secret']])) + (await engine.text('server', { action: 'log', limit: 3 }));
    expect(text).toContain('paying with [masked]');
    expect(text).toContain('connection: "db://shop?k=[masked]"');
    expect(text + JSON.stringify(engine.runtime.secrets.mask(engine.runtime.servers.log.records()))).not.toMatch(
      /correct horse|9f8e7d/,
    );
  });

  test('the log has filters and ids, and a flood evicts no error', async () => {
    await server.get('/flood');
    const newest = await engine.text('server', { action: 'log' });
    expect(newest).toMatch(/line 29999$/);
    expect(newest.length).toBeLessThanOrEqual(12_000);
    const { log } = await engine.data('server', {
      action: 'log',
      filters: { console: { levels: ['error'], contains: 'declined' } },
    });
    expect(log.total).toBe(1);
    expect(await engine.text('server', { action: 'log', id: log.entries[0].id })).toContain(`at ${at('declined')}`);
  });

  test('a breakpoint pauses the action, steps, and resumes to the rest of it', async () => {
    const location = lineOf(SHOP, 'db.mjs', 'const total');
    expect(await engine.text('debug', { action: 'break', location })).toContain(`${location} on the server`);
    const paused = await send(engine, [['/quote']]);
    expect(paused).toContain(`Paused on the server at breakpoint`);
    expect(paused).toContain('shipping: "53"');
    expect(await engine.text('debug', { action: 'evaluate', expression: 'product.price * 2' })).toBe('160');
    expect(await engine.text('debug', { action: 'step_over' })).toContain('total: "8053"');
    expect(await engine.text('debug', { action: 'resume' })).toContain('8053');
  });

  test('expressions have no side effects and are masked, unless the user allows more', async () => {
    await engine.text('debug', { action: 'break', location: lineOf(SHOP, 'db.mjs', 'const total') });
    await send(engine, [['/quote']]);
    const evaluate = async (expression) => (await engine.dispatch('debug', { action: 'evaluate', expression })).text;
    for (const expression of [
      'product.price = 1',
      'process.exit()',
      'import("node:fs")',
      '({ get constructor() { product.price = 1 } }).constructor',
    ])
      expect(await evaluate(expression), expression).toContain('E_DENIED');
    await evaluate('new Proxy({}, { ownKeys() { product.price = 1 } })');
    await evaluate('(() => { throw Object.setPrototypeOf({ get stack() { product.price = 1 } }, Error.prototype) })()');
    expect(await evaluate('1)], 5), ([(2')).toContain('E_INVALID_ARGS');
    expect(await evaluate('missing')).toContain('ReferenceError: missing is not defined');
    expect(await evaluate('[product, discounts, process.env.PAYMENT_KEY]')).toBe(
      '[{id: 3, name: "Keyboard", price: 80}, Map {1 => Set {2}}, "[masked]"]',
    );
    const { config } = engine.runtime;
    engine.runtime.config = { ...config, allowServerCode: true };
    onTestFinished(() => (engine.runtime.config = config));
    expect(await evaluate('globalThis.copy = process.env.PAYMENT_KEY')).toBe(`"${KEY}"`);
  });

  test('logpoints and conditions work, without side effects', async () => {
    await engine.text('debug', { action: 'log', location: THROW, expression: 'product.name', condition: 'id === 1' });
    await engine.text('debug', { action: 'break', location: at('return { supplier }'), condition: 'orders++' });
    const report = await send(engine, [order(1), order(4)]);
    expect(report).toMatch(/Server log in #\d+: product.name = Mouse/);
    expect(report).not.toMatch(/= Cable|Paused/);
    expect(report).toContain('may have a side effect');
  });

  test('trace why follows a value into the handler, and never sends a POST again', async () => {
    const why = () => engine.text('trace', { action: 'why', selector: 'output' });
    const made = new RegExp(
      `"\\d+53" +${lineOf(SHOP, 'db.mjs', 'const total')} .*product.price: \\d+, shipping: "53"\\n +! A string is added`,
    );
    await engine.text('trace', { action: 'start' });
    onTestFinished(() => engine.text('trace', { action: 'stop' }));
    await engine.text('navigate', { url: server.url });
    await send(engine, [['/quote']]);
    const answer = await why();
    expect(answer).toMatch(/On the server \(#\d+ GET \/quote, sent again\), inferred from equal values:/);
    if (process.env.SHOW_REPORTS) console.log(answer);
    expect(answer).toMatch(made);
    expect(answer).toContain(`${lineOf(SHOP, 'db.mjs', 'const shipping')}  const shipping = '53';`);

    await send(engine, [['/buy', {}]]);
    expect(await why()).toContain('is not sent again');
    await send(engine, [['/buy', {}]]);
    expect(await why()).toMatch(made);
    expect(await server.get('/statement')).toBe('2');
  });

  test('a debugger statement does not pause a server that nobody debugs, and stop lets a paused one go', async () => {
    expect(await server.get('/statement')).toMatch(/^\d$/);
    await engine.text('debug', { action: 'break', location: THROW });
    expect(await send(engine, [['/statement']])).toContain('Paused on the server by a debugger statement');
    await engine.text('debug', { action: 'stop' });
    expect(await server.get('/statement')).toMatch(/^\d$/);
    expect(await send(engine, [order(3)])).toContain(`at ${THROW}`);
  });

  test('detaching during a pause closes the port and leaves the server as it was', async () => {
    await engine.text('debug', { action: 'break', location: THROW });
    expect(await send(engine, [order(1)])).toContain('Paused');
    expect(await engine.text('server', { action: 'detach' })).toBe(`Detached from server.mjs on ${server.port}.`);
    expect(await server.ports(), server.output().slice(-2000)).toEqual([server.port]);
    expect((await fetch(`${server.url}/quote`)).headers.has('x-web-debug-request')).toBe(false);
    expect(await engine.text('debug', { action: 'state' })).toBe('The page is running.');
    await engine.text('debug', { action: 'stop' });
    await attachAndOpen(server);
    expect(await send(engine, [order(3)])).toContain(`at ${THROW}`);
    await engine.text('server', { action: 'detach' });
  });
});

describe('processes', () => {
  afterEach(() => engine.text('server', { action: 'detach' }));

  test('a crash is reported, and the restarted server is attached with its breakpoints', async () => {
    const first = await start();
    await attachAndOpen(first);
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
    await attachAndOpen(await start([], { API_PORT: String(api.port) }));
    expect(await engine.text('server')).toContain(`(pid ${api.pid}): not attached`);
    await send(engine, [['/proxy', { id: 1 }]]);
    await eventually(() => engine.text('server')).toContain(`(pid ${api.pid}): attached`);
  });

  test('a replay does not call an error gone when the API behind the proxy has stopped', async () => {
    const api = await start();
    const proxy = await start([], { API_PORT: String(api.port) });
    await engine.text('server', { action: 'attach', port: api.port });
    await attachAndOpen(proxy);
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
    expect(await attachAndOpen(server)).toContain('Its inspector was open already');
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
    fs.rmSync(path.resolve(home), { recursive: true, force: true, maxRetries: 5 });
  });
});
