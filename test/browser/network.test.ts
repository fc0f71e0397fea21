import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { useEngine } from '../support/engine';
import { entryOnce, problemsOf, textOnceItHas } from '../support/monitors';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const LARGE = JSON.stringify({ rows: 'x'.repeat(15_000_000), last: 'the end' });
const reply = (status, headers, body) => (_request, response) => response.writeHead(status, headers).end(body);

const web = useEngine(
  {},
  {
    '/login': reply(302, { location: '/home', 'set-cookie': 'visit=abc123; HttpOnly' }),
    '/home': '<title>Home</title>',
    '/data.json': '{"ok":true}',
    '/large.json': LARGE,
    '/dot.png': reply(200, { 'content-type': 'image/png' }, Buffer.from(PNG, 'base64')),
    '/fail': reply(500, { 'cache-control': 'no-store' }, '{"error":"No stock"}'),
    '/fail-page': reply(
      502,
      { 'content-type': 'text/html' },
      '<!DOCTYPE html><style>p{}</style><h1>Upstream</h1><p>is down',
    ),
    '/favicon.ico': reply(404),
    '/never': () => {},
    '/events': (_request, response) =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write('data: one\n\nevent: price\ndata: two\n\n'),
    '/chunks': (_request, response) =>
      response.writeHead(200, { 'content-type': 'application/x-ndjson' }).write('{"n":1}\n'),
  },
);
let sockets;

beforeAll(() => {
  sockets = new WebSocketServer({ server: web.site.server, path: '/echo' });
  sockets.on('connection', (socket) => socket.on('message', (data, binary) => socket.send(data, { binary })));
});
afterAll(() => sockets.clients.forEach((socket) => socket.terminate()));
beforeEach(async () => {
  await web.open('');
  await web.text('page_monitor', { command: 'clear' });
});

const finished = (ending) =>
  entryOnce(web, 'page_network', ({ url, state }) => url.endsWith(ending) && state === 'done');
const detail = async ({ id }) => (await web.data('page_network', { id, max_chars: 2_000_000 })).data.request;
const elsewhere = () => web.text('navigate', { url: web.site.crossUrl('/home') });

test('each hop of a redirect is an entry, with its own headers and body', async () => {
  await web.open('<form method="post" action="/login"><input name="user" value="ada"></form>');
  await web.evaluate('void setTimeout(() => document.forms[0].submit())');
  const [first, second] = [await finished('/login'), await finished('/home')];
  await elsewhere();
  expect(first).toMatchObject({ method: 'POST', status: 302, redirect_url: web.site.url('/home') });
  expect(await detail(first)).toMatchObject({
    request_body: { text: 'user=ada' },
    response_headers: { 'set-cookie': 'visit=[masked]; HttpOnly' },
  });
  expect(await detail(second)).toMatchObject({
    method: 'GET',
    request_headers: { cookie: 'visit=[masked]' },
    response_body: { text: '<title>Home</title>' },
  });
});

test('a 15 MB body and a picture outlast their page, and are paged', async () => {
  await web.open('<img src="/dot.png">');
  await web.evaluate(`fetch('/large.json').then((response) => response.text()).then(() => {})`);
  const [large, picture] = [await finished('/large.json'), await finished('/dot.png')];
  await elsewhere();
  expect((await detail(picture)).response_body).toMatchObject({ text: PNG, base64: true });
  expect(await web.text('page_network', { id: large.id })).toMatch(/Response body \(15\.0MB\)[^]*offset=\d+/);
  expect(await web.text('page_network', { id: large.id, offset: 15_000_000 })).toMatch(/"last":"the end"}$/);
});

test("a call's body outlasts its tab; one that is gone says why", async () => {
  const { tab_id } = await web.data('tabs', { action: 'open', url: web.site.url('/home') });
  await web.evaluate(`fetch('/data.json', { method: 'PUT', body: new Blob(['sent']) }).then(() => {})`);
  const [call, page] = [await finished('/data.json'), await finished('/home')];
  await expect.poll(async () => (await detail(call)).request_body).toMatchObject({ text: 'sent' });
  await web.text('tabs', { action: 'close', tab_id });
  expect(await web.text('page_network', { tab_id, id: call.id })).toContain('{"ok":true}');
  expect(await web.text('page_network', { tab_id, id: page.id })).toContain('not available, because its tab');
});

test('WebSocket messages are recorded, text and binary', async () => {
  await web.evaluate(`{
    const socket = new WebSocket('ws://' + location.host + '/echo');
    socket.onopen = () => { socket.send('hello'); socket.send(new Uint8Array([1, 2, 3])); };
  }`);
  const { id } = await entryOnce(web, 'page_network', (request) => request.message_count === 4);
  const text = await web.text('page_network', { id });
  expect(text).toMatch(/101 websocket.*4 messages, open/);
  for (const direction of ['sent', 'received']) {
    expect(text).toMatch(new RegExp(`\\d\\d:\\d\\d\\.\\d{3} ${direction}: hello`));
    expect(text).toContain(`${direction} (binary, as Base64): AQID`);
  }
});

test('a mocked socket and its messages are recorded, and so are messages that a mock gives a real one', async () => {
  const connect = (path) => `await new Promise((resolve) => {
    window.socket = new WebSocket('ws://' + location.host + '${path}');
    socket.onopen = resolve;
  }); 1`;
  await web.evaluate(connect('/echo?real'));
  const response = { messages: ['welcome'], replies: { ping: 'pong' } };
  await web.text('page_monitor', { command: 'mock', url: '/echo*', response });
  const real = await entryOnce(web, 'page_network', (one) => one.url.endsWith('?real') && one.message_count);
  expect((await detail(real)).messages).toMatchObject([{ direction: 'received', data: 'welcome', mocked: true }]);

  await web.evaluate(connect('/echo?mocked'));
  const mocked = (test) => entryOnce(web, 'page_network', (one) => one.url.endsWith('?mocked') && test(one));
  await mocked((one) => one.message_count === 1);
  await web.evaluate(`socket.send(new Uint8Array([1, 2, 3])); socket.send('ping')`);
  const entry = await mocked((one) => one.message_count === 4);
  expect(entry).toMatchObject({ status: 101, served_by: 'mock', state: 'open' });
  const lines = (await detail(entry)).messages.map(({ direction, data }) => `${direction} ${data}`);
  expect(lines).toEqual(['received welcome', 'sent AQID', 'sent ping', 'received pong']);
  await web.evaluate('socket.close()');
  await mocked((one) => one.state === 'done');
  await web.text('page_monitor', { command: 'unmock' });
});

test('a fetch whose body is never read ends, and one whose server has paused does not', async () => {
  const start = (response) => response.writeHead(200, { 'cache-control': 'no-store', 'content-type': 'text/plain' });
  let paused;
  web.site.routes['/never-read'] = (_request, response) => start(response).end('all');
  web.site.routes['/paused'] = (_request, response) => (paused = start(response)).write('half');
  await web.evaluate(
    `fetch('/paused').then((response) => response.text()); window.held = await fetch('/never-read'); 1`,
  );
  const ended = (path) => entryOnce(web, 'page_network', ({ url, state }) => url.endsWith(path) && state === 'done');
  expect((await detail(await ended('/never-read'))).response_body.text).toBe('all');
  const { id } = await entryOnce(web, 'page_network', ({ url }) => url.endsWith('/paused'));
  await expect
    .poll(() => web.runtime.monitors.request(id), { timeout: 30_000 })
    .toMatchObject({ idle: true, state: 'open' });
  paused.end(' and half');
  expect((await detail(await ended('/paused'))).response_body.text).toBe('half and half');
});

test('a WebSocket that cannot connect is one failed request', async () => {
  const text = await problemsOf(web, `void new WebSocket('ws://' + location.host + '/nowhere')`, 'Failed request');
  expect(text).toMatch(/^Failed request #\d+ GET ws:.*400[^\n]*$/);
});

test.each([
  `new EventSource('/events')`,
  `fetch('/events').then((response) => response.body.pipeTo(new WritableStream()))`,
])('an open event stream shows its events so far: %s', async (code) => {
  await web.evaluate(`void ${code}`);
  const { id } = await entryOnce(web, 'page_network', (request) => request.message_count === 2);
  expect(await web.text('page_network', { id })).toMatch(/received: one\n.*received \(price\): two$/);
});

test('a streamed response shows what has arrived', async () => {
  await web.evaluate(`fetch('/chunks').then((response) => response.body.getReader().read()).then(() => {})`);
  const request = await entryOnce(web, 'page_network', ({ url }) => url.endsWith('/chunks'));
  expect((await detail(request)).response_body).toMatchObject({ text: '{"n":1}\n', cut: true });
});

test.each([
  [
    'a 500 whose body the page never reads',
    `fetch('/fail')`,
    /500 Internal Server Error\n {2}body: {"error":"No stock"}$/,
  ],
  ['an error page', `fetch('/fail-page')`, /502 Bad Gateway\n {2}body: Upstream is down$/],
  ['DNS', `fetch('http://nowhere.test/')`, /DNS lookup failed.* \(not caught\)$/],
  [
    'CORS',
    `fetch(cross + '/data.json')`,
    /CORS: the response has no Access-Control-Allow-Origin header \(not caught\)\n {2}The server answered 200$/,
  ],
  ['CORS hiding a 500', `fetch(cross + '/fail')`, /500, CORS: the response has no .* \(not caught\)$/],
  [
    'a preflight',
    `fetch(cross + '/gone', { method: 'PUT' })`,
    /PUT .*CORS: the preflight response .* \(not caught\)\n.* OPTIONS .* 404$/,
  ],
])('one failure is one item: %s', async (_name, code, expected) => {
  await web.evaluate(`window.cross = '${web.site.crossUrl('')}'`);
  const text = await problemsOf(web, `void ${code}`, expected);
  expect(text.match(/^\S/gm)).toHaveLength(1);
});

test('a cancelled request and a missing favicon are no errors', async () => {
  await web.evaluate(`fetch('/never', { signal: AbortSignal.timeout(20) }).catch(() => {})`);
  expect(await finished('/never')).toMatchObject({ outcome: 'cancelled', failed: false });
  expect(await web.text('page_errors')).toBe('No errors.');
});

test('a request that its page left behind does not stay pending', async () => {
  await web.evaluate(`void fetch('/never').catch(() => {})`);
  await entryOnce(web, 'page_network', ({ outcome }) => outcome === 'pending');
  await elsewhere();
  expect((await finished('/never')).failed).toBe(false);
});

test('every network filter', async () => {
  await web.evaluate(`Promise.all([fetch('/data.json', { method: 'POST', body: 'x'.repeat(2000) }), fetch('/fail')]).then(() => {
    new Image().src = '/dot.png?filter';
  })`);
  await finished('/dot.png?filter');
  const paths = async (network) =>
    (await web.data('page_network', { filters: { network } })).data
      .map(({ url }) => new URL(url).pathname)
      .filter((path) => path !== '/favicon.ico');
  expect(await paths({ urlPattern: 'data\\.json$' })).toEqual(['/data.json']);
  expect(await paths({ methods: ['post'] })).toEqual(['/data.json']);
  expect(await paths({ statusCodes: { min: 500, max: 599 } })).toEqual(['/fail']);
  expect(await paths({ requestTypes: ['failed'] })).toEqual(['/fail']);
  expect(await paths({ resourceTypes: ['image'] })).toEqual(['/dot.png']);
  expect(await paths({ requestSize: { min: 1000, max: 10000 } })).toEqual(['/data.json']);
  expect(await paths({ responseTime: { min: 600_000 } })).toEqual([]);
  expect(await paths({ responseTime: { max: 600_000 } })).toHaveLength(3);
  expect(await paths({ responseHeaders: { 'Content-Type': 'application/json' } })).toEqual(['/data.json']);
  expect(
    await web.failure('page_network', { filters: { network: { status_codes: { min: 500, max: 200 } } } }),
  ).toContain('filters.network.status_codes');
});

test("a failed request's record leads to its error and its body", async () => {
  const { monitors, tabs } = web.runtime;
  const history = monitors.history(tabs.current(web.caller).id);
  const { revision } = monitors.counters;
  await web.evaluate(`void fetch('/fail?token=abc123')`);
  await textOnceItHas(web, 'page_errors', '500');
  const request = history.requests().findLast(({ url }) => url.includes('/fail'));
  expect(history.timeline(revision)).toMatchObject([{ type: 'network', requestId: request.id }]);
  expect((await monitors.detail(monitors.request(request.id))).responseBody.text).toContain('No stock');
});

test('the bodies of a burst of requests are copied once it pauses, and outlast their tab', async () => {
  const { tab_id } = await web.data('tabs', { action: 'open', url: web.site.url('/home') });
  const fetched = vi.spyOn(web.runtime.monitors.bodies, 'fetch');
  await web.evaluate(
    `await Promise.all(Array.from({ length: 60 }, async (_, n) => (await fetch('/data.json?' + n)).text()))`,
  );
  const copied = () => fetched.mock.calls.flatMap(([record]) => (record.url.includes('/data.json?') ? record.id : []));
  await expect.poll(() => new Set(copied()).size, { timeout: 20_000 }).toBe(60);
  await Promise.all(fetched.mock.results.map(({ value }) => value));
  const id = copied().at(-1);
  fetched.mockRestore();
  await web.text('tabs', { action: 'close', tab_id });
  expect(await web.text('page_network', { tab_id, id })).toMatch(/"ok": ?true/);
});
