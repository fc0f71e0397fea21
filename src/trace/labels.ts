import type { SitePosition } from '../protocol/trace';

const WORD = /^[\p{ID_Continue}$#]+/u;
const CHAIN_BEFORE = /(?:[\p{ID_Continue}$#]+(?:\(\)|\[[\w$.'"]*\])*[?!]?\.)+$/u;
const MAX_MINIFIED_NAME_LENGTH = 2;
const MAX_LABEL_LENGTH = 40;
const KEYWORD = /^(const|let|var|return|if|else|new|await|typeof|this|function|case|for|of|in|async|true|false|null)$/;

function chainAt(line: string, index: number, word: string): string {
  const call = line.startsWith('()', index + word.length) ? '()' : '';
  const chain = (CHAIN_BEFORE.exec(line.slice(Math.max(0, index - 200), index))?.[0] ?? '') + word + call;
  return chain.length > MAX_LABEL_LENGTH ? `…${chain.slice(-MAX_LABEL_LENGTH).replace(/^[^.]*/, '')}` : chain;
}

/**
 * How the user wrote a variable or a property, such as `item.price`. `name` is its name in the running code, and
 * `column` where the source map puts it. Undefined for one that a compiler added.
 */
export function operandLabel(line: string, { name, column }: { name: string; column: number }): string | undefined {
  const index = column - 1 + Number(line[column - 1] === '.');
  const word = WORD.exec(line.slice(index, index + 100))?.[0];
  if (word === name) return chainAt(line, index, word);
  if (!name) return word && /^[A-Z][A-Z\d_]+$/.test(word) ? chainAt(line, index, word) : undefined;
  // A minifier renames variables, and maps each to its old name.
  const isRenamed = name.length <= MAX_MINIFIED_NAME_LENGTH && word && !KEYWORD.test(word) && !/^\d/.test(word);
  if (isRenamed && !/[\w$]/.test(line[index - 1] ?? '')) return chainAt(line, index, word);
  // A template's compiler maps only the start of an expression.
  const places = [...line.matchAll(/[\p{ID_Continue}$#]+/gu)].filter(([found]) => found === name);
  const place = places.find((one) => one.index >= index) ?? places.at(-1);
  return place && chainAt(line, place.index, name);
}

const TEMPLATE_FILE = /\.(vue|svelte|html?)$/i;
const NEARBY = [0, 1, -1, 2, -2, 3];
const MAX_TAG_DISTANCE = 80;

const plain = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, '');

/** A template's source map marks little more than its expressions. This is the nearest line that has the code in question. */
export function correctedLine(path: string, lines: readonly string[], { line, words = [], tag }: SitePosition): number {
  if (!TEMPLATE_FILE.test(path)) return line;
  for (let at = line; tag && at > Math.max(0, line - MAX_TAG_DISTANCE); at--) {
    const opened = [...(lines[at - 1] ?? '').matchAll(/<([\w.-]+)/g)].map(([, name = '']) => plain(name));
    // A library may give its components a prefix of its own, as `n-button` for `Button`.
    if (opened.some((name) => name === plain(tag) || (/^[A-Z]/.test(tag) && name.endsWith(plain(tag))))) return at;
  }
  const has = (step: number) => words.some((word) => lines[line - 1 + step]?.includes(word));
  return line + (NEARBY.find(has) ?? 0);
}
