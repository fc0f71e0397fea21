import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { startSite } from '../support/site';

const seen = {};
const record = (request, response) => {
  seen[request.url] = request.headers;
  response.end('ok');
};
const t = useEngine(
  {},
  {
    '/moved': (_, response) => response.writeHead(302, { location: '/home' }).end(),
    '/home': '<title>Home</title>Hi',
    '/lost': (_, response) => response.writeHead(404, { 'content-type': 'text/html' }).end('<h1>Not here</h1>'),
    '/never': () => {},
    '/slow.png': (_, response) => setTimeout(() => response.end(), 900),
    '/own': record,
    '/other': record,
  },
);

test('it follows redirects, and takes a bare host and port', async () => {
  expect(await t.data('navigate', { url: `localhost:${t.site.port}/moved` })).toMatchObject({
    status: 'success',
    url: t.site.crossUrl('/moved'),
    current_url: t.site.crossUrl('/home'),
    title: 'Home',
  });
});

test('a workspace file opens by its relative path, and no other file does', async () => {
  fs.writeFileSync(path.join(t.workspace, 'my page.html'), '<title>Local</title><a href="../outside.html">Out</a>');
  fs.writeFileSync(path.join(t.workspace, '../outside.html'), 'private');
  expect(await t.text('navigate', { url: 'my page.html' })).toMatch(/^Opened file:.*my%20page.html "Local"/);
  expect(await t.failure('navigate', { url: '../outside.html' })).toMatch(/^E_DENIED/);
  expect(await t.text('click', { selector: 'a' })).toMatch(/A navigation was stopped: .* is outside the workspace/);
  expect(await t.text('fetch_page')).not.toContain('private');
});

test('back, forward, reload and a fragment', async () => {
  await t.open('<title>One</title>1');
  await t.open('<title>Two</title>2<script>sessionStorage.loads = +(sessionStorage.loads ?? 0) + 1</script>');
  expect(await t.failure('navigate', { action: 'forward' })).toMatch(
    /^E_NAV_FAILED: There is no page to go forward to/,
  );
  expect(await t.text('navigate', { action: 'back' })).toContain('"One"');
  expect(await t.text('navigate', { action: 'forward' })).toContain('"Two"');
  const { current_url } = await t.data('navigate', { action: 'reload' });
  expect(await t.text('navigate', { url: `${current_url}#end` })).toMatch(/^Opened .*#end/);
  expect((await t.data('navigate', { action: 'back' })).current_url).toBe(current_url);
  expect(await t.evaluate('sessionStorage.loads')).toBe('3');
});

test('it says when the page is an HTTP error, or shows nothing', async () => {
  expect(await t.text('navigate', { url: t.site.url('/lost') })).toMatch(/^Opened .*, HTTP 404/);
  expect(await t.open('<div id=root></div><script>render()</script>')).toMatch(
    /The page shows nothing\n.*render is not defined/,
  );
  expect(await t.failure('navigate', { url: t.site.url('/no-such-route') })).toMatch(/^E_NAV_FAILED: .*HTTP 404/);
});

test('a refused connection and a silent server are coded errors, and the next call works', async () => {
  const closed = await startSite();
  await closed.close();
  expect(await t.failure('navigate', { url: closed.url() })).toMatch(
    /^E_NAV_FAILED: .*ERR_CONNECTION_REFUSED\. Nothing listens there/,
  );
  expect(await t.failure('navigate', { action: 'reload' })).toMatch(/^E_NAV_FAILED: .*ERR_CONNECTION_REFUSED/);
  await t.open('<h1>Before</h1>');
  expect(await t.failure('navigate', { url: t.site.url('/never'), timeout: 1000 })).toMatch(/^E_NAV_TIMEOUT/);
  expect(await t.text('read_page')).toContain('Before');
});

test('wait_until and wait_after_load', async () => {
  const url = () =>
    t.site.url(
      t.site.add(
        `<img src="/slow.png?${Math.random()}"><script>new EventSource('/never'); onload = () => setTimeout(() => fetch('/slow.png').then(() => window.idle = true), 200)</script>`,
      ),
    );
  await t.text('navigate', { url: url(), wait_until: 'load' });
  expect(await t.evaluate('document.readyState')).toBe('complete');
  await t.text('navigate', { url: url(), wait_until: 'networkidle' });
  expect(await t.evaluate('window.idle')).toBe(true);
  await t.text('navigate', { url: t.site.url('/home'), wait_after_load: 700 });
  expect(await t.evaluate('performance.now()')).toBeGreaterThan(700);
});

test("headers go only to the URL's origin, and cookies are set", async () => {
  const url = t.site.url(t.site.add(`<img src="/own"><img src="${t.site.crossUrl('/other')}">`));
  await t.text('navigate', {
    url,
    headers: { Authorization: 'Bearer abc' },
    cookies: { session_id: 's1' },
    wait_until: 'load',
  });
  expect(seen['/own']).toMatchObject({ authorization: 'Bearer abc', cookie: 'session_id=s1' });
  expect(seen['/other']).not.toHaveProperty('authorization');
  await t.text('navigate', { url: t.site.url('/own') });
  expect(seen['/own']).not.toHaveProperty('authorization');
  expect(await t.failure('navigate', { url, headers: { 'X-A': 'one\r\nX-B: two' } })).toMatch(/^E_INVALID_ARGS/);
});
