import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ISOLATED_WORLD } from '../../src/page/document';
import { JOURNAL } from '../../src/protocol/journal';
import { SAME, json, useNotes } from '../support/trace-notes';

const { engine, writes, why, tab } = useNotes();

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
    isFirst = false;
    writes.length = 0;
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
