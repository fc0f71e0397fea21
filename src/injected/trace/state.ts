import { AWAITED, link, type Answer, type Goal, type Level, type Write } from './goals';
import { firstFrom, type History, type Step } from './history';
import { UNKNOWN, isObject, peek, raw, same } from './objects';
import { changesTo } from './properties';
import type { Frame } from './recording';
import { isCall, type Site } from './sites';

/**
 * Follows state that a library keeps. Its reads and writes are tied together by an object that both use: the setter of
 * `useState`, a signal, a ref or a store.
 */

const SUPERSEDED_WEIGHT = 0.5;

/** The functions written in an argument, or named by it. */
function functionsIn(site: Site | undefined): Site[] {
  if (site?.kind === 'function') return [site];
  if (site?.kind === 'object') return site.children.filter((child): child is Site => child?.kind === 'function');
  const declared = site?.binding?.writes.map((write) => write.site) ?? [];
  return declared.filter(({ kind }) => kind === 'function');
}

/** The calls of the functions that a call was given, whenever they ran. Other passes of it gave the same functions. */
export function callbacksOf(history: History, call: Step): Frame[] {
  const frames = call.site.children
    .slice(1)
    .flatMap(functionsIn)
    .flatMap((site) => history.callsOf(site));
  return frames.sort((a, b) => a.seq - b.seq);
}

/** What a call such as `setCount(next)`, `count.update(fn)` or `.then(setCount)` stores. */
function writesOf(history: History, call: Step, handle: Step): Write[] {
  const [head, ...args] = history.children(call);
  if (call.site.name === 'then') return head ? [{ step: call, value: UNKNOWN, source: { step: head, path: [] } }] : [];
  const given = args.find((argument) => argument?.site !== handle.site);
  if (!given || (given.site.kind !== 'function' && typeof given.value !== 'function'))
    return [{ step: call, value: given ? given.value : UNKNOWN, source: given && { step: given, path: [] } }];
  const updates = callbacksOf(history, call).filter(({ parent }) => parent === call.frame);
  const exits = [...updates, ...history.framesUnder(call)].flatMap((frame) => history.exit(frame) ?? []);
  // React may call an updater twice, and later than it was given.
  const next = history.passes(call.site).find(({ frame, seq }) => frame === call.frame && seq > call.seq);
  const previous = history.latest(call.site, call.frame, call.seq);
  const own = next || previous ? exits.filter(({ seq }) => seq > (previous?.seq ?? 0)) : exits;
  return own.length
    ? own.map((exit) => ({ step: call, value: exit.value, source: { step: exit, path: [] } }))
    : [{ step: call, value: UNKNOWN }];
}

/** A template assigns to a ref through the object that holds it, as in `$setup.count = 2`. */
function writesThroughHolder(history: History, handle: unknown): Write[] {
  if (peek(handle, '__v_isRef') !== true) return [];
  return history.withValue(handle).flatMap((use) => {
    const { parent } = use.site;
    const name = parent?.kind === 'object' ? parent.keys?.[parent.children.indexOf(use.site)] : undefined;
    const holder = name ? history.parent(use)?.value : undefined;
    return name && same(peek(holder, name), handle) ? changesTo(history, holder).filter(({ key }) => key === name) : [];
  });
}

function writesThrough(history: History, handle: unknown, isWrite: (call: Site, index: number) => boolean): Write[] {
  const calls = history.withValue(handle).flatMap((use) => {
    const { parent } = use.site;
    const call =
      parent && isCall(parent) && isWrite(parent, parent.children.indexOf(use.site)) ? history.parent(use) : undefined;
    return call ? writesOf(history, call, use) : [];
  });
  const assigned = changesTo(history, handle).filter(({ key }) => key === 'value');
  return [...calls, ...assigned, ...writesThroughHolder(history, handle)].sort((a, b) => a.step.seq - b.step.seq);
}

/** The first value, as given to `signal(0)` or returned to `computed(fn)`. */
function initialValue(history: History, creation: Step | undefined, read: Step, [level, ...rest]: Level[]) {
  if (!creation || !isCall(creation.site)) return [];
  // Destructuring reads a property, and so computes it, after its object has been recorded.
  const steps = history.stepsIn(read.frame);
  const next = steps[firstFrom(steps, read.seq + 1)]?.seq ?? Infinity;
  const isInTime = ({ seq, caller }: Frame) => seq < read.seq || (caller === read.frame && seq < next);
  const exits = callbacksOf(history, creation).filter(
    (frame) => (frame.parent === creation.frame || frame.parent === history.recording.top) && isInTime(frame),
  );
  const given = [...history.children(creation).slice(1), ...exits.map((frame) => history.exit(frame))];
  const equal = given.findLast((step) => step && same(step.value, level?.value));
  // An async computed value holds what its function's promise resolved to.
  const promised = exits.length && given.at(-1)?.value instanceof Promise ? given.at(-1) : undefined;
  return equal ? link(equal, rest) : link(promised, [], { inferred: true });
}

function follow(history: History, read: Step, path: Level[], writes: Write[], creation: Step | undefined): Answer {
  const [level, ...rest] = path;
  const earlier = writes.filter(({ step }) => step.seq < read.seq);
  const write = earlier.findLast(({ value }) => value === UNKNOWN || same(value, level?.value));
  if (!write) {
    const initial = initialValue(history, creation, read, path);
    const last = earlier.at(-1)?.step;
    // A reducer turns what it is sent into something else.
    return {
      links: initial.length || !last ? initial : link(last, [], { write: last, relation: 'choice', weight: 0.9 }),
      writes: initial.length || last ? writes : undefined,
    };
  }
  const isResolved = write.step.site.name === 'then';
  const inner = isResolved
    ? [{ key: AWAITED, value: level?.value } as const, ...rest]
    : write.source || write.value !== UNKNOWN
      ? rest
      : [];
  return { links: link(write.source?.step ?? write.step, inner, { write: write.step }), writes };
}

/** Setting state to the value that it has renders nothing, so the write that kept the value can be later than its last read. */
function withRepeatedWrite(answer: Answer, { step: read, path: [level, ...rest] }: Goal, writes: Write[]): Answer {
  const later = writes.filter(({ step }) => step.seq > read.seq);
  const last = later.at(-1);
  if (!last?.source || !later.every(({ value }) => same(value, level?.value))) return answer;
  const earlier = answer.links.map((one) => ({ ...one, weight: one.weight * SUPERSEDED_WEIGHT }));
  return { links: [...link(last.source.step, rest, { write: last.step }), ...earlier], writes };
}

/** The state in a ref or signal that a property holds, as when a template reads `count` for `count.value`. */
export function explainHandle(
  history: History,
  handle: unknown,
  read: Step,
  path: Level[],
  reader?: string,
): Answer | undefined {
  const creation = history.creation(handle);
  if (!creation || !isCall(creation.site)) return undefined;
  const isWrite = (call: Site, index: number) =>
    index === 0
      ? call.kind === 'method' && /^(set|update|next)$/.test(call.name)
      : index === 1 && reader !== undefined && call.name !== reader && !/^(get|tag\w*|snapshot)$/.test(call.name);
  return follow(history, read, path, writesThrough(history, handle, isWrite), creation);
}

/** Undefined if the call reads no state. */
export function explainState(history: History, { step, path }: Goal): Answer | undefined {
  const [head, ...args] = history.children(step);
  const setter = peek(step.value, '1');
  if (Array.isArray(raw(step.value)) && typeof setter === 'function' && path[0]?.key === '0') {
    const isWrite = (call: Site, index: number) => (index === 0 ? call.kind === 'call' : call.name === 'then');
    const first = history.passes(step.site).find(({ value }) => peek(value, '1') === setter);
    const writes = writesThrough(history, setter, isWrite);
    return withRepeatedWrite(follow(history, step, path, writes, first), { step, path }, writes);
  }
  const value = [{ key: undefined, value: step.value }, ...path];
  const collection = raw(head?.value);
  if (collection instanceof Map && step.site.name === 'get') {
    const sets = changesTo(history, collection).filter(
      (change) => change.step.site.name === 'set' && same(history.child(change.step, 1)?.value, args[0]?.value),
    );
    const writes = sets.flatMap((set) => {
      const given = history.child(set.step, 2);
      return given ? [{ step: set.step, value: given.value, source: { step: given, path: [] } }] : [];
    });
    return follow(history, step, value, writes, undefined);
  }
  if (!args.length)
    return explainHandle(
      history,
      step.site.kind === 'method' ? peek(head?.value, step.site.name) : head?.value,
      step,
      value,
    );
  const handle = args.length === 1 ? raw(args[0]?.value) : undefined;
  return isObject(handle) && !Array.isArray(handle) && !(handle instanceof Node)
    ? explainHandle(history, handle, step, value, step.site.name)
    : undefined;
}
