import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { afterEach, describe, expect, it } from 'vitest';
import { Approvals } from '../../src/tools/sites';
import { useEngine } from '../support/engine';

const web = useEngine();
const inWorkspace = (name) => path.join(web.workspace, name);
const write = (name, text) => fs.writeFileSync(inWorkspace(name), text);
const inspect = (selector, args = {}) => web.text('inspect', { selector, ...args });

describe('inspect', () => {
  it('names the winner as the browser does, through layers, importance and inheritance', async () => {
    await web.open(`<style>
      @layer base { p { color: red !important; margin: 1px } }
      body { font-style: italic; letter-spacing: 1px }
      #a { color: blue !important; margin-top: 2px; letter-spacing: 3px; widht: 4px }
      @media (min-width: 10px) { p { margin-top: 5px } }</style><p id=a style="color: green">Text</p>`);
    const text = await inspect('#a');
    expect(text).toContain('color: rgb(255, 0, 0)');
    expect(text).toContain('style attribute { color: green (overridden) }');
    expect(text).toMatch(
      /#a \{ color: blue !important \(overridden\); margin-top: 2px; letter-spacing: 3px; widht: 4px \(invalid\) \} .*:4$/m,
    );
    expect(text).toContain('@media (min-width: 10px) p { margin-top: 5px (overridden) }');
    expect(text).toContain('@layer base p { color: red !important; margin: 1px }');
    expect(text).toContain('inherited from body { font-style: italic }');
    expect(await inspect('#a', { properties: ['letterSpacing'] })).toContain('letter-spacing: 1px (overridden)');
    expect(await web.failure('inspect', { selector: '#a', properties: ['colour'] })).toContain(
      'colour is not a CSS property',
    );
  });

  it('follows a CSS source map', async () => {
    write(
      'theme.css',
      '/* Buttons */\n\n.other {\n  color: red;\n}\n\n.card {\n  padding: 1px;\n  display: none;\n}\n',
    );
    const options = { entryPoints: [inWorkspace('theme.css')], minify: true, sourcemap: 'inline', write: false };
    web.site.routes['/min.css'] = buildSync({ ...options, outdir: web.workspace + '/out' }).outputFiles[0].text;
    await web.open('<link rel=stylesheet href=/min.css><div class=card><button>Buy</button></div>');
    expect(await inspect('button')).toMatch(
      /Hidden: display: none on div.card \[e\d+\]\n {2}.card \{ display: none \} theme.css:9/,
    );
  });

  it('says why each element cannot be used, without scrolling', async () => {
    await web.open(`<style>.link::after { content: ''; position: absolute; inset: 0 }</style>
      <div style="opacity: 0"><button id=a>A</button></div><div style="pointer-events: none"><button id=b>B</button></div>
      <div id=box style="height: 1px; overflow: clip"><p>.</p><button id=c>C</button></div><button id=d disabled>D</button>
      <div style="margin-top: 3000px; position: relative"><button id=e>E</button><a class=link href=#>Card</a></div><button id=f>F</button>`);
    expect(await inspect('#a')).toContain('Invisible: opacity: 0 on div');
    expect(await inspect('#b')).toContain('pointer-events: none on div');
    expect(await inspect('#c')).toContain('cut off by div#box');
    expect(await inspect('#d')).toContain('it is disabled');
    expect(await inspect('#e')).toMatch(/covered by a.link.*\n {2}.link::after \{ position: absolute; inset: 0 \}/);
    expect(await inspect('#f', { highlight: true })).toMatch(
      /outside the viewport\n[^]*It is visible, and clicks reach it/,
    );
    expect(await web.evaluate('scrollY')).toBe(0);
  });

  it('reaches into a cross-site frame and a shadow root, and finds delegated listeners', async () => {
    web.site.routes['/inner'] = `<div id=host></div><script>
      host.attachShadow({ mode: 'open' }).innerHTML = '<style>b { color: teal }</style><b>Deep</b>';
      document.addEventListener('click', function route() {});</script>`;
    await web.open(
      `<iframe src="${web.site.crossUrl('/inner')}"></iframe><div id=veil style="position: fixed; inset: 0"></div>`,
    );
    const text = await inspect('b');
    expect(text).toContain('b { color: teal }');
    expect(text).toMatch(/click on document: route .*\/inner:3/);
    expect(text).toContain('covered by div#veil, outside its frame');
  });
});

describe('audit', () => {
  it('lists violations with refs, in frames too, under a strict content policy', async () => {
    web.site.routes['/framed'] = '<input id=bare>';
    await web.open(`<meta http-equiv=content-security-policy content="script-src 'none'"><html lang=en><title>T</title>
      <main><h1>Hi</h1><button id=icon></button><p id=fine>Fine</p><iframe title=f src=/framed></iframe></main>`);
    const text = await web.text('audit');
    const [, ref] = /critical button-name.*\n {2}button#icon \[(e\d+)\]/.exec(text);
    expect(await inspect(ref)).toContain('button#icon');
    expect(text).toMatch(/critical label.*in the frame.*\n {2}input#bare \[e\d+\]/);
    expect(await web.text('audit', { selector: '#fine' })).toMatch(/^0 rules broken/);
    expect(await web.evaluate('typeof axe')).toBe('undefined');
  });
});

describe('emulate', () => {
  const facts = `[innerWidth, devicePixelRatio, navigator.userAgent, navigator.language, navigator.maxTouchPoints, navigator.onLine,
    Intl.DateTimeFormat().resolvedOptions().timeZone, (1.5).toLocaleString(),
    matchMedia('(prefers-color-scheme: dark)').matches, matchMedia('(prefers-reduced-motion)').matches]`;
  afterEach(() => web.text('emulate', { reset: true }));

  it('applies, shows and restores each setting', async () => {
    await web.open('<meta name=viewport content="width=device-width">');
    const before = await web.evaluate(facts);
    await web.text('emulate', {
      device: 'pixel-8',
      locale: 'de_DE',
      timezone: 'Asia/Tokyo',
      geolocation: '52.5, 13.4',
    });
    await web.text('navigate', { action: 'reload' });
    await web.text('emulate', { color_scheme: 'dark', reduced_motion: true, network: 'offline', cpu: 2, cache: false });
    expect(await web.evaluate(facts)).toEqual([
      412,
      2.625,
      expect.stringContaining('Android'),
      'de-DE',
      5,
      false,
      'Asia/Tokyo',
      '1,5',
      true,
      true,
    ]);
    expect(
      await web.evaluate(
        'new Promise((done) => navigator.geolocation.getCurrentPosition((at) => done(at.coords.latitude)))',
      ),
    ).toBe(52.5);
    expect(await web.evaluate('fetch("/").catch(String)')).toContain('Failed to fetch');
    expect(await web.text('screenshot')).toMatch(/Emulating Pixel 8, .*offline, CPU 2x slower, no cache/);
    expect(await web.evaluate('[navigator.userAgentData.mobile, navigator.userAgentData.platform]')).toEqual([
      true,
      'Android',
    ]);
    expect(await web.text('emulate', { network: 'none' })).not.toContain('offline');
    await web.text('emulate', { reset: true });
    expect(await web.evaluate(facts)).toEqual(before);
    expect(await web.evaluate('navigator.permissions.query({ name: "geolocation" }).then(({ state }) => state)')).toBe(
      'prompt',
    );
  });

  it('sends a locale alone to the server, and reaches later cross-site frames', async () => {
    web.site.routes['/echo'] = (request, response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end(`<pre>${request.headers['accept-language']}</pre>`);
    await web.text('emulate', { locale: 'fr-FR', timezone: 'Asia/Tokyo' });
    await web.open(`<iframe src="${web.site.crossUrl('/echo')}"></iframe>`);
    const code = '[element.textContent, navigator.language, new Date(0).getHours()]';
    expect((await web.data('execute_js', { selector: 'pre', code })).result).toEqual([
      expect.stringMatching(/^fr-FR/),
      'fr-FR',
      9,
    ]);
  });

  it('changes nothing for a bad value, and undoes what a caller leaves behind', async () => {
    for (const bad of [
      { device: 'Toaster' },
      { viewport: '1x1' },
      { timezone: 'Mars/Base' },
      { locale: '!' },
      { geolocation: '99,0' },
    ])
      expect(await web.failure('emulate', { color_scheme: 'dark', ...bad })).toMatch(/^E_INVALID_ARGS/);
    expect(await web.text('emulate')).toBe('Nothing is emulated.');
    const caller = { id: 'visitor', label: 'Visitor' };
    await web.text(
      'emulate',
      { viewport: { width: 500, height: 400 }, tab_id: web.runtime.tabs.current(web.caller).id },
      { caller },
    );
    expect(await web.evaluate('innerWidth')).toBe(500);
    web.runtime.release(caller);
    await expect.poll(() => web.evaluate('innerWidth')).toBe(1280);
  });
});

describe('storage', () => {
  const storage = (action, args = {}) => web.text('storage', { action, ...args });

  it('reads, writes and clears every area, and masks secrets', async () => {
    await web.open('<p>Page');
    await web.evaluate(`await new Promise((done) => { const open = indexedDB.open('shop');
      open.onupgradeneeded = () => open.result.createObjectStore('orders'); open.onsuccess = done; })`);
    const entries = [
      ['cookies', 'sid', 'c00kie-value; HttpOnly; SameSite=Strict'],
      ['local', 'accessToken', 'very-private'],
      ['session', 'step', '2'],
      ['indexeddb', 'shop/orders/7', { total: 9 }],
      ['cache', `v1/${web.site.url('/a.txt')}`, 'Cached'],
    ];
    for (const [area, key, value] of entries) await storage('set', { area, key, value });
    const all = await storage('get');
    expect(all).toMatch(
      /"sid" = \[masked\].*HttpOnly, SameSite=Strict[^]*"accessToken" = \[masked\][^]*"step" = 2[^]*\(1 record\)[^]*\(1 stored\)/,
    );
    expect(await web.evaluate('[localStorage.accessToken, document.cookie]')).toEqual(['very-private', '']);
    expect(await storage('get', { area: 'indexeddb', key: 'shop/orders' })).toContain('"shop/orders/7" = {"total":9}');
    expect(await storage('get', { area: 'cache', key: entries[4][1] })).toContain('= Cached');
    for (const [area, key] of entries) {
      await storage('delete', { area, key });
      expect(await web.failure('storage', { action: 'delete', area, key })).toMatch(/^E_NOT_FOUND/);
    }
    for (const [area, key, value] of entries) await storage('set', { area, key, value });
    await storage('clear');
    expect(await storage('get')).toBe('indexeddb:\n  "shop/orders" = (0 records)');
  });

  it("saves a login privately, without other sites' cookies, and loads it with no request", async () => {
    await web.text('navigate', { url: web.site.crossUrl(web.site.add('Other')), cookies: { foreign: 'x' } });
    await web.open('<p>Page');
    await storage('set', { area: 'cookies', key: 'sid', value: 'real-value' });
    await storage('set', { area: 'local', key: 'user', value: 'Ann' });
    const { path: file } = await web.data('storage', { action: 'save' });
    expect(file.startsWith(web.workspace)).toBe(false);
    if (process.platform !== 'win32') expect(fs.statSync(file).mode & 0o777).toBe(0o600);
    expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toMatchObject({
      cookies: [{ name: 'sid', value: 'real-value' }],
    });
    const { request } = await import('playwright-core');
    const playwright = await request.newContext({ storageState: file });
    expect((await playwright.storageState()).origins[0].localStorage).toEqual([{ name: 'user', value: 'Ann' }]);
    await playwright.dispose();

    await storage('clear');
    await web.text('navigate', { url: 'about:blank' });
    let asked = 0;
    web.site.routes['/'] = (_request, response) => response.end(String(++asked));
    expect(await storage('load')).toContain('Loaded 1 cookie and 1 local storage item');
    await web.open('<p>Page');
    expect([asked, await web.evaluate('[document.cookie, localStorage.user]')]).toEqual([0, ['sid=real-value', 'Ann']]);
    expect(web.runtime.browsers.browser.list().filter(({ url }) => url.startsWith('http'))).toHaveLength(1);
  });

  it('refuses a broken, newer or unapproved state, and changes nothing', async () => {
    await storage('clear');
    const good = { name: 'a', value: '1', domain: '127.0.0.1' };
    const cases = [
      ['{"cookies": [oops', 'not valid JSON'],
      [{ version: 2, cookies: [good] }, 'format version 2'],
      [{ cookies: [good, { name: 'b' }] }, 'cookies[1].value'],
      [{ cookies: [good, { ...good, name: 'b;' }] }, 'refused the cookies'],
      [{ name: 'a package' }, 'Expected cookies or origins'],
      [{ cookies: [good], origins: [{ origin: web.site.remoteUrl() }] }, 'E_DENIED'],
    ];
    for (const [content, reason] of cases) {
      write('state.json', typeof content === 'string' ? content : JSON.stringify(content));
      expect(
        await web.failure('storage', { action: 'load', path: 'state.json' }, { approvals: new Approvals() }),
      ).toContain(reason);
    }
    expect(await storage('get', { area: 'cookies' })).toContain('Nothing is stored');
  });
});

describe('profile', () => {
  const profile = (action, args = {}) => web.text('profile', { action, ...args });

  it('blames blocking requests and late images, and saves a trace and a CPU profile', async () => {
    const late = (type, body, ms) => (_request, response) =>
      setTimeout(() => response.writeHead(200, { 'content-type': type, 'cache-control': 'no-store' }).end(body), ms);
    web.site.routes['/slow.css'] = late('text/css', 'p { margin: 0 }', 100);
    web.site.routes['/hero.svg'] = late(
      'image/svg+xml',
      '<svg xmlns="http://www.w3.org/2000/svg" width="300" height="300"/>',
      1000,
    );
    await web.open(
      '<link rel=stylesheet href=/slow.css><img id=hero style="display: block" src=/hero.svg><p id=text style="height: 99px">Words</p>',
    );
    const text = await profile('load', { path: 'load.json' });
    expect(text).toMatch(/Render-blocking: \/slow.css \d+ ms/);
    expect(text).toMatch(/p#text \[e\d+\] moved 300 px down, probably because of img#hero/);
    expect(
      JSON.parse(fs.readFileSync(inWorkspace('load.json'), 'utf8')).traceEvents.some(
        ({ name }) => name === 'ProfileChunk',
      ),
    ).toBe(true);

    expect(await web.failure('profile', { action: 'stop' })).toContain('Nothing is being recorded');
    await profile('start');
    expect(await web.failure('profile', { action: 'stop', path: 'late.json' })).toContain('still recording');
    await profile('stop', { path: 'run.cpuprofile' });
    expect(JSON.parse(fs.readFileSync(inWorkspace('run.cpuprofile'), 'utf8')).nodes[0].callFrame.functionName).toBe(
      '(root)',
    );
  });

  it('counts only the shifts and interactions since the recording started', async () => {
    await web.open(`<button id=slow onclick="for (const end = Date.now() + 1500; Date.now() < end; );
        setTimeout(() => (gap.style.height = '300px'), 600)">Slow</button>
      <button id=key onkeydown="for (const end = Date.now() + 60; Date.now() < end; );">Key</button>
      <div id=gap></div><p style="height: 200px">Words</p>`);
    const record = async (act) => {
      await profile('start');
      await act();
      return (await web.data('profile', { action: 'stop' })).report;
    };
    const first = await record(async () => {
      await web.text('click', { selector: '#slow' });
      await web.text('wait_for', { selector: '#gap[style]', state: 'attached' });
    });
    expect(first.inp).toMatchObject({ type: 'click', element: { label: 'button#slow "Slow"' } });
    expect(first.inp.processing).toBeGreaterThan(1400);
    expect(first.cls).toBeGreaterThan(0);

    const second = await record(() =>
      web.text('keyboard_action', { action_type: 'press', key: 'a', target_selector: '#key' }),
    );
    expect(second).toMatchObject({ cls: 0, shifts: [], inp: { type: 'keydown' } });
    // Chrome rounds to 8 ms, and our fallback timing does not.
    expect(second.inp.duration % 8).toBe(0);
  });

  it('counts unused code by line, and goes on counting', async () => {
    const files = {
      'menu.js':
        'function openMenu() {\n  document.body.className = "menu-is-open";\n}\ndocument.onclick = openMenu;\n',
      'menu.css': 'button { color: darkslateblue }\n.menu-is-open { background: lavender }\n',
    };
    for (const [name, text] of Object.entries(files)) write(name, (web.site.routes[`/${name}`] = text));
    await web.open('<link rel=stylesheet href=/menu.css><button>Menu</button><script src=/menu.js></script>');
    expect(await profile('coverage')).toMatch(/menu.js .*lines 1-2\n[^]*menu.css .*lines 2\n/);
    await web.text('click', { selector: 'button' });
    expect(await profile('stop')).toMatch(/Unused JavaScript: 0B.*\nUnused CSS: 0B/);
  });

  it('finds detached elements, and no growth where there is none', async () => {
    await web.open(`<script>const kept = []; function leak() { for (let n = 0; n < 300; n++) kept.push(document.createElement('li')) }
      class Passing { data = new Array(100) } function churn() { for (let n = 0; n < 300; n++) new Passing() }</script>`);
    await profile('heap');
    await web.evaluate('leak(), churn()');
    const text = await profile('heap');
    expect(text).toMatch(/Detached <li> \+300, .*held by kept/);
    expect(text).not.toContain('Passing');
  });
});

describe('screenshot compare_to', () => {
  it('finds what changed, against an earlier picture or a file', async () => {
    await web.open(
      '<div id=box style="position: absolute; left: 100px; top: 50px; width: 40px; height: 30px; background: navy"></div>',
    );
    const { id } = await web.data('screenshot', { path: 'before.png' });
    expect(await web.text('screenshot', { compare_to: `#${id}` })).toContain(`It is the same as #${id}`);
    await web.evaluate('box.style.background = "teal"');
    const { text, images, data } = await web.dispatch('screenshot', { compare_to: 'before.png' });
    expect(text).toMatch(/in 1 region.*\n {2}40x30 at 100,50: div#box/);
    expect([data.comparison.changed_pixels, images.length]).toEqual([1200, 2]);
    expect(await web.text('screenshot', { compare_to: id, width: 800 })).toContain(
      'The size went from 1280x720 to 800x720',
    );
  });

  it('refuses what it cannot compare', async () => {
    write('cut.png', fs.readFileSync(inWorkspace('before.png')).subarray(0, 100));
    write('text.png', 'This is only some plain text.');
    const reasons = {
      '#999': 'no screenshot #999',
      'cut.png': 'could not be read',
      'text.png': 'not a PNG',
      '../x.png': 'E_DENIED',
    };
    for (const [compare_to, reason] of Object.entries(reasons))
      expect(await web.failure('screenshot', { compare_to })).toContain(reason);
  });
});
