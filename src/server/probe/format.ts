import { IncomingMessage, ServerResponse } from 'node:http';
import type { Variable } from './events';

// This file also runs under V8's side-effect check, which refuses `Array.from`, `Reflect`, `String(object)`,
// and any use of a regular expression that was made earlier.

const MAX_DEPTH = 4;
const MAX_VARIABLES = 40;
/** What is worth showing of a request. The rest is sockets and parser state. */
const REQUEST_FIELDS = ['method', 'url', 'params', 'body'];

const cut = (text: string, max: number) => (text.length > max ? `${text.slice(0, Math.max(0, max - 1))}…` : text);

/** A data property, own or inherited. No getter is called. */
export function dataOf(value: object, name: string): unknown {
  for (let holder: object | null = value; holder; holder = Object.getPrototypeOf(holder) as object | null) {
    const property = Object.getOwnPropertyDescriptor(holder, name);
    if (property) return property.value;
  }
  return undefined;
}

function kindOf(value: object): string {
  const maker = dataOf(value, 'constructor');
  const name = typeof maker === 'function' ? dataOf(maker, 'name') : undefined;
  return typeof name === 'string' ? name : 'Object';
}

/** `TypeError: message` */
export function errorTitle(error: Error): string {
  const [name, message] = [error.name, error.message] as unknown[];
  return `${typeof name === 'string' ? name : 'Error'}${typeof message === 'string' && message ? `: ${message}` : ''}`;
}

/** Objects whose data is not in their properties. */
function builtInText(value: object, kind: string): string | undefined {
  if (value instanceof Error) return errorTitle(value);
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? 'Invalid Date' : value.toISOString();
  if (value instanceof RegExp) return `/${value.source}/`;
  if (value instanceof URL) return `URL ${value.href}`;
  if (value instanceof ServerResponse) return 'ServerResponse';
  if (ArrayBuffer.isView(value)) return `${kind}(${value.byteLength} bytes)`;
  // By name, since merely reading the global `Request` makes Node load its fetch implementation.
  if (/^(Next)?Request$/.test(kind) && 'clone' in value)
    return `${kind} {${(value as Request).method} ${(value as Request).url}}`;
  if (/^(Next)?Response$/.test(kind) && 'clone' in value) return `${kind} {status: ${(value as Response).status}}`;
  return /^(Promise|Socket|TLSSocket|Server|H3Event|Weak\w+|\w*Stream|ArrayBuffer)$/.test(kind) ? kind : undefined;
}

function objectText(value: object, room: number, ancestors: object[]): string {
  const kind = kindOf(value);
  const builtIn = builtInText(value, kind);
  if (builtIn !== undefined) return builtIn;
  if (ancestors.includes(value)) return '[Circular]';
  const parts: string[] = [];
  let left = ancestors.length < MAX_DEPTH ? room : 0;
  const inner = (item: unknown) => show(item, left, [...ancestors, value]);
  /** False once there is no room. */
  const add = (text: () => string) => {
    const part = left > 0 ? text() : '…';
    parts.push(part);
    left -= part.length + 2;
    return part !== '…';
  };
  const member = (name: string) => {
    const property = Object.getOwnPropertyDescriptor(value, name);
    return property?.get ? '(getter)' : inner(property?.value);
  };
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && add(() => member(`${index}`));) index++;
    return `[${parts.join(', ')}]`;
  }
  if (value instanceof Set) {
    for (const item of value) if (!add(() => inner(item))) break;
  } else if (value instanceof Map || /^(FormData|URLSearchParams)$/.test(kind)) {
    for (const [key, item] of value as Map<unknown, unknown>) if (!add(() => `${inner(key)} => ${inner(item)}`)) break;
  } else {
    const names =
      value instanceof IncomingMessage ? REQUEST_FIELDS.filter((name) => dataOf(value, name)) : Object.keys(value);
    for (const name of names)
      if (!add(() => `${/^[\w$]+$/.test(name) ? name : JSON.stringify(name)}: ${member(name)}`)) break;
  }
  return `${kind === 'Object' ? '' : `${kind} `}{${parts.join(', ')}}`;
}

function show(value: unknown, room: number, ancestors: object[]): string {
  if (typeof value === 'string') return JSON.stringify(cut(value, Math.max(room, 20)));
  if (typeof value === 'function') return 'ƒ';
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'symbol') return `Symbol(${value.description ?? ''})`;
  if (typeof value !== 'object' || value === null) return `${value as number}`;
  try {
    return objectText(value, room, ancestors);
  } catch {
    return '[Inaccessible]';
  }
}

/** A value on one line, of about `maxLength` characters at most. */
export function valueText(value: unknown, maxLength: number): string {
  return cut(show(value, maxLength, []), maxLength + 40);
}

/** The values in a debugger's scope object, without what bundlers add. */
export function entriesOf(scope: object): [string, unknown][] {
  return Object.getOwnPropertyNames(scope)
    .filter((name) => !name.startsWith('__'))
    .slice(0, MAX_VARIABLES)
    .flatMap((name): [string, unknown][] => {
      try {
        return [[name, (scope as Record<string, unknown>)[name]]];
      } catch {
        return []; // It is not initialised yet.
      }
    });
}

export function variablesOf(scope: object, maxLength: number): Variable[] {
  return entriesOf(scope).map(([name, value]) => [name, valueText(value, maxLength)]);
}
