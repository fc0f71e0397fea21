// Reads the page's objects without running any getter or proxy trap of the page's.
import { internalsOf, isObject, isProxy, sourceText } from './internals';

/** Stands for a value that only the page's own code could produce. */
export class Unread {
  constructor(readonly text: string) {}
}

export const GETTER = new Unread('(getter)');
const NOT_COMPUTED = new Unread('(not computed)');
const VUE_DIRTY = 16;

const statefulClasses = new WeakMap<object, boolean>();

type Fields = Record<PropertyKey, unknown>;
export type Member = [name: string, value: unknown];

/** The framework that made a proxy, judging by the source of its `get` trap. */
export function makerOf(proxy: object): 'Vue' | 'Svelte' | undefined {
  const trap = sourceText(inherited(internalsOf(proxy)?.handler, 'get'));
  return trap.includes('STATE_SYMBOL') ? 'Svelte' : trap.includes('__v_raw') ? 'Vue' : undefined;
}

/** The object to read in place of a proxy. Svelte keeps values in its traps, which only look them up. */
export function open(value: unknown): object | undefined {
  if (!isObject(value) || !isProxy(value)) return isObject(value) ? value : undefined;
  return makerOf(value) === 'Svelte' ? value : open(internalsOf(value)?.target);
}

export function descriptorOf(value: unknown, key: PropertyKey): PropertyDescriptor | undefined {
  const target = open(value);
  return target && Object.getOwnPropertyDescriptor(target, key);
}

/** An own data property. */
export const own = (value: unknown, key: PropertyKey): unknown => descriptorOf(value, key)?.value;

export function prototypeOf(value: unknown): object | undefined {
  const target = open(value);
  return (target && (Object.getPrototypeOf(target) as object | null)) ?? undefined;
}

/** A data property, of the object or of a prototype. */
export function inherited(value: unknown, key: PropertyKey): unknown {
  for (let at = open(value); at; at = prototypeOf(at)) if (descriptorOf(at, key)) return own(at, key);
  return undefined;
}

/** The own property whose name or symbol starts so. */
export function byPrefix<T>(value: object, prefix: string): T | undefined {
  const key = Reflect.ownKeys(open(value) ?? {}).find((one) =>
    (typeof one === 'string' ? one : one.description)?.startsWith(prefix),
  );
  return key === undefined ? undefined : (own(value, key) as T);
}

export function nameOf(code: unknown): string {
  const name = own(code, 'displayName') ?? own(code, 'name');
  return typeof name === 'string' ? name : '';
}

/** Empty for a plain object. */
export function classOf(value: object): string {
  if (prototypeOf(value) === Object.prototype) return '';
  const name = nameOf(own(prototypeOf(value), 'constructor'));
  return name === 'Object' ? '' : name.replace(/^_(?=[A-Z])/, '');
}

export function isInstance<T>(value: unknown, type: { prototype: T }): value is T {
  for (let at = prototypeOf(value); at; at = prototypeOf(at)) if (at === type.prototype) return true;
  return false;
}

function someLink(first: unknown, next: string, test: (link: Fields) => boolean): boolean {
  for (let link = first as Fields | undefined; link; link = link[next] as Fields | undefined)
    if (test(link)) return true;
  return false;
}

interface Signal {
  value: unknown;
  isDerived: boolean;
}

const derived = (isStale: unknown, value: unknown): Signal => ({
  isDerived: true,
  value: isStale || typeof value === 'symbol' ? NOT_COMPUTED : value,
});

function vueRef(ref: Fields): Signal {
  if (own(ref, '_object')) return { value: unwrap(own(ref._object, ref._key as string)), isDerived: false };
  if (descriptorOf(ref, '_rawValue')) return { value: ref._rawValue, isDerived: false };
  // Vue 3.3, 3.4 and 3.5 each mark a stale computed value in their own way.
  const isStale =
    !descriptorOf(ref, '_value') ||
    own(ref, '_dirty') ||
    own(ref.effect, '_dirtyLevel') ||
    Number(ref.flags) & VUE_DIRTY ||
    (!ref.effect && ref._value === undefined) ||
    someLink(own(ref, 'deps'), 'nextDep', (link) => (link.dep as Fields).version !== link.version);
  return derived(isStale, ref._value);
}

function angularSignal(node: Fields): Signal {
  if (!('computation' in node)) return { value: node.value, isDerived: false };
  const isBehind = (link: Fields) => (link.producer as Fields).version !== link.lastReadVersion;
  return derived(node.dirty || someLink(node.producers, 'nextProducer', isBehind), node.value);
}

function svelteSignal(signal: Fields): Signal {
  if (!signal.fn) return { value: signal.v, isDerived: false };
  const { deps, dv, wv } = signal as { deps?: { wv: number }[]; dv?: number[]; wv: number };
  const isBehind = deps?.some((dep, at) => (dv ? dep.wv !== dv[at] : dep.wv > wv));
  return derived(!signal.reactions && isBehind, signal.v);
}

/** What a ref, signal or subject holds now. A computed value is never computed. */
export function signalOf(value: unknown): Signal | undefined {
  const target = open(value) as Fields | undefined;
  if (!target) return undefined;
  if (typeof target === 'function') {
    const node = byPrefix<Fields>(target, 'SIGNAL');
    return node && angularSignal(node);
  }
  if (own(target, '__v_isRef') === true) return vueRef(target);
  if (typeof own(target, 'wv') === 'number' && own(target, 'equals')) return svelteSignal(target);
  const isSubject = descriptorOf(target, '_value') && descriptorOf(target, 'observers');
  return isSubject ? { value: own(target, '_value'), isDerived: false } : undefined;
}

export function unwrap(value: unknown): unknown {
  const signal = signalOf(value);
  return signal ? signal.value : value;
}

/** Svelte compiles a class's `$state` fields to private ones behind getters. */
export function hasStateFields(value: unknown): boolean {
  const prototype = prototypeOf(value);
  if (!prototype || !classOf(value as object)) return false;
  const known = statefulClasses.get(prototype);
  if (known !== undefined) return known;
  const getters = Object.getOwnPropertyNames(prototype).map((name) => descriptorOf(prototype, name)?.get);
  const has = getters.some((getter) => /\bget\d*\(this\.#/.test(sourceText(getter)));
  statefulClasses.set(prototype, has);
  return has;
}

/** The first members of an object, array, map or set, and how many it has. */
export function membersOf(value: object, limit: number): { members: Member[]; size: number } | undefined {
  const target = open(value);
  if (!target) return undefined;
  const read = (name: string): Member => {
    const descriptor = descriptorOf(target, name);
    return [name, descriptor?.get ? GETTER : descriptor?.value];
  };
  if (Array.isArray(target)) {
    const size = Number(own(target, 'length'));
    return { members: Array.from({ length: Math.min(size, limit) }, (_, at) => read(String(at))), size };
  }
  const collection = [Map, Set].find((type) => isInstance<object>(target, type));
  if (collection) {
    const members: Member[] = [];
    for (const [key, item] of (collection as MapConstructor).prototype.entries.call(target)) {
      if (members.length >= limit) break;
      members.push([collection === Set || isObject(key) ? String(members.length) : String(key), item]);
    }
    return { members, size: Reflect.get(collection.prototype, 'size', target) };
  }
  if (ArrayBuffer.isView(target)) return { members: [], size: 1 };
  const fields = hasStateFields(target) ? (internalsOf(target)?.privates ?? []) : [];
  const names = Object.keys(target).filter((name) => !name.startsWith('__v_'));
  const members = [
    ...fields.map(([name, field]): Member => [name.slice(1), field]),
    ...names.slice(0, limit).map(read),
  ];
  return { members: members.slice(0, limit), size: fields.length + names.length };
}
