import { RE2JS } from 're2js';

export interface Filter {
  /** `source` is where the text came from. Terms match it too, and `source:` or `url:` terms match only it. */
  matches(text: string, source?: string): boolean;
  /** Some term says what must not occur. */
  excludes: boolean;
  /** Why a pattern cannot be used. Everything matches meanwhile. */
  problem?: string;
}

export interface Term {
  /** As it was typed. */
  source: string;
  negated: boolean;
  /** In lower case and with its colon, or empty. */
  key: string;
  text: string;
  isPattern: boolean;
}

// A quote that is not closed yet runs to the end, so that a phrase filters while it is typed.
const PHRASE = String.raw`"((?:[^"\\]|\\.?)*)(?:"(?=\s|$)|$)`;
// One with spaces has its slashes escaped, so that a path and a later term are not taken for one pattern.
const PATTERN = String.raw`/(\S+?|(?:[^/\\]|\\.)+?)/(?=\s|$)`;

/** A term is an optional minus, an optional key with a colon, then a phrase, a pattern or a word. */
export function termsOf(query: string, keys: string[]): Term[] {
  const term = new RegExp(String.raw`(-(?=\S))?((?:${keys.join('|')}):(?=\S))?(?:${PHRASE}|${PATTERN}|(\S+))`, 'gis');
  return [...query.matchAll(term)].map(([source, minus, key = '', phrase, pattern, word = '']) => ({
    source,
    negated: Boolean(minus),
    key: key.toLowerCase(),
    text: phrase?.replace(/\\(["\\])/g, '$1') ?? pattern ?? word,
    isPattern: pattern !== undefined,
  }));
}

function testOf({ negated, key, text: given, isPattern }: Term) {
  const needle = given.toLowerCase();
  const compiled = isPattern ? RE2JS.compile(given, RE2JS.CASE_INSENSITIVE) : undefined;
  const occurs = (text: string) => (compiled ? compiled.test(text) : text.toLowerCase().includes(needle));
  function test(text: string, source: string | undefined): boolean {
    if (source === undefined) return key && !compiled ? text.toLowerCase().includes(key + needle) : occurs(text);
    return (!key && occurs(text)) || (source !== '' && occurs(source));
  }
  return compiled || needle ? [{ negated, test }] : [];
}

/**
 * Every term must occur, in any case: a word, a `"phrase"` or a `/regular expression/`, which runs in linear time.
 * One that starts with `-` must not.
 */
export function parseFilter(query: string): Filter {
  try {
    const terms = termsOf(query, ['source', 'url']).flatMap(testOf);
    return {
      matches: (text, source) => terms.every(({ negated, test }) => test(text, source) !== negated),
      excludes: terms.some(({ negated }) => negated),
    };
  } catch (error) {
    return { matches: () => true, excludes: false, problem: (error as Error).message.replace('(?i)', '') };
  }
}

/** A row predicate that caches its result per row, since a list is filtered again with every batch. */
export function rowTest<Row extends object>(filter: Filter, textOf: (row: Row) => string): (row: Row) => boolean {
  const verdicts = new WeakMap<Row, boolean>();
  return (row) => {
    const verdict = verdicts.get(row) ?? filter.matches(textOf(row));
    verdicts.set(row, verdict);
    return verdict;
  };
}
