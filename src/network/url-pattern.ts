import { invalidArgs } from '../base/errors';
import { compilePattern } from '../base/pattern';

export interface UrlPattern {
  test(url: string): boolean;
  /** A wider pattern in the browser's own syntax, so that other requests are never paused. */
  coarse: string;
  /** The same test as a JavaScript regular expression, for code in a page. */
  source: string;
}

const MAX_GLOB_LENGTH = 8000;

const escaped = (text: string) => text.replace(/[*?\\]/g, '\\$&');

const literal = (text: string) => text.replace(/[^\w/:-]/g, '\\$&');

export function exactUrl(address: string): UrlPattern {
  return { test: (url) => url === address, coarse: escaped(address), source: `^${literal(address)}$` };
}

function matchesGlob(parts: string[], text: string): boolean {
  const [first = '', last = ''] = [parts[0], parts.at(-1)];
  if (parts.length === 1) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of parts.slice(1, -1)) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/**
 * `*` matches anything, and `re:` starts a regular expression. A glob that starts with `/` is matched against the path,
 * one that starts with a scheme or `*` against the whole address, and any other anywhere in it. The query is optional.
 */
export function urlPattern(pattern: string, field = 'url'): UrlPattern {
  const given = pattern.trim();
  if (!given || given === 're:' || given.length > MAX_GLOB_LENGTH) {
    throw invalidArgs(
      `${field} is ${given.length > MAX_GLOB_LENGTH ? 'too long' : 'empty'}`,
      'Give a glob such as */api/items*, or re: and a regular expression.',
    );
  }
  if (given.startsWith('re:'))
    return { test: compilePattern(given.slice(3), field), coarse: '*', source: given.slice(3) };
  const isWhole = /^([a-z]+:\/\/|\*)/i.test(given);
  const isPath = given.startsWith('/');
  const normal = isWhole && !given.includes('*') && URL.canParse(given) ? new URL(given).href : given;
  // Addresses reach us without their fragment, and with spaces and other alphabets encoded.
  const encoded = normal.replace(/#.*/s, '').replace(/[^!-~]+/g, (text) => encodeURI(text.toWellFormed()));
  const glob = isWhole || isPath ? encoded : `*${encoded}*`;
  const parts = glob.split('*');
  return {
    test(url) {
      const subject = isPath ? url.replace(/^[a-z]+:\/\/[^/]*/, '') : url;
      return matchesGlob(parts, subject) || matchesGlob(parts, subject.split('?', 1)[0] ?? '');
    },
    source: `^${isPath ? '[a-z]+://[^/]*' : ''}${parts.map(literal).join('.*')}(\\?.*)?$`,
    coarse: `*${escaped(parts.reduce((longest, part) => (part.length > longest.length ? part : longest)))}*`,
  };
}
