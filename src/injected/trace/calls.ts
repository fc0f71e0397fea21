import type { ActionTimes, CallTrace, TracedCall, TrailHop } from '../../protocol/trace';
import { Dependencies } from './dependencies';
import { addFindings } from './findings';
import { link } from './goals';
import { addTo, firstFrom, type History, type Step } from './history';
import { hopsOf } from './hops';
import { actionStart, controlOf, describeInput, isHandler, mainInput } from './inputs';
import { isObject, raw } from './objects';
import { passOf, valueAt } from './passes';
import type { Frame } from './recording';
import { isRender } from './renders';
import { SinkFinder } from './sinks';
import { has, isCall, positionOf, type Site } from './sites';
import { slice } from './slice';

/** Lists the user's functions that an action ran, and ranks them. */

const MAX_CALLS = 120;
const MAX_DETAILS = 14;
const MAX_RENDERS = 12;
const MAX_GUARD_NODES = 300;
const WEIGHT_PER_DEPTH = 0.88;
const NO_EFFECT = /^(preventDefault|stopPropagation|log|debug|info|_s\d*|_c\d*)$/;

class CallLister {
  readonly calls: (TracedCall & { frame: Frame })[] = [];
  readonly renders = new Map<Site, number>();
  private readonly children = new Map<Frame | undefined, Frame[]>();

  constructor(
    private readonly history: History,
    private readonly since: number,
  ) {
    for (const frame of history.frames.slice(firstFrom(history.frames, since))) {
      // A caller that was left by an exception only seemed to be running.
      const { caller } = frame;
      const isInside =
        caller && caller.seq >= since && (!frame.exitSeq || history.stepsIn(caller).some(({ seq }) => seq > frame.seq));
      addTo(this.children, isInside ? caller : undefined, frame);
    }
  }

  list(): void {
    const waiting: { frames: Frame[]; parent: number; score: number }[] = [];
    const enqueue = (frames: Frame[], parent: number, base: number) => {
      const bySite = new Map<number, Frame[]>();
      for (const frame of frames) addTo(bySite, frame.site, frame);
      for (const own of bySite.values())
        waiting.push({ frames: own, parent, score: base * this.interest(own, parent < 0) });
      waiting.sort((a, b) => a.score - b.score);
    };
    enqueue(this.children.get(undefined) ?? [], -1, 1);
    const listed = new Set<number>();
    for (let next = waiting.pop(); next && this.calls.length < MAX_CALLS; next = waiting.pop()) {
      const { frames, parent, score } = next;
      const frame = this.mostTelling(frames);
      const site = this.history.functionOf(frame);
      if (!site) continue;
      const isRendering = isRender(this.history, frame);
      if (isRendering && /^[A-Z](?!.*_Template$)/.test(site.name))
        this.renders.set(site, (this.renders.get(site) ?? 0) + frames.length);
      const isShown = site.line > 0 && !isRendering && !listed.has(site.id);
      if (isShown) this.calls.push({ ...this.describe(frame, site, score), parent, count: frames.length, frame });
      if (isShown || !listed.has(site.id))
        enqueue(
          this.children.get(frame) ?? [],
          isShown ? this.calls.length - 1 : parent,
          score * (isRendering ? 0.5 : WEIGHT_PER_DEPTH),
        );
      listed.add(site.id);
    }
  }

  /** Code that ran only for this action says more about it than code that runs all the time. */
  private isNew(site: Site, value?: boolean): boolean {
    const earlier = site.kind === 'function' ? this.history.callsOf(site) : this.history.passes(site);
    return !earlier
      .slice(0, firstFrom(earlier, this.since))
      .some((one) => value === undefined || ('value' in one && Boolean(one.value) === value));
  }

  private interest(frames: Frame[], isRoot: boolean): number {
    const [frame] = frames;
    const site = frame && this.history.functionOf(frame);
    if (!frame || !site) return 0;
    const isSmall =
      this.history.stepsIn(frame).length <= 6 && !this.children.has(frame) && !this.effectsOf(frame).length;
    const isMove = /move|over|out|enter|leave|focus|blur/.test(frame.event ?? '');
    const root = isRoot && !(isHandler(this.history, frame) && !isMove) ? 0.75 : 1;
    return root * (this.isNew(site) ? 1 : 0.55) * (isSmall && !isRoot ? 0.6 : 1);
  }

  /** Of several calls of one function, the last of those that did the most. */
  private mostTelling(frames: Frame[]): Frame {
    const size = (frame: Frame) => this.history.stepsIn(frame).length;
    return frames.reduce((best, frame) => (size(frame) >= size(best) ? frame : best));
  }

  private effectsOf(frame: Frame): Step[] {
    return this.history.stepsIn(frame).filter((step) => {
      const { site } = step;
      const isLast = site.parent?.kind === 'return' && step.value === undefined;
      if (site.kind === 'assign')
        return site.children[0]?.kind === 'member' || site.children[0]?.binding?.owner !== site.owner;
      return (
        isCall(site) &&
        (has(site, 'statement') || isLast) &&
        !NO_EFFECT.test(site.name) &&
        !this.history.framesUnder(step).length
      );
    });
  }

  /** The test whose outcome made a function return before its last statement. */
  endingTest(frame: Frame): Step | undefined {
    const exit = this.history.exit(frame) ?? this.history.stepsIn(frame).findLast(({ site }) => site.kind === 'throw');
    if (!exit) return undefined;
    if (exit.site.kind !== 'end') return this.history.guard(exit);
    const last = this.history.stepsIn(frame).findLast(({ site }) => has(site, 'statement') || has(site, 'test'));
    return last && has(last.site, 'test') && !has(last.site, 'loop') ? last : undefined;
  }

  private describe(frame: Frame, site: Site, score: number): Omit<TracedCall, 'parent' | 'count'> {
    const { history } = this;
    const steps = history.stepsIn(frame).filter((step) => step.site.line > 0);
    const last = steps.at(-1);
    const exit = history.exit(frame);
    const ending = this.endingTest(frame);
    const lastOfEach = (some: Step[]) => [...new Map(some.map((step) => [step.site, step])).values()];
    const best = <T extends { score: number }>(items: T[]) =>
      items
        .filter((item) => items.filter((other) => other.score > item.score).length < MAX_DETAILS)
        .slice(-MAX_DETAILS);
    const tests = lastOfEach(steps.filter((step) => has(step.site, 'test') && !has(step.site, 'loop')));
    const branchScore = (step: Step) =>
      step === ending ? 1 : (step.value ? 0.75 : 0.55) * (this.isNew(step.site, Boolean(step.value)) ? 1 : 0.6);
    const isWaiting = !exit && frame.waitedAt >= (history.stepsIn(frame).at(-1)?.seq ?? frame.seq);
    return {
      at: positionOf(site),
      name: site.name,
      score,
      event: frame.caller || frame.event === 'message' ? undefined : frame.event,
      parameters: (site.parameters ?? []).map(([name, , , source, line, column], slot) => ({
        script: site.script,
        source,
        line,
        column,
        name,
        value: valueAt(history, frame.args[slot], frame.seq),
      })),
      outcome: exit ? (exit.site.kind === 'end' ? 'ended' : 'returned') : isWaiting ? 'waiting' : 'threw',
      result:
        exit?.site.kind === 'return' && exit.value !== undefined ? valueAt(history, exit.value, exit.seq) : undefined,
      exit: exit
        ? exit.site.kind === 'return' && exit.site.line
          ? positionOf(exit.site)
          : undefined
        : last && positionOf(last.site),
      branches: best(
        tests.map((step) => ({
          ...passOf(history, step),
          score: score * branchScore(step),
          ended: step === ending || undefined,
        })),
      ),
      effects: best(
        lastOfEach(this.effectsOf(frame).filter((step) => step.site.line > 0)).map((step) => ({
          ...passOf(history, step),
          score: score * (this.isNew(step.site) ? 0.8 : 0.5),
        })),
      ),
      requests: history.recording.requests.filter((request) => request.frame === frame).map(({ request }) => request),
    };
  }

  /** Where the values came from that stopped the most important call that did nothing. */
  guardTrail(): TrailHop[] {
    const stopped = this.calls.find(({ frame, result, branches, effects }) => {
      const isPredicate = result !== undefined && !isObject(raw(frame.result)) && frame.result !== false;
      return (
        !isPredicate &&
        !effects.length &&
        branches.some(({ ended }) => ended) &&
        (!frame.caller || frame.result === undefined)
      );
    });
    const test = stopped && this.endingTest(stopped.frame);
    if (!test) return [];
    const dependencies = new Dependencies(this.history);
    const nodes = slice(dependencies, link(test), undefined, MAX_GUARD_NODES);
    addFindings(dependencies, nodes);
    return hopsOf(this.history, nodes);
  }
}

export function listCalls(history: History, action: ActionTimes | undefined): CallTrace {
  const since = actionStart(history.recording, action);
  const lister = new CallLister(history, since);
  lister.list();
  const input = mainInput(history.recording.inputs.filter(({ seq }) => seq >= since));
  const control = controlOf(input?.target ?? null);
  const written = control instanceof Element ? new SinkFinder(history).find(control).written?.site : undefined;
  const order = lister.calls
    .map((_, index) => index)
    .sort((a, b) => (lister.calls[a]?.frame.seq ?? 0) - (lister.calls[b]?.frame.seq ?? 0));
  return {
    input: input && describeInput(history, input),
    calls: order
      .flatMap((index) => lister.calls[index] ?? [])
      .map(({ frame: _frame, ...call }) => ({ ...call, parent: order.indexOf(call.parent) })),
    total: history.frames.length - firstFrom(history.frames, since),
    renders: [...lister.renders]
      .slice(0, MAX_RENDERS)
      .map(([site, count]) => ({ at: positionOf(site), name: site.name, count })),
    writtenAt: written?.line ? positionOf(written) : undefined,
    guard: lister.guardTrail(),
    leftOut: history.leftOut,
  };
}
