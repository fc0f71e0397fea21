import * as z from 'zod';
import { invalidArgs, toToolError } from '../base/errors';
import { addressPattern, compilePattern } from '../base/pattern';
import { clip, oneLine } from '../base/text';

export const MAX_EXPECTATIONS = 50;

const part = z.string().min(1).max(1000);
export const expectation = z.strictObject({
  selector: part.optional(),
  text: z.union([part, z.number()]).optional(),
  value: z.union([z.string().max(10_000), z.number(), z.boolean()]).optional(),
  visible: z.boolean().optional(),
  count: z.int().min(0).optional(),
  url: part.optional(),
  request: part.optional(),
  status: z.int().min(100).max(599).optional(),
  not: z.boolean().optional(),
  /** It is checked after this step, and not at the end. */
  step: z.int().min(1).optional(),
  tab: z
    .string()
    .regex(/^(popup|tab) [1-9]\d*$/, 'expected "popup 1" or "tab 2"')
    .optional(),
});
export type Expectation = z.output<typeof expectation>;

const FORMS =
  'Give {text}, {selector} with one of text, value, visible and count, {url}, or {request} with status or count. not: true negates it.';

/** The expectation as it is written, on one line. */
export const expectationText = (one: Expectation): string => clip(JSON.stringify(one), 240);

/**
 * The source of a regular expression that finds the words, but not inside a longer word or number: `$9` is not in
 * `$90` or `$9.50`, and `9` is not in `-9`.
 */
export function wholeWords(text: string): string {
  const words = oneLine(text);
  const joiner = '[\\p{Script=Latin}\\p{Script=Cyrillic}\\p{Script=Greek}\\p{N}]';
  const edge = (character = '') =>
    /\d/.test(character) ? 'digit' : new RegExp(joiner, 'u').test(character) ? 'letter' : 'other';
  const before = {
    digit: `(?<!${joiner}|\\d[.,]|(?:^|[^\\p{L}\\p{N}])[-−])`,
    letter: `(?<!${joiner})`,
    other: /^\p{Sc}\d/u.test(words) ? '(?<![-−])' : '',
  };
  const after = { digit: `(?!${joiner}|[.,]\\d)`, letter: `(?!${joiner})`, other: '' };
  const escaped = words.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replaceAll(' ', '\\s+');
  return before[edge(words[0])] + escaped + after[edge(words.at(-1))];
}

export function textPattern(text: string | number): (shown: string) => boolean {
  const given = String(text);
  if (given.startsWith('re:')) return compilePattern(given.slice(3), 'text');
  const pattern = new RegExp(wholeWords(given), 'u');
  return (shown) => pattern.test(shown);
}

/** `POST /api/orders`, or only a part of the address. */
export function requestParts(request: string): { method?: string; address: string } {
  const [, method, address = request] = /^([A-Za-z]{3,7}) +(\S.*)$/.exec(request) ?? [];
  return { method: method?.toUpperCase(), address };
}

export function requestPattern(request: string): (one: { method: string; url: string }) => boolean {
  const { method, address } = requestParts(request);
  const matches = addressPattern(address, 'request');
  return (one) => (method ?? one.method) === one.method && matches(one.url);
}

function flawOf(one: Expectation, steps: number): string | undefined {
  const given = (...names: (keyof Expectation)[]) => names.filter((name) => one[name] !== undefined);
  const checks = given('text', 'value', 'visible', 'url', 'request', ...(one.request ? [] : (['count'] as const)));
  if (checks.length > 1) return `it mixes ${checks.join(' and ')}, which take an expectation each`;
  const [check] = checks;
  if (!check && !one.selector) return 'it expects nothing';
  if (one.selector && (check === 'url' || check === 'request')) return `${check} takes no selector`;
  if (!one.selector && (check === 'value' || check === 'visible' || check === 'count'))
    return `${check} needs a selector`;
  if (one.status !== undefined && check !== 'request') return 'status needs request';
  if (check === 'text' && !String(one.text).replace(/^re:/, '').trim()) return 'its text is blank';
  if ((one.step ?? 0) > steps) return `the flow has no step ${one.step}, only ${steps}`;
  try {
    if (one.text !== undefined) textPattern(one.text);
    if (one.url) addressPattern(one.url, 'url');
    if (one.request) requestPattern(one.request);
  } catch (error) {
    return toToolError(error).problem;
  }
  return undefined;
}

/** Refuses the first expectation that could never be checked. */
export function checkExpectations(list: Expectation[], steps = Infinity): void {
  for (const [at, one] of list.entries()) {
    const flaw = flawOf(one, steps);
    if (flaw) throw invalidArgs(`Expectation ${at + 1}, ${expectationText(one)}, is malformed: ${flaw}`, FORMS);
  }
}
