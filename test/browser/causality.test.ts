import { describe, expect, test } from 'vitest';
import { useEngine } from '../support/engine';

const t = useEngine(
  {},
  {
    '/slow': (_, response) => setTimeout(() => response.end('Saved'), 1200),
    '/save': (request, response) => setTimeout(() => response.end('Saved'), request.url.includes('slow') ? 700 : 0),
    '/never.js': () => {},
  },
);
const click = (selector) => t.text('click', { selector });
const page = (script, html = '') =>
  t.open(`<button id=go>Go</button><p id=out>Idle</p>${html}<script>${script}</script>`);

describe('a clock is no effect', () => {
  const SLOW = 'go.onclick = async () => out.textContent = await (await fetch("/slow")).text();';
  test.each([
    [
      'the time',
      'setInterval(() => clock.textContent = "Now " + new Date().toISOString().slice(11, 19), 1000)',
      'Now 00:00:00',
    ],
    [
      'a counter',
      'let n = 0; (function tick() { clock.firstChild.data = "Now " + ++n; setTimeout(tick, 300) })()',
      'Now 0',
    ],
    [
      'a cell',
      'let n = 0; setInterval(() => cell.textContent = ++n, 300)',
      '<table><tr><td>Up<td><div id=cell>0</div></table>',
    ],
    [
      'redrawn markup',
      'let n = 0; setInterval(() => clock.innerHTML = `<div>Now ${++n}</div>`, 300)',
      '<div>Now 0</div>',
    ],
  ])('%s', async (_, script, start) => {
    await page(SLOW + script, `<div id=clock>${start}</div>`);
    expect(await click('#go')).toMatch(/^Clicked.*\nRequests: .*\n~ "Saved" \(was "Idle"\)$/);
    expect(await click('#out')).toContain('Nothing changed.');
  });

  test.each([
    ['starts one', 'let n = 0; go.onclick = () => setInterval(() => clock.textContent = "0:0" + ++n, 100)'],
    [
      'resets one',
      'let n = 500; setInterval(() => clock.textContent = "0:" + ++n, 900); go.onclick = () => clock.textContent = "0:0" + (n = 1)',
    ],
    ['sets a time later', 'go.onclick = () => setTimeout(() => clock.textContent = "0:05", 200)'],
  ])('unless the click %s', async (_, script) => {
    await page(script, '<div id=clock>0:00</div>');
    expect(await click('#go')).toMatch(/~ "0:\d+" \(was/);
  });
});

test('Back and Forward in a single-page app report what they change', async () => {
  await page(`const show = () => out.textContent = location.search || 'Home'; show();
    onpopstate = () => setTimeout(show, 100); go.onclick = () => { history.pushState(0, '', '?cart'); show() }`);
  await click('#go');
  expect(await t.text('navigate', { action: 'back' })).toContain('~ "Home" (was "?cart")');
  expect(await t.text('navigate', { action: 'forward' })).toContain('~ "?cart" (was "Home")');
});

test('a save that an autosave has made twice is still awaited', async () => {
  await page(`let query = '', saves = 0; const queue = new BroadcastChannel('a'), saver = new BroadcastChannel('a');
    saver.onmessage = async () => { const text = await (await fetch('/save' + query, {method: 'POST'})).text(); out.textContent = text + ' ' + ++saves };
    setTimeout(() => queue.postMessage(0), 1700); setTimeout(() => queue.postMessage(0), 2000);
    go.onclick = () => { query = '?slow'; queue.postMessage(0); setTimeout(() => {}, 50) }`);
  await t.text('wait_for', { text: 'Saved 2', ms: 100 });
  expect(await click('#go')).toContain('~ "Saved 3"');
});

test.each([
  ['fails its read-back', 'fill', { selector: '#field', value: 'abc' }, 'did not keep its value'],
  ['times out', 'execute_js', { code: 'await new Promise(() => {})', timeout: 500 }, 'E_TIMEOUT'],
])('an error from before an action that %s is in the next report', async (_, tool, args, failure) => {
  await page(
    'field.oninput = () => field.value = field.value.replace(/\\D/g, ""); window.boom = () => setTimeout(() => { out.textContent = "Thrown"; throw new Error("late boom") }, 800)',
    '<input id=field value=12>',
  );
  await t.evaluate('boom()');
  await expect.poll(() => t.text('read_page'), { timeout: 10_000 }).toContain('1 error');
  expect(await t.failure(tool, args)).toContain(failure);
  expect(await t.evaluate('field.value')).toBe('12');
  expect(await click('#go')).toMatch(/Since the last report:\n.*late boom/);
  expect(await click('#go')).not.toContain('late boom');
});

test('a route that is still loading is not called empty', async () => {
  const LOAD = 'document.body.innerHTML = ""; import("/never.js?" + Math.random())';
  await page(`go.onclick = () => { history.pushState(0, '', '/next'); ${LOAD} }`);
  const reports = [await click('#go'), await t.text('read_page'), await t.open(`<body><script>${LOAD}</script>`)];
  for (const report of reports) {
    expect(report).toContain('still loading');
    expect(report).not.toContain('shows nothing');
  }
});

test('a read that is too slow does not blame the page', async () => {
  // Each name is computed from all of the large element, which is slow for us and free for the page.
  await t.open(
    `<div id=big>${'<span>a</span>'.repeat(2000)}</div>${'<button aria-labelledby=big></button><hr>'.repeat(3000)}`,
  );
  const text = await t.failure('find', { query: 'a', timeout: 5000 });
  expect(text).toContain('too large to read in that time');
  expect(await t.evaluate('1 + 1')).toBe(2);
});

test.each([
  ['the page', 'print()'],
  [
    'a new frame',
    'const frame = document.createElement("iframe"); frame.hidden = true; frame.srcdoc = "Bill"; frame.onload = () => frame.contentWindow.print(); document.body.append(frame); setTimeout(() => {}, 450)',
  ],
])('print() in %s is reported', async (_, code) => {
  await page(`go.onclick = () => { ${code} }`);
  expect(await click('#go')).toContain('The page called print().');
});
