import type { ActionTimes, CallTrace, TracedCall, TrailHop } from '../../protocol/trace';
import { Dependencies } from './dependencies';
import { unheardEvent } from './emits';
import { addFindings } from './findings';
import { link } from './goals';
import { addTo, firstFrom, type History, type Step } from './history';
import { hopsOf } from './hops';
import { actionStart, controlOf, describeInput, isHandler, mainInput } from './inputs';
import { isEvent } from './objects';
import { parametersOf, passOf, valueAt } from './passes';
import { functionPlace, placeOf } from './places';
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
const MAX_COMPARED_CALLS = 30;
const MAX_SMALL_STEPS = 6;
const MAX_QUIET_CALLS = 100;
const MAX_COUNTED_DEPTH = 6;
const PASSING_EVENT = /(over|out|enter|leave|focus\w*|blur)$/;
const NO_EFFECT = /^(fetch|preventDefault|stopPropagation|log|debug|info|_s\d*|_c\d*)$/;

/** What a function's score is multiplied by. */
const WEIGHTS = {
  ranBefore: 0.5,
  newBranch: 0.9,
  common: 0.5,
  hot: 0.75,
  idle: 0.6,
  newEffect: 1.15,
  gaveUp: 1.25,
  threw: 2,
  background: 0.85,
  inRender: 0.8,
  perDepth: 0.96,
};

class CallLister {
  readonly calls: (TracedCall & { frame: Frame })[] = [];
  readonly renders: CallTrace['renders'] = [];
  private readonly callers = new Map<Frame, Frame | undefined>();
  private readonly hasCallees = new Set<Frame | undefined>();
  private readonly earlierOutcomes = new Map<Site, Set<unknown>>();

  constructor(
    private readonly history: History,
    private readonly since: number,
  ) {
    for (const frame of history.frames.slice(firstFrom(history.frames, since))) {
      if (this.isProbe(frame)) continue;
      // A caller that was left by an exception only seemed to be running.
      const { caller } = frame;
      const isInside =
        caller &&
        this.callers.has(caller) &&
        (!frame.exitSeq || (history.stepsIn(caller).at(-1)?.seq ?? 0) > frame.seq);
      this.callers.set(frame, isInside ? caller : undefined);
      if (isInside) this.hasCallees.add(caller);
    }
  }

  /** Each function is listed once, at the most telling of its calls. */
  list(): void {
    const { history } = this;
    const bySite = new Map<Site | undefined, Frame[]>();
    for (const frame of this.callers.keys()) addTo(bySite, history.functionOf(frame), frame);
    const candidates = [...bySite].flatMap(([site, frames]) => {
      if (!site?.line || site.name.startsWith('$Refresh')) return [];
      const frame = this.mostTelling(frames.slice(-MAX_COMPARED_CALLS));
      if (!isRender(history, frame) || this.threw(frame))
        return [{ site, frame, count: frames.length, score: this.score(site, frame, frames.length) }];
      if (/^[A-Z](?!.*_Template$)/.test(site.name))
        this.renders.push({ at: positionOf(site), name: site.name, count: frames.length, isFirst: this.isNew(site) });
      return [];
    });
    const chosen = candidates
      .sort((a, b) => b.score - a.score)
      .slice(0, MAX_CALLS)
      .sort((a, b) => a.frame.seq - b.frame.seq);
    const indexes = new Map(chosen.map(({ frame }, index) => [frame, index]));
    for (const { site, frame, count, score } of chosen) {
      const parent = this.callersOf(frame).find((caller) => indexes.has(caller));
      this.calls.push({
        ...this.describe(frame, site, score),
        parent: parent ? (indexes.get(parent) ?? -1) : -1,
        count,
        frame,
      });
    }
  }

  /** To word a component stack, React calls each component with no props, so that it throws. */
  private isProbe(frame: Frame): boolean {
    const { history } = this;
    const site = history.functionOf(frame);
    return (
      site !== undefined &&
      this.threw(frame) &&
      frame.args.every((value) => value === undefined) &&
      !history.stepsIn(frame).some((step) => isCall(step.site) && step.site.name.startsWith('use')) &&
      history.callsOf(site).some((other) => isRender(history, other))
    );
  }

  private callersOf(frame: Frame): Frame[] {
    const callers: Frame[] = [];
    for (let at = this.callers.get(frame); at; at = this.callers.get(at)) callers.push(at);
    return callers;
  }

  /** Code that ran only for this action says more about it than code that runs all the time. */
  private isNew(site: Site): boolean {
    const first =
      site.kind === 'function' ? this.history.recording.firsts[2 * site.id] : this.history.passes(site)[0]?.seq;
    return (first ?? 0) >= this.since;
  }

  private isNewOutcome({ site, value }: Step): boolean {
    if (!has(site, 'switch'))
      return (this.history.recording.firsts[2 * site.id + Number(Boolean(value))] ?? 0) >= this.since;
    const passes = this.history.passes(site);
    const earlier =
      this.earlierOutcomes.get(site) ??
      new Set(passes.slice(0, firstFrom(passes, this.since)).map((step) => step.value));
    this.earlierOutcomes.set(site, earlier);
    return !earlier.has(value);
  }

  private tookNewBranch(frame: Frame): boolean {
    return this.history.stepsIn(frame).some((step) => has(step.site, 'test') && this.isNewOutcome(step));
  }

  private threw(frame: Frame): boolean {
    return !frame.exitSeq && frame.waitedAt < (this.history.stepsIn(frame).at(-1)?.seq ?? frame.seq);
  }

  private gaveUp(frame: Frame): boolean {
    return frame.result == null && this.endingTest(frame) !== undefined;
  }

  private score(site: Site, frame: Frame, count: number): number {
    const { history } = this;
    if (this.threw(frame)) return WEIGHTS.threw;
    const callers = this.callersOf(frame);
    const root = callers.at(-1) ?? frame;
    const { length } = history.stepsIn(frame);
    const effects = this.effectsOf(frame);
    const isHandled = isHandler(history, root) && !PASSING_EVENT.test(root.event ?? '');
    const isEntry = isHandled && root === frame;
    // Where little ran, a function that gave up is the likely reason. Where much did, many give up as a matter of course.
    const isQuiet = this.callers.size <= MAX_QUIET_CALLS;
    const isIdle =
      !effects.length && (frame.result === undefined ? !this.hasCallees.has(frame) : length <= MAX_SMALL_STEPS);
    const factors = [
      this.isNew(site) ? 1 : isEntry || this.tookNewBranch(frame) ? WEIGHTS.newBranch : WEIGHTS.ranBefore,
      history.isCommon(site) ? WEIGHTS.common : 1,
      count > MAX_COMPARED_CALLS ? WEIGHTS.hot : 1,
      isQuiet && this.gaveUp(frame) ? WEIGHTS.gaveUp : isIdle && !(isQuiet && isEntry) ? WEIGHTS.idle : 1,
      effects.some((step) => this.isNew(step.site)) ? WEIGHTS.newEffect : 1,
      // A function that did more has more room for the fault.
      isQuiet ? 1 : Math.min(1, 0.5 + Math.log10(length + 1) / 4),
      isHandled ? 1 : callers.some((caller) => isRender(history, caller)) ? WEIGHTS.inRender : WEIGHTS.background,
      WEIGHTS.perDepth ** Math.min(callers.length, MAX_COUNTED_DEPTH),
    ];
    return factors.reduce((product, factor) => product * factor);
  }

  /** Of several calls of one function: one that threw or took a new branch, or else the last that did the most. */
  private mostTelling(frames: Frame[]): Frame {
    const sizes = frames.map(
      (frame) => this.history.stepsIn(frame).length + (this.threw(frame) ? 2e6 : this.tookNewBranch(frame) ? 1e6 : 0),
    );
    return frames[sizes.lastIndexOf(Math.max(...sizes))] as Frame;
  }

  private effectsOf(frame: Frame): Step[] {
    return this.history.stepsIn(frame).filter((step) => {
      const { site } = step;
      const isLast = site.parent?.kind === 'return' && step.value === undefined;
      if (site.kind === 'assign')
        return site.children[0]?.kind === 'member' || site.children[0]?.binding?.owner !== site.owner;
      const isSkipped = site.kind === 'call' && this.history.child(step, 0)?.value === undefined;
      return (
        isCall(site) &&
        !isSkipped &&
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
    // `onSave?.()` does nothing where there is no such function.
    const lastCall = this.history.stepsIn(frame).findLast(({ site }) => isCall(site));
    const callee = lastCall?.site.kind === 'call' ? this.history.child(lastCall, 0) : undefined;
    if (callee && callee.value == null && frame.result === undefined) return callee;
    if (exit.site.kind !== 'end')
      return has(exit.site, 'early') && exit.site.guard && has(exit.site.guard, 'test')
        ? this.history.guard(exit)
        : undefined;
    // A function that only skipped its body.
    const steps = this.history.stepsIn(frame);
    const last = steps.findLast(({ site }) => has(site, 'test'));
    const didSomething = steps.some(({ site }) => has(site, 'statement') && !NO_EFFECT.test(site.name));
    return last && !didSomething && !has(last.site, 'loop') ? last : undefined;
  }

  private describe(frame: Frame, site: Site, score: number): Omit<TracedCall, 'parent' | 'count'> {
    const { history } = this;
    const steps = history.stepsIn(frame).filter((step) => step.site.line > 0);
    const last = steps.at(-1);
    const exit = history.exit(frame);
    const ending = this.endingTest(frame);
    const returned = exit?.site.children[0];
    const isComputed = returned && (isCall(returned) || returned.kind === 'operation') && !isRender(history, frame);
    const lastOfEach = (some: Step[]) => [...new Map(some.map((step) => [step.site, step])).values()];
    const best = <T extends { score: number }>(items: T[]) =>
      items
        .filter((item) => items.filter((other) => other.score > item.score).length < MAX_DETAILS)
        .slice(-MAX_DETAILS);
    const tests = lastOfEach(
      steps.filter((step) => step === ending || (has(step.site, 'test') && !has(step.site, 'loop'))),
    );
    const branchScore = (step: Step) =>
      step === ending && (step.value || !this.effectsOf(frame).length)
        ? 1
        : (step.value ? 0.85 : 0.5) * (this.isNewOutcome(step) ? 1 : 0.6);

    return {
      at: functionPlace(site),
      name: site.name,
      score,
      // What a framework runs on its own during an event did not handle it.
      event:
        isHandler(history, frame) &&
        (frame.args.length ? frame.args.some(isEvent) : !site.parent?.name.startsWith('use'))
          ? frame.event
          : undefined,
      parameters: parametersOf(history, site, frame),
      outcome: exit ? (exit.site.kind === 'end' ? 'ended' : 'returned') : this.threw(frame) ? 'threw' : 'waiting',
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
      effects: best([
        ...lastOfEach(this.effectsOf(frame).filter((step) => step.site.line > 0)).map((step) => ({
          ...passOf(history, step),
          score: score * (this.isNew(step.site) ? 0.8 : 0.5),
        })),
        ...(exit?.site.line && isComputed ? [{ ...passOf(history, exit), score: score * 0.7 }] : []),
      ]),
      requests: history.recording.requests.filter((request) => request.frame === frame).map(({ request }) => request),
    };
  }

  /** `a.b = f()` and `a.b(f())` can fail on a null `a` after `f` has run, so the last step need not be the one. */
  private failingOperand(frame: Frame): Step | undefined {
    const steps = this.history.stepsIn(frame);
    const isNullTarget = (step: Step) =>
      step.value == null &&
      step.site.parent?.children[0] === step.site &&
      /^(member|method)$/.test(step.site.parent.kind) &&
      !this.history.parent(step);
    return steps.findLast(isNullTarget) ?? steps.at(-1);
  }

  /** Where the first exception that no caller caught began, since later ones tend to follow from it. Or else the last one. */
  private thrower(): Frame | undefined {
    const frames = this.calls.flatMap(({ outcome, frame }) => (outcome === 'threw' ? frame : []));
    const first = frames.find((frame) => this.callersOf(frame).every((caller) => this.threw(caller)));
    return frames.findLast((frame) => !first || frame === first || this.callersOf(frame).includes(first));
  }

  /** Where the values came from that made a function throw, or stopped a handler before it had done anything. */
  guardTrail(event: string | undefined): TrailHop[] {
    const didSomething = this.calls.some(({ effects, requests }) => effects.length || requests.length);
    const stopped = this.calls.filter(
      ({ frame, effects }) =>
        this.gaveUp(frame) &&
        !effects.length &&
        (!didSomething || (isHandler(this.history, frame) && (frame.event === event || frame.event === 'submit'))),
    );
    const frame = this.thrower() ?? stopped.sort((a, b) => b.score - a.score)[0]?.frame;
    const test = frame && (this.endingTest(frame) ?? this.failingOperand(frame));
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
  const finder = control instanceof Element ? new SinkFinder(history) : undefined;
  const written = finder?.find(control as Element).written;
  return {
    input: input && describeInput(history, input),
    calls: lister.calls.map(({ frame: _frame, ...call }) => call),
    handled: lister.calls.some(({ frame }) => isHandler(history, frame)),
    total: history.frames.length - firstFrom(history.frames, since),
    renders: lister.renders.sort((a, b) => Number(b.isFirst) - Number(a.isFirst)).slice(0, MAX_RENDERS),
    writtenAt: written?.site.line ? placeOf(written) : undefined,
    guard: lister.guardTrail(input?.type),
    unheard: finder && unheardEvent(history, since, finder.markupOf(control as Element).steps),
    leftOut: history.leftOut,
  };
}
