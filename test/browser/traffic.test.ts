import { describe, expect, onTestFinished, test } from 'vitest';
import { as, eventually, startOn } from '../support/browsers';
import { useEngine } from '../support/engine';
import { entryOnce } from '../support/monitors';

const received = [];
const accept = (request, response) =>
  request.resume().on('end', () => response.end(received.push(request.url) && 'real'));
const WORKER = `onconnect = ({ ports: [port] }) =>
  (port.onmessage = async ({ data }) => port.postMessage(await (await fetch(data)).text()));`;
const web = useEngine(
  {},
  {
    '/accept': accept,
    '/shared.js': WORKER,
    '/slow-shared.js': (_request, response) =>
      setTimeout(() => response.writeHead(200, { 'content-type': 'text/javascript' }).end(WORKER), 1500),
    '/encoded': (request, response) => {
      const query = new URL(request.url, 'http://site').searchParams;
      response.writeHead(500, { 'content-type': query.get('type') }).end(Buffer.from(query.get('hex'), 'hex'));
    },
  },
);
const detailOf = async (part) => {
  const { id } = await entryOnce(
    web,
    'page_network',
    ({ url, outcome }) => url.includes(part) && outcome !== 'pending',
  );
  return web.text('page_network', { id });
};

describe('a shared worker', () => {
  const page = (script) =>
    web.site.url(
      web.site.add(`<script>const { port } = new SharedWorker('${script}');
        ask = (url) => new Promise((resolve) => { port.onmessage = ({ data }) => resolve(data); port.postMessage(url); })</script>Hi`),
    );
  const mock = { command: 'mock', url: '*/accept?mocked', response: { body: 'mocked' } };

  test.each(['launch', 'attach'])('gets a mock, and is seen from each of its tabs, with %s', async (driver) => {
    const engine = driver === 'launch' ? web : await startOn(driver);
    if (engine !== web) onTestFinished(engine.stop, 30_000);
    const [first, second] = [as('first'), as('second')];
    const ask = async (url, call) => (await engine.data('execute_js', { code: `ask('${url}')` }, call)).result;
    const url = page('/shared.js');
    await engine.text('page_monitor', mock, first);
    await engine.text('navigate', { url }, first);
    expect(await ask('/accept?mocked', first)).toBe('mocked');
    await engine.text('tabs', { action: 'open', url }, second);
    expect([await ask('/accept?mocked', second), await ask('/accept?plain', second)]).toEqual(['mocked', 'real']);
    for (const call of [first, second])
      await eventually(() => engine.text('page_network', {}, call)).toMatch(/accept\?mocked.*mock[^]*accept\?plain/);

    await engine.text('navigate', { url: web.site.crossUrl(web.site.add('Elsewhere')) }, first);
    expect(await ask('/accept?later', second)).toBe('real');
    expect(await engine.text('page_network', {}, first)).not.toContain('later');
    await engine.text('page_monitor', mock, second);
    for (let load = 0; load < 3; load++) {
      expect(await ask('/accept?mocked', second)).toBe('mocked');
      await engine.text('navigate', load ? { action: 'reload' } : { url: page('/shared.js') }, second);
    }
    for (const call of [first, second]) engine.runtime.release(call.caller);
  });

  test('that is already running gets a mock, until that is removed, and after it restarts', async () => {
    await web.text('navigate', { url: page('/slow-shared.js') });
    const ask = () => web.evaluate(`ask('/accept?mocked')`);
    expect(await ask()).toBe('real');
    await web.text('page_monitor', mock);
    expect(await ask()).toBe('mocked');
    await web.text('navigate', { action: 'reload' });
    expect(await ask()).toBe('mocked');
    await web.text('page_monitor', { command: 'unmock' });
    expect(await ask()).toBe('real');
  });
});

test('what a page sends as it is left is not called cancelled', async () => {
  await web.open(`<script>onpagehide = () => {
    navigator.sendBeacon('/accept?text', 'left at noon');
    navigator.sendBeacon('/accept?blob', new Blob(['in a blob']));
    fetch('/accept?keepalive', { method: 'POST', keepalive: true, body: 'kept alive' });
  }</script>Hi`);
  await web.open('Next');
  await eventually(() => received).toEqual(
    expect.arrayContaining(['/accept?text', '/accept?blob', '/accept?keepalive']),
  );
  await eventually(() => detailOf('?text')).toMatch(/^#\d+ .*\b(sent|200)\b[^]*left at noon/);
  await eventually(() => detailOf('?blob')).toMatch(/^#\d+ .*\b(sent|200)\b[^]*(in a blob|because the browser let go)/);
  await eventually(() => detailOf('?keepalive')).toMatch(/^#\d+ .*\b(sent|200)\b[^]*kept alive/);
});

test.each([
  ['text/plain; charset=gbk', 'b4edcef3', '错误'],
  ['application/json;charset=Shift_JIS', '834783898151', 'エラ＿'],
  ['text/html; charset="windows-1251"', 'cef8e8e1eae0', 'Ошибка'],
  ['text/plain; charset=utf-16le', '4f006f0070007300', 'Oops'],
])('an error in %s is text, whether or not the page reads it', async (type, hex, text) => {
  await web.open('Hi');
  for (const reading of ['', '.then((reply) => reply.arrayBuffer())']) {
    const query = `/encoded?${new URLSearchParams({ type, hex, reads: String(reading.length) })}`;
    await web.evaluate(`await fetch('${query}')${reading}; 0`);
    await eventually(() => detailOf(query)).toContain(text);
  }
});

test('a large upload is measured and not copied, and a small Blob is read', async () => {
  await web.open('Hi');
  let longest = 0;
  const { connection } = web.runtime.tabs.current(web.caller);
  const watch = connection.traced.on(({ method, params }) => {
    if (method.startsWith('Network.')) longest = Math.max(longest, JSON.stringify(params ?? {}).length);
  });
  onTestFinished(() => watch.dispose());
  const bodies = {
    bytes: 'new Uint8Array(6e6)',
    large: 'new Blob([new Uint8Array(6e6)])',
    small: 'new Blob(["tiny"])',
  };
  for (const [name, body] of Object.entries(bodies))
    await web.evaluate(`await (await fetch('/accept?up-${name}', { method: 'POST', body: ${body} })).text()`);
  for (const name of ['bytes', 'large']) await eventually(() => detailOf(`up-${name}`)).toContain('larger than 4 MB');
  await eventually(() => detailOf('up-small')).toContain('tiny');
  expect(longest).toBeLessThan(10_000);
});
