// From the console's command line API, which the host enables for this script.
declare function getEventListeners(element: Element): Record<string, unknown[]>;

const PRESSES = ['click', 'mousedown', 'mouseup', 'pointerdown', 'pointerup', 'dblclick'];
const REACT_PRESSES = ['onClick', 'onMouseDown', 'onMouseUp', 'onPointerDown', 'onPointerUp', 'onDoubleClick'];
const ALREADY_KNOWN = 'a[href], button, input, select, textarea, option, script, style, html, body';
// Asking for an element's listeners is slow, so a huge page is covered only this far.
const MAX_ELEMENTS = 3000;
// A framework's root listens for everything, on behalf of its descendants.
const MAX_EVENT_TYPES = 12;

function takesPresses(element: Element): boolean {
  const reactKey = Object.keys(element).find((key) => key.startsWith('__reactProps$'));
  const props = reactKey
    ? (element as unknown as Record<string, Record<string, unknown> | undefined>)[reactKey]
    : undefined;
  if (props && REACT_PRESSES.some((name) => props[name])) return true;
  const types = Object.keys(getEventListeners(element));
  return types.length <= MAX_EVENT_TYPES && types.some((type) => PRESSES.includes(type));
}

/** Listeners are invisible from an isolated world, so each element that has one announces itself there by an event. */
export function announceClickables(eventName: string): void {
  let left = MAX_ELEMENTS;
  const search = (root: ParentNode) => {
    for (const element of root.querySelectorAll('*')) {
      if (left-- <= 0) return;
      if (!element.matches(ALREADY_KNOWN) && takesPresses(element))
        element.dispatchEvent(new Event(eventName, { composed: true }));
      if (element.shadowRoot) search(element.shadowRoot);
    }
  };
  search(document);
}
