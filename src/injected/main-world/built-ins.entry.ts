import { BUILT_INS, GLOBAL_NAMES, type BuiltIns } from '../../protocol/built-ins';

const WITH_STATICS = ['Object', 'Array', 'ArrayBuffer', 'String', 'Number', 'Date', 'JSON', 'Math', 'Reflect'];
const WITH_METHODS = (
  'Object Array String Number Boolean Function Date RegExp Error Promise Map Set WeakMap WeakSet ' +
  'EventTarget Node Element Document NodeList DOMTokenList Performance'
).split(' ');

const { apply, defineProperty, deleteProperty, getOwnPropertyDescriptor, getPrototypeOf, ownKeys, setPrototypeOf } =
  Reflect;

/** A property as it was, or without a `descriptor` as absent. Linked, since a page can break arrays too. */
interface Property {
  owner: object;
  key: PropertyKey;
  descriptor: PropertyDescriptor | undefined;
  next: Property | undefined;
}

function descriptorOf(owner: object, key: PropertyKey): PropertyDescriptor | undefined {
  const descriptor = getOwnPropertyDescriptor(owner, key);
  // A page may give Object.prototype a `get` or a `value`.
  if (descriptor) setPrototypeOf(descriptor, null);
  return descriptor;
}

function put({ owner, key, descriptor }: Property): void {
  if (descriptor) defineProperty(owner, key, descriptor);
  else deleteProperty(owner, key);
}

function methodsOf(owners: object[]): Property | undefined {
  let list: Property | undefined;
  for (const owner of owners) {
    if (owner !== Date.prototype && owner !== globalThis.Performance?.prototype)
      list = { owner, key: 'toJSON', descriptor: undefined, next: list };
    for (const key of ownKeys(owner)) {
      const descriptor = descriptorOf(owner, key);
      if (typeof descriptor?.value === 'function' && (key !== 'toJSON' || owner === Date.prototype))
        list = { owner, key, descriptor, next: list };
    }
  }
  return list;
}

/** Notes the built-ins before the page's scripts run. In a page that has run already, it still hides `toJSON`. */
export function capture(): void {
  const scope = globalThis as unknown as Record<string, { prototype: object } | undefined>;
  if (scope[BUILT_INS]) return;
  const globals = {} as typeof globalThis;
  for (const name of GLOBAL_NAMES) {
    const value = scope[name];
    // A worker gets the web's globals only as its script starts.
    defineProperty(globals, name, { get: () => value ?? scope[name] });
  }
  const iterators = [[], new Map(), new Set()].map((items) => getPrototypeOf(items[Symbol.iterator]()));
  const owners = [...WITH_STATICS.map((name) => scope[name]), ...WITH_METHODS.map((name) => scope[name]?.prototype)];
  const methods = methodsOf([...owners, ...iterators].filter((owner) => owner != null));
  const base = Object.prototype;
  const { keys } = Object;

  const run: BuiltIns['run'] = (task) => {
    let replaced: Property | undefined;
    const swap = (native: Property) => {
      const { owner, key } = native;
      replaced = { owner, key, descriptor: descriptorOf(owner, key), next: replaced };
      put(native);
    };
    // What a page adds to Object.prototype shows in every `for in` loop and property descriptor.
    const added = keys(base);
    for (let at = 0; at < added.length; at++)
      swap({ owner: base, key: added[at] as string, descriptor: undefined, next: undefined });
    for (let method = methods; method; method = method.next) {
      const now = getOwnPropertyDescriptor(method.owner, method.key);
      if (method.descriptor ? now?.value !== method.descriptor.value : now) swap(method);
    }
    const restore = () => {
      for (; replaced; replaced = replaced.next) put(replaced);
    };
    // A script that is terminated skips its `finally`.
    if (replaced) apply(globals.setTimeout, globalThis, [restore]);
    try {
      return apply(task, undefined, [globals]) as ReturnType<typeof task>;
    } finally {
      restore();
    }
  };
  defineProperty(globalThis, BUILT_INS, { value: { run } satisfies BuiltIns });
}
