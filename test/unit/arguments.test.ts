import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ToolError } from '../../src/base/errors';
import { parseArguments } from '../../src/tools/arguments';
import { registry } from '../../src/runtime/registry';

const parse = (name, args) =>
  parseArguments(
    registry.find((tool) => tool.name === name),
    args,
  );
const SEEDED = { seed: 7, numRuns: 300 };

test('keys match in any case and with or without underscores, but not inside free-form maps', () => {
  expect(parse('keyboard_action', { actionType: 'PRESS', Key: 'a', TARGET_SELECTOR: '#a' })).toMatchObject({
    action_type: 'press',
    key: 'a',
    target_selector: '#a',
  });
  expect(parse('navigate', { url: 'x', headers: { 'X-My_Header': '1', waitUntil: 2 } }).headers).toEqual({
    'X-My_Header': '1',
    waitUntil: '2',
  });
});

test('JSON in a string is parsed only where the schema wants something else', () => {
  expect(parse('fill', { fields: '[{"Selector":"#a","value":"12"}]', submit: 'true', tabId: '3' })).toEqual({
    fields: [{ selector: '#a', value: '12' }],
    submit: true,
    tab_id: 3,
  });
  expect(parse('execute_js', '{"code":"[1]"}')).toEqual({ code: '[1]' });
});

test('null means absent', () => {
  expect(parse('click', { selector: 'a', button: null, index: null })).toMatchObject({ button: 'left' });
});

test.each([
  ['click', { selektor: 'a' }, /Unknown argument "selektor"\. Valid: selector, selector_type, index/],
  ['click', { button: 'side' }, /button must be one of left, right, middle, not "side"/],
  ['click', { index: 1.5 }, /index must be of type integer, not 1.5/],
  ['click', { tab_id: 1, tabId: 2 }, /"tab_id" is given twice/],
  ['click', { timeout: 1e12 }, /timeout: .*600000/],
  ['fill', { fields: [{ selector: 'a' }] }, /fields\.0\.value is required/],
  ['fill', { fields: [{ selector: 'a', val: 1 }] }, /Unknown argument "fields\.0\.val"/],
  ['execute_js', [], /must be of type object/],
  ['read_page', { max_chars: 2_000_001 }, /max_chars: .*2000000/],
])('%s %j names what is wrong', (name, args, error) => {
  expect(() => parse(name, args)).toThrow(error);
});

test('any input gives arguments or a coded error', () => {
  const key = fc.constantFrom(
    'selector',
    'fields',
    'steps',
    'filters',
    'headers',
    'timeout',
    'action',
    '__proto__',
    'constructor',
  );
  const input = fc.oneof(fc.jsonValue(), fc.dictionary(key, fc.oneof(fc.jsonValue(), fc.json())));
  fc.assert(
    fc.property(fc.constantFrom(...registry), input, (tool, given) => {
      try {
        return typeof parseArguments(tool, given) === 'object';
      } catch (error) {
        return error instanceof ToolError && error.code === 'E_INVALID_ARGS';
      }
    }),
    SEEDED,
  );
});
