import { MAX_INSTANCES, MOUNTED, chainFrom, fileStem } from './adapter';
import type { Adapter, Instance, Mounted, NoteRender, Reason, Slot, Variable, Written } from './adapter';
import { peek } from './closures';
import { internalsOf, isObject, isProxy, sourceText, type Callable } from './internals';
import { byPrefix, hasStateFields, isInstance, makerOf, membersOf, nameOf, open, own, signalOf } from './objects';
import type { Member } from './objects';

interface Position {
  file: string;
  line: number;
  column: number;
}

interface Block extends Position {
  type: string;
  componentTag?: string;
  parent: Block | null;
}

interface Meta {
  /** Svelte 4 also gives `char`. */
  loc?: Position & { char?: number };
  parent?: Block | null;
  component?: Context | null;
}

interface Signal {
  label?: string;
  wv: number;
  fn?: Callable | null;
  deps?: Signal[] | null;
}

interface Effect extends Signal {
  ctx: Context | null;
  component_function?: Callable | null;
  parent: Effect | null;
  first: Effect | null;
  next: Effect | null;
}

/** Svelte's record of a component: its parent, its props and the effect that it was made in. */
interface Context {
  p: Context | null;
  s: object;
  r?: Effect | null;
  function?: Callable;
}

const MAX_ELEMENTS = 5000;
const MAX_EFFECTS = 20_000;
const MAX_SEARCHED_FUNCTIONS = 6;

const tags = new WeakMap<Context, Block>();
const handlers = new WeakMap<Context, Callable>();
const closures = new WeakMap<Context, Callable>();

const fileOf = (context: Context) => (context.function && byPrefix<string>(context.function, 'filename')) ?? '';
/** Hot reloading wraps a component's function. */
const codeOf = ({ function: code }: Context) => (code && byPrefix<{ fn?: Callable }>(code, 'hmr')?.fn) ?? code;
const writerOf = (from: Context | null | undefined, file: string) =>
  chainFrom(from, (at) => at.p).find((context) => fileOf(context) === file);

function handlersOn(element: Element): Member[] {
  const delegated = Object.entries(byPrefix<object>(element, 'events') ?? {});
  return [...delegated, ['click', own(element, '__click')]];
}

/** Notes where each component around an element is written, which only elements record. */
function metaOf(element: Element): Meta | undefined {
  const meta = (element as { __svelte_meta?: Meta }).__svelte_meta;
  if (!meta?.loc || !meta.component) return meta;
  if (!tags.has(meta.component)) {
    const blocks = chainFrom(meta.parent, (block) => block.parent).filter(({ type }) => type === 'component');
    chainFrom(meta.component, (at) => at.p).forEach((context, at) => blocks[at] && tags.set(context, blocks[at]));
  }
  const writer = writerOf(meta.component, meta.loc.file);
  if (writer && !handlers.has(writer) && !closures.has(writer)) {
    const handler = handlersOn(element).find(([, value]) => typeof value === 'function')?.[1];
    if (handler) handlers.set(writer, handler as Callable);
  }
  return meta;
}

function effectsUnder(root: Effect | null | undefined): Effect[] {
  const all = root ? [root] : [];
  for (let at = 0; at < all.length && all.length < MAX_EFFECTS; at++)
    for (let child = all[at]?.first; child; child = child.next) all.push(child);
  return all;
}

/** A component's variables live in its closure. One of its handlers, effects or deriveds leads there. */
function closureOf(context: Context): Callable | undefined {
  const known = closures.get(context);
  if (known) return known;
  const effects = effectsUnder(context.r).filter(({ ctx }) => ctx === context);
  const deriveds = effects.flatMap(({ deps }) => deps ?? []).filter((dep) => own(dep, 'ctx') === context);
  const starts = [handlers.get(context), ...[...deriveds, ...effects].map(({ fn }) => fn)].filter((code) => !!code);
  const source = sourceText(codeOf(context));
  // The runtime wraps most effects, and holds the component's function in the wrapper's closure.
  const inside = (code: Callable) =>
    source.includes(sourceText(code))
      ? [code]
      : (internalsOf(code)?.scopes.slice(0, 2) ?? []).flatMap(({ object }) => Object.values(object));
  for (const start of starts.slice(0, MAX_SEARCHED_FUNCTIONS)) {
    for (const code of inside(start)) {
      if (typeof code !== 'function' || !source.includes(sourceText(code))) continue;
      if (!internalsOf(code as Callable)) return undefined;
      if (!scopeIn(context, code as Callable)) continue;
      closures.set(context, code as Callable);
      return code as Callable;
    }
    if (!source.includes(sourceText(start)) && !internalsOf(start)) return undefined;
  }
  return undefined;
}

const scopeIn = (context: Context, code: Callable) =>
  internalsOf(code)?.scopes.find(({ description }) => description === `Closure (${nameOf(codeOf(context))})`)?.object;

const isState = (value: unknown) =>
  isObject(value) &&
  (isProxy(value)
    ? makerOf(value) === 'Svelte'
    : !isInstance(value, Node) && (!!signalOf(value) || hasStateFields(value)));

/** Its runes and subscribed stores, and the shared state that its module imports. */
function stateOf(context: Context): { local: Member[]; shared: Member[] } {
  const code = closureOf(context);
  const scope = (code && scopeIn(context, code)) ?? {};
  const module = (code && internalsOf(code)?.scopes.find(({ description }) => description === 'Module')?.object) ?? {};
  const subscribed = Object.entries(scope.$$stores ?? {}).map(([name, entry]): Member => [name, own(entry, 'source')]);
  const pick = (all: Member[]) => all.filter(([name, value]) => !name.startsWith('$') && isState(value));
  return { local: pick(Object.entries(scope)), shared: [...subscribed, ...pick(Object.entries(module))] };
}

function written(tag: string, at: Position, from: Context | null | undefined, line = at.line): Written {
  const owner = writerOf(from, at.file);
  return {
    tag,
    owner: owner && new SvelteInstance(owner),
    clue: () => ({ kind: 'position', file: at.file, line, column: at.column + 1 }),
  };
}

class SvelteInstance implements Instance {
  constructor(readonly key: Context) {}

  get code() {
    return codeOf(this.key);
  }

  get name() {
    return fileStem(fileOf(this.key));
  }

  get definition() {
    return { file: fileOf(this.key) };
  }

  site(): Written | undefined {
    const block = tags.get(this.key);
    if (!block) return undefined;
    const given = this.props().filter(([name]) => /^on[a-zA-Z]/.test(name));
    return { ...written(block.componentTag ?? this.name, block, this.key.p), handlers: given };
  }

  props(): Member[] {
    const { s } = this.key;
    // Spread props are a proxy over a list of objects.
    const spread = isProxy(s) ? (membersOf(own(s, 'props') ?? [], 20)?.members ?? []).map(([, one]) => one) : [s];
    const all = spread.flatMap((one) => Object.keys(open(one) ?? {}).map((name): Member => [name, peek(one, name)]));
    return [...new Map(all)].filter(([name]) => name !== 'children' && !name.startsWith('$$'));
  }

  variables(): Variable[] {
    const { local, shared } = stateOf(this.key);
    return [
      ...local.map(([name, value]): Variable => ({ name, value, group: 'state', slot: name })),
      ...shared.map(([name, value]): Variable => ({ name, value, group: 'stores', slot: name })),
    ];
  }

  slots(): [Slot, unknown][] {
    const { local, shared } = stateOf(this.key);
    return [...local, ...shared].filter(([, value]) => !signalOf(value)?.isDerived);
  }
}

function mounted(): Mounted[] {
  const all = new Map<Context, Mounted>();
  const add = (context: Context | null | undefined): Mounted | undefined => {
    if (!context || all.has(context)) return context ? all.get(context) : undefined;
    const parent = add(context.p);
    return all.set(context, { instance: new SvelteInstance(context), parent }).get(context);
  };
  const elements = '__svelte' in window ? document.getElementsByTagName('*') : [];
  for (let at = 0, element; at < MAX_ELEMENTS && (element = elements[at]); at++) add(metaOf(element)?.component);
  return [...all.values()];
}

/** The state behind the dependencies that were written since a version. */
function writtenSince(signal: Signal, version: number, depth = 0): string[] {
  return (signal.deps ?? [])
    .filter(({ wv }) => wv > version)
    .flatMap((dep) => {
      const causes = dep.fn && depth < 5 ? writtenSince(dep, version, depth + 1) : [];
      return causes.length ? causes : (dep.label?.replace(/ version$/, '').replace(/\[\d+\]/g, '[…]') ?? []);
    });
}

/** Svelte renders no component twice: effects run again. Those of one component in one flush count as an update. */
function recordRenders(_nodes: Node[], note: NoteRender): () => void {
  const originals = new Map<Effect, Callable>();
  const known = new Set<Context | null>();
  const updates = new Map<Context, { ms: number; labels: Set<string> }>();
  const tops = mounted().filter(({ parent }) => !parent);
  const roots = tops.map(({ instance }) => chainFrom((instance.key as Context).r, (effect) => effect.parent).at(-1));
  let isActive = true;

  const flush = () => {
    for (const [context, { ms, labels }] of updates) {
      const reasons = [...labels].map((label): Reason => ({ text: `${label} changed` }));
      note(new SvelteInstance(context), ms, reasons.length ? reasons : [{ text: 'a value that it reads changed' }]);
    }
    updates.clear();
    if (isActive) wrapAll(true);
  };
  const wrapAll = (areNew: boolean) => {
    for (const effect of roots.flatMap(effectsUnder)) {
      const { fn, component_function: writer } = effect;
      // A snippet runs inside the component that renders it.
      const ctx = chainFrom(effect.ctx, (at) => at.p).find((at) => at.function === writer) ?? effect.ctx;
      if (ctx && !known.has(ctx) && areNew) note(new SvelteInstance(ctx), undefined, MOUNTED);
      known.add(ctx);
      if (!fn || !ctx || originals.has(effect) || originals.size >= MAX_INSTANCES) continue;
      originals.set(effect, fn);
      effect.fn = (...args) => {
        if (!updates.size) queueMicrotask(flush);
        const update = updates.get(ctx) ?? { ms: 0, labels: new Set() };
        updates.set(ctx, update);
        for (const label of writtenSince(effect, effect.wv)) update.labels.add(label);
        const start = performance.now();
        try {
          return fn(...args);
        } finally {
          update.ms += performance.now() - start;
        }
      };
    }
  };
  wrapAll(false);
  return () => {
    isActive = false;
    // A destroyed effect has no function.
    for (const [effect, fn] of originals) effect.fn &&= fn;
  };
}

export const svelte: Adapter = {
  framework: 'Svelte',
  siteOf(element) {
    // The elements around it may have the handler that leads to the component's closure.
    if (metaOf(element)?.component) mounted();
    const { loc, component } = metaOf(element) ?? {};
    // Svelte 4 counts lines from 0.
    return loc && written(element.localName, loc, component, loc.line + ('char' in loc ? 1 : 0));
  },
  handlersOn,
  mounted,
  likelyOwn(all) {
    // Reaching a closure takes the host's help, which a long list's rows would each need.
    const counts = new Map<unknown, number>();
    return all.filter(({ instance: { code, key, definition } }) => {
      counts.set(code, (counts.get(code) ?? 0) + 1);
      const isCheap = closures.has(key as Context) || (counts.get(code) ?? 0) <= 3;
      return isCheap && !/node_modules|\.svelte-kit/.test(definition?.file ?? '');
    });
  },
  recordRenders,
};
