import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { useEngine } from '../support/engine';
import { SHOP, THROW, at, attachAndOpen, lineOf, order, send, startServer, writeFiles } from '../support/servers';

const engine = useEngine();
const KEY = 'pk_9f8e7d6c5b4a39281706';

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

  test('steps follow an await to the caller, and end with the request', async () => {
    const step = () => engine.text('debug', { action: 'step_over' });
    await engine.text('debug', { action: 'break', location: lineOf(SHOP, 'db.mjs', 'return { name') });
    await send(engine, [['/quote']]);
    const [thread] = engine.runtime.servers.threads();
    let pausesInNode = 0;
    const counting = thread.session.on('Debugger.paused', ({ callFrames: [{ location }] }) => {
      if (!thread.scripts.frameAt(location)) pausesInNode++;
    });
    onTestFinished(() => counting.dispose());
    expect(await step()).toContain(at('return { quote }'));
    expect(await step()).toContain('The step left your code');
    expect(await server.get('/missing')).toBe('');
    expect(pausesInNode).toBe(1);
  });

  test("step_into passes over Node's own code", async () => {
    await engine.text('debug', { action: 'break', location: at("console.log('ordering'") });
    await send(engine, [order(1)]);
    expect(await engine.text('debug', { action: 'step_into' })).toContain(at('await supplierOf(id, delay)'));
  });

  test('a pause that another tab has just ended cannot be stepped, and needs no resuming', async () => {
    await engine.text('debug', { action: 'break', location: lineOf(SHOP, 'db.mjs', 'const total') });
    await send(engine, [['/quote']]);
    const tabDebugger = engine.runtime.tabs.current(engine.caller).state.debugging.debugger;
    const { pause } = tabDebugger;
    await engine.text('debug', { action: 'resume' });
    await expect(tabDebugger.proceed(pause, 'step_over')).rejects.toThrow('Another tab or debugger has ended');
    expect(pause.target.server.thread.isStepping).toBe(false);
    await expect(tabDebugger.proceed(pause, 'resume')).resolves.toBeUndefined();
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

  test('a logpoint misses no pass while other breakpoints come and go', async () => {
    const location = lineOf(SHOP, 'db.mjs', 'const total');
    await engine.text('debug', { action: 'log', location, expression: '"quoted", shipping' });
    let [passes, isEditing] = [0, true];
    const request = async () => {
      for (; isEditing; passes++) await server.get('/quote');
    };
    const requests = Promise.all([request(), request()]);
    for (let round = 0; round < 10; round++) {
      await engine.text('debug', { action: 'break', location: THROW });
      await engine.text('debug', { action: 'remove', location: THROW });
    }
    isEditing = false;
    await requests;
    const { log } = await engine.data('server', { action: 'log', filters: { console: { contains: 'quoted' } } });
    expect(log.total).toBe(passes);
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
    await attachAndOpen(engine, server);
    expect(await send(engine, [order(3)])).toContain(`at ${THROW}`);
    await engine.text('server', { action: 'detach' });
  });
});
