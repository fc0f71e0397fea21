import { format, stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Secrets } from '../../src/base/secrets';
import { AnsiReader } from '../../src/monitors/ansi';
import { formatCall } from '../../src/monitors/console-format';
import { shownText } from '../../src/panels/console-text';
import { safeStyle } from '../../webview/console/style';
import { completionAt, isIncomplete } from '../../webview/console/syntax';
import { parseFilter } from '../../webview/ui/filter';

const check = (property) => fc.assert(property, { seed: 18, numRuns: 300 });
const madeOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 12 });
const call = (...texts) =>
  formatCall(
    texts.map((value) => ({ type: 'string', value })),
    texts,
  );

describe('format specifiers', () => {
  test('strings fill a format as they do in Node', () =>
    check(
      fc.property(
        madeOf('%s', '%c', '%%', 'a', ' ', '%x'),
        fc.array(madeOf('b', '%s', '1'), { minLength: 1 }),
        (start, rest) => {
          expect(call(start, ...rest).text).toBe(format(start, ...rest));
        },
      ),
    ));

  test('spans are in order and inside the text, and no escape sequence is left', () =>
    check(
      fc.property(
        fc.array(madeOf('%c', '%o', '%d', '%', '7', 'é', '\x1b[1m', '\x1b[31m', '\x1b[m', '\x1b[2K'), { minLength: 1 }),
        (texts) => {
          const { text, spans = [] } = call(...texts);
          const edges = [0, ...spans.flatMap(({ start, end }) => [start, end]), text.length];
          expect(edges).toEqual(edges.toSorted((a, b) => a - b));
          expect(text).not.toContain('\x1b');
        },
      ),
    ));

  test('a style lasts until the next, and not past the format', () => {
    expect(call('%ca%sb%cc', 'color:red', 'X', '', 'rest')).toMatchObject({
      text: 'aXbc rest',
      spans: [0, 1, 2].map((start) => ({ start, end: start + 1, css: 'color:red' })),
    });
  });

  test('masking moves the spans with the text', () => {
    const text = '{password: "plum-tree-4711"} 5';
    const spans = [
      { start: 0, end: 28 },
      { start: 29, end: 30 },
    ];
    const shown = shownText({ text, spans }, new Secrets(() => false), 100);
    expect(shown.spans.map(({ start, end }) => shown.text.slice(start, end))).toEqual(['{password: "[masked]"}', '5']);
  });
});

describe('styles', () => {
  const code = fc.oneof(fc.nat(110), fc.constantFrom(38, 48, 5, 2, 255, 256));
  const sequence = fc.array(code, { minLength: 1, maxLength: 6 }).map((codes) => `\x1b[${codes.join(';')}m`);

  test('ANSI keeps the text, and every style that it gives is allowed', () =>
    check(
      fc.property(fc.array(fc.oneof(sequence, madeOf('x', ' ', '[', '\n'))), (parts) => {
        const pieces = new AnsiReader().read(parts.join(''));
        expect(pieces.map(({ text }) => text).join('')).toBe(stripVTControlCharacters(parts.join('')));
        for (const { css } of pieces)
          expect(
            Object.entries(safeStyle(css))
              .map((one) => one.join(':'))
              .join(';'),
          ).toBe(css);
      }),
    ));

  test.each([
    ['1;31', 'font-weight:bold;color:var(--ansi-1)'],
    ['102', 'background-color:var(--ansi-10)'],
    ['38;5;208', 'color:rgb(255,135,0)'],
    ['48;5;232;4;9', 'background-color:rgb(8,8,8);text-decoration:underline line-through'],
    ['31;1;39;22', ''],
    ['31;0', ''],
  ])('ESC[%sm is %s', (codes, css) => expect(new AnsiReader().read(`\x1b[${codes}mx`)).toEqual([{ text: 'x', css }]));

  test('no style that passes can load anything or leave its place', () => {
    const name = fc.constantFrom('background', 'Background-Image', 'color', 'position', 'content', 'cursor', '--x');
    const value = madeOf(
      'url(',
      'URL(',
      'u\\72l(',
      'image-set(',
      'var(',
      'attr(',
      'rgb(',
      '/**/',
      '"a"',
      ')',
      'red',
      ' ',
      ';',
    );
    check(
      fc.property(fc.array(fc.tuple(name, value)), (declarations) => {
        for (const [kept, text] of Object.entries(safeStyle(declarations.map((one) => one.join(':')).join(';')))) {
          expect(kept).toMatch(/^(background|color)/);
          expect(text.replaceAll('rgb(', '')).not.toMatch(/[(\\*]/);
        }
      }),
    );
  });

  test('ordinary styles pass, and huge ones do not', () => {
    const badge = {
      background: 'linear-gradient(90deg, #f00 0%, #00f 100%)',
      padding: '2px 6px',
      font: '700 2em/1.2 "fira code"',
      border: '1px solid #333333',
    };
    expect(
      safeStyle(
        Object.entries(badge)
          .map((one) => one.join(': '))
          .join('; '),
      ),
    ).toEqual(badge);
    expect(safeStyle('font-size: 1e3px; padding: 50vh; margin: -4px; line-height: 99; COLOR: Red !important')).toEqual({
      color: 'red',
    });
  });
});

describe('the filter', () => {
  const text = madeOf('a', 'B', ' ', '"', '\\', '-', '/', ':');

  test('a quoted phrase is found as it is, and a minus inverts it', () =>
    check(
      fc.property(text.filter(Boolean), text, (phrase, subject) => {
        const has = subject.toLowerCase().includes(phrase.toLowerCase());
        expect(parseFilter(JSON.stringify(phrase)).matches(subject)).toBe(has);
        expect(parseFilter(`-${JSON.stringify(phrase)}`).matches(subject)).toBe(!has);
      }),
    ));

  test('terms combine with "and"', () => {
    const term = fc.constantFrom('a', '-b', '"a b"', '-"b a"', '/^a/', '-/b$/', 'source:a', '-url:/b+/');
    check(
      fc.property(fc.array(term), text, text, (terms, subject, source) => {
        const each = terms.every((one) => parseFilter(one).matches(subject, source));
        expect(parseFilter(terms.join(' ')).matches(subject, source)).toBe(each);
      }),
    );
  });

  test.each([
    ['cart.ts', true],
    ['source:src/cart', true],
    ['source:failed', false],
    ['-url:cart', false],
    ['"to lo', true],
    ['/^failed to/ load', true],
  ])('%j gives %s', (query, matches) =>
    expect(parseFilter(query).matches('Failed to load', 'src/cart.ts:4')).toBe(matches),
  );
});

describe('the prompt', () => {
  test.each([
    ['doc', '', 'doc'],
    ['1 + a.b[0]?.c', 'a.b[0]', 'c'],
    ['f(x.y(1, [2]).', 'x.y(1, [2])', ''],
    ['await new Date().get', 'new Date()', 'get'],
    ['typeof [1].', '[1]', ''],
    ['map.delete(1).in', 'map.delete(1)', 'in'],
    ['"a b".tr', '"a b"', 'tr'],
  ])('%s completes a member of %j', (code, expression, prefix) =>
    expect(completionAt(code)).toEqual({ expression, prefix }),
  );

  test.each(['"doc', '// doc', 'const doc', ').doc'])('%s completes nothing', (code) =>
    expect(completionAt(code)).toBeUndefined(),
  );

  test('what is completed ends the code, whatever is typed', () =>
    check(
      fc.property(madeOf('a', '.', '?.', '(', ')', '[', ']', '"', '`', ' ', '/', 'new ', '1'), (code) => {
        const { prefix = '', expression = '' } = completionAt(code) ?? {};
        return code.endsWith(prefix) && code.includes(expression);
      }),
    ));

  test.each([
    ['if (a) {', true],
    ['`line', true],
    ['a +', true],
    ['{ a: 1, b: {', true],
    ['{ a: 1, b: 2 }', false],
    ['await a', false],
    ['a b', false],
    ['"open', false],
  ])('%j is incomplete: %s', (code, expected) => expect(isIncomplete(code)).toBe(expected));
});
