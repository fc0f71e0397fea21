import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { textPattern } from '../../src/flows/expectations';
import { comparePages, differenceText, patchFor, savedPages, withoutVolatile } from '../../src/flows/pages';
import { playwrightChord } from '../../src/flows/playwright/keys';
import { errorPageText } from '../../src/flows/problems';
import { stepOf } from '../../src/flows/steps';
import { callsOf } from '../../src/flows/step-calls';

const holds = (property) => fc.assert(property, { seed: 1, numRuns: 200 });
const page = fc.array(fc.constantFrom('"a"', '"b"', '"total 1"', '"total 2"', 'button "Go"'), { maxLength: 8 });

describe('expected text', () => {
  it.each([
    ['total $9', 'Your total $9.', true],
    ['total $9', 'total $90', false],
    ['total $9', 'total $9.50', false],
    ['$9', '-$9', false],
    ['9', 'from -9', false],
    ['9', '1,9', false],
    ['17', 'order-17', true],
    ['Saved', 'Unsaved', false],
    ['saved', 'Unsaved', false],
    ['保存', '已保存了', true],
    ['re:^total \\$\\d+$', 'total $12', true],
  ])('%s in %s is %s', (wanted, shown, found) => expect(textPattern(wanted)(shown)).toBe(found));

  it('is found in itself, whatever its characters', () => {
    const text = fc.string({ minLength: 1 }).filter((one) => one.trim() !== '' && !one.startsWith('re:'));
    holds(fc.property(text, (one) => textPattern(one)(`x ${one} x`)));
  });
});

describe('saved pages', () => {
  it('come back from their patches, and never come back wrong once a step is removed', () => {
    holds(
      fc.property(fc.array(page, { minLength: 1, maxLength: 5 }), (pages) => {
        const steps = pages.map((one, at) => ({ page: patchFor(pages[at - 1] ?? [], one) }));
        expect(savedPages(steps)).toEqual(pages);
        savedPages(steps.slice(1)).forEach((one, at) => expect(one ?? pages[at + 1]).toEqual(pages[at + 1]));
      }),
    );
  });

  it('differ exactly when their lines do', () => {
    holds(fc.property(page, page, (a, b) => (comparePages(a, b).length === 0) === (a.join() === b.join())));
  });

  it('tell what changed, came, went and moved', () => {
    const told = (a, b) => comparePages(a, b).map(differenceText);
    expect(told(['"x"', '"Error"', '"total 1"'], ['"x"', '"total 2"'])).toEqual([
      '"total 2" (was "total 1")',
      '"Error" is gone',
    ]);
    expect(told(['"10"', '"9"'], ['"9"', '"10"'])).toEqual(['the order is "9", "10" (was "10", "9")']);
  });

  it('lose clocks and ids, and keep values', () => {
    const steady = withoutVolatile();
    expect(steady(`3 minutes ago, 9:05:11 PM, #1041, a1b2c3d4e5, ${new Date().toLocaleDateString('en-US')}`)).toBe(
      '<time>, <time>, #<id>, <id>, <today>',
    );
    for (const value of ['total $1,234.50', 'due 1999-03-04', '12 items', 'Subscription'])
      expect(steady(value)).toBe(value);
  });
});

it('knows an error page, and not a page about errors', () => {
  expect(errorPageText(['heading "404" h1', 'heading "This page could not be found." h2'])).toBeDefined();
  expect(errorPageText(['"502 Bad Gateway"', '"nginx"'])).toBe('502 Bad Gateway');
  expect(errorPageText(['heading "500" h2', '"happy customers"'])).toBeUndefined();
  expect(errorPageText([...Array(9).fill('"log"'), '"500 Internal Server Error"'])).toBeUndefined();
});

it("gives keys Playwright's names", () => {
  const chords = {
    Esc: 'Escape',
    'Control+A': 'Control+a',
    'ctrl+shift+k': 'Control+Shift+K',
    'Mod+Return': 'ControlOrMeta+Enter',
    ' ': 'Space',
    down: 'ArrowDown',
    é: undefined,
  };
  expect(Object.keys(chords).map(playwrightChord)).toEqual(Object.values(chords));
});

it('keeps the arguments of a fill for each of its fields, but submits once', () => {
  const fields = [
    { selector: '#a', value: '1' },
    { selector: '#b', value: '2' },
  ];
  const data = { fields: fields.map(({ selector }) => ({ css: selector, name: '' })) };
  const { step } = stepOf({ tool: 'fill', args: { fields, submit: true, wait: false }, data }, {});
  expect(callsOf(step).map((call) => call.arguments)).toEqual([{ wait: false }, { submit: true, wait: false }]);
});
