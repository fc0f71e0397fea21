import type { Finding, SitePosition } from '../../protocol/trace';
import type { Dependencies } from './dependencies';
import { link, wanted, type Write } from './goals';
import type { History, Step } from './history';
import { UNKNOWN, isObject, peek, preview, same } from './objects';
import { parsedJson } from './origins';
import type { Frame, Received } from './recording';
import { has, isCall, positionOf } from './sites';
import { ancestors, slice, type SliceNode } from './slice';

/** Recognises the usual causes of a wrong value among the steps that made it. */

const MAX_RACE_NODES = 150;
const MAX_RACE_CHECKS = 12;

const INITIALIZER = /^(constructor|ngOnInit|created)$/;

const isNumeric = (value: unknown) => typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value);

function typeFinding(history: History, step: Step): Finding | undefined {
  const { site, value } = step;
  if (site.kind !== 'operation' && site.kind !== 'assign' && !isCall(site)) return undefined;
  const operands = history.children(step).map((child) => child?.value);
  if (Number.isNaN(value)) {
    const isPassedOn =
      operands.some(Number.isNaN) || history.framesUnder(step).length > 0 || operands.includes(UNKNOWN);
    const isTested = site.parent && isCall(site.parent) && /\bis(NaN|Finite)$/.test(site.parent.name);
    return isPassedOn || isTested ? undefined : { kind: 'not_a_number' };
  }
  const [left, right] = operands;
  const isMixed = (isNumeric(left) && typeof right === 'number') || (typeof left === 'number' && isNumeric(right));
  if (site.name === '+' && isMixed) return { kind: 'concatenation' };
  // The old value of the target is not recorded, but it is what the result starts with.
  if (
    site.name === '+=' &&
    isNumeric(value) &&
    (typeof right === 'number' || (isNumeric(right) && value === `0${right as string}`))
  )
    return { kind: 'concatenation' };
  return /^[=!]==$/.test(site.name) && isMixed && String(left) === String(right)
    ? { kind: 'mixed_comparison' }
    : undefined;
}

/** The list of dependencies that a hook was given along with a function, or with one that this is inside. */
function dependencyList(history: History, frame: Frame, scope: Frame): SitePosition | undefined {
  for (let at: Frame | undefined = frame; at && at !== scope; at = at.parent) {
    const site = history.functionOf(at);
    const call = site?.parent;
    const list = call?.children[2];
    if (call && isCall(call) && call.children[1] === site && list?.kind === 'array') return positionOf(list);
  }
  return undefined;
}

/** A memo or an effect read a variable that has another value in a later render of the same component. */
function missedDependency(history: History, node: SliceNode): Finding | undefined {
  const { site, frame, value } = node.step;
  if (site.kind !== 'variable' || !site.binding?.owner || typeof value === 'function') return undefined;
  const { binding } = site;
  const scope = history.scopeOf(binding, frame);
  const listAt = dependencyList(history, frame, scope);
  if (!listAt) return undefined;
  const above = [...ancestors(node)];
  const later = above.findLast(({ step }) => step.frame.site === scope.site && step.frame.seq > scope.seq)?.step.frame;
  // An earlier run of the same function is history, and an effect that sets what it reads is up to date.
  if (!later || above.some(({ step }) => step.site === site)) return undefined;
  const assigned = history.assignments(binding, later).at(-1);
  const now = assigned
    ? assigned.path.reduce((inner, key) => peek(inner, key ?? ''), assigned.step.value)
    : later.args[binding.parameter];
  const isOwnResult = above.some((one) => one.step.frame === later && one.step.site.binding === binding);
  const isRebuilt = isObject(now) && assigned !== undefined && !assigned.path.length;
  const ranAgain = history.callsOf(history.functionOf(frame) ?? site).some(({ parent }) => parent === later);
  if (
    now === UNKNOWN ||
    same(now, value) ||
    isOwnResult ||
    isRebuilt ||
    ranAgain ||
    (!assigned && binding.parameter < 0)
  )
    return undefined;
  return { kind: 'stale', cause: 'dependencies', was: preview(value), now: preview(now), listAt };
}

/** `useState(props.value)` keeps the first value that it was given. */
function keptInitialValue(history: History, node: SliceNode): Finding | undefined {
  const { step, path, answer } = node;
  const [first] = answer.links;
  if (
    !answer.writes ||
    answer.writes.length ||
    first?.step.site.parent !== step.site ||
    first.step.frame === step.frame
  )
    return undefined;
  const now = history.child(step, 1)?.value;
  const was = path[0]?.value;
  if (now === UNKNOWN || isObject(now) || same(now, was)) return undefined;
  return { kind: 'stale', cause: 'initial', was: preview(was), now: preview(now) };
}

/** `const { count } = store` keeps the value that the store's ref has at that moment. */
function unwrapsRef({ step, path: [level] }: SliceNode): boolean {
  const held = typeof level?.key === 'string' ? peek(step.value, level.key) : undefined;
  return step.site.assigns !== undefined && peek(held, '__v_isRef') === true && !same(held, level?.value);
}

/** The source was written between the time it was read and the time its value was used, and the reader never saw that. */
function staleRead(history: History, node: SliceNode): { at: SliceNode; finding: Finding } | undefined {
  const { writes } = node.answer;
  const was = node.path.length ? node.path[0]?.value : node.step.value;
  if (!writes?.length) return undefined;
  const above = [...ancestors(node)];
  // What a constructor stores is usually meant to follow its source, and what a handler stores is meant as a copy.
  const store = above.find(
    ({ write }) => write && !INITIALIZER.test(history.functionOf(write.frame)?.name ?? ''),
  )?.write;
  const onPath = new Set(above.map((one) => one.write));
  const isMissed = ({ step }: Write) => step.seq > node.step.seq && step.seq < (store?.seq ?? Infinity);
  const missed = writes.findLast(isMissed);
  if (!missed || onPath.has(missed.step) || same(missed.value, was) || (missed.value === UNKNOWN && store))
    return undefined;
  // Changing a source just before using what was read from it is usually meant.
  if (store && missed.step.frame === store.frame && !writes.some(({ step }) => step === store)) return undefined;
  // `cache || (cache = …)` fills what it found empty.
  const guard = history.guard(missed.step);
  if (was == null && guard && [node.step, node.parent?.step].includes(guard)) return undefined;
  const readers = [node];
  for (const one of above) {
    if (!same(wanted(one), wanted(node))) break;
    readers.push(one);
    if (one.write) break;
  }
  const sawIt = ({ step, path }: SliceNode) =>
    history
      .passes(step.site)
      .some(({ seq, value }) => seq > missed.step.seq && (path.length > 0 || !same(value, step.value)));
  const blind = readers.find((one) => has(one.step.site, 'recorded') && !sawIt(one));
  if (!blind) return undefined;
  const { site, frame } = blind.step;
  const scope = site.binding ? history.scopeOf(site.binding, frame) : frame;
  const listAt = store ? undefined : dependencyList(history, frame, scope);
  const cause = scope === frame || !site.binding?.owner ? 'copy' : listAt ? 'dependencies' : 'closure';
  const changedAt = missed.step.site.line ? positionOf(missed.step.site) : undefined;
  // What is derived from the source would have followed it, had its value not been taken out of its ref.
  const copy = cause === 'copy' ? above.find((one) => unwrapsRef(one) && !sawIt(one)) : undefined;
  if (copy && !readers.includes(copy))
    return { at: copy, finding: { kind: 'stale', cause, was: preview(copy.path[0]?.value), now: '?', changedAt } };
  return {
    at: blind,
    finding: {
      kind: 'stale',
      cause,
      was: preview(was),
      now: preview(missed.value),
      changedAt,
      listAt,
    },
  };
}

/** The response that a written value came from. */
function responseBehind(dependencies: Dependencies, { step, source }: Write): Received | undefined {
  const nodes = slice(dependencies, link(source?.step ?? step), undefined, MAX_RACE_NODES);
  const origins = nodes.flatMap((node) =>
    node.isDirect || node.identityOnly ? (dependencies.origins.ofValue(wanted(node)) ?? node.origin ?? []) : [],
  );
  const received = origins.flatMap((origin) =>
    origin.kind === 'response' ? (dependencies.origins.receivedBy.get(origin) ?? []) : [],
  );
  return received.reduce<Received | undefined>(
    (latest, one) => (one.seq > (latest?.seq ?? 0) ? one : latest),
    undefined,
  );
}

/** A write that was set in motion before the one that it overwrote. */
function race(dependencies: Dependencies, write: Write, overwritten: Write): Finding | undefined {
  if (same(write.value, overwritten.value)) return undefined;
  const [older, newer] = [write, overwritten].map((one) => responseBehind(dependencies, one));
  const { history } = dependencies;
  const waited = (frame: Frame | undefined): Frame | undefined =>
    !frame || frame.waitedAt
      ? frame
      : history.callSite(frame)
        ? waited(frame.caller)
        : history.functionOf(frame)?.parent?.name.match(/^(then|subscribe|setTimeout)$/)
          ? frame.parent
          : undefined;
  const [first, second] = [waited(write.step.frame), waited(overwritten.step.frame)];
  const [began, otherBegan] =
    older?.request && newer?.request
      ? [older.request.seq, newer.request.seq]
      : first?.site === second?.site
        ? [first?.seq, second?.seq]
        : [];
  if (began === undefined || otherBegan === undefined || began >= otherBegan) return undefined;
  return {
    kind: 'race',
    overwritten: preview(overwritten.value),
    older: older && parsedJson(older),
    newer: newer && parsedJson(newer),
  };
}

export function addFindings(dependencies: Dependencies, nodes: SliceNode[]): void {
  const { history } = dependencies;
  const checked = new Set<Step>();
  const add = (node: SliceNode, finding: Finding | undefined) => {
    if (finding && !node.findings.some(({ kind }) => kind === finding.kind)) node.findings.push(finding);
  };
  for (const node of nodes) {
    if (node.relation === 'caller') continue;
    add(node, typeFinding(history, node.step));
    if (node.weight < 0.3) continue;
    add(node, missedDependency(history, node) ?? keptInitialValue(history, node));
    const stale = staleRead(history, node);
    if (stale) add(stale.at, stale.finding);

    const step = node.write ?? (node.parent || node.step.site.kind !== 'assign' ? undefined : node.step);
    if (!step || checked.has(step) || checked.size >= MAX_RACE_CHECKS) continue;
    const known = node.parent?.answer.writes ?? [];
    const writes: Write[] = known.some((one) => one.step === step)
      ? known
      : history.passes(step.site).map((one) => ({ step: one, value: one.value }));
    const write = writes.find((one) => one.step === step);
    const overwritten = writes.findLast((one) => one.step.site === step.site && one.step.seq < step.seq);
    const isLatest = ![...ancestors(node)].some((one) => one.write?.site === step.site);
    if (!write || !overwritten || !isLatest || (writes !== known && !sameTarget(history, step, overwritten.step)))
      continue;
    checked.add(step);
    add(node, race(dependencies, write, overwritten));
  }
}

function sameTarget(history: History, a: Step, b: Step): boolean {
  const [first, second] = [a, b].map((step) => history.child(step, 0));
  return (
    first?.site.kind === 'member' &&
    second !== undefined &&
    same(history.child(first, 0)?.value, history.child(second, 0)?.value)
  );
}
