import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { as, eventually, startOn } from '../support/browsers';
import { textOnceItHas } from '../support/monitors';
import { refIn } from '../support/pages';
import { startSite } from '../support/site';

const routes = {
  '/api/cart': (_request, response) => response.writeHead(500).end('out of beans'),
  '/worker.js': 'console.log("from the worker")',
  '/report': (_request, response) =>
    response.writeHead(200, { 'content-disposition': 'attachment; filename=report.txt' }).end('sales'),
  '/private': ({ headers }, response) =>
    headers.authorization === `Basic ${btoa('ada:p@ss word')}`
      ? response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Inside</title>Welcome')
      : response.writeHead(401, { 'www-authenticate': 'Basic realm="shop"' }).end('Who are you?'),
};

describe.each(['launch', 'attach', 'extension'])('the %s driver', (driver) => {
  let web, site;
  const open = (html, call) => web.text('navigate', { url: site.url(site.add(html)) }, call);
  beforeAll(async () => {
    site = await startSite({ ...routes });
    web = await startOn(driver);
  });
  afterAll(() => Promise.all([web.stop(), site.close()]));

  test('opens a page, and reports its error, its failed request and its log', async () => {
    await open(`<title>Shop</title><h1>Beans</h1>
      <script>console.log('hello', { a: 1 }); fetch('/api/cart'); new Worker('/worker.js'); missing()</script>`);
    expect(web.runtime.browsers.browser.link.driver).toBe(driver);
    await textOnceItHas(web, 'page_errors', /missing is not defined/);
    await textOnceItHas(web, 'page_log', /hello \{ ?a: 1 ?\}[^]*from the worker/);
    const id = /(#\d+).*\/api\/cart/.exec(
      await textOnceItHas(web, 'page_network', /500.*\/api\/cart|\/api\/cart.*500/),
    )[1];
    await textOnceItHas(web, 'page_network', /out of beans/, { id });
    expect(await web.text('health_check')).toMatch(/^Healthy[^]*browser: ok, \w*Chrome\/\d+[^]*page: ok, tab \d/);
  });

  test('reads, finds, fills, types, clicks and waits', async () => {
    await open(`<h1>Order</h1><label>Name <input id=n></label><select id=s><option>S<option>L</select>
      <button onclick="out.textContent = n.value + s.value + event.isTrusted">Send</button><p id=out></p>`);
    const button = refIn(await web.text('read_page'), 'button "Send"');
    expect(await web.text('find', { query: 'send' })).toContain(button);
    await web.text('fill', {
      fields: [
        { selector: '#n', value: 'Zoë' },
        { selector: '#s', value: 'L' },
      ],
    });
    await web.text('keyboard_action', { action_type: 'type', text: '!', target_selector: '#n' });
    expect(await web.text('click', { selector: button })).toContain('Zoë!Ltrue');
    await web.text('wait_for', { text: 'Zoë!Ltrue' });
    expect(await web.text('fetch_page', { format: 'text' })).toContain('Order');
    expect((await web.data('query_dom', { selector: 'option' })).count).toBe(2);
    expect(await web.evaluate('await Promise.resolve(n.value)')).toBe('Zoë!');
  });

  test('acts in frames of the same site and of another', async () => {
    const frame = (name) => site.add(`<button onclick="this.textContent = '${name} done'">${name}</button>`);
    await web.text('navigate', {
      url: site.url(
        site.add(`<iframe src="${frame('Near')}"></iframe><iframe src="${site.crossUrl(frame('Far'))}"></iframe>`),
      ),
      wait_until: 'load',
    });
    for (const name of ['Near', 'Far']) {
      expect(await web.text('click', { selector: `text=${name}` })).toContain(`${name} done`);
      expect((await web.data('execute_js', { selector: `text=${name} done`, code: 'window === top' })).result).toBe(
        false,
      );
    }
  });

  test('captures its tab, in the background too', async () => {
    await open('<body style="background: teal">');
    const { tab_id } = (await web.data('tabs')).tabs.find((tab) => tab.current);
    await web.text('tabs', { action: 'open', url: site.url(site.add('other')) });
    for (const args of [{}, { tab_id }]) {
      const { images, text } = await web.dispatch('screenshot', args);
      expect(images, text).toHaveLength(1);
    }
    await web.text('tabs', { action: 'close' });
  });

  test('reports a dialog at once, and goes back and forward', async () => {
    await open('<title>First</title>');
    await open(`<title>Second</title><button onclick="this.textContent = confirm('Sure?')">Delete</button>`);
    expect(await web.text('click', { selector: 'button' })).toContain('confirm "Sure?"');
    await web.text('handle_dialog', { action: 'accept' });
    expect(await web.evaluate('document.querySelector("button").textContent')).toBe('true');
    expect(await web.text('navigate', { action: 'back' })).toContain('First');
    expect(await web.text('navigate', { action: 'forward' })).toContain('Second');
    expect(await web.evaluate('document.title')).toBe('Second');
  });

  test('announces a popup and can work in it', async () => {
    const popup = site.add(`<button onclick="opener.document.title = 'Signed in'; window.close()">Allow</button>`);
    await open(`<button onclick="window.open('${popup}', 'login', 'width=400,height=400')">Sign in</button>`);
    const tab_id = Number(/Opened tab (\d+)/.exec(await web.text('click', { selector: 'button' }))[1]);
    expect(await web.text('click', { selector: 'text=Allow', tab_id })).toMatch(/^Clicked/);
    expect(await web.evaluate('document.title')).toBe('Signed in');
    await eventually(() => web.text('tabs')).not.toContain(popup);
  });

  test('mocks a request', async () => {
    await open('');
    await web.text('page_monitor', { command: 'mock', url: '*/api/cart', response: { body: 'mocked' } });
    expect(await web.evaluate('(await fetch("/api/cart")).text()')).toBe('mocked');
    await web.text('page_monitor', { command: 'unmock' });
  });

  test('answers a login challenge, and never shows the password', async () => {
    const url = (password) => site.url('/private').replace('//', `//ada:${password}@`);
    expect((await web.dispatch('navigate', { url: url('wrong-one') })).text).toContain('401');
    const opened = await web.text('navigate', { url: url('p%40ss%20word') });
    expect(opened).toContain(`${site.url('/private')} "Inside"`);
    expect(JSON.stringify(web.runtime.calls.records.all())).not.toMatch(/wrong-one|ss%20word/);
  });

  test('uploads a file', async () => {
    fs.writeFileSync(path.join(web.workspace, 'a.txt'), 'abc');
    await open('<input type=file>');
    await web.text('fill', { fields: [{ selector: 'input', value: 'a.txt' }] });
    expect(await web.evaluate('document.querySelector("input").files[0].text()')).toBe('abc');
  });

  test("reports a download, and leaves the user's folder for it alone", async () => {
    await open('<a href="/report">Report</a>');
    let download;
    web.runtime.tabs.current(web.caller).startedDownload.on((started) => (download = started));
    await web.text('click', { selector: 'a' });
    await eventually(() => download?.state).toBe('completed');
    expect(fs.readFileSync(download.path, 'utf8')).toBe('sales');
    expect(path.dirname(download.path)).toBe(web.user?.downloads ?? path.join(web.runtime.outputFolder, 'downloads'));
  });

  test('gives each caller its own tab, and closes only those of the one who asks', async () => {
    await open('<title>Mine</title>');
    await Promise.all(['a', 'b'].map((id) => open(`<title>${id}</title>`, as(id))));
    for (const id of ['a', 'b'])
      expect((await web.data('execute_js', { code: 'document.title' }, as(id))).result).toBe(id);
    const { closed, tabs } = await web.data('tabs', { action: 'close_mine' }, as('a'));
    expect(closed).toHaveLength(1);
    expect(
      tabs
        .filter((tab) => tab.in_use)
        .map((tab) => tab.title)
        .sort(),
    ).toEqual(['Mine', 'b']);
    await web.text('tabs', { action: 'close_mine' }, as('b'));
  });

  test('fails a call at once when its tab crashes, keeps the log, and loads again', async () => {
    await open('<script>console.log("last words")</script>');
    const tab = web.runtime.tabs.current(web.caller);
    const waiting = web.failure('execute_js', {
      code: 'console.log("waiting"); await new Promise(() => {})',
      timeout: 50_000,
    });
    await textOnceItHas(web, 'page_log', /waiting/);
    (web.user ? await web.user.enter(tab.targetId) : tab).session.post('Page.crash');
    expect(await waiting).toMatch(/^E_SESSION_EXPIRED.*crashed/);
    expect(await web.text('page_log')).toContain('last words');
    expect(await open('<title>Again</title>')).toContain('Again');
  });
});
