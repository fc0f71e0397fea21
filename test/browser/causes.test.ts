import { once } from 'node:events';
import https from 'node:https';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { selfSigned } from '../support/browsers';
import { useEngine } from '../support/engine';
import { startSite } from '../support/site';

const query = (request) => new URL(request.url, 'http://site').searchParams;
const cors = ({ headers }) => ({
  'access-control-allow-origin': headers.origin ?? '*',
  'access-control-allow-credentials': 'true',
});
let held;
const routes = {
  '/set': (request, response) =>
    response.writeHead(200, { ...cors(request), 'set-cookie': query(request).getAll('cookie') }).end('{}'),
  '/me': (request, response) => response.writeHead(Number(query(request).get('status')), cors(request)).end('{}'),
  '/send': (request, response) => {
    const { status, ...headers } = Object.fromEntries(query(request));
    response.writeHead(Number(status ?? 200), { 'content-type': 'text/html', ...headers }).end('x');
  },
  // Answers "a" only after it has answered "ab".
  '/search': (request, response) => {
    if (query(request).get('q') === 'a') held = response;
    else response.end('{}');
  },
  '/release': (_, response) => response.end('{}', () => held.end('{}')),
  '/ok': (_, response) => response.end('{}'),
};
const web = useEngine({ ignoreHttpsErrors: true }, routes);
let api;
beforeAll(async () => void (api = await startSite(routes)));
afterAll(() => api.close());

/** The report of a click whose handler is `code`, from line 2 of the page on. */
async function clicking(code) {
  await web.open(
    `<button>Go</button><script>document.querySelector('button').onclick = async () => {\n${code}\n}</script>`,
  );
  return web.text('click', { selector: 'button' });
}

describe('causes', () => {
  test('each cause and each error of an AggregateError has its own line', async () => {
    const report = await clicking(`const disk = new RangeError('Disk full');
      const save = new Error('Not saved', { cause: disk });
      const mail = new TypeError('No address');
      throw new Error('Order failed', { cause: new AggregateError([save, mail, 'late'], 'Both failed') });`);
    const expected = [
      /Uncaught \(in promise\) Error: Order failed$/,
      /^ {2}at \S+:5:/,
      /^ {2}Caused by: AggregateError: Both failed$/,
      /^ {4}at \S+:5:/,
      /^ {2}Error 1 of 3: Error: Not saved$/,
      /^ {4}at \S+:3:/,
      /^ {2}Caused by: RangeError: Disk full$/,
      /^ {4}at \S+:2:/,
      /^ {2}Error 2 of 3: TypeError: No address$/,
      /^ {4}at \S+:4:/,
      /^ {2}Error 3 of 3: "late"$/,
    ];
    expect(report.split('\n').slice(1)).toEqual(expected.map((line) => expect.stringMatching(line)));
    const listed = await web.text('page_errors', { filters: { errors: { message_pattern: 'Disk full' } } });
    expect(listed.split('\n').slice(1)).toEqual(expected.map((line) => expect.stringMatching(line)));
  });

  test('a cycle ends, a long list is counted, and no getter runs', async () => {
    const report =
      await clicking(`const many = new AggregateError(Array.from({ length: 25 }, (_, n) => new Error('e' + n)));
      many.errors[0].cause = many;
      Object.defineProperty(many.errors[1], 'cause', { get: () => (document.title = 'ran') });
      console.error('Failed:', many);`);
    expect(report).toContain('Error 10 of 25: Error: e9');
    expect(report).toContain('Not shown: 15 more');
    expect(report).not.toContain('Caused by');
    expect(await web.evaluate('document.title')).toBe('');
  });

  test("React 18's component stack gives the position, and leaves the text", async () => {
    routes['/node_modules/react-dom.js'] = `onclick = () => console.error('Warning: Bad %s.%s', 'prop',
      '\\n    at div\\n    at Box (' + origin + '/node_modules/ui.js:9:1)\\n    at Row (' + location + ':2:1)');`;
    await web.open(`<button>Go</button><script src="/node_modules/react-dom.js"></script>\n<p>Row`);
    expect(await web.text('click', { selector: 'button' })).toMatch(
      /Warning: Bad prop\.\n {2}at \/page-\d+:2:1 {2}<p>Row$/,
    );
  });

  test('a secret in a cause is masked', async () => {
    const report = await clicking(`const value = ['k3J9x', 'Qm72LpZ81w'].join('');
      throw new Error('Outer', { cause: new Error('GET /a?access_token=' + value) });`);
    expect(report).toContain('Caused by: Error: GET /a?access_token=');
    expect(report).not.toContain('k3J9xQm72LpZ81w');
  });
});

describe('cookies', () => {
  const set = (url, cookie, credentials) =>
    clicking(`await fetch('${url}?cookie=${encodeURIComponent(cookie)}', { credentials: '${credentials}' })`);

  test.each([
    ['sid=v4lue; SameSite=Lax', 'sid was rejected: SameSite=Lax in a cross-site response'],
    ['sid=v4lue', 'sid was rejected: no SameSite, so Lax, in a cross-site response'],
    ['sid=v4lue; SameSite=None', 'sid was rejected: SameSite=None needs Secure'],
    ['sid=v4lue; Domain=shop.test', 'sid was rejected: Domain=shop.test does not match the host'],
    ['__Host-sid=v4lue', '__Host-sid was rejected: __Secure- needs Secure'],
  ])('%s from another site', async (cookie, reason) => {
    const report = await set(api.crossUrl('/set'), cookie, 'include');
    expect(report).toContain(`Cookie ${reason}`);
    const id = /\(#(\d+) GET/.exec(report)[1];
    expect(await web.text('page_network', { id })).toContain(`Cookie ${reason}`);
  });

  test('a fetch without credentials neither stores nor sends', async () => {
    const reason = "the fetch has no credentials: 'include'";
    expect(await set(api.url('/set'), 'login=1; HttpOnly', 'same-origin')).toContain(`login was rejected: ${reason}`);
    expect(await set(api.url('/set'), 'login=1; HttpOnly', 'include')).not.toContain('Cookie');
    expect(await clicking(`await fetch('${api.url('/me?status=401')}')`)).toMatch(
      new RegExp(`Failed request .* 401.*\n.*\n  Cookie login was not sent: ${reason}\n  at \\S+:2:`),
    );
    expect(await clicking(`await fetch('${api.url('/me?status=200')}')`)).toContain(`login was not sent: ${reason}`);
    expect(
      await clicking(`const x = new XMLHttpRequest(); x.open('GET', '${api.url('/me?status=403')}'); x.send()`),
    ).toContain('login was not sent: the XMLHttpRequest has no withCredentials');
    expect(await clicking(`await fetch('${api.url('/me?status=401')}', { credentials: 'include' })`)).not.toContain(
      'Cookie',
    );
  });

  test('a cookie for another path is named only when the request is denied', async () => {
    await set('/set', 'admin=1; HttpOnly; Path=/admin', 'include');
    expect(await clicking(`await fetch('/me?status=200')`)).not.toContain('Cookie');
    expect(await clicking(`await fetch('/me?status=401')`)).toContain('admin was not sent: its Path is /admin');
  });

  test('a Lax cookie stays out of a cross-site request', async () => {
    await web.text('navigate', { url: api.crossUrl('/set?cookie=lax%3D1%3BSameSite%3DLax') });
    expect(await clicking(`await fetch('${api.crossUrl('/me?status=401')}', { credentials: 'include' })`)).toContain(
      'lax was not sent: SameSite=Lax in a cross-site request',
    );
  });
});

describe('blocked responses', () => {
  test("a CORS failure has the server's status and headers in every report", async () => {
    const url = api.url('/send?status=201&access-control-allow-origin=http://other.test');
    await clicking(`await fetch('${url}').catch(() => {})`);
    for (let round = 0; round < 10; round++) {
      expect(await web.text('click', { selector: 'button' })).toContain(
        'The server answered 201 with access-control-allow-origin: http://other.test',
      );
    }
  });

  test('a failed preflight has its status', async () => {
    const report = await clicking(`await fetch('${api.url('/send?status=405')}', { method: 'PUT' }).catch(() => {})`);
    expect(report).toMatch(/The server answered OPTIONS \(#\d+\) 405/);
  });

  test.each([
    ['iframe', 'x-frame-options', 'DENY'],
    ['img', 'cross-origin-resource-policy', 'same-origin'],
  ])('an %s that %s blocks', async (tag, header, value) => {
    const src = api.crossUrl(`/send?${header}=${value}`);
    await clicking(`document.body.append(Object.assign(document.createElement('${tag}'), { src: '${src}' }))`);
    await expect.poll(() => web.text('page_errors')).toContain(`The server answered 200 with ${header}: ${value}`);
  });

  test("a script's rejected cookie, which Chrome does not log, is a warning", async () => {
    await web.open(`<script>document.cookie = 'js=1; SameSite=None'</script>`);
    await expect
      .poll(() => web.text('page_log'))
      .toContain('js, set by a script, was rejected: SameSite=None needs Secure');
  });

  test('mixed content', async () => {
    const page = `<button onclick="fetch('${api.remoteUrl('/ok')}').catch(() => {})">Go</button>`;
    const server = https.createServer(selfSigned(), (_, response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(page),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    await web.text('navigate', { url: `https://127.0.0.1:${server.address().port}/` });
    expect(await web.text('click', { selector: 'button' })).toContain(
      'blocked: mixed-content\n  An HTTPS page cannot load it over HTTP\n  at ',
    );
  });
});

describe('patterns', () => {
  test('a repeating request is one entry, with its line', async () => {
    const report = await clicking(
      `await Promise.all([1, 2, 3, 4, 5, 6].map((n) => fetch('/ok?t=' + (Date.now() + n))));`,
    );
    expect(report).toMatch(/Repeated request #\d+ GET \/ok\?t=\d+: sent 6 times in \d+ ms\n {2}at \S+:2:/);
    expect(report).not.toContain('Requests:');
  });

  test('different bodies are no repetition', async () => {
    const report = await clicking(
      `await Promise.all([1, 2, 3, 4, 5, 6].map((body) => fetch('/ok', { method: 'POST', body })));`,
    );
    expect(report).toContain('Requests:');
    expect(report).not.toContain('Repeated');
  });

  test('a reply that a newer one overtook', async () => {
    const report =
      await clicking(`const [, newer] = ['a', 'ab'].map((q) => fetch('/search?q=' + q).then((r) => r.text()));
      await newer; await fetch('/release');`);
    expect(report).toMatch(
      /out of order: #\d+ GET \/search\?q=a was sent before #\d+ GET \/search\?q=ab, .*\n {2}at \S+:2:/,
    );
  });

  test('replies in order are not mentioned', async () => {
    const report = await clicking(`for (const q of ['b', 'bc']) await (await fetch('/search?q=' + q)).text();`);
    expect(report).toMatch(/Requests: .*q=bc 200$/);
  });
});

test("a development server's socket and chatter are left out, and the app's own socket is not", async () => {
  routes['/@vite/client'] = (_, response) =>
    response.writeHead(200, { 'content-type': 'text/javascript' }).end(`const connect = () => new WebSocket('/');`);
  await web.open(`<script src="/@vite/client"></script><button onclick="connect(); new WebSocket('/ws');
    console.log('[Fast Refresh] rebuilding'); console.log('mine')">Go</button>`);
  let reports = await web.text('click', { selector: 'button' });
  const failed = { filters: { errors: { message_pattern: 'ws://' } } };
  await expect.poll(() => web.text('page_errors', failed)).toMatch(/^2 errors/);
  reports += await web.text('click', { x: 400, y: 400 });
  expect(reports).toContain('console.log: mine');
  expect(reports).toMatch(/Failed request #\d+ GET ws:\S+\/ws /);
  expect(reports).not.toMatch(/log: \[Fast Refresh|ws:\S+\d\/ /);
});

describe('async stacks', () => {
  const PAGE = `<button>Go</button><script src="/node_modules/client.js"></script><script>
    document.querySelector('button').onclick = () => later('/me?status=500');</script>`;
  routes['/node_modules/client.js'] = `const later = (url) => Promise.resolve().then(() => fetch(url));`;

  test("lead through a library to the user's line, except during a profile", async () => {
    await web.open(PAGE);
    const own = /\n {2}at \/page-\d+:2:/;
    expect(await web.text('click', { selector: 'button' })).toMatch(own);
    await web.text('profile', { action: 'start' });
    expect(await web.text('click', { selector: 'button' })).toMatch(/\n {2}at \S*node_modules\/client\.js/);
    await web.text('profile', { action: 'stop' });
    expect(await web.text('click', { selector: 'button' })).toMatch(own);
  });

  describe('skipped', () => {
    const plain = useEngine({ skipAsyncStacks: true }, routes);
    test('stay off', async () => {
      await plain.open(PAGE);
      expect(await plain.text('click', { selector: 'button' })).toMatch(/\n {2}at \S*node_modules\/client\.js/);
    });
  });
});
