import { runsScripts } from './scripting';

/**
 * Keeps what a scan of a large document found, until a mutation changes it. It holds only facts of the DOM tree itself,
 * which a MutationObserver sees in full. Styles, layout, values and `attachShadow` change without a mutation, so they
 * are read afresh each time.
 */

const BUILT_IN_HOSTS = new Set(
  'div span section article aside header footer main nav p blockquote body h1 h2 h3 h4 h5 h6'.split(' '),
);
/** A smaller document is scanned in less than a millisecond, and is left unobserved. */
const MIN_ELEMENTS = 2000;
/** After this much work between two reads, the index is dropped, so that a busy page does not go on paying for it. */
const MAX_UPDATES = 2000;

interface Index {
  observer: MutationObserver;
  possibleHosts: Element[] | undefined;
  texts: WeakMap<Node, string>;
  updates: number;
}

let index: Index | undefined;

// A form's field named `localName` hides the property.
const mayBeHost = ({ localName }: Element) =>
  BUILT_IN_HOSTS.has(localName) || (typeof localName === 'string' && localName.includes('-'));

function drop(): void {
  index?.observer.disconnect();
  index = undefined;
}

/** Forgets a subtree that came or went. False if that is too much work. */
function forgetSubtree(current: Index, root: Node): boolean {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let node: Node | null = root; node; node = walker.nextNode()) {
    if (++current.updates > MAX_UPDATES) return false;
    current.texts.delete(node);
    if (mayBeHost(node as Element)) current.possibleHosts = undefined;
  }
  return true;
}

function forgetChanged(current: Index, { target, addedNodes, removedNodes }: MutationRecord): boolean {
  // Unlike `parentNode`, a TreeWalker is not misled by a form's field of that name.
  const ancestors = document.createTreeWalker(document);
  ancestors.currentNode = target;
  for (let node: Node | null = target; node; node = ancestors.parentNode()) current.texts.delete(node);
  return (
    ++current.updates <= MAX_UPDATES && [...addedNodes, ...removedNodes].every((node) => forgetSubtree(current, node))
  );
}

function update(records: MutationRecord[]): void {
  const current = index;
  try {
    if (current && !records.every((record) => forgetChanged(current, record))) drop();
  } catch {
    // In the main world, the page may have broken a built-in.
    drop();
  }
}

/** Catches up with the mutations that have not been delivered yet. Call it before `textContentOf`. */
export function refreshIndex(): void {
  if (index) update(index.observer.takeRecords());
  if (index) index.updates = 0;
}

function startIndex(): Index {
  const observer = new MutationObserver(update);
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  return { observer, possibleHosts: undefined, texts: new WeakMap(), updates: 0 };
}

/** The elements under a root that can have a shadow root, in order. Shadow trees are not entered. */
export function possibleHostsIn(root: ParentNode): Element[] {
  if (root === document) refreshIndex();
  if (root === document && index?.possibleHosts) return index.possibleHosts;
  const found: Element[] = [];
  let count = 0;
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  for (let node = walker.nextNode(); node; node = walker.nextNode(), count++)
    if (mayBeHost(node as Element)) found.push(node as Element);
  if (root === document && count >= MIN_ELEMENTS && runsScripts) (index ??= startIndex()).possibleHosts = found;
  return found;
}

/** As `querySelectorAll`, for a selector that matches only possible hosts, such as divs. */
export function queryHosts(root: ParentNode, selector: string): Element[] {
  return root === document && index
    ? possibleHostsIn(root).filter((element) => element.matches(selector))
    : [...root.querySelectorAll(selector)];
}

export function textContentOf(element: Element): string {
  let text = index?.texts.get(element);
  if (text === undefined) {
    text = element.textContent ?? '';
    // The observer does not see into shadow trees.
    if (index && element.getRootNode() === document) index.texts.set(element, text);
  }
  return text;
}
