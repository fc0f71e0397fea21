import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { charsWithinTokens, estimateTokens } from '../../src/base/text';
import { budgetFor, fitJson, fitText } from '../../src/tools/budget';

const SEEDED = { seed: 11, numRuns: 150 };
const text = fc
  .array(fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('\n')), { maxLength: 300, size: 'max' })
  .map((parts) => parts.join(''));
const chars = fc.integer({ min: 100, max: 600 });

test('pages of text fit, are well-formed, and add up to the whole', () => {
  fc.assert(
    fc.property(text, chars, (whole, max_chars) => {
      let offset = 0;
      for (let next; offset < whole.length; offset = next) {
        const page = fitText(whole, budgetFor({ max_chars, offset }, false), true);
        next = Number(/offset=(\d+)\.\]$/.exec(page)?.[1] ?? whole.length);
        expect(page.length).toBeLessThanOrEqual(max_chars);
        expect(next).toBeGreaterThan(offset);
        expect(page.isWellFormed() && page.startsWith(whole.slice(offset, next))).toBe(true);
      }
    }),
    SEEDED,
  );
});

test('cut JSON fits, stays valid and keeps its status', () => {
  fc.assert(
    fc.property(
      fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.oneof(text, fc.jsonValue())),
      chars,
      (data, max_chars) => {
        const json = fitJson({ status: 'success', ...data }, budgetFor({ max_chars }, true));
        expect(json.length).toBeLessThanOrEqual(max_chars);
        expect(JSON.parse(json).status).toBe('success');
      },
    ),
    SEEDED,
  );
});

test('JSON is paged by its largest field', () => {
  const rows = Array.from({ length: 200 }, (_, n) => ({ n }));
  const found = [];
  for (let offset = 0; offset !== undefined;) {
    const page = JSON.parse(
      fitJson({ status: 'success', url: 'u', rows }, budgetFor({ max_chars: 300, offset }, true)),
    );
    found.push(...page.rows);
    offset = page.truncated?.next_offset;
  }
  expect(found).toEqual(rows);
});

test.each([
  ['prose', (n) => `The quick brown fox number ${n} jumps over the lazy dog.`],
  ['logs', (n) => `#${n} 12:00:${n % 60} GET /api/v1/items/${n * 7919}?x=${n} 200 ${n % 97}ms`],
  ['hashes', (n) => (Math.imul(n + 1, 2654435761) >>> 0).toString(16).repeat(2)],
  ['base64', (n) => createHash('sha512').update(String(n)).digest('base64')],
  ['Chinese', (n) => `第${n}行：调试页面的控制台输出和网络请求`],
  ['emoji', (n) => String.fromCodePoint(0x1f600 + (n % 70), 0x1f990 + (n % 40))],
  ['markup', (n) => `<td class="c${n}"><a href="/p/${n}">{${n}}</a></td>`],
])('a default page of %s is under 5,000 real tokens', (_, line) => {
  const page = fitText(Array.from({ length: 5000 }, (__, n) => line(n)).join('\n'), budgetFor({}, false), true);
  expect(page).toMatch(/more characters/);
  expect(encode(page).length).toBeLessThanOrEqual(5000);
});

test('counting tokens in runs agrees with counting them one by one', () => {
  const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.constantFrom('camelCase ', '\n', '😀', '1234'));
  const agrees = (pieces) => {
    const text = pieces.join('');
    const tokens = estimateTokens(text);
    expect(charsWithinTokens(text, tokens)).toBe(text.length);
    if (text) expect(charsWithinTokens(text, tokens - 1)).toBeLessThan(text.length);
  };
  fc.assert(fc.property(fc.array(piece, { maxLength: 60, size: 'max' }), agrees), { seed: 20 });
});
