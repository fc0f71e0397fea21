// The Network panel's tests, for either host. `host` has:
// - `site`, and `open(html)`, which loads a page in a new tab and resolves to the panel's frame;
// - `run(code)` and `tool(name, args)`, as an agent calls them;
// - `clipboard()`, `openedText()`, `closeText()`, and `saved(name, click)`, which resolves to the text of the saved file;
// - `notice(text)`, which waits for a notification, and `showConsole()`.
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';

const TOKEN = 'tk9Xw2LmQ7vB4nRz8KpD3s';
const JSON_TYPE = { 'content-type': 'application/json' };

const poll = (read) => expect.poll(read, { timeout: 30_000 });
const textsOf = (panel, selector) => poll(() => panel.locator(selector).allTextContents());
const button = (panel, name) => panel.getByRole('button', { name, exact: true });
const row = (panel, name) => panel.locator('.table-row', { hasText: name }).last();
const select = (panel, name) => row(panel, name).locator('.cell-name .codicon').click();
const part = (panel, name) => panel.getByRole('tab', { name }).click();
const detail = (panel) => poll(() => panel.locator('.detail-body').innerText());
const filterBox = (panel) => panel.getByRole('textbox', { name: 'Filter' }).first();
const menuItem = (panel, name) => panel.getByRole('menuitem', { name, exact: true }).click();
const field = (panel, name) =>
  panel.locator('.request-form label', { hasText: new RegExp(`^${name}`) }).locator('input, textarea');
const json =
  (value, status = 200, headers = {}) =>
  (_request, response) =>
    response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify(value));
const fetched = (host, path, options = {}) =>
  host.run(`await (await fetch(${JSON.stringify(path)}, ${JSON.stringify(options)})).text()`);

async function choose(panel, name, action) {
  await row(panel, name).locator('.cell-name .codicon').click({ button: 'right' });
  await menuItem(panel, action);
}

async function exported(host, panel, item, extension) {
  await button(panel, 'Export…').click();
  return JSON.parse(await host.saved(`web-debug.${extension}`, () => menuItem(panel, item)));
}

/** What goes through the host: the clipboard, tabs and files. */
export function hostCases(host) {
  test('Export saves what is shown, and says what was left out', async () => {
    const { routes } = host.site;
    Object.assign(routes, { '/old': json('old'), '/kept': json({ token: TOKEN }), '/other': json('other') });
    const panel = await host.open('<link rel="icon" href="data:,">');
    await fetched(host, '/old');
    await row(panel, 'old').waitFor();
    await button(panel, 'Clear').click();
    for (const path of ['/kept', '/other', '/other']) await fetched(host, path);
    await textsOf(panel, '.cell-name').toEqual(['kept', 'other', 'other']);
    await filterBox(panel).fill('kept');
    const { log } = await exported(host, panel, 'HAR', 'har');
    await host.notice('Rows: 1. Left out by the filters: 2. Cleared: 2.');
    expect(log.entries.map(({ response }) => response.content.text)).toEqual(['{"token":"[masked]"}']);
    expect(log.comment).toBe("Left out: 2 hidden by the panel's filters, and 2 cleared from it.");
    expect(JSON.stringify(await exported(host, panel, 'HAR with Secrets', 'har'))).toContain(TOKEN);
    await filterBox(panel).fill('');
  });

  test("the Console's export has the shown rows that agents' history has dropped", async () => {
    await host.open('');
    const panel = await host.showConsole();
    for (const from of [0, 3000]) {
      await host.run(`for (let n = ${from}; n < ${from + 3000}; n++) console.log(n % 3 ? 'keep' : 'skip', n)`);
      await panel.getByText(`keep ${from + 2999}`).waitFor();
    }
    await filterBox(panel).fill('keep');
    const file = await exported(host, panel, 'JSON', 'json');
    expect([file.console.length, file.console[0].text]).toEqual([4000, 'keep 1']);
    expect(file.left_out).toEqual({ filtered: 2000, cleared: 0 });
    await filterBox(panel).fill('');
  });

  test('a long body is copied and opened whole', async () => {
    const items = Array.from({ length: 30_000 }, (_, index) => ({ index }));
    host.site.routes['/long'] = json(items);
    const panel = await host.open('');
    await host.run(`(await (await fetch('/long')).text()).length`);
    await select(panel, 'long');
    await part(panel, 'Response');
    await detail(panel).toContain('only the start is shown');
    await button(panel, 'Copy').click();
    await poll(async () => (await host.clipboard()) === JSON.stringify(items)).toBe(true);
    await part(panel, 'Preview');
    await button(panel, 'Show more of the other 29,900').waitFor();
    await button(panel, 'Open in Editor').click();
    await poll(async () => (await host.openedText()) === JSON.stringify(items, null, 2)).toBe(true);
    await host.closeText();
  });

  test('a secret is one click from shown or copied, and stays masked for agents', async () => {
    host.site.routes['/private'] = json({ name: 'Ada', token: TOKEN }, 200, { 'set-cookie': `sid=${TOKEN}; HttpOnly` });
    const panel = await host.open('');
    await fetched(host, `/private?access_token=${TOKEN}`, { headers: { authorization: `Bearer ${TOKEN}` } });
    for (const shell of ['bash', 'PowerShell', 'cmd']) {
      await choose(panel, 'private', `Copy as cURL (${shell})`);
      await poll(host.clipboard).toContain('Bearer [masked]');
      expect(await host.clipboard()).not.toContain(TOKEN);
      await button(panel, 'Copy with Real Values').click();
      await poll(host.clipboard).toContain(`Bearer ${TOKEN}`);
    }
    await select(panel, 'private');
    await part(panel, 'Headers');
    await detail(panel).toContain('Bearer [masked]');
    expect(await panel.locator('main').innerHTML()).not.toContain(TOKEN);
    await panel.locator('dd', { hasText: 'Bearer' }).getByRole('button').click();
    await detail(panel).toContain(`Bearer ${TOKEN}`);
    await part(panel, 'Cookies');
    await detail(panel).toMatch(new RegExp(`sid\\s+${TOKEN}\\s+HttpOnly`));
    await part(panel, 'Response');
    await detail(panel).toContain(`"token": "${TOKEN}"`);

    const id = /#(\d+) GET \S*private/.exec(await host.tool('page_network'))[1];
    expect(await host.tool('page_network', { id })).not.toContain(TOKEN);
    expect(JSON.stringify(await exported(host, panel, 'JSON', 'json'))).not.toContain(TOKEN);
    await button(panel, 'Show secrets').click();
    await detail(panel).toContain('"token": "[masked]"');
    await button(panel, 'Close').click();
  });
}

export function panelCases(host) {
  test('a mock serves real values, takes a pattern, and its form keeps its edits', async () => {
    host.site.routes['/users/1'] = json({ name: 'Ada', token: TOKEN });
    const panel = await host.open('');
    await fetched(host, '/users/1');
    await choose(panel, /^1/, 'Mock Response…');
    await field(panel, 'Body').fill((await field(panel, 'Body').inputValue()).replace('Ada', 'Grace'));
    await field(panel, 'URL pattern').fill('re:(');
    await detail(panel).toContain('is not a valid pattern');
    await field(panel, 'URL pattern').fill('/users/*');
    await detail(panel).toContain('Requests so far that match: 1');
    await fetched(host, '/meanwhile');
    await select(panel, 'meanwhile');
    await choose(panel, /^1/, 'Mock Response…');
    await button(panel, 'Answer with This').click();
    await textsOf(panel, '.mocks li').toEqual([expect.stringMatching(/\/users\/\*.*200/)]);
    const user = `fetch('/users/2').then(async (r) => [r.status, ...Object.values(await r.json())].join(' '))`;
    expect(await host.run(`(await ${user}) === '200 Grace ${TOKEN}'`)).toContain('true');

    await button(panel, 'Edit Mock').click();
    await field(panel, 'Status').fill('503');
    await field(panel, 'Body').fill('{"token": "[masked]"}');
    await button(panel, 'Answer with This').click();
    await poll(() => panel.getByRole('alert').innerText()).toContain('[masked] stands for a secret');
    await field(panel, 'Body').fill('{"name": "Edsger"}');
    await button(panel, 'Answer with This').click();
    await textsOf(panel, '.mocks li').toEqual([expect.stringMatching(/503/)]);
    expect(await host.run(`await ${user}`)).toContain('503 Edsger');
    await button(panel, 'Remove Mock').click();
    await button(panel, 'Close').click();
  });

  test('a request is edited and sent again', async () => {
    const seen = [];
    host.site.routes['/save'] = async (request, response) => {
      const { method, url, headers } = request;
      seen.push([method, url, headers.authorization, headers['x-try'], (await request.toArray()).join('')]);
      response.end();
    };
    const panel = await host.open('');
    await fetched(host, '/save', { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` }, body: 'one' });
    await choose(panel, 'save', 'Edit and Resend…');
    const headers = await field(panel, 'Headers').inputValue();
    await field(panel, 'Headers').fill(`${headers}\ncookie: a=b`);
    await button(panel, 'Send').click();
    await poll(() => panel.getByRole('alert').innerText()).toContain('A page cannot set the cookie header');
    await field(panel, 'Headers').fill(`${headers}\nX-Try: 2`);
    await field(panel, 'Method').fill('put');
    await field(panel, 'URL').fill('/save?again');
    await field(panel, 'Body').fill('two');
    await button(panel, 'Send').click();
    await poll(() => seen[1]).toEqual(['PUT', '/save?again', `Bearer ${TOKEN}`, '2', 'two']);
    await button(panel, 'Discard').click();
  });

  test("DevTools' filters, their completion, and search in headers and bodies", async () => {
    const { routes } = host.site;
    routes['/apples'] = json({ colour: 'crimson' }, 200, { 'x-orchard': 'north' });
    routes['/pears'] = json({ colour: 'green' }, 404);
    const panel = await host.open('<link rel="icon" href="data:,">');
    await fetched(host, '/apples');
    await fetched(host, '/pears', { method: 'POST', body: 'two ripe ones' });
    for (const [query, names] of [
      ['method:post', ['pears']],
      ['status-code:200 -resource-type:document', ['apples']],
      ['status-code:4xx domain:127.*', ['pears']],
      ['body:CRIMSON', ['apples']],
      ['body:"ripe ones"', ['pears']],
      ['mime-type:application/json -body:/gr.en/', ['apples']],
      ['is:failed', ['pears']],
      ['has-response-header:X-Orchard', ['apples']],
      ['north', []],
    ]) {
      await filterBox(panel).fill(query);
      await textsOf(panel, '.cell-name').toEqual(names);
    }
    await button(panel, 'Search headers and bodies too').click();
    await textsOf(panel, '.cell-name').toEqual(['apples']);
    await select(panel, 'apples');
    await part(panel, 'Headers');
    const marked = () => panel.locator('main').evaluate(() => [...(CSS.highlights.get('search') ?? [])].map(String));
    await poll(marked).toEqual(['north']);
    await button(panel, 'Search headers and bodies too').click();

    await filterBox(panel).fill('-meth');
    for (const key of ['Tab', 'ArrowDown', 'ArrowDown', 'Enter']) await filterBox(panel).press(key);
    await poll(() => filterBox(panel).inputValue()).toBe('-method:POST');
    await filterBox(panel).fill('');
    await button(panel, 'Close').click();
  });

  test('messages follow, filter, expand, and say how many were dropped', async () => {
    const sockets = new WebSocketServer({ server: host.site.server, path: '/feed' });
    sockets.on('connection', (socket) =>
      socket.on('message', (data) => {
        const [from, to] = JSON.parse(data);
        for (let n = from; n < to; n++)
          socket.send(JSON.stringify({ n, pad: 'x'.repeat(n === 650 ? 3000 : 0), end: n }));
      }),
    );
    const panel = await host.open(
      '<script>socket = new WebSocket(`ws://${location.host}/feed`); socket.onopen = () => socket.send("[0,600]")</script>',
    );
    await poll(() => host.tool('page_network')).toContain('601 messages');
    await select(panel, 'feed');
    await part(panel, 'Messages');
    await detail(panel).toContain('101 earlier messages are no longer kept.');
    await host.run('socket.send("[600,700]")');
    const isInView = (line) =>
      line.getBoundingClientRect().bottom <= line.closest('.grid').getBoundingClientRect().bottom + 1;
    await poll(() => panel.locator('.stream-line', { hasText: '"n":699' }).evaluate(isInView)).toBe(true);

    const filter = panel.locator('.stream').getByRole('textbox');
    await filter.fill('/end.:650/');
    await textsOf(panel, '.stream-data').toHaveLength(1);
    await panel.locator('.stream-line').click();
    await textsOf(panel, '.stream-content .code').toEqual([expect.stringMatching(/x{3000}",\n {2}"end": 650\n\}$/)]);
    await filter.fill('');
    await button(panel, 'Sent').click();
    await textsOf(panel, '.stream-data').toEqual(['[600,700]']);
    await button(panel, 'Close').click();
    for (const socket of sockets.clients) socket.terminate();
    sockets.close();
  });

  test('an unread fetch ends, sizes are both shown, and a late request does not squeeze the waterfall', async () => {
    const { routes } = host.site;
    routes['/unread'] = json({ a: 1 }, 200, { 'cache-control': 'no-store' });
    routes['/zipped'] = (_request, response) =>
      setTimeout(() => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('z'.repeat(50_000))), 300);
    const panel = await host.open(`<script>fetch('/zipped').then((r) => r.text()); held = fetch('/unread')</script>`);
    await select(panel, 'zipped');
    await part(panel, 'Headers');
    await detail(panel).toMatch(/\b\d{3} B transferred, 50.0 kB decoded/);
    await button(panel, 'Close').click();
    await textsOf(panel, '.summary').toEqual([
      expect.stringMatching(/ B transferred50\.\d kB decodedDOMContentLoaded: .*load: /),
    ]);
    await row(panel, 'unread').waitFor();
    await filterBox(panel).fill('is:running');
    await textsOf(panel, '.cell-name').toEqual([]);
    await filterBox(panel).fill('');

    // Longer than a pause that the waterfall draws to scale.
    await host.run(`await new Promise((resolve) => setTimeout(resolve, 1000)); await fetch('/late'); 1`);
    await row(panel, 'late').locator('.burst-start').waitFor();
  });

  test('a redirect leads to its origin, an error page reads as text, and a stream shows as it grows', async () => {
    const { routes } = host.site;
    let stream;
    routes['/moved'] = (_request, response) => response.writeHead(302, { location: '/target' }).end();
    routes['/target'] = '<style>b{}</style><h1 style="color:red">Key &amp; error</h1><script>boom()</script><p>line 3';
    routes['/lines'] = (_request, response) => (stream = response.writeHead(200, JSON_TYPE)).write('first\n');
    const panel = await host.open('');
    await fetched(host, '/moved');
    await select(panel, 'target');
    await part(panel, 'Preview');
    await textsOf(panel, '.code').toEqual(['Key & error\nline 3']);
    await part(panel, 'Initiator');
    await button(panel.locator('.detail'), 'moved').click();
    await part(panel, 'Headers');
    await detail(panel).toMatch(/302 Found[^]*\d B transferred/);

    await host.run(`(await fetch('/lines')).body.pipeTo(new WritableStream()); 1`);
    await select(panel, 'lines');
    await part(panel, 'Response');
    for (const text of ['first\n', 'first\nmore\n', 'first\nmore\nmore\n']) {
      await textsOf(panel, '.code').toEqual([text]);
      stream.write('more\n');
    }
    stream.end();
    await button(panel, 'Close').click();
  });

  test('the cache can be disabled and the network throttled, and an upload shows its fields', async () => {
    let hits = 0;
    host.site.routes['/cached'] = (_request, response) =>
      response.writeHead(200, { 'cache-control': 'max-age=600' }).end(String(++hits));
    const panel = await host.open('');
    for (const path of ['/cached', '/cached']) await fetched(host, path);
    expect(hits).toBe(1);
    await panel.getByLabel('Disable cache').check();
    await poll(() => fetched(host, '/cached').then(() => hits)).toBeGreaterThan(1);
    for (const [choice, online] of [
      ['Offline', 'false'],
      ['No throttling', 'true'],
    ]) {
      await panel.getByLabel('Throttling').selectOption(choice);
      await poll(() => host.run('`online: ${navigator.onLine}`')).toContain(`online: ${online}`);
    }

    await host.run(`const body = new FormData();
      body.append('title', 'Holiday');
      body.append('photo', new File([new Uint8Array([0, 255, 1])], 'beach.png', { type: 'image/png' }));
      await fetch('/upload', { method: 'POST', body }); 1`);
    await select(panel, 'upload');
    await part(panel, 'Payload');
    await detail(panel).toMatch(/title\s+Holiday\s+photo\s+beach\.png \(image\/png, 3 B\)/);
    await button(panel, 'Close').click();
  });
}
