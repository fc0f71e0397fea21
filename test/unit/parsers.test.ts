import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BoundedBuffer } from '../../src/base/bounded-buffer';
import { addressPattern } from '../../src/base/pattern';
import { prepareCode } from '../../src/page/code';
import { meansTheSame } from '../../src/page/fill';
import { editingCommands, parseChord } from '../../src/page/keys';
import { parseSelector } from '../../src/page/locate';

const SEEDED = { seed: 5, numRuns: 300 };

describe('keys', () => {
  const names = (chord, platform) => parseChord(chord, platform).map(({ key }) => key);

  test.each([
    ['ctrl+shift+K', ['Control', 'Shift', 'K']],
    ['Control++', ['Control', '+']],
    ['+', ['+']],
    ['Alt + esc', ['Alt', 'Escape']],
    ['Space', [' ']],
    ['é', ['é']],
  ])('%s', (chord, keys) => expect(names(chord)).toEqual(keys));

  test('shortcuts use Meta on macOS, where editing commands must be named', () => {
    expect([names('Mod+C', 'darwin'), names('Mod+C', 'win32')]).toEqual([
      ['Meta', 'C'],
      ['Control', 'C'],
    ]);
    expect(editingCommands(parseChord('v')[0], 4)).toEqual(['paste']);
  });

  test('any character can end a chord', () => {
    const character = fc
      .integer({ min: 33, max: 0x2ff })
      .map((code) => String.fromCharCode(code))
      .filter((one) => one.trim());
    fc.assert(
      fc.property(character, (one) => names(`Control+${one}`).join() === `Control,${one}`),
      SEEDED,
    );
  });
});

test('text= takes whatever follows as text', () => {
  const text = fc.string().filter((value) => value.trim() !== '');
  fc.assert(
    fc.property(text, (value) => parseSelector({ selector: `text=${value}` }).value === value.trimEnd()),
    SEEDED,
  );
  expect(['e12', '[e12]', 'em', '(//a)[1]', '.a'].map((selector) => parseSelector({ selector }).kind)).toEqual([
    'ref',
    'ref',
    'css',
    'xpath',
    'css',
  ]);
});

test('code gives the same value in every form that it may be written in', async () => {
  const forms = [
    (v) => v,
    (v) => `${v};`,
    (v) => `() => (${v})`,
    (v) => `const a = ${v}; a // end`,
    (v) => `if (true) return ${v}`,
    (v) => `await (${v})`,
  ];
  await fc.assert(
    fc.asyncProperty(
      fc.json().filter((json) => !json.includes('__proto__')),
      fc.constantFrom(...forms),
      async (json, form) => {
        expect(await new Function(`return (${prepareCode(form(json)).asFunction})()`)()).toEqual(JSON.parse(json));
      },
    ),
    SEEDED,
  );
});

test('an address pattern takes everything but * literally', () => {
  const part = fc.string().filter((text) => !text.includes('*'));
  fc.assert(
    fc.property(part, part, part, (a, b, c) => addressPattern(`h${a}*${c}`, 'url')(`h${a}${b}${c}`)),
    SEEDED,
  );
  expect(addressPattern('http://a.b/*', 'url')('http://aXb/')).toBe(false);
});

test('a bounded buffer holds the newest entries that fit, and counts the rest', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(40), { maxLength: 80, size: 'max' }), (sizes) => {
      const buffer = new BoundedBuffer({ count: 6, bytes: 100 });
      sizes.forEach((size, id) => buffer.put({ id, size }, size));
      const kept = buffer.all();
      expect(kept.map(({ size }) => size)).toEqual(sizes.slice(buffer.dropped));
      const total = kept.reduce((sum, { size }) => sum + size, 0);
      expect(kept.length <= 6 && total <= 100).toBe(true);
      if (buffer.dropped) expect(kept.length === 6 || total + sizes[buffer.dropped - 1] > 100).toBe(true);
    }),
    SEEDED,
  );
});

test.each([
  ['12345678', '1234 5678', true],
  ['5551234567', '+1 (555) 123-4567', true],
  ['abc', 'ABC', true],
  ['12.5', '$12.50', true],
  ['1234', '1.234,00 €', true],
  ['1250', '1,250', true],
  ['12.50', '1,250', false],
  ['1250', '12.50', false],
  ['-5', '5', false],
  ['5', '105', false],
  ['a b', 'ab', false],
  ['', '0.00', false],
])('a field given %j that shows %j has kept its value: %s', (given, shown, kept) => {
  expect(meansTheSame(given, shown)).toBe(kept);
});
