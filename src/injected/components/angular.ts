import type { Clue, ScriptLocation } from '../../protocol/components';
import { MAX_INSTANCES, MOUNTED, ancestry } from './adapter';
import type { Adapter, Instance, Mounted, NoteRender, Reason, Slot, Store, Variable, Written } from './adapter';
import { variableOf } from './closures';
import { isObject, isOwn, isProxy, originOf, sourceText, type Callable } from './internals';
import {
  classOf,
  descriptorOf,
  inherited,
  membersOf,
  own,
  prototypeOf,
  signalOf,
  unwrap,
  type Member,
} from './objects';
import { changeText } from './reasons';
import { domSketch } from './sketch';

interface TView {
  type: number;
  template: Callable | null;
  data: ({ index?: number } | null)[];
}

/** Angular's record of a view. These positions have held since version 9. */
type LView = unknown[] & { 0: Element | null; 1: TView; 3: unknown; 8: object; 15: LView };

interface Definition {
  template: Callable;
  inputs: Record<string, string | [string, ...unknown[]]>;
  debugInfo?: { className: string; filePath?: string; lineNumber?: number } | null;
}

/** The `ng` global of a development build. */
interface DebugApi {
  getOwningComponent(element: Element): object | null;
  getComponent(element: Element): object | null;
  getHostElement(component: object): Element;
  getListeners(element: Element): { name: string; callback: Callable }[];
  ɵsetProfiler?(profiler: ((event: number, instance?: object | null) => void) | null): (() => void) | undefined;
}

const VIEW_TYPES = { root: 0, component: 1 };
const EVENTS = { updateStart: 2, passStart: 14, passEnd: 15, componentStart: 18, componentEnd: 19 };
const MAX_FIELDS = 200;

function api(): DebugApi | undefined {
  const ng = own(window, 'ng');
  return own(ng, 'getOwningComponent') ? (ng as DebugApi) : undefined;
}

const typeOf = (value: unknown) => own(prototypeOf(value), 'constructor');
const definitionOf = (component: unknown) => own(typeOf(component), 'ɵcmp') as Definition | undefined;
const isService = (value: unknown) => isObject(value) && !isProxy(value) && !!descriptorOf(typeOf(value), 'ɵprov');
const isView = (value: unknown): value is LView => Array.isArray(value) && !!own(value[1], 'blueprint');

/** An element holds at most its view's id, until the debugging API has looked it up. */
function contextOf(element: Element): { lView: LView; nodeIndex: number } | undefined {
  api()?.getOwningComponent(element);
  const context = own(element, '__ngContext__') as { lView?: LView; nodeIndex: number; native?: Node } | undefined;
  return context?.lView && context.native === element
    ? { lView: context.lView, nodeIndex: context.nodeIndex }
    : undefined;
}

/** The end of the instruction that creates the element, which the source map ties to its tag. */
function instructionAt(view: TView, nodeIndex: number, tag: string): ScriptLocation | undefined {
  const start = view.template && originOf(view.template)?.at;
  const text = sourceText(view.template);
  const index = nodeIndex - view.data.findIndex((node) => node !== null);
  const call = new RegExp(`\\(${index}, "${tag.replace(/\W/g, '.')}"[^)]*`, 'i').exec(text);
  if (!start || !call) return start ?? undefined;
  const lines = text.slice(text.indexOf('('), call.index + call[0].length).split('\n');
  const columnNumber = (lines.length > 1 ? 0 : start.columnNumber) + (lines.at(-1)?.length ?? 0);
  return { ...start, lineNumber: start.lineNumber + lines.length - 1, columnNumber };
}

/** A template's listener is compiled code, so the method that it calls is the handler. */
function handlersOn(element: Element): Member[] {
  const context = contextOf(element);
  return (context ? (api()?.getListeners(element) ?? []) : []).map(({ name, callback }) => {
    const listener = variableOf(callback, 'listenerFn') ?? callback;
    const method = /\bctx(?:_r\d+)?\.([\w$]+)\(/.exec(sourceText(listener))?.[1];
    const found = method && inherited(context?.lView[15][8], method);
    return [name, typeof found === 'function' && isOwn(found as Callable) ? found : listener];
  });
}

function siteOf(element: Element): Written | undefined {
  const context = contextOf(element);
  if (!context) return undefined;
  const { lView, nodeIndex } = context;
  const tag = element.localName;
  if (lView[1].type === VIEW_TYPES.root) {
    // The router or the bootstrap made it, and no template has its tag.
    const around = ancestry(element).slice(1).map(contextOf).find(Boolean)?.lView;
    const outer = around && definitionOf(around[15]?.[8]) ? new AngularInstance(around[15][8]) : undefined;
    return { tag, outer, clue: () => undefined };
  }
  const declaration = lView[15];
  const owner = new AngularInstance(declaration[8]);
  const clue = (): Clue | undefined => {
    if (!isOwn(owner.code)) return undefined;
    const sketch = domSketch(element, declaration[0] ?? element, (one) => contextOf(one)?.lView[15] === declaration);
    return { kind: 'template', sketch, near: instructionAt(lView[1], nodeIndex, tag) };
  };
  return { tag, owner, clue };
}

const fieldsOf = (value: object) =>
  (membersOf(value, MAX_FIELDS)?.members ?? []).filter(
    ([name, field]) => !name.startsWith('__ng') && (typeof field !== 'function' || signalOf(field)),
  );

/** Forms, emitters and references to views are large objects of Angular's. */
function dataOf([name, value]: Member): Member[] {
  if (!isObject(value) || isProxy(value) || signalOf(value)) return [[name, value]];
  if (/^Form(Control|Group|Array|Record)\d*$/.test(classOf(value))) return [[`${name}.value`, own(value, 'value')]];
  const isPlumbing = /(Ref|Emitter_?|Subject|Observable|Subscription|Subscriber|Injector|Impl)\d*$/.test(
    classOf(value),
  );
  return isPlumbing || isService(value) ? [] : [[name, value]];
}

function storeOf(service: object): Store {
  const value = Object.fromEntries(fieldsOf(service).flatMap(dataOf));
  return { key: service, name: classOf(service), value, code: typeOf(service) as Callable };
}

class AngularInstance implements Instance {
  constructor(readonly key: object) {}

  get code() {
    return definitionOf(this.key)?.template;
  }

  get name() {
    return definitionOf(this.key)?.debugInfo?.className ?? classOf(this.key);
  }

  get definition() {
    const { filePath: file, lineNumber: line } = definitionOf(this.key)?.debugInfo ?? {};
    return file ? { file, line } : undefined;
  }

  site() {
    const host = api()?.getHostElement(this.key);
    const site = host && siteOf(host);
    return site && { ...site, handlers: site.owner && handlersOn(host) };
  }

  props(): Member[] {
    return fieldsOf(this.key).filter(([name]) => this.inputs().includes(name));
  }

  services(): object[] {
    return fieldsOf(this.key).flatMap(([, value]) => (isService(value) ? [value as object] : []));
  }

  variables(): Variable[] {
    const stores = this.services()
      .map(storeOf)
      .filter(({ code }) => isOwn(code));
    return [
      ...this.state().map(([name, value]): Variable => ({ name, value, group: 'state', slot: name })),
      ...stores.map(({ name, value }): Variable => ({ name, value, group: 'stores' })),
    ];
  }

  slots(): [Slot, unknown][] {
    return this.state().filter(([, value]) => !signalOf(value)?.isDerived);
  }

  private inputs(): string[] {
    return Object.values(definitionOf(this.key)?.inputs ?? {}).map((input) => [input].flat()[0] as string);
  }

  private state(): Member[] {
    const inputs = this.inputs();
    return fieldsOf(this.key).flatMap((field) => (inputs.includes(field[0]) ? [] : dataOf(field)));
  }
}

function mounted(nodes: Node[]): Mounted[] {
  const all: Mounted[] = [];
  const seen = new Set<unknown>();
  // A view holds its components' views and its containers, and a container holds views.
  const visit = (holder: unknown[], around: Mounted | undefined) => {
    if (seen.has(holder) || all.length >= MAX_INSTANCES) return;
    seen.add(holder);
    const isComponent = isView(holder) && holder[1].type === VIEW_TYPES.component;
    const parent = isComponent ? { instance: new AngularInstance(holder[8]), parent: around } : around;
    if (parent && isComponent) all.push(parent);
    for (const part of holder) {
      if (!Array.isArray(part) || isProxy(part) || !(isView(part) || part[1] === true)) continue;
      if (part[3] === holder || (!isView(holder) && part === holder[0])) visit(part, parent);
    }
  };
  const roots = api() ? nodes.filter((node) => node instanceof Element && node.hasAttribute('ng-version')) : [];
  for (const root of roots) visit(contextOf(root as Element)?.lView ?? [], undefined);
  return all;
}

/** Counts the runs of each component's template by change detection, without the second check of development mode. */
function recordRenders(nodes: Node[], note: NoteRender): () => void {
  const valuesOf = (instance: AngularInstance) => {
    const ofServices = instance.services().flatMap((service) => fieldsOf(service).filter(([, one]) => signalOf(one)));
    const all = [...ofServices, ...(instance.slots() as Member[]), ...instance.props()];
    return new Map(all.map(([name, value]) => [name, unwrap(value)]));
  };
  const last = new WeakMap(mounted(nodes).map(({ instance }) => [instance.key, valuesOf(instance as AngularInstance)]));
  const [starts, updated]: [number[], Set<unknown>] = [[], new Set()];
  let isInPass = false;
  const noteUpdate = (component: object, ms: number) => {
    const instance = new AngularInstance(component);
    const [before, after, inputs] = [last.get(component), valuesOf(instance), new Map(instance.props())];
    last.set(component, after);
    if (!before) return note(instance, ms, MOUNTED);
    const reasons = [...after].flatMap(([name, value]): Reason[] =>
      Object.is(before.get(name), value)
        ? []
        : [{ text: changeText(name, before.get(name), value), byParent: inputs.has(name) }],
    );
    note(instance, ms, reasons.length ? reasons : [{ text: 'checked, with the same inputs and fields' }]);
  };
  const stop = api()?.ɵsetProfiler?.((event, component) => {
    if (event === EVENTS.passStart || event === EVENTS.passEnd) isInPass = event === EVENTS.passStart;
    else if (!isInPass) return;
    else if (event === EVENTS.updateStart) updated.add(component);
    else if (event === EVENTS.componentStart) starts.push(performance.now());
    else if (event === EVENTS.componentEnd) {
      const ms = performance.now() - (starts.pop() ?? performance.now());
      if (component && updated.delete(component)) noteUpdate(component, ms);
    }
  });
  return () => (stop ? stop() : api()?.ɵsetProfiler?.(null));
}

export const angular: Adapter = {
  framework: 'Angular',
  siteOf(element) {
    const site = api() && siteOf(element);
    const component = site && !site.owner && api()?.getComponent(element);
    return component ? { ...site, owner: new AngularInstance(component) } : site;
  },
  handlersOn,
  mounted,
  likelyOwn: (all) => all.filter(({ instance }) => instance.definition),
  stores(all) {
    const services = new Set(all.flatMap(({ instance }) => (instance as AngularInstance).services()));
    return [...services].map(storeOf);
  },
  recordRenders,
};
