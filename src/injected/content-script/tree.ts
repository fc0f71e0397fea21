import type { Point } from '../../protocol/content-script';
import { possibleHostsIn } from './document-index';

const closedRoots = new WeakMap<Element, ShadowRoot>();
const probed = new WeakSet<Element>();
const hosts = new Set<Element>();
const MAX_PLAIN_PROBES = 400;
let plainProbes = 0;
let seenRoots: ParentNode[] = [];

/** `allRoots` as `noteHosts` last saw them, which saves a second walk. */
export const knownRoots = (): ParentNode[] => seenRoots;

export const isDrawn = (element: Element): boolean => getComputedStyle(element).display !== 'none';

export function shadowOf(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

export function adoptRoot(root: ShadowRoot): void {
  closedRoots.set(root.host, root);
  // The name library reads this property. It is set on our world's wrapper, which the page cannot see.
  Object.defineProperty(root.host, 'shadowRoot', { value: root, configurable: true });
}

/** Visits every element under the root that can have a shadow root, through shadow roots. */
function eachPossibleHost(root: ParentNode, visit: (element: Element, shadow?: ShadowRoot) => void): void {
  for (const element of possibleHostsIn(root)) {
    const shadow = element.shadowRoot ?? undefined;
    visit(element, shadow);
    if (shadow) eachPossibleHost(shadow, visit);
  }
}

/** The shadow roots at and under a node. */
export function shadowRootsIn(root: Document | Element): ShadowRoot[] {
  const own = root instanceof Element ? shadowOf(root) : undefined;
  const roots = own ? [own] : [];
  for (const start of own ? [own, root] : [root])
    eachPossibleHost(start, (_element, shadow) => shadow && roots.push(shadow));
  return roots;
}

export function allRoots(): (Document | ShadowRoot)[] {
  return [document, ...shadowRootsIn(document)];
}

/**
 * Elements that may hide a closed shadow root, which only the host can see. Asking about every div of a large page
 * would cost more than the rest of a snapshot, so after the first few hundred only the empty ones with a size count.
 */
export function noteHosts(): boolean {
  seenRoots = [document];
  eachPossibleHost(document, (element, shadow) => {
    if (shadow) seenRoots.push(shadow);
    if (shadow || probed.has(element)) return;
    const custom = element.localName.includes('-');
    if (!custom && plainProbes++ >= MAX_PLAIN_PROBES && (element.firstChild || !(element as HTMLElement).offsetHeight))
      return;
    // An element that is not yet upgraded or filled may get its root later.
    if (element.firstChild ? !custom || element.matches(':defined') : (element as HTMLElement).offsetHeight > 0)
      probed.add(element);
    hosts.add(element);
  });
  return hosts.size > 0;
}

export function takeHosts(): Element[] {
  const taken = [...hosts];
  hosts.clear();
  return taken;
}

/** The children as they are drawn: a shadow root's in place of the element's own, and what a slot was given. */
export function childrenOf(element: Element): Node[] {
  if (element.localName === 'slot') {
    const assigned = (element as HTMLSlotElement).assignedNodes?.();
    if (assigned?.length) return assigned;
  }
  const children: Node[] = [];
  for (let node = (element.shadowRoot ?? element).firstChild; node; node = node.nextSibling) children.push(node);
  return children;
}

export function parentOf(node: Element | Text): Element | undefined {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return undefined;
  const slots = closedRoots.get(parent)?.querySelectorAll('slot') ?? [];
  return node.assignedSlot ?? [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/** The element and everything that it is drawn inside, innermost first. */
export function lineage(element: Element): Element[] {
  const chain: Element[] = [];
  for (let at: Element | undefined = element; at; at = parentOf(at)) chain.push(at);
  return chain;
}

export function elementAt({ x, y }: Point): Element | undefined {
  let hit = document.elementFromPoint(x, y) ?? undefined;
  for (let root = hit && shadowOf(hit); hit && root; root = shadowOf(hit)) {
    const host = hit;
    // Over slotted text Chrome answers with the host, though the press goes to what holds the slot.
    const inner = root.elementsFromPoint(x, y).find((element) => element !== host);
    if (!inner || inner.getRootNode() !== root) break;
    hit = inner;
  }
  return hit;
}

export function focusedElement(): Element | undefined {
  let focused = document.activeElement ?? undefined;
  for (let inner; focused && (inner = shadowOf(focused)?.activeElement);) focused = inner;
  return focused;
}

/** The boxes that an element is drawn in. One with no area of its own, as with `display: contents`, has its content's. */
export function rectsOf(element: Element): DOMRect[] {
  const withArea = (rects: DOMRectList) => [...rects].filter((rect) => rect.width > 0 && rect.height > 0);
  const own = withArea(element.getClientRects());
  if (own.length || (element.checkVisibility() && getComputedStyle(element).overflow !== 'visible')) return own;
  const range = document.createRange();
  range.selectNodeContents(element.shadowRoot ?? element);
  return withArea(range.getClientRects());
}
