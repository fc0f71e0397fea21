import { link, type Answer, type Goal, type Level, type Link, type Write } from './goals';
import type { History, Step } from './history';
import { UNKNOWN, isObject, peek, raw, same, textOf } from './objects';

/** Follows a property of an object to the assignment or literal that gave it its value. */

const MUTATORS = /^(push|unshift|pop|shift|splice|sort|reverse|fill|copyWithin|set|add|delete|clear)$/;
const MAX_CHANGES = 12;

/** The key that a member expression read or wrote. */
export function keyOf(history: History, member: Step): string | undefined {
  return member.site.children.length > 1 ? textOf(history.child(member, 1)?.value) : member.site.name;
}

export interface Change extends Write {
  /** A method such as `push` has none. */
  key?: string;
}

/** What traced code did to an object, oldest first. */
export function changesTo(history: History, object: unknown): Change[] {
  const target = raw(object);
  const known = isObject(target) ? history.changes.get(target) : [];
  if (known) return known;
  const isCollection = Array.isArray(target) || target instanceof Map || target instanceof Set;
  const changes = history.withValue(object).flatMap((use): Change[] => {
    const { parent } = use.site;
    if (!parent) return [];
    const isFirst = parent.children[0] === use.site;
    const outer = parent.parent;
    const isAssigned =
      isFirst &&
      parent.kind === 'member' &&
      outer?.children[0] === parent &&
      (outer.kind === 'assign' || outer.name === 'delete');
    const isMutated =
      parent.kind === 'method' &&
      (isFirst
        ? isCollection && MUTATORS.test(parent.name)
        : parent.name === 'assign' && parent.children[1] === use.site);
    const step = isAssigned || isMutated ? history.parent(use) : undefined;
    const member = step && isAssigned ? history.child(step, 0) : undefined;
    if (!step) return [];
    return [
      member
        ? { step, key: keyOf(history, member), value: step.site.kind === 'assign' ? step.value : undefined }
        : { step, value: UNKNOWN },
    ];
  });
  history.changes.set(
    target,
    changes.sort((a, b) => a.step.seq - b.step.seq),
  );
  return changes;
}

/** When the `useMemo` callback that built an object returned it, or else 0. */
function memoizedAt(history: History, value: unknown): number {
  const frame = history.creation(value)?.frame;
  return frame && history.functionOf(frame)?.parent?.name === 'useMemo' && same(frame.result, value)
    ? frame.exitSeq
    : 0;
}

/** The changes that an object had been through by the time of a step. */
export function changeLinks(history: History, { value, seq }: Step, weight: number): Link[] {
  if (!isObject(value)) return [];
  // What a memo did to its result is reached through the memo, which is where a missed dependency shows.
  const builtAt = memoizedAt(history, value);
  const before = changesTo(history, value).filter(
    ({ step }) => step.seq < seq && (seq < builtAt || step.seq > builtAt),
  );
  const latestByKey = new Map(before.map((change) => [change.key ?? change, change]));
  return [...latestByKey.values()].slice(-MAX_CHANGES).flatMap(({ step }) => link(step, [], { weight, write: step }));
}

/** The operand of an object or array literal that a property's value came from. */
export function inLiteral(history: History, literal: Step, [level, ...rest]: Level[]): Link[] {
  const { keys, children } = literal.site;
  for (let index = children.length - 1; level && index >= 0; index--) {
    const key = keys?.[index];
    const child =
      typeof key === 'string' && key !== level.key && level.key !== undefined
        ? undefined
        : history.child(literal, index);
    if (!child) continue;
    if (child.site.kind === 'spread') {
      const spread = history.child(child, 0);
      const source = raw(spread?.value);
      const hasIt = keys
        ? typeof level.key === 'string' && isObject(source) && level.key in source
        : Array.isArray(source) && source.some((item) => same(item, level.value));
      if (hasIt) return link(spread, [keys ? level : { ...level, key: undefined }, ...rest]);
    } else if (same(child.value, level.value) || (key === level.key && level.value === UNKNOWN))
      return link(child, rest);
    else if (key === level.key) return [];
  }
  return [];
}

/** The argument of a call such as `push` or `Object.assign` that put a value into an object. */
function inMutator(history: History, call: Step, [level, ...rest]: Level[]): Link[] {
  for (const argument of level ? history.children(call).slice(1).reverse() : []) {
    if (argument && same(argument.value, level?.value)) return link(argument, rest, { write: call });
    const isCopied = call.site.name === 'assign' && argument?.site !== call.site.children[1];
    if (isCopied && typeof level?.key === 'string' && same(peek(argument?.value, level.key), level.value))
      return link(argument, [level, ...rest], { write: call });
  }
  return [];
}

/** The change as a write to one property, if it is one. */
function writeOf(history: History, change: Change, key: Level['key']): Write[] {
  if (typeof key !== 'string') return [];
  if (change.key !== undefined || change.step.site.name !== 'assign') return change.key === key ? [change] : [];
  const values = history.children(change.step).map((source) => peek(source?.value, key));
  return values
    .slice(2)
    .filter((value) => value !== UNKNOWN)
    .slice(-1)
    .map((value) => ({ step: change.step, value }));
}

/** Undefined if traced code did not give the property its value. */
export function explainProperty(history: History, { step, path }: Goal): Answer | undefined {
  const [level, ...rest] = path;
  if (!level || typeof level.key === 'symbol') return undefined;
  const changes = changesTo(history, step.value);
  const writes = changes.flatMap((change) => writeOf(history, change, level.key));
  for (const change of changes.toReversed()) {
    if (change.step.seq > step.seq) continue;
    if (change.key === undefined) {
      const links = level.key === 'length' ? [] : inMutator(history, change.step, path);
      if (links.length) return { links, writes };
    } else if (change.key === level.key || level.key === undefined) {
      if (same(change.value, level.value) || level.value === UNKNOWN)
        return { links: link(change.step, rest, { write: change.step }), writes };
      // A setter or a library has changed it since.
      if (change.key === level.key) return { links: [], writes };
    }
  }
  const creation = history.creation(step.value);
  const isLiteral = creation && /^(object|array)$/.test(creation.site.kind);
  return { links: isLiteral && level.key !== 'length' ? inLiteral(history, creation, path) : [], writes };
}
