import { RE2JS } from 're2js';
import { SEARCH_FIELDS, type RequestRow, type SearchField } from '../../src/protocol/network-panel';
import { termsOf } from '../ui/filter';

/** A term that only the host can answer. */
export interface Search {
  field: SearchField;
  text: string;
  isPattern: boolean;
  negated: boolean;
  /** With `anywhere`: the row's own text has it. */
  inRow?(row: RequestRow): boolean;
}

export interface RequestFilter {
  /** The terms that a row can answer. */
  matches(row: RequestRow): boolean;
  searches: Search[];
  /** A term that is left out, because it is a bad pattern or has a value that its key does not take. */
  problem?: { term: string; reason: string };
}

type RowTest = (row: RequestRow) => boolean;

export const hostOf = (url: string) => /^[a-z]+:\/\/(?:[^/@]*@)?([^/?#]*)/.exec(url)?.[1] ?? '';
/** A response that has gone idle is not waited for. */
export const isRunning = ({ state, idle }: RequestRow) => state !== 'done' && !idle;

export const STATES: Record<string, RowTest> = {
  running: isRunning,
  failed: ({ failed }) => failed,
  mocked: ({ servedBy }) => servedBy === 'mock',
  'from-cache': ({ servedBy }) => servedBy === 'cache',
  'service-worker-intercepted': ({ servedBy }) => servedBy === 'service worker',
};

/** The keys whose value is compared with a whole field, or with any of its forms. */
export const FIELDS: Record<string, (row: RequestRow) => (string | undefined)[]> = {
  method: ({ method }) => [method],
  'status-code': ({ status }) => (status ? [String(status), `${String(status)[0]}xx`] : []),
  domain: ({ url }) => [hostOf(url), hostOf(url).replace(/:\d+$/, '')],
  'mime-type': ({ mimeType }) => [mimeType],
  'resource-type': ({ resourceType }) => [resourceType],
  scheme: ({ url }) => [url.split(':', 1)[0]],
  protocol: ({ protocol }) => [protocol],
  priority: ({ priority = '' }) => [{ VeryHigh: 'Highest', VeryLow: 'Lowest' }[priority] ?? priority],
};

const SIZES = { '': 1, b: 1, k: 1e3, kb: 1e3, m: 1e6, mb: 1e6 };
const DURATIONS = { '': 1, ms: 1, s: 1000 };

function amountOf(value: string, units: Record<string, number>, example: string): number {
  const [, digits, unit = ''] = /^(\d+(?:\.\d+)?)([a-z]*)$/.exec(value) ?? [];
  if (!digits || !Object.hasOwn(units, unit)) throw new Error(example);
  return Number(digits) * (units[unit] ?? 1);
}

/** Each throws an example of what it takes. */
const OTHER_KEYS: Record<string, (value: string) => RowTest> = {
  is(value) {
    if (!Object.hasOwn(STATES, value)) throw new Error(Object.keys(STATES).join(', '));
    return (row) => STATES[value]?.(row) ?? false;
  },
  'larger-than'(value) {
    const size = amountOf(value, SIZES, '500, 20k, 1M');
    return ({ transferBytes, bytes }) => (transferBytes ?? bytes) > size;
  },
  'slower-than'(value) {
    const ms = amountOf(value, DURATIONS, '300ms, 2s');
    return ({ durationMs = 0 }) => durationMs > ms;
  },
};

const SEARCH_KEYS: string[] = SEARCH_FIELDS.filter((field) => field !== 'anywhere');
export const FILTER_KEYS = [...Object.keys(FIELDS), ...Object.keys(OTHER_KEYS), 'url', ...SEARCH_KEYS];

function textTest(text: string, isPattern: boolean): (content: string) => boolean {
  const [pattern, lower] = [isPattern ? RE2JS.compile(text, RE2JS.CASE_INSENSITIVE) : undefined, text.toLowerCase()];
  return (content) => pattern?.test(content) ?? content.toLowerCase().includes(lower);
}

function rowTestOf(key: string, text: string, isPattern: boolean): RowTest {
  const [fieldOf, other] = [FIELDS[key], OTHER_KEYS[key]];
  if (other) return other(text.toLowerCase());
  if (!fieldOf) {
    const has = textTest(text, isPattern);
    // Each on its own too, so that a pattern can anchor to the end of the address.
    return ({ method, url, realUrl = url, outcome }) =>
      has(url) || (realUrl !== url && has(realUrl)) || (!key && has(`${method} ${url} ${outcome}`));
  }
  const globs = text.split(',').map((glob) =>
    glob
      .split('*')
      .map((part) => RE2JS.quote(part))
      .join('.*'),
  );
  const equals = textTest(isPattern ? text : `^(?:${globs.join('|')})$`, true);
  // Rows share a few values, and a pattern is slow beside a lookup.
  const known = new Map<string, boolean>();
  return (row) =>
    fieldOf(row).some((value) => value && (known.get(value) ?? known.set(value, equals(value)).get(value)));
}

/** Every term must hold. With `everywhere`, a term without a key is looked for in headers and bodies too. */
export function parseRequestFilter(query: string, everywhere = false): RequestFilter {
  const tests: RowTest[] = [];
  const filter: RequestFilter = { matches: (row) => tests.every((test) => test(row)), searches: [] };
  for (const { source: term, negated, key: given, text, isPattern } of termsOf(query, FILTER_KEYS)) {
    const key = given.slice(0, -1);
    const lacksValue = !key && FILTER_KEYS.some((name) => text.toLowerCase() === `${name}:`);
    if (!text || lacksValue) continue;
    try {
      const test = rowTestOf(key, text, isPattern);
      if (SEARCH_KEYS.includes(key)) filter.searches.push({ field: key as SearchField, text, isPattern, negated });
      else if (everywhere && !key) filter.searches.push({ field: 'anywhere', text, isPattern, negated, inRow: test });
      else tests.push((row) => test(row) !== negated);
    } catch (error) {
      filter.problem ??= { term, reason: (error as Error).message };
    }
  }
  return filter;
}
