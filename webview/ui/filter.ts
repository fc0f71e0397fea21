import { RE2JS } from 're2js';

export interface Filter {
  matches(text: string): boolean;
  /** Why the pattern cannot be used. Everything matches meanwhile. */
  problem?: string;
}

/** Words must all occur, in any case, and a `-word` must not. `/pattern/` is a regular expression, run in linear time. */
export function parseFilter(query: string): Filter {
  const [, negated, pattern] = /^(-?)\/(.+)\/$/s.exec(query.trim()) ?? [];
  if (pattern) {
    try {
      const compiled = RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
      return { matches: (text) => compiled.test(text) !== Boolean(negated) };
    } catch (error) {
      return { matches: () => true, problem: (error as Error).message };
    }
  }
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return {
    matches(text) {
      const lower = words.length ? text.toLowerCase() : '';
      return words.every((word) => (/^-./.test(word) ? !lower.includes(word.slice(1)) : lower.includes(word)));
    },
  };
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
