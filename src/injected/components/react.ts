import type { Clue } from '../../protocol/components';
import { MAX_INSTANCES, MOUNTED, chainFrom } from './adapter';
import type { Adapter, Instance, Mounted, NoteRender, Reason, Store, Written } from './adapter';
import { TAGS, childrenOf, contextsOf, currentOf, functionOf, hooksOf, isComponent, propsOf, rootsIn } from './fibers';
import type { Fiber, FiberRoot, ServerComponent } from './fibers';
import { isOwn, originOf, sourceText, type Callable } from './internals';
import { byPrefix, nameOf, type Member } from './objects';
import { reduxStore, slotsOf, variablesOf, zustandStore } from './react-state';
import { propReasons } from './reasons';
import { attributesOf, sketchOf, textOf, type Tree } from './sketch';

const PERFORMED_WORK = 1;
const PROFILE_MODE = 2;

const keys = new WeakMap<Fiber, object>();
/** For a server component, the stack of the first element that it wrote. */
const insides = new WeakMap<object, Error>();
const builds = new WeakMap<Callable, 'development' | 'library' | 'unknown'>();

const handlersIn = (props: object | null | undefined): Member[] =>
  propsOf(props).filter(([name]) => /^(on[A-Z]|action$|formAction$)/.test(name));

// Fast Refresh names anonymous ones `_c`.
const tagOf = ({ type }: Fiber) =>
  typeof type === 'string' ? type : (nameOf(type) || nameOf(functionOf(type))).replace(/^_c\d*$/, '');

/** React 19.0 records no position, nor do later versions beyond 10,000 elements a second. */
function callClue(fiber: Fiber, owner: Fiber): Clue | undefined {
  const code = functionOf(owner.type);
  const within = code && isOwn(code) && originOf(code)?.at;
  if (!within) return undefined;
  const isWritten = ({ _debugOwner: by }: Fiber) => !!by && (by === owner || by === owner.alternate);
  const tree: Tree<Fiber> = {
    children: childrenOf,
    tagOf: (node) => (isWritten(node) && node.type && typeof node.type !== 'symbol' ? tagOf(node) : undefined),
    describe: (node) => ({
      isComponent: typeof node.type !== 'string',
      attributes: attributesOf(propsOf(node.memoizedProps)),
      text: typeof node.type === 'string' ? textOf(node.stateNode as Node) : undefined,
    }),
  };
  return { kind: 'call', within, length: sourceText(code).length, sketch: sketchOf(tree, owner, currentOf(fiber)) };
}

function stackClue(error: Error | null | undefined): Clue | undefined {
  const stack = error?.stack;
  return typeof stack === 'string' && !stack.includes('UnknownOwner') ? { kind: 'stack', stack } : undefined;
}

function serverInstance(info: ServerComponent, outer: Instance | undefined): Instance {
  return {
    key: info,
    code: undefined,
    name: info.name,
    stack: () => (insides.get(info) ?? info.debugLocation)?.stack,
    site: () => ({ tag: info.name, owner: ownerOf(info.owner, outer), outer, clue: () => stackClue(info.debugStack) }),
    props: () => propsOf(info.props).filter(([name]) => name !== 'children'),
    variables: () => [],
    slots: () => [],
  };
}

function ownerOf(owner: Fiber['_debugOwner'], outer: Instance | undefined): Instance | undefined {
  if (!owner) return undefined;
  return owner.tag === undefined ? serverInstance(owner, outer) : new ReactInstance(currentOf(owner));
}

function written(fiber: Fiber): Written {
  const parent = chainFrom(fiber.return, (at) => at.return).find(isComponent);
  const outer = parent && new ReactInstance(currentOf(parent));
  const { _debugOwner: owner, _debugSource: source } = fiber;
  return {
    tag: tagOf(fiber),
    // A production build records no owners.
    owner: '_debugOwner' in fiber ? ownerOf(owner, outer) : outer,
    outer,
    handlers: typeof fiber.type === 'string' ? [] : handlersIn(fiber.memoizedProps),
    clue: () =>
      source
        ? { kind: 'position', file: source.fileName, line: source.lineNumber, column: source.columnNumber ?? 1 }
        : (stackClue(fiber._debugStack) ?? (owner?.tag === undefined ? undefined : callClue(fiber, currentOf(owner)))),
  };
}

class ReactInstance implements Instance {
  constructor(readonly fiber: Fiber) {}

  get key(): object {
    const { fiber } = this;
    const key = keys.get(fiber) ?? (fiber.alternate && keys.get(fiber.alternate)) ?? {};
    keys.set(fiber, key);
    return key;
  }

  get code(): Callable | undefined {
    return functionOf(this.fiber.type);
  }

  get name(): string {
    return tagOf(this.fiber);
  }

  site(): Written {
    return written(this.fiber.return?.tag === TAGS.memo ? this.fiber.return : this.fiber);
  }

  props(): Member[] {
    return propsOf(this.fiber.memoizedProps).filter(([name]) => name !== 'children');
  }

  variables() {
    return variablesOf(this.fiber);
  }

  slots() {
    return slotsOf(this.fiber);
  }
}

function mounted(nodes: Node[]): Mounted[] {
  const all: Mounted[] = [];
  const servers = new Set<ServerComponent>();
  const stack = rootsIn(nodes).map(({ current }): [Fiber, Mounted?] => [current]);
  for (let next; all.length < MAX_INSTANCES && (next = stack.pop());) {
    const [fiber, around] = next;
    let parent = around;
    const { _debugInfo: infos, _debugOwner: owner } = fiber;
    if (infos || (owner && owner.tag === undefined)) {
      for (const info of [...(infos ?? []), owner] as (ServerComponent | undefined)[]) {
        if (!info?.name || servers.has(info)) continue;
        servers.add(info);
        all.push((parent = { instance: serverInstance(info, undefined), parent }));
        if (info.owner && info.debugStack && !insides.has(info.owner)) insides.set(info.owner, info.debugStack);
      }
      if (owner && fiber._debugStack && !insides.has(owner)) insides.set(owner, fiber._debugStack);
    }
    if (isComponent(fiber)) all.push((parent = { instance: new ReactInstance(fiber), parent }));
    if (fiber.sibling) stack.push([fiber.sibling, around]);
    if (fiber.child) stack.push([fiber.child, parent]);
  }
  return all;
}

/** A dev server compiles the app's JSX to `jsxDEV`, while libraries come compiled for production. */
function buildOf({ instance: { code } }: Mounted) {
  if (!code) return 'library';
  if (!builds.has(code)) {
    const text = sourceText(code);
    const hasElements = /\b_?jsxs?\d*\b|createElement|cloneElement/.test(text);
    builds.set(code, text.includes('jsxDEV') ? 'development' : hasElements ? 'library' : 'unknown');
  }
  return builds.get(code);
}

function reasonsFor(fiber: Fiber, previous: Fiber): Reason[] {
  const old = new Map(slotsOf(previous, false));
  const oldContexts = contextsOf(previous);
  const own: Reason[] = [
    ...slotsOf(fiber, false).flatMap(([slot, value]) => (Object.is(old.get(slot), value) ? [] : { slot })),
    ...contextsOf(fiber).flatMap(({ context, memoizedValue }, at) => {
      const before = oldContexts.find((use) => use.context === context);
      return !before || Object.is(before.memoizedValue, memoizedValue) ? [] : { slot: `context ${at}` };
    }),
  ];
  if (fiber.memoizedProps === previous.memoizedProps) return own.length ? own : [{ text: 'it asked to render again' }];
  const props = propReasons(propsOf(previous.memoizedProps), propsOf(fiber.memoizedProps));
  const reasons = [...own, ...props];
  return reasons.length ? reasons : [{ text: 'its parent rendered, with the same props', byParent: true }];
}

function noteCommit(root: Fiber, previous: Fiber, note: NoteRender): void {
  const stack: [Fiber, Fiber | null][] = [[root, previous]];
  for (let next; (next = stack.pop());) {
    const [fiber, before] = next;
    if (isComponent(fiber) && (!before || fiber.flags & PERFORMED_WORK)) {
      const ms = fiber.mode & PROFILE_MODE ? fiber.actualDuration : undefined;
      note(new ReactInstance(fiber), ms, before ? reasonsFor(fiber, before) : MOUNTED);
    }
    if (fiber.child !== before?.child)
      for (let child = fiber.child; child; child = child.sibling) stack.push([child, before && child.alternate]);
  }
}

/** React assigns `root.current` at each commit. Its DevTools hook would have to be there before the page loads. */
function watchRoot(root: FiberRoot, note: NoteRender): () => void {
  let { current } = root;
  const set = (next: Fiber) => {
    const previous = current;
    current = next;
    try {
      if (next !== previous) noteCommit(next, previous, note);
    } catch {
      // A commit must never fail because of us.
    }
  };
  Object.defineProperty(root, 'current', { configurable: true, enumerable: true, get: () => current, set });
  return () => Object.defineProperty(root, 'current', { value: current, writable: true });
}

export const react: Adapter = {
  framework: 'React',
  siteOf(element) {
    const fiber = byPrefix<Fiber>(element, '__reactFiber$');
    return fiber && written(currentOf(fiber));
  },
  handlersOn: (element) => handlersIn(byPrefix(element, '__reactProps$')),
  mounted,
  likelyOwn: (all) =>
    all.some((one) => buildOf(one) === 'development') ? all.filter((one) => buildOf(one) !== 'library') : all,
  stores(all, likelyOwn) {
    const fibersOf = (list: Mounted[]) =>
      list.flatMap(({ instance }) => (instance as Partial<ReactInstance>).fiber ?? []);
    const stores: (Store | undefined)[] = [];
    for (const { instance } of all) {
      const props = instance instanceof ReactInstance && instance.fiber.memoizedProps;
      if (props && 'store' in props) stores.push(reduxStore(props));
    }
    for (const hook of fibersOf(likelyOwn).flatMap(hooksOf))
      if (hook.queue?.getSnapshot) stores.push(zustandStore(hook));
    return stores.filter((store) => store !== undefined);
  },
  recordRenders(nodes, note) {
    const stops = rootsIn(nodes).map((root) => watchRoot(root, note));
    return () => stops.forEach((stop) => stop());
  },
};
