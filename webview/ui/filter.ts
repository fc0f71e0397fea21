import { RE2JS } from 're2js';

export interface Filter {
  /** `source` is where the text came from. Terms match it too, and `source:` or `url:` terms match only it. */
  matches(text: string, source?: string): boolean;
  /** Some term says what must not occur. */
  excludes: boolean;
  /** Why a pattern cannot be used. Everything matches meanwhile. */
  problem?: string;
}

// A quote that is not closed yet runs to the end, so that a phrase filters while it is typed.
const TERM = /(-(?=\S))?((?:source|url):(?=\S))?(?:"((?:[^"\\]|\\.?)*)(?:"(?=\s|$)|$)|\/(.+?)\/(?=\s|$)|(\S+))/gis;

function termOf([, negated, key = '', phrase, pattern, word = '']: RegExpExecArray) {
  const needle = (phrase?.replace(/\\(["\\])/g, '$1') ?? word).toLowerCase();
  const compiled = pattern === undefined ? undefined : RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
  const occurs = (text: string) => (compiled ? compiled.test(text) : text.toLowerCase().includes(needle));
  function test(text: string, source: string | undefined): boolean {
    if (source === undefined)
      return key && !compiled ? text.toLowerCase().includes(key.toLowerCase() + needle) : occurs(text);
    return (!key && occurs(text)) || (source !== '' && occurs(source));
  }
  return compiled || needle ? [{ negated: Boolean(negated), test }] : [];
}

/**
 * Every term must occur, in any case: a word, a `"phrase"` or a `/regular expression/`, which runs in linear time.
 * One that starts with `-` must not.
 */
export function parseFilter(query: string): Filter {
  try {
    const terms = [...query.matchAll(TERM)].flatMap(termOf);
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
