import { requestParts, wholeWords, type Expectation } from '../expectations';
import { VARIABLE } from '../secrets';
import { literal, selectorCode } from './literal';

function textCode(text: string): string {
  if (text.startsWith('re:')) return `new RegExp(${literal(text.slice(3))}, "i")`;
  return text.match(VARIABLE) ? literal(text) : `new RegExp(${literal(wholeWords(text))}, "u")`;
}

/** An assertion to await. */
export function expectationCode(one: Expectation): string {
  const { selector, text, value, visible = true, count, url, request, status } = one;
  const not = one.not ? '.not' : '';
  if (request !== undefined) {
    const { method, address } = requestParts(request);
    const sent = `expect.poll(() => countOf(sent, ${literal({ address, method, status })}))${not}`;
    return count === undefined ? `${sent}.toBeGreaterThan(0)` : `${sent}.toBe(${count})`;
  }
  if (url !== undefined) return `expect(page)${not}.toHaveURL((url) => matches(url.href, ${literal(url)}))`;
  const found = selectorCode(selector ?? 'body');
  if (count !== undefined) return `expect(${found})${not}.toHaveCount(${count})`;
  if (text !== undefined) return `expect.poll(() => showsText(${found}, ${textCode(String(text))})).toBe(${!one.not})`;
  if (typeof value === 'boolean') return `expect(${found}.first())${not}.toBeChecked(${literal({ checked: value })})`;
  if (value !== undefined) return `expect.poll(() => valueOf(${found}.first()))${not}.toBe(${literal(String(value))})`;
  return `expect(${found}.filter({ visible: true }))${visible === Boolean(one.not) ? '' : '.not'}.toHaveCount(0)`;
}
