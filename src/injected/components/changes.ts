import type { StateChange } from '../../protocol/components';
import { topNodes, type Instance, type Slot, type Store } from './adapter';
import { format, summaryOf } from './format';
import { isObject, isOwn, isProxy } from './internals';
import { Unread, classOf, hasStateFields, isInstance, membersOf, open, unwrap } from './objects';
import { ADAPTERS, describe } from './owners';

/** A value, and what it held: state is often changed in place. */
interface Copy {
  value: unknown;
  size?: number;
  members?: Map<string, Copy>;
  isList?: boolean;
}

const MAX_ROOT_SEARCH = 100;
/** These bound the time that a snapshot adds to every action. */
const MAX_INSTANCES = { all: 600, ofOneType: 100 };
const MAX_VALUES = { all: 3000, ofOneSlot: 150 };
const MAX_MEMBERS = 30;
const MAX_DEPTH = 4;
const MAX_SHOWN = { owners: 4, values: 4, length: 60 };

let snapshot = new Map<object, Map<Slot, Copy>>();

/** Instances of other classes are seldom state, and often huge. */
const isData = (value: object) =>
  (['', 'Array', 'Map', 'Set'].includes(classOf(value)) || hasStateFields(value)) && !summaryOf(value);

function copyOf(given: unknown, budget: { left: number }, depth = 0): Copy {
  const value = unwrap(given);
  const target = depth < MAX_DEPTH && budget.left > 0 && typeof value === 'object' ? open(value) : undefined;
  const found = target && isData(target) && membersOf(target, MAX_MEMBERS);
  if (!found) return { value };
  budget.left -= found.members.length + 1;
  const members = new Map(found.members.map(([name, member]) => [name, copyOf(member, budget, depth + 1)]));
  return { value, size: found.size, members, isList: Array.isArray(target) || isInstance(target, Set) };
}

function holders(): { instances: Instance[]; stores: Store[] } {
  const nodes = topNodes(MAX_ROOT_SEARCH);
  const counts = new Map<unknown, number>();
  const [instances, stores]: [Instance[], Map<object, Store>] = [[], new Map()];
  for (const adapter of ADAPTERS) {
    const all = adapter.mounted(nodes);
    const likelyOwn = adapter.likelyOwn?.(all) ?? all;
    for (const store of adapter.stores?.(all, likelyOwn) ?? []) stores.set(store.key, store);
    for (const { instance } of likelyOwn) {
      const count = (counts.get(instance.code) ?? 0) + 1;
      counts.set(instance.code, count);
      if (count <= MAX_INSTANCES.ofOneType && instances.length < MAX_INSTANCES.all) instances.push(instance);
    }
  }
  return { instances, stores: [...stores.values()] };
}

/** Copies the app's state, before an action. False if there is none. */
export function watch(): boolean {
  const { instances, stores } = holders();
  let left = MAX_VALUES.all;
  const copy = (value: unknown, share = MAX_VALUES.ofOneSlot) => {
    const budget = { left: Math.min(left, share) };
    left -= budget.left;
    const made = copyOf(value, budget);
    left += budget.left;
    return made;
  };
  snapshot = new Map(stores.map(({ key, value }) => [key, new Map([['', copy(value, MAX_VALUES.all / 4)]])]));
  for (const instance of instances) {
    const slots = instance.slots();
    if (slots.length) snapshot.set(instance.key, new Map(slots.map(([slot, value]) => [slot, copy(value)])));
  }
  return snapshot.size > 0;
}

const text = (value: unknown) => format(value, MAX_SHOWN.length);
const isNoise = (value: unknown) => typeof value === 'function' || isInstance(value, Unread) || isInstance(value, Node);

/** Each difference, as the path below the value and a description. */
function differences(before: Copy, given: unknown, path = ''): [string, string][] {
  const value = unwrap(given);
  const found = before.members && isObject(value) && !summaryOf(open(value) ?? value) && membersOf(value, MAX_MEMBERS);
  if (!found || !before.members) {
    // Svelte wraps a nested object in a proxy when it is first read.
    const isWrapped = isObject(before.value) && isObject(value) && isProxy(value) && !isProxy(before.value);
    if (Object.is(before.value, value) || isWrapped || isNoise(value) || isNoise(before.value)) return [];
    const [from, to] = [text(before.value), text(value)];
    return [[path, from === to ? `replaced by ${to}` : `${from} → ${to}`]];
  }
  if (before.isList && found.size !== before.size) {
    const inPlace = before.value === value && !isProxy(value as object) ? ' in place' : '';
    return [[path, `${before.size} → ${found.size} items${inPlace}, now ${text(value)}`]];
  }
  const step = (name: string) => (before.isList ? `${path}[${name}]` : `${path}.${name}`);
  const current = new Map(found.members);
  const isWhole = Math.max(found.size, before.size ?? 0) <= MAX_MEMBERS;
  return [...new Set([...before.members.keys(), ...current.keys()])].flatMap((name) => {
    const old = before.members?.get(name);
    return isWhole || (old && current.has(name))
      ? differences(old ?? { value: undefined }, current.get(name), step(name))
      : [];
  });
}

/** The state that differs from the snapshot, in the user's components and in stores. */
export function changes(): StateChange[] {
  const { instances, stores } = holders();
  const all: StateChange[] = [];
  const add = (owner: StateChange['owner'], values: [string, string][]) => {
    if (values.length) all.push({ owner, values: Object.fromEntries(values.slice(0, MAX_SHOWN.values)) });
  };
  for (const { key, name, value, code } of stores) {
    const before = snapshot.get(key)?.get('');
    const changed = before ? differences(before, value) : [];
    if (changed.length && (!code || isOwn(code)))
      add(
        { name },
        changed.map(([path, change]) => [path.replace(/^\./, ''), change]),
      );
  }
  for (const instance of instances) {
    const before = snapshot.get(instance.key);
    const changed = (before && all.length < MAX_SHOWN.owners ? instance.slots() : []).flatMap(([slot, value]) => {
      const old = before?.get(slot);
      return old ? differences(old, value).map((difference) => ({ slot, difference })) : [];
    });
    const owner = changed.length ? describe(instance) : undefined;
    if (!owner) continue;
    const variables = instance.variables();
    const named = changed.flatMap(({ slot, difference: [path, change] }): [string, string][] => {
      const name = variables.find((variable) => variable.slot === slot)?.name;
      return name ? [[name + path, change]] : [];
    });
    add(owner, named);
  }
  return all.slice(0, MAX_SHOWN.owners);
}

export function forgetSnapshot(): void {
  snapshot = new Map();
}
