import { chainFrom } from './adapter';
import type { Callable } from './internals';
import { byPrefix, membersOf, type Member } from './objects';

export interface Hook {
  memoizedState: unknown;
  queue: { lastRenderedReducer?: unknown; getSnapshot?: Callable } | null;
  next: Hook | null;
}

export interface ContextUse {
  context: object;
  memoizedValue: unknown;
  next: ContextUse | null;
}

/** What the browser is told of a server component. */
export interface ServerComponent {
  tag?: undefined;
  name: string;
  props?: object;
  owner?: Fiber | ServerComponent | null;
  debugStack?: Error | null;
  debugLocation?: Error | null;
}

export interface Fiber {
  tag: number;
  type: unknown;
  flags: number;
  mode: number;
  stateNode: unknown;
  return: Fiber | null;
  child: Fiber | null;
  sibling: Fiber | null;
  alternate: Fiber | null;
  memoizedProps: object | null;
  memoizedState: unknown;
  dependencies: { firstContext: ContextUse | null } | null;
  actualDuration?: number;
  _debugOwner?: Fiber | ServerComponent | null;
  _debugInfo?: Partial<ServerComponent>[] | null;
  _debugHookTypes?: string[] | null;
  /** From React 19.1. */
  _debugStack?: Error | null;
  /** Up to React 18. */
  _debugSource?: { fileName: string; lineNumber: number; columnNumber?: number } | null;
}

export interface FiberRoot {
  current: Fiber;
}

export const TAGS = { function: 0, class: 1, root: 3, forwardRef: 11, memo: 14, simpleMemo: 15 };

export const isComponent = ({ tag }: Fiber): boolean =>
  tag === TAGS.function || tag === TAGS.class || tag === TAGS.forwardRef || tag === TAGS.simpleMemo;

export const childrenOf = (fiber: Fiber): Fiber[] => {
  const children: Fiber[] = [];
  for (let child = fiber.child; child; child = child.sibling) children.push(child);
  return children;
};

export const hooksOf = (fiber: Fiber): Hook[] =>
  fiber.tag === TAGS.class ? [] : chainFrom(fiber.memoizedState as Hook | null, (hook) => hook.next);

export const contextsOf = (fiber: Fiber): ContextUse[] =>
  chainFrom(fiber.dependencies?.firstContext, (use) => use.next);

export const propsOf = (props: object | null | undefined): Member[] => (props && membersOf(props, 100)?.members) ?? [];

/** Through `memo` and `forwardRef`. */
export function functionOf(type: unknown): Callable | undefined {
  if (typeof type === 'function') return type as Callable;
  const { render, type: inner } = (type ?? {}) as { render?: unknown; type?: unknown };
  return (render ?? inner) ? functionOf(render ?? inner) : undefined;
}

/** React keeps two copies of each fiber, and an element or a child may point at the outdated one. */
export function currentOf(fiber: Fiber): Fiber {
  const path = chainFrom(fiber, (at) => at.return);
  const top = path.pop();
  let current = top?.tag === TAGS.root ? (top.stateNode as FiberRoot).current : undefined;
  for (const step of path.toReversed())
    current = current && childrenOf(current).find((child) => child === step || child === step.alternate);
  return current ?? fiber;
}

export function rootsIn(nodes: Node[]): FiberRoot[] {
  return nodes.flatMap((node) => (byPrefix<Fiber>(node, '__reactContainer$')?.stateNode as FiberRoot) ?? []);
}
