import type { Slot, Store, Variable } from './adapter';
import { evaluate, variableOf } from './closures';
import { TAGS, contextsOf, functionOf, hooksOf, propsOf, type Fiber, type Hook } from './fibers';
import { format } from './format';
import { HOOK_SIZES, align, pathsFrom, type HookCall, type HookPath } from './hook-calls';
import { internalsOf, isObject, isOwn, isProxy, sourceText, type Callable } from './internals';
import { classOf, nameOf, own } from './objects';

const zustandStores = new WeakMap<object, object | undefined>();

const hasMethods = (value: unknown, ...names: string[]): value is { getState(): unknown } =>
  isObject(value) && !isProxy(value) && names.every((name) => typeof own(value, name) === 'function');

/** The store in a Provider's props, or in the value of its context. */
export function reduxStore(holder: unknown): Store | undefined {
  const store = isObject(holder) && !isProxy(holder) && own(holder, 'store');
  if (!hasMethods(store, 'getState', 'dispatch', 'replaceReducer')) return undefined;
  return { key: store, name: 'Redux', value: store.getState() };
}

/** The entry after a `useSyncExternalStore` is the effect that subscribes. zustand's store is in the hook's closure. */
export function zustandStore({ queue, next }: Hook): Store | undefined {
  const subscribe = queue?.getSnapshot && (next?.memoizedState as { deps?: Callable[] } | undefined)?.deps?.[0];
  if (!subscribe || !queue.getSnapshot || !sourceText(subscribe).includes('listeners.add')) return undefined;
  if (!zustandStores.has(subscribe) && internalsOf(queue.getSnapshot))
    zustandStores.set(subscribe, variableOf(queue.getSnapshot, 'api') as object | undefined);
  const store = zustandStores.get(subscribe);
  return hasMethods(store, 'getState', 'setState')
    ? { key: store, name: 'zustand', value: store.getState() }
    : undefined;
}

/** Beside refs, only `useDeferredValue` keeps a value of the app's with no queue, and that may be a proxy. */
function isRef({ queue, memoizedState: value }: Hook, { _debugHookTypes: types }: Fiber): boolean {
  if (queue || !isObject(value) || ((!types || types.includes('useDeferredValue')) && isProxy(value))) return false;
  return Object.hasOwn(value, 'current');
}

export function slotsOf(fiber: Fiber, withRefs = true): [Slot, unknown][] {
  if (fiber.tag === TAGS.class) return propsOf(fiber.memoizedState as object | null);
  return hooksOf(fiber).flatMap((hook, at): [Slot, unknown][] =>
    hook.queue
      ? [[at, hook.memoizedState]]
      : withRefs && isRef(hook, fiber)
        ? [[at, own(hook.memoizedState, 'current')]]
        : [],
  );
}

/** Splits a path at the last call that the user wrote. */
function describe(calls: HookCall[]) {
  const last = calls.findLastIndex(({ caller }, depth) => !depth || isOwn(caller));
  const call = calls[last];
  const prefix = last > 0 ? `${calls[last - 1]?.hook}.` : '';
  const name = call && prefix + (call.binding ?? call.hook);
  return { call, name, isDirect: !!call && last === calls.length - 1 && call.hook in HOOK_SIZES };
}

/** A result of TanStack Query, whose observer is in the state of the same call. */
function queryVariable(result: unknown, slot: number, siblings: Hook[]): Variable | undefined {
  if (!own(result, 'fetchStatus') || !own(result, 'status')) return undefined;
  const key = siblings.map((hook) => own(own(hook.memoizedState, 'options'), 'queryKey')).findLast(Boolean);
  const fields = ['status', 'fetchStatus', 'error', 'data'].map((name) => [name, own(result, name)] as const);
  const value = Object.fromEntries(fields.filter(([, field]) => field != null && field !== 'idle'));
  return { name: `TanStack Query ${key ? format(key, 60) : ''}`.trim(), value, group: 'stores', slot };
}

function hookVariables(fiber: Fiber, paths: HookPath[]): Variable[] {
  const hooks = hooksOf(fiber);
  const types = (fiber._debugHookTypes ?? []).filter((type) => HOOK_SIZES[type] !== 0);
  const aligned = align(paths, types);
  const entries = types.flatMap((type, at) =>
    Array.from({ length: HOOK_SIZES[type] ?? 1 }, (_, part) => ({ type: part ? '' : type, calls: aligned[at] ?? [] })),
  );
  const [direct, ofLibraries]: [Variable[], Variable[]] = [[], []];
  hooks.forEach((hook, slot) => {
    // A production build does not list the types.
    const { type, calls } = (entries.length === hooks.length && entries[slot]) || { type: 'state', calls: [] };
    const { call, name, isDirect } = describe(calls);
    const value = hook.memoizedState;
    const add = (list: Variable[], label: string, shown: unknown) => {
      if (typeof shown !== 'function') list.push({ name: label, value: shown, group: 'state', slot });
    };
    if (hook.queue?.getSnapshot) {
      const query = queryVariable(value, slot, hooks.slice(0, slot));
      const store = zustandStore(hook);
      if (store) direct.push({ name: `zustand ${call?.hook ?? ''}`.trim(), value: store.value, group: 'stores' });
      if (query) direct.push(query);
      else add(direct, name ?? 'external store', value);
    } else if (isDirect && name) {
      if (hook.queue && type) add(direct, name, value);
      else if (type === 'useRef') add(direct, `${name}.current`, own(value, 'current'));
      else if (type === 'useMemo') add(direct, name, own(value, 0));
      else if (type === 'useDeferredValue') add(direct, name, value);
    } else if (hook.queue && type && !(isObject(value) && !Array.isArray(value) && classOf(value))) {
      const inner = calls.at(-1) === call ? undefined : calls.at(-1)?.binding;
      add(ofLibraries, call ? `${call.hook}.${inner ?? 'state'}` : `hook ${slot + 1}`, value);
    }
  });
  return [...direct, ...ofLibraries];
}

const lastName = (path: string) => /([\w$]+)(?:"\])?$/.exec(path)?.[1] ?? path;

/** The contexts that it reads: by their variables where the user's code does, and by the hook where a library does. */
function contextNames(fiber: Fiber, paths: HookPath[]): Map<object, Pick<Variable, 'name' | 'hidden'>> {
  const names = new Map<object, Pick<Variable, 'name' | 'hidden'>>();
  const used = contextsOf(fiber).map(({ context }) => context);
  for (const { calls } of paths) {
    const { hook, caller, argument } = calls.at(-1) ?? {};
    if (hook !== 'useContext' || !caller || !argument) continue;
    const [context, { call, isDirect }] = [evaluate(caller, argument) as object, describe(calls)];
    if (!used.includes(context)) continue;
    if (isDirect) names.set(context, { name: lastName(argument) });
    else if (!names.has(context)) names.set(context, { name: `of ${call?.hook}`, hidden: true });
  }
  // `use(Context)` and a class's `contextType` are no hook calls.
  const code = functionOf(fiber.type);
  for (const [, name = ''] of sourceText(code).matchAll(/\buse(?:"\])?\)?\(([\w$.["\]]+)\)/g)) {
    const context = code && (evaluate(code, name) as object);
    if (context && used.includes(context)) names.set(context, { name: lastName(name) });
  }
  const ofClass = own(code, 'contextType');
  if (isObject(ofClass)) names.set(ofClass, { name: nameOf(ofClass) || 'context' });
  return names;
}

function pathsOf(fiber: Fiber): HookPath[] {
  const code = functionOf(fiber.type);
  return code && fiber.tag !== TAGS.class && '_debugHookTypes' in fiber ? pathsFrom(code) : [];
}

export function variablesOf(fiber: Fiber): Variable[] {
  const paths = pathsOf(fiber);
  const names = contextNames(fiber, paths);
  const contexts = contextsOf(fiber).flatMap(({ context, memoizedValue: value }, at): Variable[] => {
    const [store, name] = [reduxStore(value), names.get(context)];
    if (store) return [{ name: store.name, value: store.value, group: 'stores' }];
    return name ? [{ ...name, value, group: 'context', slot: `context ${at}` }] : [];
  });
  const state =
    fiber.tag === TAGS.class
      ? slotsOf(fiber).map(([slot, value]): Variable => ({ name: String(slot), value, group: 'state', slot }))
      : hookVariables(fiber, paths);
  return [...state, ...contexts];
}
