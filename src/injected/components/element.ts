import type { ComponentState, ElementFacts, Handler } from '../../protocol/components';
import { labelOf } from '../content-script/visibility';
import { ancestry, chainFrom, type Instance, type Variable, type Written } from './adapter';
import { variableOf } from './closures';
import { format, formatMembers } from './format';
import { originOf, sourceText, type Callable } from './internals';
import { byPrefix, nameOf, own, type Member } from './objects';
import { ADAPTERS, describe, siteOf } from './owners';
import { domSketch } from './sketch';

const MAX_SITES = 60;
const MAX_OWNERS = 7;
const MAX_HANDLERS = 80;
const MAX_VARIABLES = 40;
/** esbuild numbers a function whose name is taken. */
const BUNDLER_SUFFIX = /(?<=[a-z]{2})\d$/;
const ROOM = { props: 200, state: 80, context: 100, stores: 160 };
/** Wrappers that Svelte and Vue put around a handler: a word of their source, and the variable that has it. */
const WRAPPERS: [RegExp, string][] = [
  [/^function target_handler/, 'handler'],
  [/modifierGuards|keyNames/, 'fn'],
];

function unwrapHandler(handler: unknown): unknown {
  const variable = WRAPPERS.find(([pattern]) => pattern.test(sourceText(handler)))?.[1];
  return variable ? unwrapHandler(variableOf(handler as Callable, variable)) : handler;
}

function jqueryHandlers(element: Element): Member[] {
  const events = own(byPrefix(element, 'jQuery'), 'events') ?? {};
  return Object.entries(events as Record<string, unknown[]>).map(([type, list]) => [
    type,
    Array.from(list, (one) => own(one, 'handler')),
  ]);
}

function describeHandlers(members: Member[], place: Pick<Handler, 'on' | 'site'>): Handler[] {
  return members.flatMap(([name, value]) =>
    (Array.isArray(value) ? value : [value]).map(unwrapHandler).flatMap((handler) => {
      const source = typeof handler === 'function' && originOf(handler as Callable)?.source;
      if (!source) return [];
      const type = name.replace(/^on:?(?=.)/, '').toLowerCase();
      // An inline handler takes the name of its prop, and a compiler's has a made-up one.
      const declared = [source.name, nameOf(handler)].find(
        (one) => one && one !== name && !/^.?.$|^_|_listener$/.test(one),
      );
      return { type, ...place, source: { ...source, name: declared?.replace(/^bound /, '') } };
    }),
  );
}

/** The targets that an event on the element passes, innermost first. */
export const pathOf = (element: Element): EventTarget[] => [...ancestry(element), document, window];

function firstSite(element: Element) {
  for (const at of ancestry(element)) {
    for (const adapter of ADAPTERS) {
      const site = adapter.siteOf(at);
      if (site) return { adapter, site, at };
    }
  }
  return undefined;
}

/** Up to a few of the user's components. A clue is costly where it takes a sketch. */
function nearest(sites: Written[]): Written[] {
  const owners = new Set<object>();
  const end = sites.findIndex(({ owner }) => owner && describe(owner) && owners.add(owner.key).size > MAX_OWNERS);
  return end < 0 ? sites : sites.slice(0, end);
}

/** `listeners` are the DOM's own, each with its type and its target's position in the path. */
export function factsOf(
  element: Element,
  kinds: [type: string, depth: number][],
  ...listeners: object[]
): ElementFacts {
  const { adapter, site, at } = firstSite(element) ?? {};
  const chain = chainFrom<Written>(site, ({ owner, outer, optional }) =>
    (optional ? outer : (owner ?? outer))?.site(),
  ).slice(0, MAX_SITES);
  const guess = site && at !== element ? adapter?.guessSite?.(element, site) : undefined;
  const sites = guess ? [guess, ...chain] : chain;
  const handlers = pathOf(element).flatMap((target, depth) => {
    const native = kinds.flatMap(([type, level], index): Member[] =>
      level === depth ? [[type, listeners[index]]] : [],
    );
    if (!(target instanceof Element))
      return describeHandlers(native, { on: target === window ? 'window' : 'document' });
    const managed = [...ADAPTERS.flatMap((one) => one.handlersOn(target)), ...jqueryHandlers(target)];
    return describeHandlers([...managed, ...native], { on: depth ? labelOf(target) : undefined });
  });
  const given = sites.flatMap(({ tag, handlers = [] }, site) =>
    describeHandlers(handlers, { on: `<${tag.replace(BUNDLER_SUFFIX, '')}>`, site }),
  );
  const root = element.getRootNode();
  return {
    framework: adapter?.framework,
    inside: at && at !== element ? labelOf(at) : undefined,
    sites: nearest(sites).map(siteOf),
    handlers: [...handlers.slice(0, MAX_HANDLERS), ...given.slice(0, MAX_HANDLERS)],
    sketch: at === element ? undefined : domSketch(element, (root as ShadowRoot).host ?? document.documentElement),
  };
}

export function stateOf(instance: Instance | undefined): ComponentState {
  const [props = [], variables = []] = [instance?.props(), instance?.variables()];
  const group = (name: Variable['group']) => {
    const texts: Record<string, string> = {};
    for (const variable of variables.filter((one) => one.group === name && !one.hidden).slice(0, MAX_VARIABLES)) {
      const text = format(variable.value, ROOM[name]);
      // Two calls of one custom hook have the same names inside.
      let key = variable.name;
      for (let copy = 2; key in texts && texts[key] !== text; copy++) key = `(${copy}) ${variable.name}`;
      texts[key] = text;
    }
    return Object.keys(texts).length ? texts : undefined;
  };
  return {
    props: props.length ? formatMembers(props, ROOM.props) : undefined,
    state: group('state'),
    context: group('context'),
    stores: group('stores'),
  };
}
