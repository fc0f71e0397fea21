import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { ISOLATED_WORLD } from '../../src/page/document';
import { JOURNAL } from '../../src/protocol/journal';
import { Approvals } from '../../src/tools/sites';
import { useEngine } from '../support/engine';
import { shopFiles } from '../support/trace-shop';

const files = shopFiles(['notes'], '');
const lineOf = (code) => `notes.js:${files['notes.js'].split('\n').findIndex((line) => line.includes(code)) + 1}`;
const json = (response, data) =>
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(data));
/** All that reached the server and could change something. */
let writes = [];
let notes = [];
let held;

const engine = useEngine(
  {},
  {
    '/notes.html': files['notes.html'],
    '/notes.js': files['notes.js'],
    '/notes': (request, response) => json(response, request.method === 'POST' ? { id: notes.push('note') } : notes),
    '/search': (request, response) =>
      request.url.endsWith('old') ? (held = response) : json(response, { title: 'New results' }),
  },
);

beforeAll(() => {
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(engine.workspace, name), text);
  engine.site.server.on('request', ({ method, url }) => method !== 'GET' && writes.push(`${method} ${url}`));
  new WebSocketServer({ server: engine.site.server }).on('connection', (socket) => {
    writes.push('connect');
    socket.on('message', (data) => socket.send(JSON.stringify({ text: `pong ${writes.push(String(data))}` })));
  });
});

async function open(query = '') {
  await engine.text('navigate', { url: 'about:blank' });
  [writes, notes] = [[], []];
  await engine.text('navigate', { url: engine.site.url(`/notes.html${query}`) });
  await engine.text('wait_for', { text: '0 notes' });
}
const sent = () => writes.filter((write) => write !== 'POST /left');
const why = (selector, args) => engine.text('trace', { action: 'why', selector, ...args });
const textOf = (id) => engine.evaluate(`document.getElementById('${id}').textContent`);
const tab = () => engine.runtime.tabs.current(engine.caller);
const SAME = /\nFrom repeating the load( and \d+ steps?)? in the background, with the same result\.$/;

describe('without a recording', () => {
  test('repeats the steps unseen, sends nothing twice, and answers in terms of the tab', async () => {
    await open();
    await open();
    const [, ref] = /\[(e\d+)\]/.exec(await engine.text('find', { query: 'Save' }));
    await engine.text('fill', { fields: [{ selector: '#text', value: 'milk' }] });
    await engine.text('click', { selector: ref });
    await engine.text('wait_for', { text: '1 notes' });
    const look = () =>
      Promise.all([
        engine.text('tabs', { action: 'list' }),
        engine.text('page_network'),
        engine.evaluate('localStorage.visits'),
      ]);
    const before = await look();
    const written = [...writes];

    const text = await why('#out');
    expect(text).toMatch(SAME);
    const [, id] = /is id in the response of #(\d+) POST \/notes/.exec(text);
    expect(engine.runtime.monitors.request(Number(id))).toMatchObject({ method: 'POST', tabId: tab().id });
    const [, subject] = /^p#out "Saved milk as 1" \[(e\d+)\]/.exec(text);
    expect(await engine.data('execute_js', { selector: subject, code: 'element.id' })).toMatchObject({ result: 'out' });
    expect(await why('#visits')).toMatch(/^p#visits "Visit 2, seen 2[^]*localStorage "visits"[^]*the same result\.$/);
    expect(await engine.text('trace', { action: 'values', location: lineOf('${notes.length} notes') })).toMatch(
      /2 passes[^]*"0 notes"[^]*"1 notes"/,
    );
    expect(await look()).toEqual(before);
    await engine.text('trace', { action: 'stop' });
    expect(writes).toEqual(written);
  });

  test('keeps its copy for further questions, until the tab changes', async () => {
    await open();
    await why('#notes');
    const copy = engine.runtime.background.copyOf(tab());
    await engine.text('trace', { action: 'calls' });
    expect(engine.runtime.background.copyOf(tab())).toBe(copy);
    await engine.text('click', { selector: '#clear' });
    await engine.text('handle_dialog', { action: 'dismiss' });
    expect(await engine.text('trace', { action: 'calls' })).toMatch(/confirm\('Sure\?'\).*which ended the call/);
    expect(copy.tab.isClosed).toBe(true);
  });

  test('serves replies in their recorded order', async () => {
    await open();
    await engine.text('click', { selector: '#old' });
    await engine.text('click', { selector: '#new' });
    await engine.text('wait_for', { text: 'New results' });
    json(held, { title: 'Old results' });
    await engine.text('wait_for', { text: 'Old results' });
    const text = await why('#out');
    expect(text).toMatch(/! Race: the reply to #\d+ GET \S+q=old came late, and overwrote "New results"/);
    expect(text).toMatch(SAME);
  });

  test("repeats an agent's keys, drags, scrolls, dialogs, code and history, with emulation and mocks", async () => {
    await engine.text('emulate', { viewport: '900x700', locale: 'de-DE' });
    await engine.text('page_monitor', { command: 'mock', url: '*/search*', response: { body: { title: 'Mocked' } } });
    await open();
    for (const [tool, args] of [
      ['keyboard_action', { action_type: 'press', key: 'x', target_selector: '#pin' }],
      ['fill', { fields: [{ selector: '#size', value: 'L' }] }],
      ['mouse_action', { action: 'drag', selector: '#slider', dx: 40, dy: 0 }],
      ['mouse_action', { action: 'scroll', selector: '#list', dy: 120 }],
      ['mouse_action', { action: 'hover', selector: '#menu' }],
      ['click', { selector: '#star' }],
      ['click', { selector: 'text=Archive' }],
      ['navigate', { action: 'back' }],
      ['execute_js', { code: 'state.stars += 10' }],
      ['click', { selector: '#clear' }],
      ['handle_dialog', { action: 'accept' }],
      ['handle_dialog', { action: 'accept', text: 'Ann' }],
      ['execute_js', { code: 'draw()' }],
    ])
      await engine.text(tool, args);
    expect(JSON.parse(await textOf('state'))).toEqual({
      stars: 11,
      volume: 190,
      top: 120,
      route: '#archive#',
      size: 'L',
      pin: 1,
    });
    expect(await textOf('visits')).toContain('width 900, de-DE');
    expect(await textOf('out')).toBe('Cleared by Ann');
    expect(await engine.text('trace', { action: 'calls' })).toMatch(SAME);
    await engine.text('click', { selector: '#new' });
    expect(await why('#out')).toMatch(/"Mocked"[^]*the same result\.$/);
    await engine.text('emulate', { reset: true });
    await engine.text('page_monitor', { command: 'unmock' });
  });

  test("repeats a person's input, which no tool saw", async () => {
    await open();
    const { session } = tab();
    const mouse = async (type, id, dx = 5, buttons = Number(type === 'mousePressed')) => {
      const expression = `document.getElementById('${id}').getBoundingClientRect().toJSON()`;
      const { x, y } = (await session.send('Runtime.evaluate', { expression, returnByValue: true })).result.value;
      const button = type === 'mouseMoved' && !buttons ? 'none' : 'left';
      await session.send('Input.dispatchMouseEvent', { type, x: x + dx, y: y + 5, button, buttons, clickCount: 1 });
    };
    const click = async (id) => {
      await mouse('mousePressed', id);
      await mouse('mouseReleased', id);
    };
    await click('text');
    await session.send('Input.dispatchKeyEvent', { type: 'keyDown', key: 'a', text: 'a' });
    await session.send('Input.dispatchKeyEvent', { type: 'keyUp', key: 'a' });
    await session.send('Input.insertText', { text: ' pasted' });
    await mouse('mouseMoved', 'menu');
    await engine.text('wait_for', { ms: 200 });
    await click('star');
    await mouse('mouseMoved', 'text');
    await engine.text('wait_for', { ms: 200 });
    await mouse('mousePressed', 'slider');
    await mouse('mouseMoved', 'slider', 77, 1);
    await mouse('mouseReleased', 'slider', 77);
    await click('save');
    await engine.text('wait_for', { text: '1 notes' });
    await mouse('mouseMoved', 'clear');
    expect(JSON.parse(await textOf('state'))).toMatchObject({ stars: 1, volume: 77 });
    const text = await engine.text('trace', { action: 'calls' });
    expect(await textOf('out')).toBe('Saved a pasted as 1');
    expect(text).toMatch(/^The click on button "Save"[^]*sent #\d+ POST \/notes 200/);
    expect(text).toMatch(SAME);
    expect(sent().sort()).toEqual(['POST /beacon', 'POST /notes']);
  });

  test('plays socket messages back, and starts from the IndexedDB of that time', async () => {
    await open('?database');
    await engine.text('click', { selector: '#store' });
    await open('?socket&database');
    await engine.text('click', { selector: '#ping' });
    await engine.text('wait_for', { text: 'Got pong' });
    expect(await why('#out')).toMatch(/"pong \d" +is text in the response of #\d+ GET \S*\/chat[^]*the same result\.$/);
    await engine.text('click', { selector: '#store' });
    await engine.text('wait_for', { text: '2 days from 1970, 1 tag' });
    expect(await why('#out')).toMatch(SAME);
    expect(sent()).toEqual(['connect', 'ping']);
  });

  test('says so when the symptom does not come back, and refuses a write that has no recorded reply', async () => {
    await open();
    await engine.text('click', { selector: '#roll' });
    expect(await why('#out')).toMatch(
      /^Repeating the load and 1 step in the background did not give the same result: it shows "Rolled [\d.]+" where your tab shows "Rolled [\d.]+"; PUT \S+ had no recorded reply, and was not sent\./,
    );
    expect(sent()).toHaveLength(1);
  });

  test('explains absent markup from its selector, and tells a wrong selector from it', async () => {
    await open();
    expect(await why('#notes .too-many')).toMatch(
      new RegExp(`^"#notes .too-many" is not shown[^]*${lineOf('notes.length > 100')}`),
    );
    expect(await engine.failure('trace', { action: 'why', selector: '#nowhere' })).toMatch(
      /^E_SELECTOR_NOT_FOUND.*as value/,
    );
    expect(await engine.failure('trace', { action: 'why', selector: 'table' })).toMatch(
      /^E_SELECTOR_NOT_FOUND.*as value/,
    );
    expect(await why('p', { index: 1, value: 0 })).toMatch(/^"0" in p#notes "0 notes"/);
  });

  test('follows the values of a line, at the pass that made a text', async () => {
    await open();
    await engine.text('click', { selector: '#save' });
    await engine.text('wait_for', { text: '1 notes' });
    const at = (code, value) => engine.text('trace', { action: 'why', location: lineOf(code), value });
    const reply = (text) => Number(/the response of #(\d+) GET \/notes/.exec(text)[1]);
    expect(reply(await at('${notes.length} notes', '0 notes'))).toBeLessThan(reply(await at('${notes.length} notes')));
    expect(await at('too-many')).toMatch(new RegExp(`It has not run[^]*${lineOf('notes.length > 100')}`));
  });

  test('a click that changes nothing points to calls', async () => {
    await open();
    expect(await engine.text('click', { selector: '#ping' })).toMatch(
      /Nothing changed\.\n.*trace with action=calls\.$/,
    );
    expect(await engine.text('click', { selector: '#save' })).not.toContain('trace');
  });

  test('bad input, deadlines and site rules', async () => {
    await engine.open('<p>Hello</p><script src="/notes.min.js"></script>');
    expect(await engine.failure('trace', { action: 'why', selector: 'p' })).toMatch(
      /^E_NOT_FOUND: No script of .*source maps/,
    );
    expect(await engine.failure('trace', { action: 'why' })).toContain('needs a selector');
    expect(await engine.failure('trace', { action: 'values' })).toContain('needs a location');

    await open();
    await engine.text('wait_for', { ms: 1200 });
    expect(await engine.failure('trace', { action: 'calls', timeout: 1000 })).toMatch(/^E_TIMEOUT/);
    const signal = AbortSignal.timeout(100);
    expect(await engine.failure('trace', { action: 'calls' }, { signal })).toMatch(/^E_CANCELLED/);
    expect(await why('#notes')).toMatch(SAME);

    await engine.text('debug', { action: 'break', location: lineOf("confirm('Sure?')") });
    await engine.text('click', { selector: '#clear' });
    expect(await engine.failure('trace', { action: 'calls' })).toMatch(/^E_PAUSED/);
    await engine.text('debug', { action: 'stop' });
    await engine.text('handle_dialog', { action: 'dismiss' });

    await engine.text('navigate', { url: engine.site.remoteUrl('/notes.html') });
    const asking = { caller: engine.caller, approvals: new Approvals() };
    expect(engine.runtime.dispatcher.preview('trace', { action: 'calls' }, asking).origins).toEqual([
      engine.site.remoteUrl(''),
    ]);
    expect(await engine.failure('trace', { action: 'calls' }, asking)).toMatch(/^E_DENIED/);
  });
});

describe('what a repetition sends and is given', () => {
  const start = () => engine.text('trace', { action: 'start' });
  const click = (selector) => engine.text('click', { selector });
  const popups = () => engine.runtime.browsers.browser.tabs().filter(({ opener }) => opener === tab());
  const closePopups = () => Promise.all(popups().map(({ id }) => engine.runtime.tabs.close(id)));
  /** `isFirst` is false in a repetition, where a page can thus do something else. */
  let isFirst;
  let apps = 0;
  async function openApp(html, code) {
    const name = `app-${++apps}.js`;
    const script = `const show = (text) => (document.getElementById('out').textContent = text);\n${code}\n`;
    fs.writeFileSync(path.join(engine.workspace, name), script);
    engine.site.routes[`/${name}`] = script;
    await engine.text('trace', { action: 'stop' });
    await engine.text('navigate', { url: 'about:blank' });
    isFirst = true;
    await engine.open(`${html}<p id="out">Ready</p><script src="/first.js"></script><script src="/${name}"></script>`);
    [isFirst, writes] = [false, []];
  }
  beforeAll(() => {
    Object.assign(engine.site.routes, {
      '/first.js': (request, response) => response.end(`var isFirst = ${isFirst};`),
      '/order': 'Ordered',
      '/pay': `<script>fetch('/paid', { method: 'POST' })</script>`,
      '/api/save': (request, response) => json(response, 'saved'),
    });
  });

  const FORM = 'method="post" action="/order"';
  const POPUPS = [
    `<form id="a" ${FORM} target="_blank"></form><button id="script" onclick="a.submit()">1</button>
    <form ${FORM}><button id="formtarget" formtarget="_blank">2</button></form>
    <form ${FORM} target="receipt"><button id="named">3</button></form>
    <form ${FORM} onsubmit="event.stopPropagation()"><button id="base">4</button></form><base target="_blank">
    <div><template shadowrootmode="open"><form ${FORM} target="_blank"><button id="shadow">5</button></form></template></div>
    <button id="link">6</button>`,
    `link.onclick = () => Object.assign(document.createElement('a'), { href: '/pay', target: '_blank' }).click();`,
  ];

  test('no popup sends its request again', async () => {
    await openApp(...POPUPS);
    const { id } = tab();
    for (const selector of ['#script', '#formtarget', '#named', '#base', '#shadow', '#link'])
      await engine.text('click', { selector, tab_id: id });
    await expect.poll(() => writes.length).toBe(6);
    await engine.text('tabs', { action: 'select', tab_id: id });
    await closePopups();
    const text = await engine.text('trace', { action: 'calls' });
    expect(writes).toHaveLength(6);
    expect(text).toMatch(/6 steps .* same result, though POST \S+\/order had no recorded reply, and was not sent\.$/);
    expect(await start()).toMatch(/^The page was left as it is, because it has opened another tab/);
    expect(writes).toHaveLength(6);
  });

  test('nor does one that only the restored page opens', async () => {
    await openApp(
      `<form id="a" ${FORM} target="receipt"></form><button id="go">Go</button>`,
      `go.onclick = () => {
        if (!window.isRestored) return;
        a.submit();
        Object.assign(document.createElement('a'), { href: '/pay', target: '_blank' }).click();
      };`,
    );
    await click('#go');
    const script = await tab().session.send('Page.addScriptToEvaluateOnNewDocument', { source: 'isRestored = true' });
    const opened = [];
    const watch = engine.runtime.browsers.tabAttached.on((popup) => opened.push(popup));
    expect(await start()).toContain('its state is restored');
    watch.dispose();
    await tab().session.send('Page.removeScriptToEvaluateOnNewDocument', script);
    await expect.poll(() => opened.map(({ isClosed }) => isClosed)).toEqual([true]);
    expect(writes).toEqual([]);
  });

  test('no other tab or worker of the background browser can send one', async () => {
    await openApp('', `show('Shown');`);
    await why('#out');
    const { root } = engine.runtime.background.copyOf(tab()).tab.connection;
    const worker = `fetch('/order', { method: 'POST' }).catch(() => fetch('/refused'))`;
    engine.site.routes['/worker.js'] = worker;
    let refused = 0;
    engine.site.routes['/refused'] = (request, response) => response.end(String(++refused));
    const html = `<script>${worker}; new Worker('/worker.js'); new SharedWorker('/worker.js');
      navigator.serviceWorker.register('/worker.js')</script>`;
    await root.send('Target.createTarget', { url: engine.site.url(engine.site.add(html)) });
    await expect.poll(() => refused + writes.length, { timeout: 15_000 }).toBe(4);
    expect(writes).toEqual([]);
  });

  test('a reply goes only to the request that got it, give or take a generated id', async () => {
    const ids = (first, second) => `(isFirst ? '${first}' : '${second}')`;
    await openApp(
      '<button id="ids">Ids</button><button id="others">Others</button>',
      `const post = (url, body) => fetch(url, { method: 'POST', body }).then((reply) => reply.text().then(() => reply.status), () => 'failed');
      const all = async (...requests) => show((await Promise.all(requests)).join());
      ids.onclick = () => all(
        post('/api/notes/' + ${ids('V1StGXR8_Z5jdHi6B-myT', 'Uakgb_J5m9g-0JDMbcJqL')}),
        post('/api/save?id=' + crypto.randomUUID(), JSON.stringify({ at: new Date(), id: ${ids('k3x9q2m7ab', '8fz1c0pw4e')} })),
      );
      others.onclick = () => all(
        post('/api/' + ${ids('save', 'delete')}),
        post('/notes?do=' + ${ids('save', 'delete')}),
        post('/order', ${ids('save', 'delete')}),
      );`,
    );
    await click('#ids');
    await engine.text('wait_for', { text: '404,200' });
    expect(await why('#out')).toMatch(SAME);
    await click('#others');
    await engine.text('wait_for', { text: '200,200,200' });
    const [warning] = (await why('#out')).split('\n');
    expect(warning).toContain('it shows "failed,failed,200"');
    expect(warning).toContain('/api/delete had no recorded reply');
    expect(warning).toContain('/notes had no recorded reply');
    expect(warning).toContain('/order had another body this time');
    expect(writes).toHaveLength(5);
  });

  test('a reply whose body was not kept is not made up', async () => {
    await openApp(
      '<button id="go">Go</button>',
      `go.onclick = () => fetch('/api/save', { method: 'POST' }).then((reply) => reply.text()).then(() => show('Done'), () => show('Failed'));`,
    );
    await click('#go');
    await engine.text('wait_for', { text: 'Done' });
    // As when later traffic has pushed it out of our buffer and the browser's.
    const { monitors } = engine.runtime;
    const record = monitors
      .history(tab().id)
      .requests()
      .findLast(({ method }) => method === 'POST');
    await monitors.bodies.fetch(record);
    monitors.bodies.forget([record]);
    monitors.bodies.locate(record, tab().session, 'evicted');
    expect(await why('#out')).toMatch(
      /it shows "Failed".*\/api\/save failed and was not sent, since the body of its reply is missing/,
    );
    expect(writes).toHaveLength(1);
  });

  test('IndexedDB is kept up to a size, and the answer says what is missing', async () => {
    await openApp(
      '',
      `const opening = indexedDB.open('sizes', 1);
      opening.onupgradeneeded = () => {
        const [photos, tags] = ['photos', 'tags'].map((name) => opening.result.createObjectStore(name, { autoIncrement: true }));
        for (let at = 0; at < 30; at++) photos.add({ bytes: new Uint8Array(100_000) });
        for (let at = 0; at < 500; at++) tags.add(at);
      };
      opening.onsuccess = () => {
        opening.result.transaction('tags').objectStore('tags').getAll().onsuccess = ({ target: { result } }) =>
          show('Sum ' + result.reduce((sum, one) => sum + one));
        opening.result.close();
      };`,
    );
    await engine.text('wait_for', { text: 'Sum 124750' });
    await engine.text('navigate', { action: 'reload' });
    await engine.text('wait_for', { text: 'Sum 124750' });
    expect(await why('#out')).toMatch(
      /same result, though it lacks the rows of 1 IndexedDB store \(photos\).* 2 MB in all\.$/,
    );
    await engine.evaluate(`void indexedDB.deleteDatabase('sizes')`);
  });

  test('nothing is kept while the devtools toolset is off', async () => {
    const { runtime } = engine;
    const { config } = runtime;
    const isKept = async () => {
      const frameId = tab().frames.main.id;
      const world = await tab().session.send('Page.createIsolatedWorld', { frameId, worldName: ISOLATED_WORLD });
      const expression = `'${JOURNAL}' in globalThis`;
      return (await tab().session.send('Runtime.evaluate', { expression, contextId: world.executionContextId })).result
        .value;
    };
    await openApp('<button id="go">Go</button>', `show('Shown');`);
    expect(await isKept()).toBe(true);
    try {
      runtime.config = { ...config, toolsets: ['core'] };
      expect(await isKept()).toBe(false);
      await engine.text('navigate', { action: 'reload' });
      await click('#go');
      expect([await isKept(), tab().state.journal.current.calls]).toEqual([false, []]);
      const person = { caller: { id: 'person', label: 'You', person: true } };
      expect(await engine.failure('trace', { action: 'calls', tab_id: tab().id }, person)).toContain('toolset is off');
    } finally {
      runtime.config = config;
    }
    await engine.text('navigate', { action: 'reload' });
    expect(await why('#out')).toMatch(SAME);
  });
});

describe('start and stop', () => {
  beforeEach(() => engine.text('trace', { action: 'stop' }));

  test('restores an open page, and leaves its server and storage as they were', async () => {
    await open();
    await engine.text('fill', { fields: [{ selector: '#text', value: 'tea' }] });
    await engine.text('click', { selector: '#save' });
    await engine.text('click', { selector: 'text=Archive' });
    await engine.text('wait_for', { text: '1 notes' });
    const look = () =>
      engine.evaluate('[document.body.innerText, localStorage.visits, document.cookie, location.href]');
    const before = await look();
    expect(await engine.text('trace', { action: 'start' })).toMatch(
      /reloaded and its 3 steps repeated.*its state is restored/,
    );
    expect(await look()).toEqual(before);
    expect(sent().sort()).toEqual(['POST /beacon', 'POST /notes']);
    expect(await why('#out')).toMatch(/POST \/notes[^]*Last changed by[^\n]*$/);

    await engine.text('click', { selector: '#save' });
    await engine.text('wait_for', { text: '2 notes' });
    expect(await engine.text('click', { selector: '#clear' })).toContain('Sure?');
    await engine.text('handle_dialog', { action: 'dismiss' });
    expect(await engine.text('trace', { action: 'start' })).toContain('already');
    expect(await engine.text('trace', { action: 'stop' })).toMatch(/^Stopped recording in 1 tab/);
    expect(await engine.text('trace', { action: 'stop' })).toBe('Nothing was being recorded.');
  });

  test.for([
    ['?socket', '#ping', 'socket'],
    ['?database', '#store', 'IndexedDB'],
    ['', '#roll', 'another result'],
  ])('keeps a page whose state would not come back: %s %s', async ([query, selector, reason]) => {
    await open(query);
    await engine.text('click', { selector });
    const before = await textOf('out');
    expect(await engine.text('trace', { action: 'start' })).toMatch(
      new RegExp(`^The page was left as it is, because .*${reason}`),
    );
    expect(await textOf('out')).toBe(before);
    await engine.text('navigate', { action: 'reload' });
    expect(await engine.data('trace', { action: 'why', selector: '#visits' })).not.toHaveProperty('repeated');
  });

  test("covers a caller's later tabs, from before its first", async () => {
    const call = { caller: { id: 'other', label: 'Other' } };
    expect(await engine.text('trace', { action: 'start' }, call)).toContain('Call navigate');
    const url = engine.site.url('/notes.html');
    for (const [tool, args] of [
      ['navigate', { url }],
      ['tabs', { action: 'open', url }],
    ]) {
      await engine.text(tool, args, call);
      const answer = await engine.data('trace', { action: 'why', selector: '#visits' }, call);
      expect([answer.found, answer.repeated]).toEqual(['element', undefined]);
    }
    expect(tab().state.tracer.isOn).toBe(false);
    expect(await engine.text('trace', { action: 'stop' }, call)).toContain('2 tabs');
  });
});
