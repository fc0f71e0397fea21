import { VARIABLE } from '../secrets';

/** A value as code. Page text only ever goes inside a string literal. */
export function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value === 'object' && value) {
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return `{ ${entries.map(([key, item]) => `${/^[a-z]\w*$/i.test(key) ? key : JSON.stringify(key)}: ${literal(item)}`).join(', ')} }`;
  }
  if (typeof value !== 'string') return JSON.stringify(value) ?? 'undefined';
  const parts = value.split(VARIABLE).map((part, at) => (at % 2 ? `secret("${part}")` : part && JSON.stringify(part)));
  return parts.filter(Boolean).join(' + ') || '""';
}

/** One of the tools' selectors as a locator. Playwright reads `text=`, `css=` and `xpath=` as they do. */
export function selectorCode(selector: string, type?: string, options?: object): string {
  const kind = /^(css|xpath|text)=/.test(selector)
    ? undefined
    : (type ?? (/^(\.{0,2}\/|\()/.test(selector) ? 'xpath' : undefined));
  return `page.locator(${literal(kind ? `${kind}=${selector}` : selector)}${options ? `, ${literal(options)}` : ''})`;
}
