import { expect, test } from 'vitest';
import { useEngine } from '../support/engine';

const t = useEngine(
  {},
  { '/worker.js': 'Array.prototype.map = null; onmessage = () => {}; console.log({ a: { b: { c: [1, 2] } } })' },
);

const BREAK = `const broken = (name) => function () { throw new Error(name + ' was called') };
  const breakAll = (owner) => { for (const key of Object.getOwnPropertyNames(owner))
    if (key !== 'constructor' && typeof Object.getOwnPropertyDescriptor(owner, key).value === 'function') later[later.length] = [owner, key] };
  const later = [];`;
const FINISH = 'for (let i = 0; i < later.length; i++) later[i][0][later[i][1]] = broken(later[i][1]);';

test.each([
  [
    'toJSON, as Prototype.js adds it',
    'Array.prototype.toJSON = String.prototype.toJSON = function () { return "[wrong]" }',
  ],
  [
    'Object.prototype',
    'Object.prototype.toJSON = () => "wrong"; Object.prototype.get = Object.prototype.apply = () => 1',
  ],
  [
    'methods',
    '[Array.prototype, String.prototype, Map.prototype, Set.prototype, Function.prototype].forEach(breakAll)',
  ],
  ['static functions', '[Object, Array, JSON, Reflect, Math].forEach(breakAll)'],
  ['iterators', 'Array.prototype[Symbol.iterator] = broken("iterator")'],
  ['globals', 'Set = Promise = Proxy = JSON = MutationObserver = UIEvent = Symbol = performance = undefined'],
  ['declared names', 'class Node {}; class Text {}; const Element = 1, Event = 2; var length = 5, navigation = {}'],
])('a page that replaces %s is read truly, and is not broken', async (_, code) => {
  // A tab frees its logged objects a second after each log, which could overtake the next case's.
  await t.text('tabs', { action: 'open' });
  await t.open(`<div id=go>Go</div><p id=out>Idle</p><script>
    const data = { a: [1, 2], m: new Map([['k', 'v']]), deep: { er: { list: ['x'] } } };
    go.addEventListener('click', () => { console.log(data); setTimeout(() => { out.textContent = 'Done' }, 50) });
    ${BREAK} ${code}; ${FINISH}
    const replaced = Array.prototype.map, added = Array.prototype.toJSON;</script>`);
  expect(await t.evaluate('({a: [1, 2]})')).toEqual({ a: [1, 2] });
  expect(await t.evaluate('data')).toMatchObject({ a: [1, 2], m: { Map: [['k', 'v']] } });
  expect(await t.text('read_page')).toContain('clickable "Go"');
  const report = await t.text('click', { selector: '#go' });
  expect(report).toContain('~ "Done"');
  await expect.poll(() => t.text('page_log'), { timeout: 10_000 }).toContain('list: ["x"]');
  expect(await t.text('inspect', { selector: '#go' })).toMatch(/Listeners:\n {2}click/);
  expect(await t.evaluate('replaced === Array.prototype.map && added === Array.prototype.toJSON')).toBe(true);
  expect(await t.text('read_page')).not.toContain('error');
});

test('a read that has to be stopped gives the page its built-ins back', async () => {
  await t.open('<script>const own = Array.prototype.map = () => 1, trap = { get x() { for (;;); } }</script>');
  await t.failure('execute_js', { code: 'trap', timeout: 1000 });
  await expect.poll(() => t.evaluate('own === Array.prototype.map')).toBe(true);
});

test("a promise of the page's own class is awaited", async () => {
  await t.open('<script>Promise = class ZoneAwarePromise { then(resolve) { setTimeout(resolve, 10, 42) } }</script>');
  expect(await t.evaluate('new Promise()')).toBe(42);
});

test("a worker's objects are read too", async () => {
  await t.open('<script>const worker = new Worker("/worker.js")</script>');
  await expect.poll(() => t.text('page_log'), { timeout: 10_000 }).toContain('c: [1, 2]');
});
