import type { SourceFrame } from '../protocol/monitor';
import type { RecordedStep } from './node/line-recording';
import type { Variable } from './probe/events';
import type { Holder } from './probe/value-search';

/** A line that made or passed on a value. */
export interface OriginLine {
  frame: SourceFrame;
  value: string;
  operands: Variable[];
}

const MAX_CARRIERS = 2;
const MAX_INPUTS = 4;
const MAX_INPUT_DEPTH = 2;
const RETURNED = /^return\b/;
/** Values that turn up everywhere, so that an equal one means nothing without an equal name. */
const COMMON = /^(-?\d|true|false|null|".?"|\[\]|\{\})$/;

const lineKey = ({ frame }: Pick<RecordedStep, 'frame'>) => `${frame.path}:${frame.line}`;
const localOf = (step: RecordedStep | undefined, name: string) => step?.locals.find(([own]) => own === name)?.[1];

/** The step before this one in the same function. A function's first step has none, unless it ran before. */
function previousIn(steps: RecordedStep[], index: number): number {
  const { functionId } = steps[index] ?? {};
  const previous = steps.findLastIndex((step, at) => at < index && step.functionId === functionId);
  return steps[previous]?.isReturn ? -1 : previous;
}

/** The latest step before this one of a function that has yet to return: the call. */
function callerOf(steps: RecordedStep[], index: number): number {
  const returned = new Set([steps[index]?.functionId]);
  return steps.findLastIndex((step, at) => {
    if (at >= index) return false;
    if (step.isReturn) returned.add(step.functionId);
    return !returned.has(step.functionId);
  });
}

/** For a step in a callback, as in `rows.reduce((sum, row) => …)`: the line's own step, which knows what went in. */
function outermostOnLine(steps: RecordedStep[], index: number): number {
  const caller = callerOf(steps, index);
  const [inner, outer] = [steps[index], steps[caller]];
  return inner && outer && lineKey(inner) === lineKey(outer) ? outermostOnLine(steps, caller) : index;
}

/** Which holders are the wanted value. `shown` is its preview, where the response has told it. */
function matcherFor(steps: RecordedStep[], shown: string | undefined): (holder: Holder) => boolean {
  const all = steps.flatMap(({ holders }) => holders);
  // Of the parts of a text, the longest says the most.
  const [value] =
    shown === undefined
      ? all
          .filter((one) => one.isEqual)
          .map((one) => one.value)
          .sort((a, b) => b.length - a.length)
      : [shown];
  const unquoted = (text = '') => text.replace(/^"|"$/g, '');
  const isSame = (holder: Holder) =>
    shown === undefined ? unquoted(holder.value) === unquoted(value) : holder.value === value;
  const isEqual = all.some(isSame) ? isSame : (holder: Holder) => holder.isEqual && shown === undefined;
  return COMMON.test(value ?? '') && all.some((one) => one.isNamed && isEqual(one))
    ? (one) => one.isNamed && isEqual(one)
    : isEqual;
}

/** The lines after which the value is in a variable, or a return value, that did not have it before. Earliest first. */
function appearances(steps: RecordedStep[], isWanted: (holder: Holder) => boolean): { at: number; value: string }[] {
  return steps.flatMap((step, index) => {
    const previous = previousIn(steps, index);
    const before = new Set(steps[previous]?.holders.filter(isWanted).map(({ path }) => path));
    const fresh = step.holders.find((holder) => isWanted(holder) && !before.has(holder.path));
    if (!fresh) return [];
    // At a function's start, it was an argument.
    const at = previous >= 0 ? previous : RETURNED.test(fresh.path) ? index : callerOf(steps, index);
    return { at: outermostOnLine(steps, at < 0 ? index : at), value: fresh.value };
  });
}

/** The lines that last set the variables which a step's line reads. */
function inputsOf(steps: RecordedStep[], index: number): { at: number; value: string }[] {
  return (steps[index]?.operands ?? []).flatMap(([chain, value]) => {
    const name = chain.split('.', 1)[0] ?? '';
    if (localOf(steps[index], name) === undefined) return [];
    let after = index;
    for (let at = previousIn(steps, after); at >= 0; at = previousIn(steps, (after = at)))
      if (localOf(steps[at], name) !== localOf(steps[after], name)) return { at, value };
    const caller = callerOf(steps, after);
    return caller < 0 ? [] : { at: caller, value };
  });
}

/**
 * The lines that a value went through in one request, the latest first, and then those that made its inputs. They are
 * found by equal values. If no variable ever held it, the last line that names its `key` stands for it.
 */
export function originOf(steps: RecordedStep[], { shown, key }: { shown?: string; key?: string }): OriginLine[] {
  const [made, ...passed] = appearances(steps, matcherFor(steps, shown));
  const named = steps.findLastIndex(
    ({ frame, isReturn }) => !isReturn && key !== undefined && frame.code?.split(/[^\w$]+/).includes(key),
  );
  const maker = made ?? (named >= 0 && shown !== undefined ? { at: named, value: shown } : undefined);
  if (!maker) return [];
  const seen = new Set<string>();
  const isNew = ({ at }: { at: number }) => {
    const step = steps[at];
    return step !== undefined && !seen.has(lineKey(step)) && seen.add(lineKey(step));
  };
  isNew(maker);
  const carriers = passed.toReversed().filter(isNew).slice(0, MAX_CARRIERS);
  const inputs: (typeof maker)[] = [];
  for (let depth = 0, level = [maker]; depth < MAX_INPUT_DEPTH; depth++) {
    level = level.flatMap(({ at }) => inputsOf(steps, at)).filter(isNew);
    inputs.push(...level);
  }
  return [...carriers, maker, ...inputs.slice(0, MAX_INPUTS)].flatMap(({ at, value }) => {
    const step = steps[at];
    return step ? { frame: step.frame, value, operands: step.operands } : [];
  });
}
