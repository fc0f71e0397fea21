import type { Dependencies } from './dependencies';
import { droppedByCallback, droppedByGuard } from './dropped';
import { AWAITED, link, wanted, type Answer, type Goal, type Link } from './goals';
import type { History, Step } from './history';
import { UNKNOWN, isMarkup, isObject, preview, raw, same } from './objects';
import { changeLinks } from './properties';
import type { Frame } from './recording';
import { has } from './sites';
import { callbacksOf, explainState } from './state';

const MAX_CALLBACKS = 30;
const REACT_FRAGMENT = Symbol.for('react.fragment');

/** The `return` that gave the call's result, or a part of it. */
function returned(history: History, { step, path }: Goal, frames: Frame[], from = 0): Link[] {
  const values = [step.value, ...path.map(({ value }) => value)];
  for (let depth = from; depth < values.length; depth++) {
    const value = values[depth];
    if (value === undefined && frames.length !== 1) continue;
    const gaveIt = (frame: Frame | undefined) => frame?.exitSeq && same(frame.result, value);
    const atIndex = frames[Number(path[depth - 1]?.key?.toString())];
    const frame = gaveIt(atIndex) ? atIndex : frames.findLast(gaveIt);
    if (frame) return link(history.exit(frame), path.slice(depth));
  }
  // An async function may return a promise of its own.
  const last = path[0]?.key === AWAITED ? frames.at(-1) : undefined;
  const isPromise = raw(last?.result) instanceof Promise;
  return last && (isPromise || path[0]?.value === UNKNOWN)
    ? link(history.exit(last), isPromise ? path : path.slice(1))
    : [];
}

/** What went into a library's call: its receiver, its arguments and what its callbacks returned. */
function inputs(history: History, step: Step, callbacks: Frame[], weight: number): Link[] {
  const [head, ...args] = history.children(step);
  // The development form of JSX adds the position of the element in its file.
  const given = isMarkup(step.value) && /jsx/i.test(step.site.name) ? args.slice(0, 2) : args;
  const isData = (operand: Step | undefined) =>
    operand?.site.kind !== 'function' &&
    typeof operand?.value !== 'function' &&
    operand?.value !== REACT_FRAGMENT &&
    !(raw(operand?.value) instanceof Node);
  const receiver = raw(head?.value);
  const isNamespace =
    isObject(receiver) &&
    (receiver === Math || receiver instanceof Node || receiver === JSON || Object.getPrototypeOf(receiver) === null);
  const heads =
    (step.site.kind === 'method' && !isNamespace) || head?.site.kind === 'call' ? link(head, [], { weight }) : [];
  const exits = callbacks
    .slice(-MAX_CALLBACKS)
    .flatMap((frame) => link(history.exit(frame), [], { weight: weight * 0.9 }));
  // A style can be a function of the theme, which the library calls.
  const props = isMarkup(step.value) ? args[1]?.site : undefined;
  const styles = (props?.children ?? []).filter(
    (child, at) => child?.kind === 'function' && /^(sx|css|style|className)$/.test(props?.keys?.[at] ?? ''),
  );
  const styled = styles.flatMap((site) =>
    site
      ? history
          .callsOf(site)
          .filter(({ parent }) => parent === step.frame)
          .slice(-1)
      : [],
  );
  return [
    ...heads,
    ...given.filter(isData).flatMap((operand) => link(operand, [], { weight })),
    ...exits,
    ...styled.flatMap((frame) => link(history.exit(frame), [], { weight: 0.8 })),
  ];
}

/** Follows a call's result into the function that returned it, or through a library to what the library was given. */
export function explainCall({ history, origins, inference }: Dependencies, goal: Goal, identityOnly: boolean): Answer {
  const { step, path } = goal;
  const { site } = step;
  const origin = origins.ofCall(step);
  if (origin || (typeof wanted(goal) === 'function' && !has(site, 'statement'))) return { links: [], origin };
  const [head, ...args] = history.children(step);
  const under = history.framesUnder(step);
  const onList = Array.isArray(raw(head?.value));
  const dropped = droppedByCallback(history, step, under);

  const isOwn = !onList && under.length === 1 && site.children.indexOf(history.functionOf(under[0] as Frame)) < 1;
  const isAsync = isOwn && has(history.functionOf(under[0] as Frame) ?? site, 'async');
  const direct =
    site.kind === 'new' || site.name === 'filter' ? [] : returned(history, { step, path: isAsync ? path : [] }, under);
  const [exit] = direct;
  if (exit && !(step.value === undefined && has(site, 'statement'))) {
    const links = isAsync ? direct : link(exit.step, path);
    if (isOwn && !path.length && !isObject(step.value) && history.isCommon(history.functionOf(exit.step.frame)))
      return { links: [...links.map((one) => ({ ...one, weight: 0.55 })), ...inputs(history, step, [], 0.85)] };
    return onList ? { links: [...links, ...link(head, [], { weight: 0.85 })], computes: true } : { links };
  }

  const state = explainState(history, goal);
  if (state?.links.some(({ relation }) => relation === 'value')) return state;
  const isLater = path[0]?.key === AWAITED || step.value === undefined;
  const registered = callbacksOf(history, step).filter(({ seq, parent }) =>
    isLater ? parent === step.frame : seq < step.seq,
  );
  const own = registered.filter(({ parent, seq }) => parent === step.frame && (seq > step.seq || !onList));
  // Of a function that only reads a value for a framework, the latest call counts.
  const isCurrent = (frame: Frame) =>
    frame.args.length > 0 || own.findLast(({ site: id }) => id === frame.site) === frame;
  const callbacks = under.length && !(isLater && own.length && !onList) ? under : own.filter(isCurrent);
  const value = wanted(goal);
  if (site.name !== 'filter' && !has(site, 'statement')) {
    const fresh = returned(history, goal, callbacks, onList ? 1 : 0);
    if (fresh.length)
      return {
        links: [
          ...fresh,
          ...(onList ? link(head, [], { relation: 'choice', weight: 0.6 }) : []),
          ...(state?.links ?? []),
        ],
        writes: state?.writes,
      };
    // A memo gives what its function returned at an earlier pass.
    const cached = callbacks.length || onList ? [] : returned(history, goal, registered);
    if (cached.length)
      return {
        links: [...cached.map((one) => ({ ...one, inferred: !isObject(one.step.value) })), ...(state?.links ?? [])],
        writes: state?.writes,
      };
  }

  const [level, ...rest] = path;
  if (level) {
    if (level.key === AWAITED && /^(then|catch|finally)$/.test(site.name)) return { links: link(head, path) };
    const received = origins.ofValue(value);
    if (received && level.key === AWAITED) return { links: [], origin: received };
    for (const operand of [head, ...args]) {
      const items = raw(operand?.value);
      if (same(operand?.value, level.value) && operand !== head) return { links: link(operand, rest) };
      if (
        same(operand?.value, step.value) ||
        (Array.isArray(items) && Array.isArray(raw(step.value)) && items.some((item) => same(item, level.value)))
      ) {
        const others = link(step, [], { relation: 'choice', weight: 0.7 });
        return {
          links: [
            ...link(operand, same(operand?.value, step.value) ? path : [{ ...level, key: undefined }, ...rest]),
            ...others,
          ],
        };
      }
    }
  }

  const hasPrimitiveInput = [...(site.kind === 'method' ? [head] : []), ...args].some(
    (operand) => operand && operand.value !== UNKNOWN && !isObject(operand.value),
  );
  // A part of what a call made from a list or a text is made from it too. A hook's result is remembered state.
  const isDerived =
    level?.key !== AWAITED &&
    !/^(use|inject|get)/.test(site.name) &&
    (onList || (hasPrimitiveInput && !isObject(value)));
  const computes =
    (!level || isDerived) &&
    (hasPrimitiveInput ||
      onList ||
      isMarkup(step.value) ||
      has(site, 'statement') ||
      site.kind === 'new' ||
      raw(head?.value) instanceof Date);
  const links = inputs(history, step, callbacks, computes ? 1 : 0.8).filter(
    (one) => !(identityOnly && isMarkup(step.value)) && !dropped.some((drop) => drop.step.seq === one.step.seq),
  );
  if (computes) {
    const contents = isMarkup(step.value)
      ? []
      : args.flatMap((operand) =>
          operand && operand.site.kind !== 'variable' ? changeLinks(history, operand, 0.7) : [],
        );
    const isEnd = !links.length && !has(site, 'statement');
    return {
      links: [...links, ...contents, ...dropped, ...droppedByGuard(history, step)],
      computes: !isMarkup(step.value),
      origin: isEnd
        ? { kind: 'library', name: site.name, value: preview(value) }
        : origins.ofLookup(args[0]?.value, step.value, step.seq),
    };
  }
  const guess = inference.explain(
    [{ key: args.length ? undefined : site.name, value: step.value }, ...path],
    level?.key === AWAITED ? Infinity : step.seq,
    site.name,
  );
  // With arguments of its own, a call more likely computed its result than remembered it.
  const isComputed = links.length > 0 && !level && !isObject(value);
  const guessed = guess.links
    .filter((one) => one.step.seq !== step.seq)
    .map((one) => (isComputed ? { ...one, weight: 0.6 } : one));
  return {
    links: [
      ...guessed,
      ...links.map((one) => (level && guessed.length ? { ...one, relation: 'choice' as const, weight: 0.3 } : one)),
      ...(state?.links ?? []),
    ],
    origin: isComputed ? undefined : guess.origin,
    writes: state?.writes,
    computes: links.length > 0,
  };
}
