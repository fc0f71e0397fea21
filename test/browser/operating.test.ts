import { afterEach, describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { refIn } from '../support/pages';

const t = useEngine();
const click = (selector, more) => t.text('click', { selector, ...more });
const scroll = (more) => t.text('mouse_action', { action: 'scroll', dy: 300, ...more });
const TALL = '<div style="height:3000px"></div>';
const shell = (bodyStyle = 'margin:0') => `<body style="${bodyStyle}"><div style="display:flex;height:100vh">
  <nav style="width:200px;overflow:auto">${TALL}</nav>
  <main style="flex:1;overflow:auto"><pre style="margin:300px 0 0;height:120px;overflow:auto">${TALL}</pre>
  <div style="height:2580px"></div></main></div>`;

describe('an app shell', () => {
  test.each(['margin:0', 'margin:8px', 'margin:64px 0 0'])('scrolls its main pane (%s)', async (style) => {
    await t.open(shell(style));
    expect(await scroll()).toMatch(/^Scrolled main to y=300 of/);
  });

  test('scrolls the frame that holds its content', async () => {
    await t.open(
      `<body style="margin:0"><iframe style="display:block;border:0;width:100%;height:100vh" src="${t.site.add(TALL)}"></iframe>`,
    );
    await t.text('navigate', { action: 'reload', wait_until: 'load' });
    expect(await scroll()).toMatch(/^Scrolled the frame's page to y=300/);
  });

  test('a long page scrolls itself, and a locked one says why it does not', async () => {
    await t.open(`<div style="height:600px;overflow:auto">${TALL}</div>${TALL}`);
    expect(await scroll()).toMatch(/^Scrolled the page to y=300/);
    await t.open(`<body style="overflow:hidden">${TALL}`);
    expect(await scroll()).toContain('body has overflow: hidden');
  });

  test('a box with a scrollbar library is scrolled by the wheel', async () => {
    await t.open(
      `<div id=box style="height:100vh;overflow:hidden" onwheel="this.scrollTop += event.deltaY">${TALL}</div><style>body{margin:0}</style>`,
    );
    expect(await scroll()).toMatch(/^Scrolled div#box to y=300/);
  });

  test('full_page shows all of the pane, and leaves it where it was', async () => {
    await t.open(shell());
    await scroll();
    expect(await t.data('screenshot', { full_page: true })).toMatchObject({ total_height: 3000 });
    expect(await t.evaluate('[innerHeight, document.querySelector("main").scrollTop]')).toEqual([720, 300]);
  });

  test('full_page names a scroller that it cannot unroll', async () => {
    await t.open(`<div id=list style="height:500px;overflow:auto">${TALL}</div>`);
    expect(await t.text('screenshot', { full_page: true })).toMatch(/div#list \[e\d+\] scrolls by itself, and 2500 px/);
  });
});

describe('menus without roles', () => {
  const items = (tag, attributes = '') =>
    ['Copy', 'Paste', 'Delete'].map((name) => `<${tag} ${attributes}>${name}</${tag}>`).join('');
  const PICK = 'out.textContent = "Chose " + event.target.textContent';

  test.each([
    ['one listener on the list', `<ul id=menu hidden onclick='${PICK}'>${items('li')}</ul>`],
    [
      'a pointer cursor on the list',
      `<div id=menu hidden style="cursor:pointer" onclick='${PICK}'>${items('div', 'class=item')}</div>`,
    ],
    [
      'a listener on the document',
      `<div id=menu hidden style="position:absolute;top:90px">${items('div')}</div><script>document.onclick = () => { if (menu.contains(event.target)) ${PICK} }</script>`,
    ],
    [
      'a listener on each item',
      `<div id=menu hidden>${items('div')}</div><script>for (const item of menu.children) item.addEventListener('click', () => ${PICK})</script>`,
    ],
  ])('with %s, each item has a ref', async (_, menu) => {
    await t.open(`<button id=go onclick="menu.hidden = false">Edit</button><p id=out></p>${menu}`);
    const ref = refIn(await click('#go'), '"Paste"');
    expect(refIn(await t.text('read_page', { filter: 'interactive' }), '"Paste"')).toBe(ref);
    expect(await click(ref)).toContain('Chose Paste');
  });

  test('a card stays one element', async () => {
    await t.open('<div style="cursor:pointer"><div>Title</div><div>Text</div></div>');
    expect((await t.text('read_page')).match(/\[e\d+\]/g)).toHaveLength(1);
    await t.open('<div style="cursor:pointer"><p>Shoe</p><ul><li>Red<li>Size 9</ul></div>');
    expect((await t.text('read_page')).match(/\[e\d+\]/g)).toHaveLength(1);
  });
});

describe('dragging and touch', () => {
  afterEach(() => t.text('emulate', { reset: true }));
  const LONG_PRESS = `<meta name=viewport content="width=device-width"><div id=card style="position:absolute;width:80px;height:80px;touch-action:none">Card</div>
    <script>let timer, held, kinds = new Set();
    card.onpointerdown = (e) => { kinds.add(e.pointerType); timer = setTimeout(() => held = true, 2000) };
    onpointermove = (e) => { clearTimeout(timer); if (held) card.style.left = e.clientX + 'px' };
    onpointerup = () => { clearTimeout(timer); held = false }</script>`;

  test.each([
    ['none', 'mouse'],
    ['Pixel 8', 'touch'],
  ])('on the device %s, a drag that needs a long press suggests hold', async (device, kind) => {
    await t.text('emulate', { device });
    await t.open(LONG_PRESS);
    const drag = { action: 'drag', selector: '#card', dx: 150, dy: 0 };
    expect(await t.text('mouse_action', drag)).toContain('try hold=');
    expect(await t.text('mouse_action', { ...drag, hold: 2300 })).not.toContain('hold=');
    expect(await t.evaluate('[card.offsetLeft > 100, ...kinds]')).toEqual([true, kind]);
  });

  test.each(['<meta name=viewport content="width=device-width">', ''])('a click is a tap (%s)', async (meta) => {
    await t.text('emulate', { device: 'iPhone 15' });
    await t.open(`${meta}${TALL}<button id=go>Go</button><p id=out></p><input type=checkbox id=box><script>
      for (const name of ['touchstart', 'touchend', 'click']) go.addEventListener(name, () => out.append(name + ' '))</script>`);
    expect(await click('#go')).toContain('"touchstart touchend click"');
    expect(await t.text('fill', { selector: '#box', value: true })).toContain('holds "checked"');
  });

  test('a page is granted permissions until the reset, and no other site is', async () => {
    const states = () =>
      t.evaluate(
        `Promise.all(['clipboard-read', 'notifications'].map(async (name) => (await navigator.permissions.query({name})).state))`,
      );
    await t.open(`<button id=go onclick="navigator.clipboard.writeText('copied')">Copy</button>`);
    const home = await t.evaluate('location.href');
    expect(await t.failure('emulate', { permissions: 'everything' })).toContain('Give any of clipboard');
    await t.text('emulate', { permissions: ['clipboard', 'notifications'] });
    expect(await states()).toEqual(['granted', 'granted']);
    expect(await click('#go')).toContain('The page called navigator.clipboard.writeText().');
    expect(await t.evaluate('navigator.clipboard.readText()')).toBe('copied');
    await t.text('navigate', { url: t.site.crossUrl(t.site.add('Other')) });
    expect(await states()).not.toContain('granted');
    await t.text('navigate', { url: home });
    await t.text('emulate', { reset: true });
    expect(await states()).not.toContain('granted');
  });
});

test.each([1000, 2000])('a DOM %d deep is read and operated', async (depth) => {
  await t.open(`<script>onload = () => { let at = document.body;
    for (let i = 0; i < ${depth}; i++) at = at.appendChild(document.createElement(i % 50 ? 'div' : 'section'));
    at.innerHTML = '<p>Bottom</p><input id=name><button onclick="this.textContent = 1">Deep</button>' }</script>`);
  await t.text('wait_for', { text: 'Bottom' });
  expect(await t.text('read_page')).toMatch(/"Bottom"\ntextbox.*\nbutton "Deep"/);
  expect(await t.text('find', { query: 'deep' })).toContain('button "Deep"');
  for (const format of ['text', 'markdown']) expect(await t.text('fetch_page', { format })).toContain('Bottom');
  expect(await t.text('query_dom', { selector: 'button' })).toContain('Deep');
  expect(await t.text('inspect', { selector: 'button' })).toContain('Deep');
  expect(await t.text('fill', { selector: '#name', value: 'Ada' })).toContain('holds "Ada"');
  expect(await click('text=Deep')).toContain('~ button "1"');
  await t.text('screenshot', { annotate: true });
});
