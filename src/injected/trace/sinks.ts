import type { Trail } from '../../protocol/trace';
import { link, type Link } from './goals';
import type { History, Step } from './history';
import { isMarkup, isObject, peek, raw, textOf } from './objects';
import { keyOf } from './properties';
import { has, isCall } from './sites';

/** Finds the steps that drew an element. */

const MAX_NODES = 200;
const MAX_ANCESTORS = 8;
const MAX_WRITES_PER_NODE = 12;
const READS =
  /^(get|query|has|is|add(EventListener)$|removeEventListener|closest|matches|contains|observe|focus|blur|log|delegated|event|reset|child|first_child|sibling|next|remove_input_defaults)/;
const DRAWS_ALL = /^(mount|render|hydrate|flushSync|detectChanges|tick)/;
const CONTENT_KEYS = /^(textContent|innerText|innerHTML|nodeValue|data)$/;

export interface Sinks {
  found: Trail['found'];
  /** Where the element is written. */
  written?: Step;
  links: Link[];
}

function nodesIn(element: Element): { node: Node; depth: number }[] {
  const nodes = [{ node: element as Node, depth: 0 }];
  for (const { node, depth } of nodes) {
    const children = Array.from(node.childNodes).slice(0, MAX_NODES - nodes.length);
    nodes.push(...children.map((child) => ({ node: child, depth: depth + Number(child instanceof Element) })));
  }
  return nodes;
}

/** Markup with `v-html` or `dangerouslySetInnerHTML`, which writes all that is inside it. */
const setsHtml = ({ value }: Step) =>
  ['innerHTML', 'dangerouslySetInnerHTML'].some((key) => {
    const given = peek(peek(value, 'props'), key);
    return typeof given === 'string' || isObject(given);
  });

/** The DOM node of Vue's virtual node. A component's root that inherits attributes is mounted as a copy. */
function nodeOf(vnode: unknown): unknown {
  const root = peek(peek(vnode, 'ctx'), 'subTree');
  const isCopied =
    isObject(root) && ['type', 'children', 'dynamicProps', 'key'].every((key) => peek(root, key) === peek(vnode, key));
  return peek(vnode, 'el') ?? (isCopied ? peek(root, 'el') : undefined);
}

const newest = (steps: (Step | undefined)[]) =>
  steps.reduce((best, step) => (step && step.seq > (best?.seq ?? 0) ? step : best), undefined);

export class SinkFinder {
  /** The calls that made React elements, by their props, and Vue's virtual nodes, by their DOM node. */
  private readonly markup = new Map<unknown, Step[]>();

  constructor(private readonly history: History) {
    for (const step of history.steps) {
      if (!isCall(step.site) || !isObject(step.value) || !isMarkup(step.value) || history.creation(step.value) !== step)
        continue;
      const node = nodeOf(step.value);
      const key = node instanceof Node ? node : peek(step.value, 'props');
      this.markup.set(key, [...(this.markup.get(key) ?? []).filter(({ site }) => site !== step.site), step]);
    }
  }

  /** The user's markup for a node, innermost first, and how many library components lie between. */
  markupOf(node: Node): { steps: Step[]; isOwn: boolean } {
    const keyIn = (one: Node) => Object.keys(one).find((key) => key.startsWith('__reactFiber$'));
    // An editor or a chart draws its own DOM inside an element of React's.
    let host: Node | null = node;
    while (host && !keyIn(host)) host = host.parentNode;
    const fiberKey = host && keyIn(host);
    const steps: Step[] = [];
    let isOwn = false;
    if (fiberKey) {
      const first = peek(host, fiberKey);
      for (let fiber = first; isObject(fiber) && steps.length < MAX_ANCESTORS; fiber = peek(fiber, 'return')) {
        const step = newest(
          [fiber, peek(fiber, 'alternate')].map((one) => this.markup.get(peek(one, 'memoizedProps'))?.[0]),
        );
        if (step) steps.push(step);
        isOwn ||= step !== undefined && fiber === first && host === node;
      }
      return { steps, isOwn };
    }
    for (let at: Node | null = node; at && steps.length < MAX_ANCESTORS; at = at.parentNode) {
      const own = this.markup.get(at) ?? [];
      steps.push(...own.toSorted((a, b) => b.seq - a.seq));
      isOwn ||= own.length > 0 && at === node;
    }
    return { steps, isOwn };
  }

  /** The latest assignments and calls that changed a node. */
  writesTo(node: Node, hasMarkup = false): Step[] {
    const { history } = this;
    const parts =
      node instanceof HTMLElement || node instanceof SVGElement ? [node.style, node.classList, node.dataset] : [];
    const writes = new Map<unknown, Step>();
    const uses = [node, ...parts].flatMap((object) => history.withValue(object)).sort((a, b) => a.seq - b.seq);
    for (const use of uses) {
      const { parent } = use.site;
      const isAssigned =
        parent?.kind === 'member' && parent.parent?.kind === 'assign' && parent.parent.children[0] === parent;
      const isChanged = parent && isCall(parent) && has(parent, 'statement') && !READS.test(parent.name);
      const isReturned = parent && isCall(parent) && parent.parent?.kind === 'return' && !READS.test(parent.name);
      const step = isAssigned || isChanged || isReturned ? history.parent(use) : undefined;
      const target = step && isAssigned ? history.child(step, 0) : undefined;
      const key = target && keyOf(history, target);
      if (!step || key?.startsWith('on') || key?.startsWith('__')) continue;
      const isAdded = /^(append|prepend|insert)/.test(step.site.name);
      writes.set(key === undefined ? (isAdded ? step : step.site) : CONTENT_KEYS.test(key) ? '#content' : key, step);
    }
    // A compiled template may change a node without naming it.
    for (const { seq, site: id } of writes.size || hasMarkup
      ? []
      : (history.recording.mutations.get(node)?.values() ?? [])) {
      const site = id === undefined ? undefined : history.sites.get(id);
      const step =
        site?.owner && isCall(site) && !DRAWS_ALL.test(site.name)
          ? history.passes(site).findLast((one) => one.seq <= seq)
          : undefined;
      if (step) writes.set(step, step);
    }
    return [...new Set(writes.values())].sort((a, b) => b.seq - a.seq).slice(0, MAX_WRITES_PER_NODE);
  }

  find(element: Element): Sinks {
    const { history } = this;
    const { steps, isOwn } = this.markupOf(element);
    const weights = new Map<Step, number>();
    const add = (step: Step | undefined, weight: number) =>
      step && weights.set(step, Math.max(weights.get(step) ?? 0, weight));
    const around = new Set(steps.slice(1));
    let written = steps[0];
    let hasOwnWrite = false;
    for (const { node, depth } of nodesIn(element)) {
      const weight = Math.max(0.6, 0.93 ** depth);
      const [markup] = node instanceof Element || this.markup.has(node) ? this.markupOf(node).steps : [];
      if (markup && !around.has(markup)) {
        add(markup, weight);
        // Vue adds `v-model` and `v-show` by a call around the one that made the element.
        let outer = history.parent(markup);
        // Under `v-if`, or as a component's root, that one is the last operand of a comma.
        if (outer?.value === markup.value && outer?.site.kind === 'await') outer = history.parent(outer);
        if (outer?.value === markup.value && outer?.site.kind === 'call') add(history.child(outer, 2), weight);
      }
      const writes = this.writesTo(node, steps.length > 0);
      for (const write of writes) add(write, weight);
      hasOwnWrite ||= writes.length > 0;
      const isContent = (write: Step) =>
        !(node instanceof Element) || CONTENT_KEYS.test(write.site.children[0]?.name ?? '');
      if (!depth && !steps.length && (!written || !(node instanceof Element)))
        written = writes.find(isContent) ?? written ?? writes[0];
    }
    const filler =
      isOwn || hasOwnWrite
        ? undefined
        : steps.find((step) => setsHtml(step) && nodeOf(step.value) === nodeOf(steps[0]?.value));
    if (filler) return { found: 'element', written: filler, links: link(filler) };
    const links = [...weights].flatMap(([step, weight]) => link(step, [], { weight }));
    // What is around it decides that it is there, and a library's element gets its content from there too.
    [...around].forEach((step, at) => links.push(...link(step, [], { relation: 'caller', weight: 0.7 * 0.9 ** at })));
    const creation = history.creation(element);
    if (creation) links.push(...link(creation, [], { relation: 'caller', weight: 0.7 }));
    if (steps.length || hasOwnWrite) {
      const found = isOwn || hasOwnWrite ? 'element' : 'library_element';
      return { found, written: written ?? [...weights.keys()][0], links };
    }
    for (let ancestor = element.parentElement; ancestor; ancestor = ancestor.parentElement) {
      const writes = this.writesTo(ancestor);
      const [write] = writes.filter(
        (step) => /HTML$|^html$/.test(step.site.children[0]?.name ?? '') || /HTML$|^html$/.test(step.site.name),
      );
      if (write) return { found: 'element', written: write, links: link(write) };
    }
    return { found: 'nothing', links: [] };
  }

  /** The latest steps whose value is a text, or failing that contains it or is part of it. */
  withText(text: string): Link[] {
    const numbers: string[] = text.match(/-?\d+(\.\d+)?/g) ?? [];
    const tests: ((shown: string) => boolean)[] = [
      (shown) => shown === text,
      (shown) => shown.includes(text),
      (shown) => (shown.length > 3 && text.includes(shown)) || (shown.length > 1 && numbers.includes(shown)),
    ];
    for (const test of tests) {
      const step = this.history.steps.findLast(
        ({ site, value }) => site.line > 0 && test(textOf(raw(value)) ?? '') && value !== '',
      );
      if (step) return link(step, [], { inferred: true });
    }
    return [];
  }
}
