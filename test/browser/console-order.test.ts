import { expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { textOnceItHas } from '../support/monitors';

const web = useEngine();
const history = () => web.runtime.monitors.history(web.runtime.tabs.current(web.caller).id);
const counted = (entries) => entries.map(({ message, text = message, count }) => `${text} ×${count}`);
const listed = async (tool) => counted((await web.data(tool)).data);

/** Loads a page, and returns a way to read what a panel would show of it. */
async function inPage(code) {
  await web.open('');
  await web.text('page_monitor', { command: 'clear' });
  const { revision } = web.runtime.monitors.counters;
  await web.open(`<script>${code}</script>`);
  await history().previewed();
  return () => history().timeline(revision);
}

test.each([
  ['[1,,3]', '[1, empty, 3]'],
  ['[,,1,,,]', '[empty × 2, 1, empty × 2]'],
  ['new Array(5)', '[empty × 5]'],
  ['{ a: [1,,3], b: [undefined], c: [-0] }', '{a: [1, empty, 3], b: [undefined], c: [-0]}'],
  ['[{ a: 1 },,3]', '[{a: 1}, empty, 3]'],
  ['Object.assign([1], { total: 2 })', '[1, total: 2]'],
  ["1, '1', ['1', 1]", '1 "1" ["1", 1]'],
  ["'%o and %o', '1', 1", '"1" and 1'],
  ['-0, 1n, Symbol("s"), { [Symbol("k")]: 1 }', '-0 1n Symbol(s) {Symbol(k): 1}'],
  ['new Number(1), new String("ab"), new Boolean(false)', 'Number {1} String {"ab"} Boolean {false}'],
  ['Promise.resolve(1), new Promise(() => {})', 'Promise {<fulfilled>: 1} Promise {<pending>}'],
  ['{ later: Promise.resolve(1) }', '{later: Promise {…}}'],
  ['function sum({ a }, b) { return a }, (a) => a + 1, class Cart {}', 'ƒ sum({ a }, b) ƒ (a) => a + 1 class Cart'],
  ['new Event("go")', expect.stringMatching(/^Event \{isTrusted: false, type: "go", .*, …\}$/)],
])('console.log(%s) reads as in DevTools', async (args, text) => {
  await inPage(`console.log(${args})`);
  expect((await web.data('page_log')).data.map(({ message }) => message)).toEqual([text]);
});

const RETRY = `const fail = () => console.error('failed'), say = (text) => console.log(text);`;

test('only neighbours are merged in the log, and the errors are listed once', async () => {
  const shown = await inPage(`${RETRY} fail(); fail(); say('retry'); fail(); say('retry'); say('retry')`);
  const inOrder = ['failed ×2', 'retry ×1', 'failed ×1', 'retry ×2'];
  expect(counted(shown())).toEqual(inOrder);
  expect(await listed('page_log')).toEqual(inOrder);
  expect(await listed('page_errors')).toEqual(['failed ×3']);
  expect(await web.text('page_log', { id: shown()[2].id })).toContain('failed');
});

test("a loop keeps its order for the panel, and stays short in an agent's list", async () => {
  const shown = await inPage(
    `${RETRY} console.error('first'); for (let i = 0; i < 1500; i++) { fail(); say('retry') }`,
  );
  expect(await listed('page_log')).toEqual(['first ×1', 'failed ×1500', 'retry ×1500']);
  expect(counted(shown())).toEqual(['first ×1', ...Array(1500).fill(['failed ×1', 'retry ×1']).flat()]);
});

test('values that only read alike are not merged for the panel', async () => {
  const shown = await inPage(`const p = () => document.createElement('p');
    for (const value of ['1', 1, 1, p(), p()]) console.log(value)`);
  expect(counted(shown())).toEqual(['1 ×1', '1 ×2', 'p ×1', 'p ×1']);
});

test('a rejection that is handled late leaves its own run only', async () => {
  const shown = await inPage(`const reject = () => Promise.reject(new Error('late'));
    addEventListener('unhandledrejection', () => console.log('between'));
    window.all = [1, 2, 3].map(reject)`);
  const counts = () => shown().flatMap(({ type, count }) => (type === 'promise' ? count : []));
  await expect.poll(counts).toEqual([1, 1, 1]);
  await web.evaluate('void all[1].catch(() => {})');
  await expect.poll(counts).toEqual([1, 0, 1]);
  await web.evaluate('void all.forEach((one) => one.catch(() => {}))');
  await textOnceItHas(web, 'page_errors', /^No errors/);
  expect(counts()).toEqual([0, 0, 0]);
});

test('a table is kept as it was at the call, and stays out of results', async () => {
  const shown = await inPage(`const rows = [{ a: 1, b: 'x' }, { b: [1], c: 3 }, 7];
    console.table(rows); console.table(rows, ['c']); rows[0].a = 2`);
  const [whole, chosen] = shown().map(({ display }) => display.table);
  expect(whole.columns).toEqual(['a', 'b', 'c', null]);
  expect(whole.rows.map(({ cells }) => cells.join())).toEqual(['1,"x"', ',Array(1),3', ',,,7']);
  expect(chosen.columns).toEqual(['c', null]);
  expect(JSON.stringify(await web.data('page_log'))).not.toContain('columns');
});
