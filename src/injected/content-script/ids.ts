import { Refused } from './refusal';

const ids = new WeakMap<Element, number>();
const elements = new Map<number, WeakRef<Element>>();
const collected = new FinalizationRegistry<number>((id) => elements.delete(id));
let lastId = 0;
/** A file input that a script made only to open its chooser: it is usable although it is in no document. */
let looseInput: Element | undefined;

export function idOf(element: Element): number {
  let id = ids.get(element);
  if (id === undefined) {
    ids.set(element, (id = ++lastId));
    elements.set(id, new WeakRef(element));
    collected.register(element, id);
  }
  return id;
}

/** The number of an element that the host found by other means. */
export function adopt(element: Element): number {
  if (!element.isConnected && element instanceof HTMLInputElement) looseInput = element;
  return idOf(element);
}

export function findElement(id: number): Element | undefined {
  const element = elements.get(id)?.deref();
  return element && ((element.isConnected && element.ownerDocument === document) || element === looseInput)
    ? element
    : undefined;
}

export function elementOf(id: number): Element {
  const element = findElement(id);
  if (element) return element;
  throw new Refused('E_STALE_REF', 'The element is no longer in the page', 'Call read_page or find for a fresh ref.');
}
