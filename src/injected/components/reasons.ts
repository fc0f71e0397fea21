import type { Reason } from './adapter';
import { isObject, isProxy } from './internals';
import { membersOf, own, type Member } from './objects';

const MAX_COMPARED = 50;

function hasSameMembers(before: unknown, after: unknown): boolean {
  if (!isObject(before) || !isObject(after) || isProxy(before) || isProxy(after)) return false;
  const isPlain = [Object.prototype, Array.prototype].includes(Object.getPrototypeOf(after) as never);
  const [old, current] = [before, after].map((value) => (isPlain ? membersOf(value, MAX_COMPARED) : undefined));
  if (!current || current.size !== old?.size || current.size > MAX_COMPARED) return false;
  return current.members.every(([name, value]) => Object.is(own(before, name), value));
}

/** How a value that is no longer identical differs. */
export function changeText(name: string, before: unknown, after: unknown): string {
  if (typeof before === 'function' && typeof after === 'function') return `${name} is a new function`;
  if (!hasSameMembers(before, after)) return `${name} changed`;
  return `${name} is a new ${Array.isArray(after) ? 'array' : 'object'} with the same contents`;
}

export function propReasons(before: Member[], after: Member[]): Reason[] {
  const [old, current] = [new Map(before), new Map(after)];
  return [...new Set([...current.keys(), ...old.keys()])]
    .filter((name) => !Object.is(old.get(name), current.get(name)))
    .map((name) => ({ text: changeText(name, old.get(name), current.get(name)), byParent: true }));
}
