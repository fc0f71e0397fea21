import { internalsOf, sourceText, type Callable } from './internals';
import { GETTER, descriptorOf, prototypeOf, unwrap } from './objects';

const MAX_GETTER_DEPTH = 6;
const STEP = /\??\.([\w$]+)|\["([^"]+)"\]/g;
/** `name`, or Svelte's `$.get(name)`, and then members. */
const PATH = /^(?:(?:[\w$]+\.)?get\d*\(([\w$]+)\)|([\w$]+))((?:\??\.[\w$]+|\["[^"]+"\])*)$/;
const RETURNED = /^[^(]*\(\)\s*(?:=>\s*([^{].*)|(?:=>\s*)?\{\s*return\s+([^;]*?);?\s*\})$/s;

/** A variable that a function closes over. */
export function variableOf(code: Callable, name: string): unknown {
  return internalsOf(code)?.scopes.find(({ object }) => name in object)?.object[name];
}

/**
 * A property's value. Bundlers' exports and Svelte's props are getters that only return a variable, which is looked up
 * in their closure. Any other getter stays unread.
 */
export function peek(value: unknown, key: string, depth = 0): unknown {
  let descriptor = descriptorOf(value, key);
  for (let at = prototypeOf(value); at && !descriptor; at = prototypeOf(at)) descriptor = descriptorOf(at, key);
  if (!descriptor?.get) return descriptor?.value;
  const [, short, long] = RETURNED.exec(sourceText(descriptor.get)) ?? [];
  // webpack writes `() => (/* binding */ name)`.
  const path = (short ?? long ?? '')
    .replace(/\/\*.*?\*\//g, '')
    .replace(/^\s*\((.*)\)\s*$/s, '$1')
    .trim();
  return depth < MAX_GETTER_DEPTH ? evaluate(descriptor.get, path, depth + 1) : GETTER;
}

/** The value of a path such as `a.b["c"]` inside a function. */
export function evaluate(code: Callable, path: string, depth = 0): unknown {
  const [, signal, name = signal, steps = ''] = PATH.exec(path) ?? [];
  if (!name || !internalsOf(code)?.scopes.some(({ object }) => name in object)) return GETTER;
  let value = signal ? unwrap(variableOf(code, name)) : variableOf(code, name);
  for (const [, dotted, quoted] of steps.matchAll(STEP))
    if (value !== GETTER) value = typeof value === 'string' ? GETTER : peek(value, dotted ?? quoted ?? '', depth);
  return value;
}
