import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { asCmdCurl, asCurl } from '../../src/panels/copy-request';
import { cmdWord } from '../../src/panels/shell-quoting';
import { burstsOf } from '../../webview/network/bursts';
import { FILTER_KEYS, parseRequestFilter } from '../../webview/network/request-filter';
import { ASCII, expectSameRequests, textOf } from '../support/copied-commands';

const check = (property) => fc.assert(property, { seed: 18, numRuns: 300 });
const has = (program) => spawnSync(program, ['--version']).status === 0;

describe('a copied command sends the same request', () => {
  test.skipIf(!has('bash') || !has('curl'))('in bash', () => expectSameRequests(asCurl, 'send.sh', 'bash'), 60_000);

  /** By the documented rules of a cmd prompt, then of the C runtime. */
  function readByCmd(line) {
    for (const [, name] of line.matchAll(/%(?=([^%]+)%)/g)) expect(name).toMatch(/^\^/);
    expect(line.replace(/\^./g, '')).not.toMatch(/["&|<>()^]/);
    const word = line.replace(/\^(.)/g, '$1');
    expect(word).toMatch(/^(?:"(?:[^"\\]|\\.)*"(?:%|$))+$/);
    return word.replace(/(\\*)"/g, (_all, { length }) => '\\'.repeat(length >> 1) + (length % 2 ? '"' : ''));
  }

  test('a word for cmd expands no variable, runs nothing, and reads back unchanged', () =>
    check(fc.property(textOf(ASCII), (text) => readByCmd(cmdWord(text)) === text)));

  test.each([{ text: 'a\nb' }, { text: '＂' }, { text: 'AA==', base64: true }, { text: 'x'.repeat(9000) }])(
    'what cmd cannot carry is refused (%#)',
    (body) => expect(asCmdCurl({ method: 'POST', url: 'http://a/', requestHeaders: {} }, body)).toBeUndefined(),
  );
});

describe("the Network panel's filter", () => {
  const ROW = {
    method: 'POST',
    url: 'https://api.shop.test:8443/cart/items?token=[masked]',
    realUrl: 'https://api.shop.test:8443/cart/items?token=abc123',
    status: 404,
    outcome: '404 Not Found',
    failed: true,
    state: 'done',
    resourceType: 'fetch',
    mimeType: 'application/json',
    priority: 'VeryHigh',
    transferBytes: 1500,
    bytes: 9000,
    durationMs: 250,
  };
  const TERMS = {
    CART: true,
    abc123: true,
    '"not found"': true,
    '/cart/items': true,
    '/4\\d\\d not/': true,
    '/d\\]$/': true,
    'method:post': true,
    'METHOD:get,post': true,
    'method:pos': false,
    'status-code:404': true,
    'status-code:4xx': true,
    'status-code:40': false,
    'domain:*.shop.test': true,
    'domain:api.shop.test:8443': true,
    'domain:shop.test': false,
    'mime-type:application/*': true,
    'resource-type:xhr': false,
    'scheme:https': true,
    'priority:highest': true,
    'url:found': false,
    'larger-than:1k': true,
    'larger-than:2k': false,
    'slower-than:0.3s': false,
    'is:failed': true,
    'is:running': false,
    'https://api.shop': true,
    'constructor:x': false,
  };
  const matches = (query) => parseRequestFilter(query).matches(ROW);

  test.each(Object.entries(TERMS))('%s gives %s', (term, expected) => expect(matches(term)).toBe(expected));

  test('terms combine with "and" in any order, and a minus inverts one', () =>
    check(
      fc.property(
        fc.array(fc.tuple(fc.constantFrom(...Object.keys(TERMS)), fc.boolean()), { maxLength: 4 }),
        (terms) => {
          const query = terms.map(([term, negated]) => (negated ? `-${term}` : term)).join(' ');
          expect(matches(query), query).toBe(terms.every(([term, negated]) => TERMS[term] !== negated));
        },
      ),
    ));

  test('whatever is typed is answered', () => {
    const pieces = fc.constantFrom(...FILTER_KEYS.map((key) => `${key}:`), ...'"/-*,( \\a1', '__proto__');
    check(fc.property(fc.string({ unit: pieces }), (query) => typeof matches(query) === 'boolean'));
  });

  test('a term that is unfinished or wrong hides nothing', () => {
    expect(['method:', '-body:', 'is:nope', '/(/', 'larger-than:big'].map(matches)).not.toContain(false);
    expect(parseRequestFilter('is:nope').problem).toEqual({
      term: 'is:nope',
      reason: expect.stringContaining('running'),
    });
  });

  test('searches are left to the host', () =>
    expect(parseRequestFilter('body:"a b" -header:/^x-/ word', true).searches).toMatchObject([
      { field: 'body', text: 'a b', isPattern: false, negated: false },
      { field: 'header', text: '^x-', isPattern: true, negated: true },
      { field: 'anywhere', text: 'word' },
    ]));
});

describe('the waterfall', () => {
  const rowsOf = (...spans) =>
    spans.map(([time, durationMs, resourceType = 'fetch'], id) => ({ id, time, durationMs, resourceType }));
  const LOAD = [
    [0, 100],
    [90, 50],
    [150, 50],
  ];

  test.each([
    ['a late request', [[60_000, 10]], [200, 200]],
    ['an open socket', [[160, 90_000, 'websocket']], [200]],
    [
      'a long poll',
      [
        [160, 30_000],
        [30_200, 10],
      ],
      [3160, 3160],
    ],
  ])('is not squeezed by %s', (_name, later, lengths) =>
    expect(burstsOf(rowsOf(...LOAD, ...later)).map(({ length }) => length)).toEqual(lengths),
  );

  test('keeps a load together while its scripts run', () => {
    const [page, ...rest] = rowsOf([0, 100], [1500, 100]);
    expect(burstsOf([{ ...page, loadMs: 1400 }, ...rest])).toMatchObject([{ length: 1600 }]);
  });
});
