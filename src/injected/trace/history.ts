import type { KeyPath } from '../../protocol/trace-sites';
import { UNKNOWN, isObject, raw, same } from './objects';
import type { Change } from './properties';
import type { Frame, Recording } from './recording';
import { Sites, has, isCall, type Binding, type Site } from './sites';

const MIN_CALLERS_OF_COMMON = 4;

/** One evaluation of a site. One that was not recorded, such as a literal, is placed just before its parent. */
export interface Step {
  site: Site;
  frame: Frame;
  seq: number;
  value: unknown;
}

interface Assignment {
  step: Step;
  /** The way into the step's value, if it was destructured. */
  path: KeyPath;
}

/** The index of the first item at or after `seq`. */
export function firstFrom(items: readonly { seq: number }[], seq: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.seq ?? 0) < seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function addTo<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const list = map.get(key);
  if (list) list.push(value);
  else map.set(key, [value]);
}

/** A recording, indexed so that each step leads to its operands, its callers and the objects that it touched. */
export class History {
  readonly sites: Sites;
  readonly steps: Step[] = [];
  /** What traced code did to each object that has been asked about. */
  readonly changes = new Map<unknown, Change[]>();
  /** Every call of a traced function that is still known, in order. */
  readonly frames: Frame[] = [];
  readonly leftOut: number;
  private readonly bySite = new Map<Site, Step[]>();
  private readonly byFrame = new Map<Frame, Step[]>();
  private readonly byValue = new Map<unknown, Step[]>();

  private readonly byFunction = new Map<number, Frame[]>();
  private readonly byCaller = new Map<Frame, Frame[]>();
  private readonly assigned = new Map<Binding, Map<Frame, Assignment[]>>();
  private readonly common = new Map<Site, boolean>();
  /** Before this, the later passes of hot code are gone. */
  private readonly overflowStart: number;

  constructor(readonly recording: Recording) {
    const { startup, main, overflow } = recording;
    this.sites = new Sites(recording);
    this.leftOut = [main, overflow].reduce((sum, { added, capacity }) => sum + Math.max(0, added - capacity), 0);
    this.overflowStart =
      overflow.added > overflow.capacity ? (overflow.seqs[overflow.added % overflow.capacity] ?? 0) : 0;
    const sites = new Map<number, Site | undefined>();
    const all: Step[] = [];
    for (const ring of [startup, main, overflow]) {
      ring.sites.forEach((id, at) => {
        const site = sites.get(id) ?? this.sites.get(id);
        sites.set(id, site);
        if (site)
          all.push({ site, frame: ring.frames[at] as Frame, seq: ring.seqs[at] as number, value: ring.values[at] });
      });
    }
    for (const step of all.sort((a, b) => a.seq - b.seq)) this.index(step);
  }

  passes(site: Site): Step[] {
    return this.bySite.get(site) ?? [];
  }

  stepsIn(frame: Frame): Step[] {
    return this.byFrame.get(frame) ?? [];
  }

  callsOf(site: Site): Frame[] {
    return this.byFunction.get(site.id) ?? [];
  }

  callsBy(frame: Frame): Frame[] {
    return this.byCaller.get(frame) ?? [];
  }

  functionOf(frame: Frame): Site | undefined {
    return this.sites.get(frame.site);
  }

  /** A helper that many functions call, such as a translator, is rarely the fault in one of them. */
  isCommon(site: Site | undefined): boolean {
    if (!site) return false;
    const known =
      this.common.get(site) ??
      new Set(this.callsOf(site).map(({ caller }) => caller?.site)).size >= MIN_CALLERS_OF_COMMON;
    this.common.set(site, known);
    return known;
  }

  /** Every step that had this value. */
  withValue(value: unknown): Step[] {
    return this.byValue.get(raw(value)) ?? [];
  }

  /** The last pass of a site in one call, before `seq`. */
  latest(site: Site, frame: Frame, seq: number): Step | undefined {
    const passes = this.passes(site);
    for (let at = firstFrom(passes, seq) - 1; at >= 0; at--) {
      const step = passes[at] as Step;
      if (step.seq < frame.seq) break;
      if (step.frame === frame) return step;
    }
    return undefined;
  }

  /** An operand of a step, if it was evaluated for it. */
  child(step: Step, index: number): Step | undefined {
    const site = step.site.children[index];
    if (!site) return undefined;
    const { frame, seq } = step;
    if (!has(site, 'recorded')) return { site, frame, seq: Math.ceil(seq) - 0.5, value: this.staticValue(site) };
    const child = this.latest(site, frame, seq);
    const previous = this.latest(step.site, frame, seq);
    if (!child || (previous && child.seq < previous.seq)) return undefined;
    // The pass that it belongs to is gone, and this one is from before the gap.
    const next = this.passes(site)[firstFrom(this.passes(site), child.seq + 1)];
    const spansGap = child.seq < this.overflowStart && seq >= this.overflowStart && next?.frame === frame;
    return spansGap ? undefined : child;
  }

  children(step: Step): (Step | undefined)[] {
    return step.site.children.map((_, index) => this.child(step, index));
  }

  /** The step that a step is an operand of. */
  parent(step: Step): Step | undefined {
    let site = step.site.parent;
    while (site && !has(site, 'recorded')) site = site.parent;
    const passes = site ? this.passes(site) : [];
    for (let at = firstFrom(passes, step.seq); at < passes.length; at++) {
      if (passes[at]?.frame === step.frame) return passes[at];
    }
    return undefined;
  }

  /** The test that let a step run. */
  guard({ site, frame, seq }: Step): Step | undefined {
    return site.guard && this.latest(site.guard, frame, seq);
  }

  /** The expression that a traced function ran under: a call, or the read of a getter. */
  callSite(frame: Frame): Step | undefined {
    const steps = frame.caller ? this.stepsIn(frame.caller) : [];
    const next = steps[firstFrom(steps, frame.seq)];
    return next && (isCall(next.site) || next.site.kind === 'member' || next.site.kind === 'assign') ? next : undefined;
  }

  /** The traced functions that ran under a step. */
  framesUnder({ frame, seq }: Step): Frame[] {
    const steps = this.stepsIn(frame);
    const calls = this.callsBy(frame);
    return calls.slice(firstFrom(calls, steps[firstFrom(steps, seq) - 1]?.seq ?? 0), firstFrom(calls, seq));
  }

  /** The `return` of a call, or the end of its function. */
  exit(frame: Frame): Step | undefined {
    const site = frame.exitSeq ? this.sites.get(frame.exitSite) : undefined;
    return site && { site, frame, seq: frame.exitSeq, value: frame.result };
  }

  /** The call whose variables these are, as seen from a frame. */
  scopeOf({ owner }: Binding, from: Frame): Frame {
    let frame = from;
    while (frame.parent && frame.site !== owner?.id) frame = frame.parent;
    return frame;
  }

  /** The assignments to a variable of one call, oldest first. */
  assignments(binding: Binding, scope: Frame): Assignment[] {
    const byScope = this.assigned.get(binding) ?? new Map<Frame, Assignment[]>();
    const known = byScope.get(scope) ?? this.findAssignments(binding, scope);
    this.assigned.set(binding, byScope.set(scope, known));
    return known;
  }

  private findAssignments(binding: Binding, scope: Frame): Assignment[] {
    const found = binding.writes.flatMap(({ site, path }) => {
      const passes = this.passes(site);
      const own = passes
        .slice(firstFrom(passes, scope.seq))
        .filter((step) => this.scopeOf(binding, step.frame) === scope);
      return own.map((step) => ({ step, path }));
    });
    return binding.writes.length > 1 ? found.sort((a, b) => a.step.seq - b.step.seq) : found;
  }

  /** The step that made an object, if traced code or a call of its own did. */
  creation(value: unknown): Step | undefined {
    const [first] = isObject(value) ? this.withValue(value) : [];
    return first && (isCall(first.site) || /^(object|array)$/.test(first.site.kind)) && same(first.value, value)
      ? first
      : undefined;
  }

  private staticValue({ kind, name }: Site): unknown {
    if (kind !== 'literal') return UNKNOWN;
    return name === 'undefined' ? undefined : this.recording.parseJson(name);
  }

  private index(step: Step): void {
    const { site, frame, value } = step;
    if (site.kind === 'function') {
      this.frames.push(frame);
      addTo(this.byFunction, site.id, frame);
      if (frame.caller) addTo(this.byCaller, frame.caller, frame);
      return;
    }
    // The value of `count++` is the old one, while what matters is what it assigned.
    if (site.kind === 'assign' && site.name.startsWith('_'))
      step.value = Number(value) + (site.name === '_++' ? 1 : -1);
    this.steps.push(step);
    addTo(this.bySite, site, step);
    addTo(this.byFrame, frame, step);
    addTo(this.byValue, raw(step.value), step);
  }
}
