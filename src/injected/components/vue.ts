import type { Clue } from '../../protocol/components';
import { MAX_INSTANCES, MOUNTED, fileStem } from './adapter';
import type { Adapter, Instance, Mounted, NoteRender, Reason, Slot, Store, Variable, Written } from './adapter';
import { isObject, isOwn, isProxy, originOf, sourceText, type Callable } from './internals';
import { byPrefix, makerOf, membersOf, open, own, signalOf, unwrap, type Member } from './objects';
import { propReasons } from './reasons';
import { attributesOf, domSketch, sketchOf, textOf, type Tree } from './sketch';

interface Options {
  name?: string;
  __name?: string;
  __file?: string;
  setup?: Callable;
  render?: Callable;
  data?: Callable;
}

interface VNode {
  type: string | symbol | Options;
  key: unknown;
  props: object | null;
  children: unknown;
  el: Node | null;
  component: Component | null;
  suspense: { activeBranch: VNode | null } | null;
  /** The component whose template wrote it, also in a slot. Null if it was hoisted. */
  ctx?: Component | null;
}

interface Component {
  type: Options;
  vnode: VNode;
  next: VNode | null;
  subTree: VNode | null;
  parent: Component | null;
  render: Callable | null;
  props: object;
  data: object;
  ctx: { _pStores?: Record<string, object> };
  devtoolsRawSetupState?: object;
  appContext: { config: { globalProperties: { $pinia?: { state: unknown } } } };
  effect?: { fn: () => unknown; onTrigger?: (event: { target?: object; key?: unknown }) => void };
}

const MAX_MEMBERS = 200;

const members = (value: object | null | undefined) => (value && membersOf(value, MAX_MEMBERS)?.members) ?? [];
const isVNode = (value: unknown): value is VNode => isObject(value) && '__v_isVNode' in value;
const nameOf = (type: Options) => type.name ?? type.__name ?? fileStem(type.__file);
const writerOf = (component: Component) => component.vnode.ctx ?? component.parent;
const codeOf = ({ type }: Component) =>
  typeof type === 'function' ? (type as Callable) : (type.setup ?? type.render ?? type.data);

function childrenOf({ component, suspense, children }: VNode): VNode[] {
  const inner = component?.subTree ?? suspense?.activeBranch;
  return inner ? [inner] : Array.isArray(children) ? children.filter(isVNode) : [];
}

/** Vue 3.3 and 3.4 hoist static nodes out of the render function, so their writer has to be worked out. */
function writerOfHoisted(vnode: VNode, parent: Component | null): Component | null {
  const isInSlot = (node: VNode, inSlot: boolean): boolean =>
    node.el === vnode.el && node.type === vnode.type
      ? inSlot
      : !node.component && childrenOf(node).some((child) => isInSlot(child, inSlot || /^_/.test(String(node.key))));
  let writer = parent?.subTree && isInSlot(parent.subTree, false) ? writerOf(parent) : parent;
  while (writer && !isOwn(codeOf(writer))) writer = writerOf(writer);
  return writer;
}

function clueFor(vnode: VNode, owner: Component): Clue | undefined {
  if (!owner.subTree || !isOwn(codeOf(owner))) return undefined;
  const tree: Tree<VNode> = {
    children: childrenOf,
    tagOf: ({ type, ctx }) =>
      (ctx && ctx !== owner) || typeof type === 'symbol' ? undefined : typeof type === 'string' ? type : nameOf(type),
    describe: ({ type, props, el }) => ({
      isComponent: typeof type !== 'string',
      attributes: attributesOf(members(props)),
      text: el instanceof Element ? textOf(el) : undefined,
    }),
  };
  const sketch = sketchOf(tree, owner.subTree, vnode);
  if (sourceText(owner.render).includes('_cache')) return { kind: 'template', sketch, file: owner.type.__file };
  const within = owner.render && originOf(owner.render)?.at;
  return within ? { kind: 'call', sketch, within, length: sourceText(owner.render).length } : undefined;
}

function written(vnode: VNode, owner: Component | null): Written {
  return {
    tag: typeof vnode.type === 'object' ? nameOf(vnode.type) : String(vnode.type),
    owner: owner ? new VueInstance(owner) : undefined,
    handlers: vnode.component ? members(vnode.props).filter(([name]) => /^on[A-Z]/.test(name)) : [],
    clue: () => (owner ? clueFor(vnode, owner) : undefined),
  };
}

const piniaState = (component: Component) => unwrap(component.appContext.config.globalProperties.$pinia?.state);

/** What `<script setup>` declares or `setup` returns, without its imports of components and functions. */
function bindingsOf(component: Component): Member[] {
  const props = open(component.props);
  const isState = (value: unknown) => {
    const target = open(value);
    if (typeof value === 'function' || (target && (target === props || own(target, '_p')))) return false;
    return !target || !['render', 'setup', '__file', 'install'].some((name) => own(target, name));
  };
  // An import is exposed through a getter.
  const declared = Object.entries(Object.getOwnPropertyDescriptors(open(component.devtoolsRawSetupState) ?? {}));
  const setup = declared.flatMap(([name, { get, enumerable, value }]): Member[] =>
    get || !enumerable || name === 'props' ? [] : [[name, value]],
  );
  return [...setup, ...members(component.data)].filter(([, value]) => isState(value));
}

const isReactive = (value: unknown) =>
  isObject(value) && (isProxy(value) ? makerOf(value) === 'Vue' : !!signalOf(value));

class VueInstance implements Instance {
  constructor(readonly key: Component) {}

  get code() {
    return codeOf(this.key);
  }

  get name() {
    return nameOf(this.key.type);
  }

  get definition() {
    const file = this.key.type.__file;
    return file ? { file } : undefined;
  }

  site() {
    const writer = writerOf(this.key);
    return writer ? written(this.key.vnode, writer) : undefined;
  }

  props() {
    return members(this.key.props).filter(([, value]) => value !== undefined);
  }

  variables(): Variable[] {
    const bindings = bindingsOf(this.key).sort(([, a], [, b]) => Number(isReactive(b)) - Number(isReactive(a)));
    const stores = Object.keys(this.key.ctx._pStores ?? {});
    return [
      ...bindings.map(([name, value]): Variable => ({ name, value, group: 'state', slot: name })),
      ...stores.map((id): Variable => ({ name: `Pinia ${id}`, value: own(piniaState(this.key), id), group: 'stores' })),
    ];
  }

  slots(): [Slot, unknown][] {
    return bindingsOf(this.key).filter(([, value]) => !signalOf(value)?.isDerived);
  }
}

function eachComponent(root: VNode, visit: (component: Component, parent?: Mounted) => Mounted | undefined): void {
  const stack: [VNode, Mounted?][] = [[root]];
  for (let next; (next = stack.pop());) {
    const [vnode, around] = next;
    const parent = vnode.component ? visit(vnode.component, around) : around;
    if (vnode.component && !parent) continue;
    for (const child of childrenOf(vnode).toReversed()) stack.push([child, parent]);
  }
}

/** Hydration leaves no `_vnode` on the container in some versions. */
function rootsIn(nodes: Node[]): VNode[] {
  type Container = Node & { _vnode?: VNode; __vue_app__?: { _instance?: Component | null } };
  return (nodes as Container[]).flatMap((node) => node.__vue_app__?._instance?.vnode ?? node._vnode ?? []);
}

function mounted(nodes: Node[]): Mounted[] {
  const all: Mounted[] = [];
  for (const root of rootsIn(nodes))
    eachComponent(root, (component, parent) =>
      all.length < MAX_INSTANCES ? all[all.push({ instance: new VueInstance(component), parent }) - 1] : undefined,
    );
  return all;
}

/** The values of its refs and computeds. */
function refsOf(component: Component | null): Map<string, unknown> {
  const refs = members(component?.devtoolsRawSetupState).filter(
    ([, value]) => isObject(value) && !isProxy(value) && own(value, '__v_isRef'),
  );
  return new Map(refs.map(([name, ref]) => [name, own(ref, '_value')]));
}

const changedIn = (before: Map<string, unknown>, after: Map<string, unknown>) =>
  [...after.keys()].filter((name) => !Object.is(before.get(name), after.get(name)));

/** Wraps each component's render effect. Its `onTrigger` tells which reactive property was written. */
function recordRenders(nodes: Node[], note: NoteRender): () => void {
  const restores = new Map<Component, () => void>();
  const wrap = (component: Component, isNew: boolean): Mounted | undefined => {
    const { effect } = component;
    if (!effect || restores.has(component) || restores.size >= MAX_INSTANCES) return undefined;
    const instance = new VueInstance(component);
    const { fn, onTrigger } = effect;
    const writer = writerOf(component);
    let [before, outerBefore] = [refsOf(component), refsOf(writer)];
    const writes = new Set<string>();
    effect.onTrigger = (event) => {
      if (typeof event.key === 'string' && !own(event.target, '__v_isRef')) writes.add(event.key);
      onTrigger?.(event);
    };
    effect.fn = function (this: unknown) {
      const { next, vnode } = component;
      const [keys, start] = [[...writes], performance.now()];
      try {
        return fn.call(this);
      } finally {
        const [ms, after, outerAfter] = [performance.now() - start, refsOf(component), refsOf(writer)];
        const props = next ? propReasons(members(vnode.props), members(next.props)) : [];
        const reasons: Reason[] = [
          ...props,
          ...(props.length ? [] : changedIn(before, after).map((slot) => ({ slot }))),
          ...keys.map((key) => ({ text: /^(\d+|length)$/.test(key) ? 'an array changed' : `${key} changed` })),
        ];
        // A slot's content is rendered by the component that shows it.
        const inSlots = vnode.children ? changedIn(outerBefore, outerAfter).slice(0, 2) : [];
        const slots = `its slots changed${inSlots.length ? `, after ${inSlots.join(' and ')} did` : ''}`;
        const fallback =
          next || inSlots.length ? { text: slots, byParent: true } : { text: 'a value that it reads changed' };
        note(instance, ms, reasons.length ? reasons : [fallback]);
        [before, outerBefore] = [after, outerAfter];
        writes.clear();
        if (component.subTree) eachComponent(component.subTree, (child) => wrap(child, true));
      }
    };
    restores.set(component, () => Object.assign(effect, { fn, onTrigger }));
    if (isNew) note(instance, undefined, MOUNTED);
    return { instance };
  };
  for (const root of rootsIn(nodes)) eachComponent(root, (component) => wrap(component, false));
  return () => restores.forEach((restore) => restore());
}

export const vue: Adapter = {
  framework: 'Vue',
  siteOf(element) {
    const vnode = own(element, '__vnode') as VNode | undefined;
    const parent = own(element, '__vueParentComponent') as Component | null;
    if (!vnode || vnode.ctx || !parent) return vnode && written(vnode, vnode.ctx ?? null);
    // A library's component may as well have hoisted it from its own template.
    const site = written(vnode, writerOfHoisted(vnode, parent));
    return isOwn(codeOf(parent)) ? site : { ...site, optional: true, outer: new VueInstance(parent) };
  },
  guessSite(element, { owner }) {
    if (!(owner instanceof VueInstance)) return undefined;
    const root = owner.key.subTree?.el?.parentElement ?? element;
    const clue = (): Clue => ({ kind: 'template', sketch: domSketch(element, root), file: owner.definition?.file });
    return { tag: element.localName, owner, clue, optional: true };
  },
  handlersOn: (element) =>
    Object.entries(byPrefix<Record<string, { value?: unknown } | undefined>>(element, '_vei') ?? {}).map(
      ([name, invoker]) => [name, invoker?.value],
    ),
  mounted,
  likelyOwn(all) {
    const withFile = all.filter(({ instance }) => instance.definition?.file.includes('node_modules') === false);
    return withFile.length ? withFile : all;
  },
  stores: (all) =>
    all.flatMap(({ instance, parent }) => {
      const state = parent ? undefined : (piniaState(instance.key as Component) as object | undefined);
      return members(state).map(([id, value]): Store => ({ key: value as object, name: `Pinia ${id}`, value }));
    }),
  recordRenders,
};
