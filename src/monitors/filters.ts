import { invalidArgs } from '../base/errors';
import { compilePattern } from '../base/pattern';
import { quote } from '../base/text';
import type { Level, MessageRecord, MessageType, RequestRecord } from '../protocol/monitor';
import type { RequestType } from './settings';

export interface Range {
  min?: number;
  max?: number;
}

export interface Filters {
  time_range?: { start?: string; end?: string; last?: string };
  network?: {
    url_pattern?: string;
    methods?: string[];
    status_codes?: Range;
    request_types?: RequestType[];
    resource_types?: string[];
    request_size?: Range;
    response_time?: Range;
    response_headers?: Record<string, string>;
  };
  console?: { levels?: Level[]; contains?: string; pattern?: string };
  errors?: { types?: MessageType[]; message_pattern?: string };
}

type Logged = Pick<MessageRecord, 'time' | 'level' | 'text'>;
type Test<T> = (value: T) => boolean;
/** Filters see what a result would show, so that they cannot be used to guess a secret. */
type Mask = <T>(value: T) => T;

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const INCLUDED_IN: Partial<Record<MessageType, MessageType>> = { promise: 'javascript', cors: 'network' };

function all<T>(...tests: (Test<T> | undefined | false | '' | 0)[]): Test<T> {
  const present = tests.filter((test) => typeof test === 'function');
  return (value) => present.every((test) => test(value));
}

function matching<T>(pattern: string | undefined, field: string, read: (value: T) => string): Test<T> | undefined {
  if (!pattern) return undefined;
  const test = compilePattern(pattern, `filters.${field}`);
  return (value) => test(read(value));
}

function among<T>(
  names: string[] | undefined,
  read: (value: T) => (string | false | undefined)[],
): Test<T> | undefined {
  if (!names?.length) return undefined;
  const wanted = new Set(names.map((name) => name.toLowerCase()));
  return (value) => read(value).some((name) => name && wanted.has(name.toLowerCase()));
}

function between<T>(
  range: Range | undefined,
  field: string,
  read: (value: T) => number | undefined,
): Test<T> | undefined {
  if (range?.min === undefined && range?.max === undefined) return undefined;
  const { min = -Infinity, max = Infinity } = range;
  if (min > max) throw invalidArgs(`filters.${field} ends before it starts`, 'Give the lower bound first.');
  return (value) => {
    const amount = read(value);
    return amount !== undefined && amount >= min && amount <= max;
  };
}

function parseTime(text: string | undefined, field: string): number | undefined {
  if (text === undefined) return undefined;
  const [, day] = /^\d{4}-\d\d-(\d\d)(?:$|[T ]\d\d:\d\d)/i.exec(text) ?? [];
  const dayExists = day !== undefined && new Date(text.slice(0, 10)).getUTCDate() === Number(day);
  if (dayExists && !Number.isNaN(Date.parse(text))) return Date.parse(text);
  throw invalidArgs(
    `filters.time_range.${field} ${quote(text, 60)} is not a time`,
    'Give ISO 8601, such as 2026-01-31T09:30:00Z.',
  );
}

export function timeFilter({ time_range: range = {} }: Filters, now = Date.now()): Test<{ time: number }> {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(ms|[smhd])$/i.exec(range.last?.trim() ?? '') ?? [];
  if (range.last !== undefined && !amount) {
    throw invalidArgs(
      `filters.time_range.last ${quote(range.last, 60)} is not a duration`,
      'Give a number and a unit, such as 30s, 5m, 1h or 1d.',
    );
  }
  const earliest = now - Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0);
  const bounds = { min: parseTime(range.start, 'start'), max: parseTime(range.end, 'end') };
  return all(
    between(bounds, 'time_range', ({ time }) => Math.floor(time)),
    amount && (({ time }) => time >= earliest),
  );
}

export function consoleFilter(filters: Filters, mask: Mask): Test<Logged> {
  const { levels, contains, pattern } = filters.console ?? {};
  const part = contains?.toLowerCase();
  return all<Logged>(
    timeFilter(filters),
    among(levels, ({ level }) => [level]),
    part && (({ text }) => mask(text).toLowerCase().includes(part)),
    matching(pattern, 'console.pattern', ({ text }) => mask(text)),
  );
}

export function errorFilter(filters: Filters, mask: Mask): Test<MessageRecord> {
  const { types, message_pattern } = filters.errors ?? {};
  return all<MessageRecord>(
    timeFilter(filters),
    among(types, ({ type }) => [type, INCLUDED_IN[type]]),
    matching(message_pattern, 'errors.message_pattern', ({ text }) => mask(text)),
  );
}

export function requestFilter(filters: Filters, mask: Mask): Test<RequestRecord> {
  const wanted = filters.network ?? {};
  const hasHeader = ([name, part]: [string, string]): Test<RequestRecord> => {
    const key = name.toLowerCase();
    return ({ responseHeaders }) =>
      Object.hasOwn(responseHeaders, key) &&
      String(mask({ [key]: responseHeaders[key] })[key])
        .toLowerCase()
        .includes(part.toLowerCase());
  };
  return all<RequestRecord>(
    timeFilter(filters),
    among(wanted.methods, ({ method }) => [method]),
    among(wanted.resource_types, ({ resourceType }) => [resourceType]),
    among(wanted.request_types, ({ failed, status }) => [
      'request',
      status !== undefined && 'response',
      failed && 'failed',
    ]),
    between(wanted.status_codes, 'network.status_codes', ({ status }) => status),
    between(wanted.request_size, 'network.request_size', ({ requestBytes }) => requestBytes),
    between(wanted.response_time, 'network.response_time', ({ durationMs }) => durationMs),
    ...Object.entries(wanted.response_headers ?? {}).map(hasHeader),
    matching(wanted.url_pattern, 'network.url_pattern', ({ url }) => mask(url)),
  );
}
