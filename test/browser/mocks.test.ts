import fs from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { Approvals } from '../../src/tools/sites';
import { useEngine } from '../support/engine';
import { entryOnce, problemsOf, textOnceItHas } from '../support/monitors';

const seen = [];
let counter = 0;
const web = useEngine(
  {},
  {
    '/api/items': (request, response) => {
      seen.push(`${request.method} ${request.headers['x-added'] ?? ''}`.trim());
      response.writeHead(200, { 'access-control-allow-origin': '*', 'access-control-allow-methods': '*' }).end('real');
    },
    '/api/count': (_request, response) => response.end(String(++counter)),
    '/cached.js': (_request, response) =>
      response.writeHead(200, { 'cache-control': 'max-age=600' }).end(`self.loaded = 'real'`),
    '/worker.js': `fetch('/api/items').then((response) => response.text()).then(postMessage)`,
    '/frame': `<script>fetch('/api/items').then((response) => response.text()).then((text) => parent.postMessage(text, '*'))</script>`,
    '/sw/': `<script>navigator.serviceWorker.register('service.js')</script>`,
    '/sw/service.js': `onactivate = () => clients.claim(); onfetch = (event) => event.request.url.includes('/api/') && event.respondWith(new Response('from its cache'))`,
    '/private': (request, response) =>
      request.headers.authorization
        ? response.end('let in')
        : response.writeHead(401, { 'www-authenticate': 'Basic' }).end(),
  },
);
const monitor = (command, args, call) => web.text('page_monitor', { command, ...args }, call);
const mock = (url, body, rest) => monitor('mock', { url, response: { body }, ...rest });
const get = (url, init = {}) =>
  web.evaluate(
    `fetch(${JSON.stringify(url)}, ${JSON.stringify(init)}).then((response) => response.text(), () => 'failed')`,
  );
const tab = () => web.runtime.tabs.current(web.caller);

afterEach(() => monitor('unmock'));

test('a rule made before the first page covers it, and later tabs, but no other caller', async () => {
  await mock('https://shop.test/', '<title>Mocked</title>');
  await mock('/api/items', { items: [1] });
  expect(web.runtime.browsers.state).toBe('closed');
  await web.text('navigate', { url: 'https://shop.test' });
  expect(await web.evaluate('document.title')).toBe('Mocked');
  await web.text('tabs', { action: 'open', url: web.site.url(web.site.add('')) });
  expect(await get('/api/items?page=2')).toBe('{"items":[1]}');

  const other = { caller: { id: 'other', label: 'Other' } };
  await web.text('navigate', { url: web.site.url('/api/items') }, other);
  expect((await web.data('execute_js', { code: 'document.body.innerText' }, other)).result).toBe('real');
  await web.text('tabs', { action: 'close_mine' }, other);
});

describe('in a page', () => {
  beforeEach(async () => {
    await web.open('');
    seen.length = 0;
  });

  test('status, headers, body and delay; the newest rule wins', async () => {
    await mock('*/api/*', 'older');
    await monitor('mock', {
      url: 're:items$',
      response: { status: 503, headers: { 'X-Why': 'test' }, body: 'é', delay: 150 },
    });
    const [status, why, body, ms] = await web.evaluate(`(async () => {
      const start = performance.now(), response = await fetch('/api/items');
      return [response.status, response.headers.get('x-why'), await response.text(), performance.now() - start];
    })()`);
    expect([status, why, body, ms >= 140]).toEqual([503, 'test', 'é', true]);
    expect(await web.text('page_network')).toMatch(/GET \/api\/items 503 .*\(from mock\)/);
    expect(await monitor('status')).toMatch(/mock re:items\$ with 503 after 150 ms, used 1 time/);
    await monitor('unmock', { url: 're:items$' });
    expect(await get('/api/items')).toBe('older');
    expect(seen).toEqual([]);
  });

  test('a block fails the request, and says so', async () => {
    await monitor('block', { url: 'api/items' });
    await problemsOf(
      web,
      `void fetch('/api/items').catch(() => {})`,
      /Failed request .*\/api\/items blocked by a rule$/,
    );
  });

  test('interception is on only while a rule exists, and ends no request in limbo', async () => {
    const commands = [];
    const trace = tab().connection.traced.on(({ method }) => method.startsWith('Fetch.') && commands.push(method));
    await get('/api/items');
    expect(commands).toEqual([]);
    await monitor('mock', { url: '/api/items', response: { delay: 100_000 } });
    await web.evaluate(`void (window.slow = fetch('/api/items').then((response) => response.text()))`);
    await expect.poll(() => commands).toContain('Fetch.requestPaused');
    await monitor('unmock');
    expect(await web.evaluate('slow')).toBe('real');
    commands.length = 0;
    await get('/api/items');
    trace.dispose();
    expect(commands).toEqual([]);
  });

  test("a cross-origin mock answers its preflight, but not the page's own OPTIONS", async () => {
    const url = web.site.crossUrl('/api/items');
    await mock(url, 'mocked', { method: 'put' });
    expect(await get(url, { method: 'PUT', headers: { 'x-custom': '1' }, credentials: 'include' })).toBe('mocked');
    expect(seen).toEqual([]);
    expect(await get(url, { method: 'OPTIONS' })).toBe('real');
    expect(await get('/api/items', { method: 'OPTIONS' })).toBe('real');
  });

  test('workers, cross-site frames and cached scripts are covered', async () => {
    await web.open('<script src="/cached.js"></script>');
    await mock('/api/items', 'mocked');
    await mock('/cached.js', `self.loaded = 'mocked'`);
    await web.open('<script src="/cached.js"></script>');
    const answers = await web.evaluate(`Promise.all([
      loaded,
      new Promise((resolve) => (new Worker('/worker.js').onmessage = ({ data }) => resolve(data))),
      new Promise((resolve) => {
        onmessage = ({ data }) => resolve(data);
        document.documentElement.append(Object.assign(document.createElement('iframe'), { src: '${web.site.crossUrl('/frame')}' }));
      }),
    ])`);
    expect(answers).toEqual(['mocked', 'mocked', 'mocked']);
  });

  test("a service worker's reply is labelled, and can be bypassed", async () => {
    await web.text('navigate', { url: web.site.url('/sw/') });
    await expect.poll(() => get('/api/items'), { timeout: 30_000 }).toBe('from its cache');
    await textOnceItHas(web, 'page_network', '(from service worker)');
    expect(await mock('/api/items', 'mocked')).toContain('bypass_service_worker=true');
    await monitor('config', { bypass_service_worker: true });
    expect(await get('/api/items')).toBe('mocked');
    await monitor('config', { bypass_service_worker: false });
  });

  test('a function can answer by the request body', async () => {
    await web.runtime.network
      .scope(web.caller)
      .mocks.mock({ url: '/api/items' }, ({ body }) => (body ? { body: `got ${body}` } : undefined));
    expect([await get('/api/items', { method: 'POST', body: 'this' }), await get('/api/items')]).toEqual([
      'got this',
      'real',
    ]);
  });

  test('origin headers and an answer to a challenge share the interception with mocks', async () => {
    const { network } = web.runtime;
    await mock('/api/count', 'mocked');
    await network.setOriginHeaders(tab(), { origin: web.site.url(''), headers: { 'X-Added': 'yes' } });
    const auth = tab().state.interceptor.add({
      onAuth: () => ({ response: 'ProvideCredentials', username: 'a', password: 'b' }),
    });
    await auth.ready;
    expect([await get('/private'), await get('/api/count')]).toEqual(['let in', 'mocked']);
    await get('/api/items');
    await get(web.site.crossUrl('/api/items'));
    auth.dispose();
    await network.setOriginHeaders(tab(), undefined);
    await get('/api/items');
    expect(seen).toEqual(['GET yes', 'GET', 'GET']);
  });

  test('a rule does not reach into a site that the user has not approved', async () => {
    await monitor('mock', { url: '/api/items', response: { body: 'mocked' } }, { approvals: new Approvals() });
    await web.text('navigate', { url: web.site.remoteUrl('/api/items') });
    expect(await web.evaluate('document.body.innerText')).toBe('real');
    expect(await monitor('status')).toContain('has not approved');
  });

  test("a caller's rules end with it", async () => {
    const other = { id: 'leaving', label: 'Leaving' };
    await monitor('mock', { url: '/api/items', response: { body: 'mocked' }, tab_id: tab().id }, { caller: other });
    expect(await get('/api/items')).toBe('mocked');
    web.runtime.release(other);
    expect(await get('/api/items')).toBe('real');
  });

  test('an exported HAR file replays in order, with its masked fields open', async () => {
    await monitor('clear');
    counter = 0;
    for (let round = 0; round < 2; round++) await get('/api/count?b=1&token=f1r5t-0ne');
    await entryOnce(web, 'page_network', ({ state }) => state === 'done');
    await monitor('export', { path: 'recorded.har', filters: { network: { url_pattern: 'count' } } });
    expect(await monitor('mock', { har: 'recorded.har' })).toContain('from recorded.har (2 responses)');
    const answers = [];
    for (let round = 0; round < 3; round++) answers.push(await get('/api/count?token=s3c0nd-0ne&b=1'));
    expect([...answers, await get('/api/items')]).toEqual(['1', '2', '2', 'real']);
  });

  test('a HAR file that would hide edits or serve a masked token says so', async () => {
    const entry = (route, mimeType, text) => ({
      request: { method: 'GET', url: web.site.url(route) },
      response: { status: 200, content: { mimeType, text } },
    });
    const entries = [
      entry('/app.js', 'text/javascript', '1'),
      entry('/api/login', 'application/json', '{"token":"[masked]"}'),
    ];
    fs.writeFileSync(path.join(web.workspace, 'whole.har'), JSON.stringify({ log: { entries } }));
    expect(await monitor('mock', { har: 'whole.har' })).toMatch(/edits will not show.*\n.*--show-secrets/);
    expect(await monitor('mock', { har: 'whole.har', url: '/api/*' })).not.toContain('edits');
  });

  test('a HAR file replays neither a masked cookie nor a response whose body it left out', async () => {
    const entry = (route, content, headers = []) => ({
      request: { method: 'GET', url: web.site.url(route) },
      response: { status: 200, headers, content },
    });
    const cookies = ['sid=[masked]; Path=/', 'theme=dark; Path=/'].map((value) => ({ name: 'Set-Cookie', value }));
    const entries = [entry('/api/me', { size: 2, text: 'me' }, cookies), entry('/api/items', { size: 5000 })];
    fs.writeFileSync(path.join(web.workspace, 'partial.har'), JSON.stringify({ log: { entries } }));
    await web.text('execute_js', { code: 'document.cookie = "sid=real; Path=/"' });
    expect(await monitor('mock', { har: 'partial.har' })).toContain(
      '(1 response), not the 1 that the file has no body',
    );
    expect([await get('/api/me'), await get('/api/items')]).toEqual(['me', 'real']);
    expect((await web.data('execute_js', { code: 'document.cookie' })).result).toBe('sid=real; theme=dark');
  });

  test.each([
    ['{"log": {\n"entries": [\n  oops]}}', 'is not valid JSON at line 3, column 3'],
    ['{"log": {\n"entries": [', 'is not valid JSON at line 2, column 13'],
    [
      '{"log":{"entries":[{"request":{"method":"GET","url":"/a"},"response":{"status":200}}]}}',
      'at log.entries[0].request.url',
    ],
    ['[]', 'is not a HAR file'],
    ['{"log":{"entries":[]}}', 'has no request that got a response'],
  ])('a broken HAR file says where, and changes no rule: %j', async (text, problem) => {
    await mock('/api/items', 'kept');
    fs.writeFileSync(path.join(web.workspace, 'broken.har'), text);
    expect(await web.failure('page_monitor', { command: 'mock', har: 'broken.har' })).toContain(problem);
    expect((await web.data('page_monitor', { command: 'status' })).data.rules).toMatchObject([{ url: '/api/items' }]);
  });

  test.each([
    [{ command: 'mock', url: '/a' }, 'either a response or a har'],
    [{ command: 'block' }, 'block needs a url'],
    [{ command: 'block', url: 're:(' }, 'url "(" is not a valid pattern'],
    [{ command: 'mock', url: '/a', response: { status: 99 } }, 'from 200 to 599'],
    [{ command: 'mock', url: '/a', response: { headers: { a: 'b\r\nc: d' } } }, 'response.headers'],
    [{ command: 'mock', har: '../outside.har' }, 'E_DENIED'],
    [{ command: 'unmock', url: '/never-added' }, 'no such rule'],
  ])('bad input is explained: %j', async (args, message) => {
    expect(await web.failure('page_monitor', args)).toContain(message);
  });
});
