import { link, type Link } from './goals';
import type { History, Step } from './history';
import { holds, isMarkup, isObject, peek, preview, raw, same, textOf } from './objects';
import type { Frame } from './recording';
import { isRender } from './renders';
import { descendants, has, isCall } from './sites';

/** Finds the conditions that left items out of a list. */

const MAX_EXAMPLES = 8;

function asDropped(step: Step | undefined, count: number, of: number, item: unknown): Link[] {
  return link(step, [], {
    relation: 'condition',
    weight: 1,
    finding: { kind: 'dropped', count, of, example: item === undefined ? undefined : preview(item, 1) },
  });
}

/** The test that made a function return nothing, or else the `return` itself. */
function reasonFor(history: History, frame: Frame): Step | undefined {
  const exit = history.exit(frame);
  const isPlain = exit && (exit.site.children[0]?.kind ?? 'literal') === 'literal';
  return (isPlain && history.guard(exit)) || exit;
}

// Vue renders a comment in place of an element whose `v-if` is false.
const showsNothing = (result: unknown) =>
  result == null || result === false || (isMarkup(result) && peek(result, 'children') === 'v-if');

/** The passes of a `filter` that said no, and those of a `map` that rendered nothing. */
export function droppedByCallback(history: History, call: Step, frames: Frame[]): Link[] {
  const isFilter = call.site.name === 'filter';
  const rendersList =
    Array.isArray(raw(call.value)) && frames.some(({ result }) => isMarkup(result) && !showsNothing(result));
  const dropped = isFilter
    ? frames.filter(({ result }) => !result)
    : rendersList
      ? frames.filter(({ result }) => showsNothing(result))
      : [];
  return dropped
    .slice(0, MAX_EXAMPLES)
    .flatMap((frame) => asDropped(reasonFor(history, frame), dropped.length, frames.length, frame.args[0]));
}

/** The object that a test was about. */
function subjectOf(history: History, test: Step): unknown {
  const reads = descendants(test.site).flatMap((site) =>
    site.kind === 'variable' && site.binding?.owner ? (history.latest(site, test.frame, test.seq) ?? []) : [],
  );
  return reads.find(({ value }) => isObject(value) && typeof value !== 'function')?.value;
}

/** The passes of a loop in which a test kept a call such as `push` from running. */
export function droppedByGuard(history: History, call: Step): Link[] {
  if (!/^(push|unshift|add|append|appendChild)$/.test(call.site.name)) return [];
  const loop = history.callSite(call.frame);
  const frames = new Set(loop ? [call.frame, ...history.framesUnder(loop)] : [call.frame]);
  const links: Link[] = [];
  for (let test = history.guard(call); test; test = history.guard(test)) {
    if (!has(test.site, 'test') || has(test.site, 'loop') || has(test.site, 'switch')) continue;
    const passed = Boolean(test.value);
    const passes = history.passes(test.site).filter(({ frame }) => frames.has(frame));
    const dropped = passes.filter(({ value }) => Boolean(value) !== passed);
    links.push(
      ...dropped
        .slice(0, MAX_EXAMPLES)
        .flatMap((step) => asDropped(step, dropped.length, passes.length, subjectOf(history, step))),
    );
  }
  return links;
}

/** For a text that is not on the page: the tests that last turned away an item that has it. */
export function rejectionsOf(history: History, text: string): Link[] {
  const known = new Map<unknown, boolean>();
  const hasText = (value: unknown) => {
    const found =
      known.get(value) ??
      (!Array.isArray(raw(value)) && holds(value, (inner) => textOf(inner)?.includes(text) === true, 2));
    known.set(value, found);
    return found;
  };
  const bySite = new Map<unknown, Link[]>();
  for (const frame of history.frames) {
    const call = history.callSite(frame);
    const isFilter = call?.site.name === 'filter';
    const returnedNothing =
      frame.result !== undefined &&
      showsNothing(frame.result) &&
      (isRender(history, frame) || call?.site.name === 'map');
    const item = isFilter || returnedNothing ? frame.args.find(hasText) : undefined;
    if (item === undefined) continue;
    const siblings = call ? history.framesUnder(call) : [frame];
    const count = siblings.filter(({ result }) => (isFilter ? !result : showsNothing(result))).length;
    bySite.set(
      frame.site,
      isFilter && frame.result ? [] : asDropped(reasonFor(history, frame), count, siblings.length, item),
    );
  }
  const adds = history.steps.filter(({ site }) => site.kind === 'method' && site.guard && has(site, 'statement'));
  for (const add of new Map(adds.map((step) => [step.site, step])).values())
    bySite.set(
      add.site,
      droppedByGuard(history, add).filter(({ step }) => hasText(subjectOf(history, step))),
    );
  const tests = [...bySite.values()].flat();
  return tests.length ? tests : lostByCall(history, hasText);
}

/** The first call, such as a `slice` or a function that removes duplicates, whose list no longer has an item that it was given. */
function lostByCall(history: History, hasText: (item: unknown) => boolean): Link[] {
  const itemsOf = (step: Step | undefined) =>
    Array.isArray(raw(step?.value)) ? (raw(step?.value) as unknown[]) : undefined;
  const latest = new Map<unknown, Step>();
  for (const step of history.steps)
    if (isCall(step.site) && step.site.name !== 'map' && itemsOf(step)) latest.set(step.site, step);
  for (const step of [...latest.values()].sort((a, b) => a.seq - b.seq)) {
    const kept = itemsOf(step) ?? [];
    const given = history
      .children(step)
      .map(itemsOf)
      .find(
        (items) =>
          items?.some(hasText) &&
          items.length > kept.length &&
          kept.every((one) => items.some((item) => same(item, one))),
      );
    if (!given || kept.some(hasText)) continue;
    const [own] = step.site.kind === 'call' ? history.framesUnder(step) : [];
    return asDropped((own && history.exit(own)) ?? step, given.length - kept.length, given.length, given.find(hasText));
  }
  return [];
}
