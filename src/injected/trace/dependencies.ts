import type { KeyPath } from '../../protocol/trace-sites';
import { explainCall } from './call-results';
import { AWAITED, link, wanted, type Answer, type Goal, type Level, type Link } from './goals';
import type { History, Step } from './history';
import { Inference } from './inference';
import { UNKNOWN, isEvent, isObject, peek, preview, raw, same } from './objects';
import { Origins } from './origins';
import { changeLinks, changesTo, explainProperty, keyOf } from './properties';
import type { Frame } from './recording';
import { isRender } from './renders';
import { has, isCall } from './sites';
import { explainHandle } from './state';

const CHOICE = { relation: 'choice', weight: 0.6 } as const;
const CONDITION = { relation: 'condition', weight: 0.7 } as const;

/** Among an element's props, what it shows matters more than how it is styled or found. */
function keyWeight(key: string | null | undefined): number {
  if (/^(id|key|ref\w*|data-.*|aria-.*|role|tabIndex|htmlFor|for)$/.test(key ?? '')) return 0.45;
  return /^class(Name)?$/.test(key ?? '') ? 0.75 : 1.1;
}

/** The way from a destructured value to a variable's. */
function levelsOf(whole: unknown, keys: KeyPath, value: unknown): Level[] {
  let inner = whole;
  return keys.map((key, index) => {
    inner = index === keys.length - 1 ? value : peek(inner, key ?? '');
    return { key: key === null || key === '*' ? undefined : key, value: inner };
  });
}

/** Answers, for one step, which earlier steps its value came from. */
export class Dependencies {
  readonly origins: Origins;
  readonly inference: Inference;

  constructor(readonly history: History) {
    this.origins = new Origins(history);
    this.inference = new Inference(history, this.origins);
  }

  /** With `identityOnly`, the question is which object it was, and not what was in it. */
  explain(goal: Goal, identityOnly = false): Answer {
    const { step, path } = goal;
    const [level] = path;
    if (!level || level.key === AWAITED) return this.explainStep(goal, identityOnly);
    const object = raw(step.value);
    // The length of a list or a text depends on all that made it.
    if (
      level.key === 'length' ||
      (level.key === 'size' && (object instanceof Map || object instanceof Set)) ||
      typeof object === 'string'
    )
      return { links: link(step) };
    if (!isObject(object)) return this.explainStep(goal, identityOnly);

    const own = explainProperty(this.history, goal);
    const route = step.site.kind === 'object' ? [] : link(step, [], CHOICE);
    if (own?.links.length) return { ...own, links: [...own.links, ...route] };
    const origin = typeof level.key === 'string' ? this.origins.ofProperty(object, level.key, level.value) : undefined;
    const isMissing = level.value === undefined && typeof level.key === 'string' && !(level.key in object);
    const finding = isMissing
      ? ({ kind: 'missing_property', key: String(level.key), keys: Object.keys(object).slice(0, 8) } as const)
      : undefined;
    if (origin)
      return {
        links: object instanceof Node ? [] : route,
        origin: isMissing ? this.origins.ofValue(object) : origin,
        finding,
        writes: own?.writes,
      };
    if (
      peek(object, '__esModule') === true ||
      Object.getOwnPropertyDescriptor(object, Symbol.toStringTag)?.value === 'Module'
    )
      return this.inference.explain(path, step.seq, String(level.key), { isImport: true });
    const held = typeof level.key === 'string' ? peek(object, level.key) : UNKNOWN;
    const handle =
      level.key === 'value' && held === UNKNOWN
        ? object
        : isObject(held) && !same(held, level.value)
          ? held
          : undefined;
    const state = handle && explainHandle(this.history, handle, step, path);
    if (state?.links.length) return state;
    if (finding) return { links: link(step, [], { relation: 'choice', weight: 0.85 }), finding, writes: own?.writes };
    const answer = this.explainStep(goal, identityOnly);
    return { ...answer, writes: own?.writes?.length ? own.writes : (state?.writes ?? answer.writes) };
  }

  private explainStep(goal: Goal, identityOnly: boolean): Answer {
    const { history } = this;
    const { step, path } = goal;
    const { site } = step;
    const children = () => history.children(step);
    const operands = (weight = 1) =>
      children().flatMap((child) => (child?.site.kind === 'function' ? [] : link(child, [], { weight })));
    if (isCall(site)) return explainCall(this, goal, identityOnly);
    switch (site.kind) {
      case 'variable':
        return this.variable(goal, identityOnly);
      case 'member':
        return this.member(goal, identityOnly);
      case 'operation':
        return { links: operands(), computes: true };
      case 'conditional': {
        const [test, yes, no] = children();
        return {
          links: [...link(test?.value ? yes : no, path), ...link(test, [], { ...CONDITION, weight: 0.85 })],
          computes: true,
        };
      }
      case 'logical': {
        const [left, right] = children();
        const stops =
          site.name === '&&' ? !left?.value : site.name === '||' ? Boolean(left?.value) : left?.value != null;
        return {
          links: stops ? link(left, path) : [...link(right, path), ...link(left, [], { ...CONDITION, weight: 0.8 })],
          computes: true,
        };
      }
      case 'object':
      case 'array':
        if (path.length) return this.inference.explain(path, step.seq, '');
        return {
          links: operands(identityOnly ? 0.6 : 0.9)
            .map((one) => ({
              ...one,
              weight:
                one.weight *
                keyWeight(site.keys?.[site.children.indexOf(one.step.site)]) *
                (one.step.value == null ? 0.6 : 1),
            }))
            .filter((one) => !identityOnly || (site.kind === 'array' && one.step.site.kind === 'spread')),
        };
      case 'assign':
        return site.name === '=' || path.length
          ? { links: link(history.child(step, 1), path) }
          : { links: operands(), computes: true };
      case 'await': {
        const origin = isObject(step.value) && !path.length ? this.origins.ofWhole(step.value) : undefined;
        if (origin) return { links: [], origin };
        const promise = history.child(step, 0);
        const isPlain = !site.name || same(promise?.value, step.value);
        return { links: link(promise, isPlain ? path : [{ key: AWAITED, value: step.value }, ...path]) };
      }
      case 'return':
      case 'throw':
      case 'spread':
        return { links: link(history.child(step, 0), path) };
      default:
        return {
          links: [],
          origin:
            site.kind === 'literal' || site.name === 'literal'
              ? { kind: 'literal', value: preview(step.value) }
              : undefined,
        };
    }
  }

  private member({ step, path }: Goal, identityOnly: boolean): Answer {
    const { history } = this;
    const getter = history.framesUnder(step).findLast(({ result, exitSeq }) => exitSeq && same(result, step.value));
    if (getter) return { links: link(history.exit(getter), path) };
    const [object, computed] = history.children(step);
    const level = { key: keyOf(history, step), value: step.value, seq: step.seq };
    const changes = identityOnly || path.length ? [] : changeLinks(history, step, 0.9);
    return {
      links: [...link(object, [level, ...path]), ...link(computed, [], { ...CHOICE, weight: 0.75 }), ...changes],
    };
  }

  private variable(goal: Goal, identityOnly: boolean): Answer {
    const { history } = this;
    const { step, path } = goal;
    const { binding, name } = step.site;
    const changes = identityOnly || path.length ? [] : changeLinks(history, step, 0.9);
    if (typeof wanted(goal) === 'function') return { links: [] };
    if (!binding) {
      const creation = path.length ? undefined : history.creation(step.value);
      if (creation && creation.seq < step.seq) return { links: [...link(creation), ...changes] };
      if (isObject(step.value) && !path.length) return { links: changes };
      return this.inference.explain(
        [{ key: name, value: step.value }, ...path],
        step.seq,
        name === 'this' ? '' : name,
        { isImport: true },
      );
    }
    const scope = history.scopeOf(binding, step.frame);
    const all = history.assignments(binding, scope);
    const earlier = all.filter((one) => one.step.seq < step.seq);
    // A closure in a loop sees the variable of its own pass, which need not be the last.
    const matches = (one: (typeof all)[number]) =>
      one.path.length
        ? one.path[0] !== '*' || holdsItem(one.step.value, step.value) || one.path.length > 1
        : step.value === UNKNOWN || same(one.step.value, step.value);
    const last = earlier.findLast(matches);
    const skipped = binding.writes.flatMap(({ site }) => {
      const test =
        site !== last?.step.site && site.guard ? history.latest(site.guard, step.frame, step.seq) : undefined;
      return test && test.seq > (last?.step.seq ?? 0) ? link(test, [], { ...CONDITION, weight: 0.6 }) : [];
    });
    const writes = binding.owner
      ? undefined
      : all.filter((one) => !one.path.length).map((one) => ({ step: one.step, value: one.step.value }));
    if (last) {
      const write = last.step.frame === scope || last.step.frame === step.frame ? undefined : last.step;
      const levels = [...levelsOf(last.step.value, last.path, step.value), ...path];
      return { links: [...link(last.step, levels, { write }), ...changes, ...skipped], writes };
    }
    const answer = binding.parameter >= 0 ? this.parameter(scope, binding.parameter, path) : { links: [] };
    const isLost =
      binding.parameter < 0 && binding.writes.length > 0 && step.value !== undefined && history.leftOut > 0;
    return {
      ...answer,
      links: [...answer.links, ...changes, ...skipped],
      origin: isLost ? { kind: 'left_out', value: preview(step.value) } : answer.origin,
    };
  }

  private parameter(frame: Frame, slot: number, path: Level[]): Answer {
    const { history } = this;
    const site = history.functionOf(frame);
    const parameters = site?.parameters ?? [];
    const [name = '', index = 0, keys = []] = parameters[slot] ?? [];
    const value = frame.args[slot];
    const within = (whole: unknown) => [...levelsOf(whole, keys, value), ...path];
    const isGiven = (whole: unknown) =>
      same(
        keys.reduce((inner, key) => peek(inner, key ?? ''), whole),
        value,
      );
    const call = history.callSite(frame);
    const [head, ...args] = call ? history.children(call) : [];

    const isCallback =
      call !== undefined &&
      (call.site.children.indexOf(site) > 0 || history.framesUnder(call).length > 1 || Array.isArray(raw(head?.value)));
    const passed = args[index] ?? (call?.site.kind === 'assign' ? args[0] : undefined);
    const hasChanged = () => changesTo(history, passed?.value).some(({ key }) => key === keys[0]);
    if (!isCallback && passed && (isGiven(passed.value) || (keys.length && hasChanged())))
      return { links: link(passed, within(passed.value)) };
    // The caller left the argument out.
    if (call && !isCallback && value === undefined && !keys.length && index >= args.length) return { links: [] };
    if (call && isCallback) {
      if (call.site.name.startsWith('reduce') && index === 0) {
        const previous = history.framesUnder(call).findLast(({ seq }) => seq < frame.seq);
        const from = previous ? history.exit(previous) : args[1];
        if (from && isGiven(from.value)) return { links: link(from, within(from.value)) };
      }
      for (const list of [head, ...args]) {
        const items = raw(list?.value);
        const item: unknown = Array.isArray(items) ? items.find(isGiven) : undefined;
        if (item !== undefined && (index === 0 || isObject(item) || call.site.name.startsWith('reduce')))
          return { links: link(list, [{ key: undefined, value: item }, ...within(item)]) };
      }
      if (index > 0 && typeof value === 'number' && Array.isArray(raw(head?.value)))
        return { links: link(head, [], CHOICE) };
    }
    const registration =
      site?.parent && isCall(site.parent) && frame.parent
        ? history.passes(site.parent).findLast((one) => one.frame === frame.parent && one.seq < frame.seq)
        : undefined;
    if (registration?.site.name === 'then') {
      const whole = keys.length ? UNKNOWN : value;
      return { links: link(history.child(registration, 0), [{ key: AWAITED, value: whole }, ...within(whole)]) };
    }
    // An updater is given the state that its setter came with.
    const setter = registration?.site.children[0]?.binding;
    const pairs =
      setter && registration ? history.assignments(setter, history.scopeOf(setter, registration.frame)) : [];
    const pair = pairs.find((one) => one.path[0] === '1' && isGiven(peek(one.step.value, '0')))?.step;
    if (pair)
      return { links: link(pair, [{ key: '0', value: peek(pair.value, '0') }, ...within(peek(pair.value, '0'))]) };
    if (isEvent(value) && !path.length) return { links: [] };
    const siblings = parameters.flatMap(([, , [key, deeper]], at): [string, unknown][] =>
      key && deeper === undefined ? [[key, frame.args[at]]] : [],
    );
    const isProp = isRender(history, frame);
    const levels = keys.length ? within(UNKNOWN) : isProp && path.length ? path : [{ key: name, value }, ...path];
    return this.inference.explain(levels, frame.seq, registration?.site.name ?? '', {
      isProp,
      siblings: keys.length ? siblings : undefined,
    });
  }
}

function holdsItem(list: unknown, value: unknown): boolean {
  const items = raw(list);
  return !Array.isArray(items) || items.some((item) => same(item, value)) || value === UNKNOWN;
}

/** The links to the test that let a step run, and for a write, to the call that led to it. */
export function controlLinks(history: History, step: Step, withCaller: boolean): Link[] {
  const test = history.guard(step);
  // Angular's templates test a flag to tell their first pass from the later ones.
  const guard = test?.site.name === '&' && isRender(history, test.frame) ? undefined : test;
  const isLoop = guard && !has(guard.site, 'test') && guard.site.parent?.kind !== 'logical';
  return [
    ...link(guard, [], isLoop ? CHOICE : { ...CONDITION, weight: has(guard?.site ?? step.site, 'loop') ? 0.6 : 0.7 }),
    ...(withCaller ? link(history.callSite(step.frame), [], { relation: 'caller', weight: 0.8 }) : []),
  ];
}
