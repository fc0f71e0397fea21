import { link, type Answer, type Level, type Link } from './goals';
import { firstFrom, type History, type Step } from './history';
import { UNKNOWN, entriesOf, isDistinctive, isMarkup, isObject, preview, raw, same } from './objects';
import type { Origins } from './origins';
import { keyOf } from './properties';
import { has, isCall, type Site } from './sites';

/** Finds where a value went into a library that later handed it back. Only equal values tie the two together. */

const MAX_CANDIDATES = 400;
const MAX_RECENT_STEPS = 300;
const MAX_SCANNED_STEPS = 20_000;

interface Candidate {
  link: Link;
  /** Higher is more convincing. */
  rank: number;
  seq: number;
}

export interface Hints {
  /** The value is a component's prop, so markup is where it most likely came from. */
  isProp?: boolean;
  /** The value is a module's export or a global, so a top-level variable of that name is the very same. */
  isImport?: boolean;
  /** The other props that came with it. */
  siblings?: [string, unknown][];
}

export class Inference {
  private readonly literalsByKey = new Map<string, Site[]>();

  constructor(
    private readonly history: History,
    private readonly origins: Origins,
  ) {}

  /** `path` ends in the value, and may begin with the objects that held it. */
  explain(path: Level[], handedOverAt: number, name: string, hints: Hints = {}): Answer {
    const { key, value, seq: readAt = 0 } = path.at(-1) ?? { value: UNKNOWN };
    const seq = Math.max(handedOverAt, readAt);
    const exact = this.origins.ofValue(value);
    let best: Candidate | undefined;
    path.forEach((level, index) => {
      const isLast = index === path.length - 1;
      if (level.value === UNKNOWN || (!isLast && !isObject(level.value))) return;
      for (const candidate of this.candidates(level, path.slice(index + 1), seq, index === 0 ? hints : {})) {
        // The object that held the value is followed only if the value itself cannot be.
        if (!isLast) candidate.rank = Math.min(candidate.rank, 1.5);
        if (!best || candidate.rank > best.rank || (candidate.rank === best.rank && candidate.seq > best.seq))
          best = candidate;
      }
    });
    const outside = exact ? undefined : this.origins.infer(typeof key === 'string' ? key : undefined, value, seq);
    if (best && (!outside || (best.rank >= (outside.isNamed ? 2 : 1) && best.seq > outside.seq) || best.rank >= 4))
      return { links: [best.link], origin: undefined };
    const isLeftOut = this.history.leftOut > 0 && !name;
    const end = isLeftOut
      ? ({ kind: 'left_out' } as const)
      : name
        ? ({ kind: 'library', name } as const)
        : ({ kind: 'unknown' } as const);
    return { links: [], origin: exact ?? outside?.origin ?? { ...end, value: preview(value) } };
  }

  private *candidates({ key, value }: Level, rest: Level[], seq: number, hints: Hints): Generator<Candidate> {
    const { history } = this;
    const steps = history.withValue(value);
    const end = firstFrom(steps, seq);
    const literals = isObject(value)
      ? []
      : [...(typeof key === 'string' ? this.literals(key, value, seq) : []), ...this.literalArguments(value, seq)];
    for (const step of [...steps.slice(Math.max(0, end - MAX_CANDIDATES), end), ...literals]) {
      const { rank, write, isCertain } = this.judge(step, key, hints);
      const inferred = !isObject(value) && !isCertain;
      if (rank >= 2 || (rank > 0 && isDistinctive(value)))
        yield {
          link: { step, path: rest, relation: 'value', weight: inferred ? 0.9 : 1, inferred, write },
          rank,
          seq: step.seq,
        };
    }
    if (!isDistinctive(value) || (typeof key === 'string' && key !== '$implicit' && !isObject(value))) return;
    // A framework's loop hands out the items of a list that it was given.
    const last = firstFrom(history.steps, seq);
    for (let at = last - 1; at >= Math.max(0, last - MAX_SCANNED_STEPS); at--) {
      const step = history.steps[at] as Step;
      const list = raw(step.value);
      if (!Array.isArray(list) || !this.judge(step, undefined, {}).rank || !list.some((item) => same(item, value)))
        continue;
      const [found] = link(step, [{ key: undefined, value }, ...rest], { inferred: !isObject(value) });
      if (found) yield { link: found, rank: 1.2, seq: step.seq };
      return;
    }
  }

  /** How likely a step is to be where its value left the user's code under that key. 0 if it did not leave there. */
  private judge(
    step: Step,
    key: Level['key'],
    { isProp, isImport, siblings }: Hints,
  ): { rank: number; write?: Step; isCertain?: boolean } {
    const { history } = this;
    const { site, frame } = step;
    const { parent } = site;
    if (site.kind === 'assign') {
      const target = site.children[0]?.kind === 'member' ? history.child(step, 0) : undefined;
      if (!target)
        return { rank: site.children[0]?.name === key && !site.children[0]?.binding?.owner ? 3 : 0, write: step };
      const name = keyOf(history, target);
      const isNamed = name === key || (name === 'value' && target.site.children[0]?.name === key);
      return { rank: isNamed ? 3 : raw(history.child(target, 0)?.value) instanceof Node ? 0 : 1, write: step };
    }
    if (site.assigns?.some((binding) => binding.name === key && (!binding.owner || site.kind === 'literal')))
      return isImport && !site.owner ? { rank: 5, isCertain: true } : { rank: 3 };
    if (site.assigns && frame === history.recording.top) return { rank: 1 };
    if (site.kind === 'return') {
      const isNamed = history.functionOf(frame)?.name === key;
      const call = history.callSite(frame);
      return { rank: isNamed ? 3 : call && same(call.value, step.value) ? 0 : 1 };
    }
    const outer = parent && (parent.kind === 'object' || isCall(parent)) ? history.parent(step) : undefined;
    if (!parent || !outer) return { rank: 0 };
    const index = parent.children.indexOf(site);
    if (parent.kind === 'object') {
      const call = parent.parent && isCall(parent.parent) ? history.parent(outer) : undefined;
      const isProps = isMarkup(call?.value);
      if (parent.keys?.[index] !== key) return { rank: isProps && parent.keys?.[index] !== 'value' ? 0 : 0.5 };
      const given = new Map(entriesOf(outer.value));
      const agrees = siblings?.every(([name, value]) => !given.has(name) || same(given.get(name), value)) ?? true;
      if (isProps) return { rank: isProp ? (agrees ? 4 : 2) : 2.5 };
      return {
        rank: 3,
        write: call && !history.framesUnder(call).length && has(call.site, 'statement') ? call : undefined,
      };
    }
    if (index === 0 || isMarkup(outer.value) || history.child(outer, 0)?.value === console) return { rank: 0 };
    const isNamed =
      key !== undefined &&
      (history.child(outer, index - 1)?.value === key || outer.site.assigns?.some(({ name }) => name === key));
    const isHandedOver = has(outer.site, 'statement') || outer.site.parent?.kind === 'return' || isObject(outer.value);
    const calledOwn = history
      .framesUnder(outer)
      .some(({ args }) => args.some((argument) => same(argument, step.value)));
    return {
      rank: isNamed ? 3 : isHandedOver && !calledOwn ? 1 : 0,
      write: has(outer.site, 'statement') ? outer : undefined,
    };
  }

  /** A literal that was passed to a library a moment before, as in `dispatch(add(4))`. */
  private literalArguments(value: unknown, seq: number): Step[] {
    const { history } = this;
    const end = firstFrom(history.steps, seq);
    const spelled = typeof value === 'string' || typeof value === 'number' ? JSON.stringify(value) : undefined;
    return history.steps.slice(Math.max(0, end - MAX_RECENT_STEPS), end).flatMap((step) => {
      const index = isCall(step.site)
        ? step.site.children.findIndex((child) => child?.kind === 'literal' && child.name === spelled)
        : -1;
      return index > 0 ? (history.child(step, index) ?? []) : [];
    });
  }

  /** A literal in an object is not recorded, so it is found through the object. */
  private literals(key: string, value: unknown, seq: number): Step[] {
    const { history } = this;
    const quoted = JSON.stringify(key);
    const objects =
      this.literalsByKey.get(key) ??
      history.sites.inScripts((_id, table) => table.includes(quoted)).filter(({ keys }) => keys?.includes(key));
    this.literalsByKey.set(key, objects);
    return objects.flatMap((site) => {
      const index = site.keys?.lastIndexOf(key) ?? -1;
      const passes = history.passes(site);
      const object = site.children[index]?.kind === 'literal' ? passes[firstFrom(passes, seq) - 1] : undefined;
      const literal = object && history.child(object, index);
      return literal && same(literal.value, value) ? [literal] : [];
    });
  }
}
