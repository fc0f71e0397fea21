import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import Ajv from 'ajv';
import { parse } from 'csv-parse/sync';
import { beforeEach, describe, expect, test } from 'vitest';
import { startEngine, useEngine } from '../support/engine';
import { entryOnce, textOnceItHas } from '../support/monitors';

let cachedLoads = 0;
const web = useEngine(
  {},
  {
    '/data.json': '{"ok":true}',
    '/app.js': '',
    '/hop': (_request, response) => response.writeHead(302, { location: '/data.json' }).end(),
    '/binary': (_request, response) => response.end(Buffer.from([0, 255, 1])),
    '/session': (_request, response) =>
      response
        .writeHead(401, { 'set-cookie': 'sid=MARKER1set1cookie; Path=/', 'content-type': 'application/json' })
        .end('{"access_token":"MARKERinReply","errors":{"password":"must be longer"}}'),
    '/cached.js': (_request, response) =>
      response.writeHead(200, { 'cache-control': 'max-age=600' }).end(`// ${++cachedLoads}`),
  },
);
const monitor = (command, args) => web.text('page_monitor', { command, ...args });
const logged = async () => (await web.data('page_log')).data.map((entry) => entry.message);
const fetched = (...urls) =>
  web.evaluate(
    `Promise.allSettled(${JSON.stringify(urls)}.map((url) => fetch(url).then((response) => response.text()))).then(() => {})`,
  );

async function exported(format, args = {}) {
  const { data } = await web.data('page_monitor', { command: 'export', exportFormat: format, ...args });
  return fs.readFileSync(data.path, 'utf8');
}

test('settings made before the first page cover it', async () => {
  await monitor('start', {
    monitors: ['network'],
    resourceTypes: ['fetch'],
    captureBody: false,
    captureHeaders: false,
  });
  await web.open('<script src="/app.js"></script>');
  await fetched('/data.json');
  const { data } = await web.data('page_monitor', { command: 'get', monitors: ['network'] });
  expect(data).toMatchObject({ network: [{ resource_type: 'fetch' }] });
  const text = await web.text('page_network', { id: data.network[0].id });
  expect(text).toContain('because it was not captured');
  expect(text).not.toContain('headers');
  await monitor('config', { resource_types: [], capture_body: true, capture_headers: true });
});

describe('in a page', () => {
  beforeEach(async () => {
    await web.open('');
    await monitor('stop');
    await monitor('start', { types: [] });
    await monitor('clear');
  });

  test.each([
    ['pause', 'resume', 'paused'],
    ['stop', 'start', 'stopped'],
  ])('%s records nothing until %s, and keeps what it has', async (off, on, state) => {
    await web.evaluate(`console.log('one')`);
    expect(await monitor(off, { monitors: ['console'] })).toContain(
      `network running, console ${state} (1), errors running`,
    );
    await web.evaluate(`console.log('two')`);
    expect(await web.text('page_log')).toContain(`This monitor is ${state}.`);
    await web.text('page_log', { command: on });
    await web.evaluate(`console.log('three')`);
    expect(await logged()).toEqual(['one', 'three']);
    expect(await web.text('page_log', { command: 'clear' })).toBe('Cleared 2 entries.');
    expect(await logged()).toEqual([]);
  });

  test('types narrows the capture to failures', async () => {
    await monitor('config', { types: ['failed'] });
    await fetched('/data.json', '/gone');
    expect((await web.data('page_network')).data).toMatchObject([{ status: 404 }]);
  });

  test('get shares its budget among the monitors', async () => {
    await web.evaluate(`for (let i = 0; i < 2000; i++) console.log('line ' + i)`);
    await fetched('/gone');
    const text = await monitor('get');
    expect(text).toMatch(/GET \/gone 404[^]*2000 console entries[^]*line 1999[^]*1 error\./);
    expect(text).not.toContain('more characters');
  });

  test('a snapshot keeps the moment, and marks it', async () => {
    await web.evaluate(`console.log('before')`);
    const { data } = await web.data('page_monitor', { command: 'snapshot' });
    await web.evaluate(`console.log('after')`);
    expect((await web.data('page_log', { since: data.since })).data).toMatchObject([{ message: 'after' }]);
    expect(JSON.parse(fs.readFileSync(data.path, 'utf8'))).toMatchObject({ version: 1, console: [{ text: 'before' }] });
  });

  test('performance and resources cover the loaded page and later ones, once each', async () => {
    await web.open('<h1>Hello</h1><script src="/app.js"></script>');
    const monitors = ['performance', 'resources'];
    await monitor('start', { monitors: ['performance'] });
    await monitor('start', { monitors });
    await web.evaluate(`void setTimeout(() => { for (const end = Date.now() + 80; Date.now() < end; ); })`);
    for (const expected of [
      /largest contentful paint h1 \d+ms/,
      /long task \d+ms/,
      /script \/app\.js/,
      /\d+ DOM nodes/,
    ]) {
      await textOnceItHas(web, 'page_monitor', expected, { monitors });
    }
    expect((await monitor('get', { monitors })).match(/time to first byte/g)).toHaveLength(1);
    await web.open('');
    await textOnceItHas(web, 'page_monitor', /time to first byte[^]*time to first byte/, { monitors });
  });

  test('the elements monitor follows a selector, and leaves no trace in the page', async () => {
    await web.open('<ul id="cart"><li>Mug</li></ul><p id="other"></p>');
    expect(await monitor('start', { monitors: ['elements'], selector: '#cart' })).toContain(
      'Watching #cart (1 matching now)',
    );
    await web.evaluate(`cart.append(Object.assign(document.createElement('li'), { className: 'new', textContent: 'Kettle' }));
      cart.hidden = true; other.textContent = 'ignored'; void 0`);
    await web.evaluate('cart.remove()');
    const { elements } = (await web.data('page_monitor', { monitors: ['elements'] })).data;
    expect(elements).toMatchObject([
      { kind: 'added', target: 'li.new', detail: 'Kettle' },
      { kind: 'attribute', target: 'ul#cart', detail: 'hidden=""' },
      { kind: 'removed', target: 'ul#cart' },
    ]);
    expect(await web.evaluate(`Object.keys(window).filter((key) => /observ/i.test(key))`)).toEqual([]);
    expect(await web.failure('page_monitor', { command: 'start', selector: 'a[' })).toContain('is not valid');
  });

  test('HAR passes its schema', async () => {
    await web.evaluate(
      `fetch('/data.json?a[]={1}|x&token=abc', { method: 'POST', body: 'é=1' }).then(() => void new WebSocket('ws://' + location.host))`,
    );
    await fetched('/hop', '/binary', '/session', 'http://nowhere.test/');
    const har = JSON.parse(await exported('har'));
    const require = createRequire(import.meta.url);
    const ajv = new Ajv({
      strict: false,
      allErrors: true,
      schemas: Object.values(require('har-schema')),
      validateSchema: false,
    });
    require('ajv-formats')(ajv);
    expect(ajv.validate('har.json', har), ajv.errorsText()).toBe(true);
    expect(ajv.validate('har.json', { log: { ...har.log, entries: [{}] } })).toBe(false);
    const entry = (part) => har.log.entries.find(({ request }) => request.url.includes(part));
    expect(entry('?a').request.postData.text).toBe('é=1');
    expect(entry('/hop').response).toMatchObject({ status: 302, redirectURL: web.site.url('/data.json') });
    expect(entry('/binary').response.content).toMatchObject({ text: 'AP8B', encoding: 'base64' });
    expect(entry('nowhere').response).toMatchObject({ status: 0, _error: expect.stringContaining('DNS') });
  });

  test('CSV keeps page text as text', async () => {
    const texts = ['=1+1', '+1', '-1+1', '@SUM(1)', 'a;=1+1', 'two\nlines, "quoted"'];
    await web.evaluate(`${JSON.stringify(texts)}.forEach((text) => console.log(text))`);
    const rows = parse(await exported('csv', { monitors: ['console'] }), { bom: true, columns: true });
    expect(rows.map((row) => row.message)).toEqual(["'=1+1", "'+1", "'-1+1", "'@SUM(1)", ...texts.slice(4)]);
  });

  test('the HTML report shows page text as text, and loads nothing', async () => {
    const hostile = '</pre><img src=x onerror="document.title=1"><script>document.title=2</script>';
    await web.evaluate(`console.error(${JSON.stringify(hostile)})`);
    await fetched('/data.json', '/gone');
    await monitor('export', { path: 'reports/report.html' });
    await monitor('clear');
    await web.text('navigate', { url: 'reports/report.html' });
    expect(await web.evaluate('document.body.innerText')).toContain(hostile);
    expect(await web.evaluate(`document.querySelectorAll('img, script, link').length`)).toBe(0);
    expect(
      await web.evaluate(`[...document.querySelectorAll('.bar')].filter((bar) => bar.offsetWidth > 0).length`),
    ).toBeGreaterThanOrEqual(2);
    expect((await web.data('page_network')).data).toHaveLength(1);
  });

  test('a refused or failed export leaves no file behind', async () => {
    const fail = (args) => web.failure('page_monitor', { command: 'export', ...args });
    expect(await fail({ path: '../out.json' })).toContain('E_DENIED');
    expect(await fail({ path: 'out.json', export_format: 'har' })).toContain('End it with .har');
    fs.mkdirSync(path.join(web.workspace, 'taken/out.json'), { recursive: true });
    expect(await fail({ path: 'taken/out.json' })).toContain('E_FILE');
    expect(fs.readdirSync(path.join(web.workspace, 'taken'))).toEqual(['out.json']);
  });

  test('a secret in a header, an address, a body or the console reaches no result and no file', async () => {
    await web.evaluate(`(async () => {
      const form = new FormData(); form.set('password', 'MARKER in a form');
      const headers = { authorization: 'Bearer MARKER1in1header', 'x-api-key': 'MARKERinKey' };
      await fetch('/session?access_token=MARKERinUrl', { method: 'POST', headers, body: JSON.stringify({ user: { password: 'MARKER in a body' } }) });
      await fetch('/data.json', { method: 'POST', body: new URLSearchParams({ password: 'MARKERinFields', next: '/' }) });
      await fetch('/data.json', { method: 'POST', body: form });
      console.log({ auth: { token: 'MARKERinObject' } }, 'sent', 'MARKER1in1header', document.cookie);
    })()`);
    await entryOnce(web, 'page_log', ({ message }) => message.includes('sent'));
    const everything = async () => {
      const ids = (await web.data('page_network')).data.map(({ id }) => id);
      const results = [
        ...['page_log', 'page_errors', 'page_network'].map((tool) => web.text(tool)),
        ...ids.map((id) => web.text('page_network', { id })),
      ];
      return Promise.all([...results, ...['json', 'har', 'csv', 'html'].map((format) => exported(format))]);
    };
    const masked = await everything();
    for (const text of masked) expect(text.match(/.{0,40}MARKER.{0,20}/)?.[0]).toBeUndefined();
    expect(masked[1]).toContain('"password":"must be longer"');
    expect(await web.text('page_network', { filters: { network: { url_pattern: 'MARKER' } } })).toMatch(/^No requests/);

    web.runtime.config.showSecrets = true;
    const shown = await everything().finally(() => (web.runtime.config.showSecrets = false));
    expect(shown.at(-3)).toMatch(/MARKERinUrl[^]*MARKER in a body[^]*MARKERinFields[^]*MARKER in a form/);
  });
});

test('debug mode turns the cache off', async () => {
  const engine = startEngine({ debugMode: true });
  try {
    for (let round = 0; round < 2; round++) {
      await engine.text('navigate', { url: web.site.url(web.site.add('<script src="/cached.js"></script>')) });
    }
    expect(cachedLoads).toBe(2);
  } finally {
    await engine.stop();
  }
});
