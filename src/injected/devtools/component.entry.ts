import type { ComponentFacts, HandlerFacts } from '../../protocol/devtools';
import { labelOf } from '../content-script/visibility';
import { valueText } from './values';

// Frameworks keep these on the elements of the page's own world.
interface Fiber {
  type?: unknown;
  return?: Fiber;
  memoizedProps?: object;
  _debugOwner?: Fiber & { name?: string };
  _debugStack?: Error;
  _debugSource?: { fileName: string; lineNumber: number; columnNumber?: number };
}
interface VueInstance {
  type: { name?: string; __name?: string; __file?: string };
  parent?: VueInstance;
  props?: object;
}
type Callable = (...args: never[]) => unknown;
type Found = { facts: ComponentFacts; render?: Callable };

const MAX_NAMES = 4;
const MAX_PROPS_LENGTH = 200;

function member<T>(element: Element, prefix: string): T | undefined {
  const key = Reflect.ownKeys(element).find((own) =>
    (typeof own === 'string' ? own : own.description)?.startsWith(prefix),
  );
  return key === undefined ? undefined : (Reflect.get(element, key) as T);
}

function chainFrom<T>(first: T | undefined | null, next: (item: T) => T | undefined | null): T[] {
  const chain: T[] = [];
  for (let item = first; item && chain.length < 1000; item = next(item)) chain.push(item);
  return chain;
}

const ancestry = (element: Element) =>
  chainFrom(element, (at) => at.parentElement ?? (at.getRootNode() as ShadowRoot).host);

function propsText(props: object | undefined): string | undefined {
  const entries = Object.entries(props ?? {}).filter(([name]) => name !== 'children');
  return entries.length ? valueText(Object.fromEntries(entries), MAX_PROPS_LENGTH) : undefined;
}

/** Through `memo` and `forwardRef`. */
function functionOf(type: unknown): (Callable & { displayName?: string }) | undefined {
  if (typeof type === 'function') return type as Callable;
  const { render, type: inner } = (type ?? {}) as { render?: unknown; type?: unknown };
  return (render ?? inner) ? functionOf(render ?? inner) : undefined;
}

function react(element: Element): Found | undefined {
  const fiber = member<Fiber>(element, '__reactFiber$');
  if (!fiber) return undefined;
  const isDev = '_debugOwner' in fiber;
  const owners = isDev
    ? chainFrom(fiber._debugOwner, (at) => at._debugOwner)
    : chainFrom(fiber.return, (at) => at.return).filter(({ type }) => functionOf(type));
  const nameOf = ({ type, name }: Fiber & { name?: string }) =>
    functionOf(type)?.displayName || functionOf(type)?.name || name || 'Anonymous';
  const source = fiber._debugSource;
  const facts: ComponentFacts = {
    framework: 'React',
    // A minified name says nothing.
    names: isDev ? owners.slice(0, MAX_NAMES).map(nameOf) : [],
    props: propsText(owners[0]?.memoizedProps),
    stack: fiber._debugStack?.stack,
    written: source && { file: source.fileName, line: source.lineNumber, column: source.columnNumber },
  };
  return { facts, render: functionOf(owners[0]?.type) };
}

function vue(element: Element): Found | undefined {
  const owners = chainFrom(member<VueInstance>(element, '__vueParentComponent'), (at) => at.parent);
  const [owner] = owners;
  if (!owner) return undefined;
  const nameOf = ({ type }: VueInstance) =>
    type.name ?? type.__name ?? /([^/\\]+)\.vue$/.exec(type.__file ?? '')?.[1] ?? 'Anonymous';
  const file = owners.find(({ type }) => type.__file)?.type.__file;
  const names = owners.slice(0, MAX_NAMES).map(nameOf);
  return { facts: { framework: 'Vue', names, props: propsText(owner.props), written: file ? { file } : undefined } };
}

function svelte(element: Element): Found | undefined {
  type Meta = { loc?: { file: string; line: number; column: number; char?: number } };
  const at = member<Meta>(element, '__svelte_meta')?.loc;
  if (!at) return undefined;
  // Svelte 4, which also gives `char`, counts lines from 0.
  const written = { file: at.file, line: at.line + ('char' in at ? 1 : 0), column: at.column + 1 };
  return { facts: { framework: 'Svelte', names: [/([^/\\]+)\.svelte$/.exec(at.file)?.[1] ?? at.file], written } };
}

/** The handlers that a framework calls from a listener of its own. */
function handlersOn(element: Element): [string, unknown][] {
  const props = Object.entries(member<object>(element, '__reactProps$') ?? {}).filter(([name]) =>
    /^on[A-Z]/.test(name),
  );
  const invokers = Object.entries(member<Record<string, { value?: unknown }>>(element, '_vei') ?? {});
  const delegated = Object.entries(member<object>(element, 'events') ?? {});
  return [
    ...props,
    ...invokers.map(([name, invoker]): [string, unknown] => [name, invoker?.value]),
    ...delegated,
    ['click', member(element, '__click')],
  ];
}

/** The facts as JSON; then the component's function, and each handler's, whose positions only the debugger can tell. */
export function factsOf(element: Element): unknown[] {
  const chain = ancestry(element);
  const component = chain.map((at) => react(at) ?? vue(at) ?? svelte(at)).find(Boolean);
  const handlers = chain.flatMap((at) =>
    handlersOn(at).flatMap(([name, value]) =>
      [value].flat().flatMap((handler) => {
        const type = name.replace(/^on:?(?=.)/, '').toLowerCase();
        const facts: HandlerFacts = { type, on: at === element ? undefined : labelOf(at) };
        return typeof handler === 'function' ? { facts, handler } : [];
      }),
    ),
  );
  const json = JSON.stringify({ component: component?.facts, handlers: handlers.map(({ facts }) => facts) });
  return [json, component?.render, ...handlers.map(({ handler }) => handler)];
}

/** The targets that an event on the element passes, innermost first, after their labels as JSON. */
export function pathOf(element: Element): unknown[] {
  const chain = ancestry(element);
  return [JSON.stringify([...chain.map(labelOf), 'document', 'window']), ...chain, document, window];
}
