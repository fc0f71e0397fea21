import fc from 'fast-check';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { isReloadChannel, readBuildMessage } from '../../src/monitors/build-errors';
import { EventStreamReader } from '../../src/monitors/event-stream';
import { consoleFilter, timeFilter } from '../../src/monitors/filters';
import { ReplayCursor } from '../../src/monitors/replay';
import { urlPattern } from '../../src/network/url-pattern';
import { monitorTools } from '../../src/tools/monitors';
import { listingOf } from '../../src/tools/schema';

const seeded = { seed: 5, numRuns: 300 };

test.each([
  ['*/api/*', 'http://a.test/v1/api/items/3', true],
  ['/api/items', 'http://a.test/api/items?page=2', true],
  ['/api/items', 'http://a.test/api/items/3', false],
  ['/api/items', 'http://a.test/v1/api/items', false],
  ['*.png', 'http://a.test/a.png?v=1', true],
  ['*.png', 'http://a.test/apng', false],
  ['HTTP://A.test', 'http://a.test/', true],
  ['/search?q=é *', 'http://a.test/search?q=%C3%A9%20b', true],
  ['ads.test', 'https://cdn.ads.test/a.js', true],
  ['re:/items/\\d+$', 'http://a.test/ITEMS/3', true],
])('%s against %s is %s', (pattern, url, expected) => {
  expect(urlPattern(pattern).test(url)).toBe(expected);
});

test('a glob matches as its regular expression does', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  fc.assert(
    fc.property(text('a', 'b', '/', '*'), text('a', 'b', '/'), (glob, path) => {
      const expected = new RegExp(`^/${glob.replaceAll('*', '.*')}$`).test(`/${path}`);
      expect(urlPattern(`/${glob}`).test(`http://host/${path}`)).toBe(expected);
    }),
    { ...seeded, numRuns: 2000 },
  );
});

test('patterns that make other engines backtrack for years end', () => {
  const text = `${'a'.repeat(10_000)}!`;
  expect(consoleFilter({ console: { pattern: '^(a+)+$' } }, (value) => value)({ text })).toBe(false);
  expect(urlPattern(`${'*a'.repeat(50)}*b`).test(text)).toBe(false);
});

test('a time range holds its ends, and bad times are refused by name', () => {
  const date = fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true });
  fc.assert(
    fc.property(date, fc.nat(1e9), (start, span) => {
      const within = timeFilter({
        time_range: { start: start.toISOString(), end: new Date(+start + span).toISOString() },
      });
      expect([-1, 0, span, span + 1].map((offset) => within({ time: +start + offset }))).toEqual([
        false,
        true,
        true,
        false,
      ]);
    }),
    seeded,
  );
  const lastFive = timeFilter({ time_range: { last: '5m' } }, 1_000_000);
  expect([699_999, 700_000].map((time) => lastFive({ time }))).toEqual([false, true]);
  for (const start of ['', '5', 'yesterday', '01/02/2026', '2026-13-01', '2026-01-01T25:00']) {
    expect(() => timeFilter({ time_range: { start } })).toThrow('filters.time_range.start');
  }
});

test('an event stream reads the same however it is cut', () => {
  const events = fc.array(
    fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '😀', ' ', ':') }), { minLength: 1, maxLength: 3 }),
  );
  fc.assert(
    fc.property(events, fc.constantFrom('\n', '\r\n', '\r'), fc.integer({ min: 1, max: 9 }), (sent, end, size) => {
      const bytes = Buffer.from(
        sent.map((lines) => [': note', ...lines.map((line) => `data: ${line}`), end].join(end)).join(''),
      );
      const read = [];
      const reader = new EventStreamReader((_event, data) => read.push(data));
      for (let start = 0; start < bytes.length; start += size) reader.write(bytes.subarray(start, start + size));
      expect(read).toEqual(sent.map((lines) => lines.join('\n')));
    }),
    seeded,
  );
});

test('a replay delivers exactly what was missed, even when timestamps are equal', () => {
  const times = fc.array(fc.integer({ min: 1, max: 5 })).map((list) => list.sort());
  fc.assert(
    fc.property(times, fc.nat(10), (all, seen) => {
      const mark = new ReplayCursor();
      expect(all.slice(0, seen).every((time) => mark.isNew(time))).toBe(true);
      mark.begin();
      expect([0, ...all].filter((time) => mark.isNew(time))).toEqual([0, ...all.slice(seen)]);
    }),
    seeded,
  );
});

test("development servers' build errors are read, and other messages are not", () => {
  const webpack = {
    type: 'errors',
    data: [{ message: 'Unexpected token (3:8)\n| let a = = 1;', moduleName: './src/a.js', loc: '3:8' }],
  };
  expect(readBuildMessage(JSON.stringify(webpack)).errors).toEqual([
    { text: 'Unexpected token (3:8)', at: { url: './src/a.js', line: 3, column: 9 } },
  ]);
  const next = { type: 'built', hash: '2', errors: [{ message: './app/page.tsx:4:12\nParsing failed' }] };
  expect(readBuildMessage(JSON.stringify(next)).errors).toMatchObject([
    { at: { url: './app/page.tsx', line: 4, column: 12 } },
  ]);
  for (const other of [
    '{"type":"error","reason":"chat"}',
    '{"errors":[{"message":"Not allowed"}]}',
    '"error',
    'null',
  ]) {
    expect(readBuildMessage(other)).toBeUndefined();
  }
  expect(['ws://localhost:5173/?token=a', 'wss://example.com/ws', 'ws://localhost/chat'].map(isReloadChannel)).toEqual([
    true,
    false,
    false,
  ]);
});

test('the listings keep to their token budgets', () => {
  const tokens = (toolset) =>
    monitorTools
      .filter((tool) => tool.toolset === toolset)
      .map(listingOf)
      .reduce(
        (sum, { name, description, inputSchema }) =>
          sum + encode(JSON.stringify({ name, description, inputSchema })).length,
        0,
      );
  expect(tokens('core')).toBeLessThanOrEqual(680);
  expect(tokens('devtools')).toBeLessThanOrEqual(450);
});

test('any message on a reload channel is read without throwing', () => {
  const type = fc.constantFrom('error', 'errors', 'ok', 'warnings', 'update', 'prune', 'built');
  const fields = { type, err: fc.jsonValue(), data: fc.jsonValue(), errors: fc.jsonValue(), hash: fc.string() };
  const check = (message) =>
    expect([undefined, 'status', 'error', 'update']).toContain(readBuildMessage(JSON.stringify(message))?.type);
  fc.assert(
    fc.property(fc.record(fields, { requiredKeys: [] }), (message) => void check(message)),
    { seed: 1 },
  );
});
