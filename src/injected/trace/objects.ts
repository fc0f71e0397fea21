import { RECORDER } from '../../protocol/trace-sites';
import { TOO_LARGE, type Recording } from './recording';

/** Reads the page's objects without running any of its getters or proxy traps. */

/** The value of an expression that was not recorded, or of a property that has a getter. */
export const UNKNOWN = Symbol.for('web-debug.unknown');

const MAX_TEXT_LENGTH = 400;
const MAX_PREVIEW_ENTRIES = 5;
const MAX_INSTANCE_FIELDS = 10;
const MAX_SEARCHED_ENTRIES = 200;

export const currentRecording = () =>
  (globalThis as unknown as Record<string, { recording?: Recording } | undefined>)[RECORDER]?.recording;
const proxyTargets = currentRecording()?.proxyTargets;

export const isObject = (value: unknown): value is object =>
  (typeof value === 'object' && value !== null) || typeof value === 'function';

/** The object behind a reactive proxy. */
export function raw<T>(value: T): T {
  let target: unknown = value;
  while (isObject(target) && proxyTargets?.has(target)) target = proxyTargets.get(target);
  return target as T;
}

export const same = (a: unknown, b: unknown) => a !== UNKNOWN && Object.is(raw(a), raw(b));

/** An own data property. */
export function peek(value: unknown, key: string): unknown {
  const object = raw(value);
  const descriptor = isObject(object) ? Object.getOwnPropertyDescriptor(object, key) : undefined;
  return descriptor && 'value' in descriptor ? descriptor.value : UNKNOWN;
}

export function entriesOf(value: unknown, limit = MAX_SEARCHED_ENTRIES): [string, unknown][] {
  const object = raw(value);
  if (!isObject(object) || object instanceof Node) return [];
  const isList = Array.isArray(object) || ArrayBuffer.isView(object);
  const keys = isList
    ? Array.from({ length: Math.min((object as unknown[]).length, limit) }, (_, at) => String(at))
    : Object.keys(object);
  return keys.slice(0, limit).map((key) => [key, peek(object, key)]);
}

/** Whether an object holds a value that passes a test, at most `depth` levels down. */
export function holds(value: unknown, test: (inner: unknown) => boolean, depth: number): boolean {
  return test(value) || (depth > 0 && entriesOf(value).some(([, inner]) => holds(inner, test, depth - 1)));
}

/** Whether equal values say anything about where one came from. */
export function isDistinctive(value: unknown): boolean {
  if (typeof value === 'string') return value.length > 1;
  return typeof value === 'number'
    ? Math.abs(value) > 2 || (Number.isFinite(value) && !Number.isInteger(value))
    : isObject(value);
}

/** A React element or a Vue virtual node. */
export function isMarkup(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return peek(value, '$$typeof') === UNKNOWN ? peek(value, '__v_isVNode') === true : isObject(peek(value, 'props'));
}

/** A DOM event, or React's wrapper of one. */
export const isEvent = (value: unknown) => raw(value) instanceof Event || peek(value, 'nativeEvent') instanceof Event;

export function textOf(value: unknown): string | undefined {
  return typeof value === 'string'
    ? value
    : typeof value === 'number' || typeof value === 'boolean'
      ? String(value)
      : undefined;
}

export function elementLabel(target: unknown): string {
  if (!(target instanceof Element)) return target instanceof Node ? target.nodeName : 'window';
  const labelled = (target as Partial<HTMLInputElement>).labels?.[0] ?? target;
  const name = (target.getAttribute('aria-label') ?? labelled.textContent ?? '').trim().replace(/\s+/g, ' ');
  const given = target.id
    ? `#${target.id}`
    : target.hasAttribute('name')
      ? `[name=${target.getAttribute('name')}]`
      : '';
  const isNamed = name && name.length <= 40 && !target.matches('textarea');
  return isNamed ? `${target.localName} ${JSON.stringify(name)}` : target.localName + given;
}

function nameOf(value: unknown): string {
  const name = peek(value, 'name');
  return typeof name === 'string' ? name : '';
}

/** The tag or the component of a React element or a Vue virtual node. */
export function tagOf(markup: unknown): string {
  const type = peek(markup, 'type');
  const compiled = peek(type, '__name');
  return typeof type === 'string' ? type : nameOf(type) || (typeof compiled === 'string' ? compiled : '');
}

function objectText(given: object, depth: number): string {
  // An Immer draft is a proxy of its own bookkeeping.
  const state = Array.isArray(given) ? peek(given, '0') : given;
  const drafted = peek(state, 'draft_') === UNKNOWN ? undefined : (peek(state, 'copy_') ?? peek(state, 'base_'));
  const object = isObject(drafted) ? drafted : given;
  if (object instanceof Node) return `<${object instanceof Element ? object.localName : object.nodeName}>`;
  if (object instanceof Date) return Number.isNaN(object.getTime()) ? 'Invalid Date' : object.toISOString();
  if (object instanceof RegExp) return `/${object.source}/${object.flags}`;
  if (object instanceof Event) return `${object.type} event`;
  if (peek(object, 'nativeEvent') instanceof Event) return preview(peek(object, 'nativeEvent'));
  if (object instanceof Map || object instanceof Set) return `${object instanceof Map ? 'Map' : 'Set'}(${object.size})`;
  if (peek(object, '__v_isRef') === true)
    return peek(object, '_value') === UNKNOWN ? 'Ref' : `Ref ${preview(peek(object, '_value'), depth)}`;
  if (object instanceof Response) return `Response ${object.status}`;
  if (isMarkup(object)) {
    return `<${tagOf(object) || '…'}>`;
  }
  const type = nameOf(peek(Object.getPrototypeOf(object), 'constructor'));
  if (object instanceof Error) return `${type}: ${preview(peek(object, 'message'))}`;
  const size = Array.isArray(object)
    ? object.length
    : ArrayBuffer.isView(object)
      ? undefined
      : Object.keys(object).length;
  // The first fields of a large instance are rarely the ones that matter.
  const isOpaque = type !== 'Object' && type !== '' && !Array.isArray(object) && (size ?? 0) > MAX_INSTANCE_FIELDS;
  const entries = depth > 0 && size && !isOpaque ? entriesOf(object, MAX_PREVIEW_ENTRIES) : [];
  const more = size === entries.length ? [] : ['…'];
  if (Array.isArray(object)) {
    if (size && !entries.length) return `Array(${size})`;
    const items = [...entries.map(([, item]) => preview(item, depth - 1)), ...more].join(', ');
    return entries.some(([, item]) => isObject(item)) || more.length ? `(${size}) [${items}]` : `[${items}]`;
  }
  const fields = [...entries.map(([key, field]) => `${key}: ${preview(field, Math.min(depth - 1, 0))}`), ...more].join(
    ', ',
  );
  return type && type !== 'Object' ? (entries.length ? `${type} {${fields}}` : type) : `{${fields}}`;
}

/** The host shortens a preview further, once it has masked the secrets in it. */
export function preview(given: unknown, depth = 2): string {
  const value = raw(given);
  if (value === UNKNOWN) return '?';
  if (value === TOO_LARGE) return '(too large to keep)';
  if (typeof value === 'string')
    return JSON.stringify(value.slice(0, MAX_TEXT_LENGTH)) + (value.length > MAX_TEXT_LENGTH ? '…' : '');
  if (typeof value === 'function') return `ƒ ${nameOf(value)}`.trim();
  if (isObject(value)) return objectText(value, depth);
  return Object.is(value, -0) ? '-0' : typeof value === 'bigint' ? `${value}n` : String(value);
}
