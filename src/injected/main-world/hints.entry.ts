// From the console's command line API, which the host enables for this script.
declare function getEventListeners(element: Element): Record<string, unknown[]>;

const PRESSES = ['click', 'mousedown', 'mouseup', 'pointerdown', 'pointerup', 'dblclick', 'touchend'];
const REACT_PRESSES = ['onClick', 'onMouseDown', 'onMouseUp', 'onPointerDown', 'onPointerUp', 'onDoubleClick'];
const ALREADY_KNOWN = 'a[href], button, input, select, textarea, option, script, style, html, body';
// Asking for an element's listeners is slow, so a huge page is covered only at its start, and at its end, where menus go.
const MAX_ELEMENTS = { first: 3000, last: 300 };
// Svelte and Solid listen at the root, and keep each handler on its element.
const DELEGATED = /^(__|\$\$)(click|mousedown|pointerdown)$/;
// A framework's root listens for everything, on behalf of its descendants.
const MAX_EVENT_TYPES = 12;

function takesPresses(element: Element): boolean {
  const keys = Object.keys(element);
  const events = Object.getOwnPropertySymbols(element).find(({ description }) => description === 'events');
  if (keys.some((key) => DELEGATED.test(key))) return true;
  if (events && PRESSES.some((type) => type in Object(Reflect.get(element, events)))) return true;
  const reactKey = keys.find((key) => key.startsWith('__reactProps$'));
  const props = reactKey
    ? (element as unknown as Record<string, Record<string, unknown> | undefined>)[reactKey]
    : undefined;
  if (props && REACT_PRESSES.some((name) => props[name])) return true;
  const types = Object.keys(getEventListeners(element));
  return types.length <= MAX_EVENT_TYPES && types.some((type) => PRESSES.includes(type));
}

/** Listeners are invisible from an isolated world, so each element that has one announces itself there by an event. */
export function announceClickables(eventName: string): void {
  let left = MAX_ELEMENTS.first;
  const search = (root: ParentNode) => {
    const elements = root.querySelectorAll('*');
    const tail = root === document ? elements.length - MAX_ELEMENTS.last : elements.length;
    for (let at = 0; at < elements.length; at++) {
      if (left-- <= 0) at = Math.max(at, tail);
      const element = elements[at];
      if (!element) return;
      if (!element.matches(ALREADY_KNOWN) && takesPresses(element))
        element.dispatchEvent(new Event(eventName, { composed: true }));
      if (element.shadowRoot) search(element.shadowRoot);
    }
  };
  search(document);
}
