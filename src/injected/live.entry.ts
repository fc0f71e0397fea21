import type { FieldPopup, PickedElement, SelectMenu } from '../protocol/live';

const MAX_HTML_LENGTH = 600;
const MAX_SELECTION_LENGTH = 1_000_000;
const MAX_OPTIONS = 2000;

function focused(): Element | null {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

const PICKER_TYPES = ['date', 'datetime-local', 'month', 'week', 'time', 'color'];

function menuOf(select: HTMLSelectElement): SelectMenu {
  const isShown = (element: Element | null) => !element || getComputedStyle(element).display !== 'none';
  const options = Array.from(select.options)
    .filter((option) => isShown(option) && isShown(option.closest('optgroup')))
    .slice(0, MAX_OPTIONS)
    .map((option) => ({
      index: option.index,
      label: option.label.slice(0, 200),
      group: option.closest('optgroup')?.label.slice(0, 200),
      disabled: option.matches(':disabled'),
    }));
  return { options, selected: select.selectedIndex };
}

/** Reads the open menu or picker and closes it, since it would swallow the next click. */
export function takePopup(): FieldPopup | undefined {
  const element = focused();
  const hasPopup =
    element instanceof HTMLSelectElement ||
    (element instanceof HTMLInputElement && PICKER_TYPES.includes(element.type));
  if (!hasPopup || !CSS.supports('selector(:open)') || !element.matches(':open')) return undefined;
  // A styled menu is part of the page, so the stream shows it.
  if (getComputedStyle(element).appearance === 'base-select') return undefined;
  // The page must not take this for the user leaving the field, on which a form validates it.
  const quiet = new AbortController();
  for (const type of ['blur', 'focusout', 'focus', 'focusin'])
    addEventListener(type, (event) => event.stopImmediatePropagation(), { capture: true, signal: quiet.signal });
  element.blur();
  element.focus();
  quiet.abort();
  if (element instanceof HTMLSelectElement) return menuOf(element);
  const { type, value, min, max, step } = element;
  return { type, value, min, max, step };
}

export function choose(choice: number | string): void {
  const element = focused();
  if (element instanceof HTMLSelectElement && typeof choice === 'number' && element.selectedIndex !== choice)
    element.selectedIndex = choice;
  // Through the prototype, or React would take the value for its own and ignore the event.
  else if (element instanceof HTMLInputElement && typeof choice === 'string' && element.value !== choice)
    Reflect.set(HTMLInputElement.prototype, 'value', choice, element);
  else return;
  for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

export function selectedText(): string | undefined {
  const element = focused();
  if (element instanceof HTMLIFrameElement || !document.hasFocus()) return undefined;
  if (element instanceof HTMLInputElement && element.type === 'password') return undefined;
  return getSelection()?.toString().slice(0, MAX_SELECTION_LENGTH) || undefined;
}

function selectorOf(element: Element): string {
  const root = element.getRootNode() as ParentNode;
  const isUnique = (selector: string) => root.querySelectorAll(selector).length === 1;
  const steps: string[] = [];
  for (let at: Element | null = element; at; at = at.parentElement) {
    const { id, localName, classList, parentNode } = at;
    let step = CSS.escape(localName);
    if (id && isUnique(`#${CSS.escape(id)}`)) step = `#${CSS.escape(id)}`;
    else {
      if (classList[0]) step += `.${CSS.escape(classList[0])}`;
      const siblings = Array.from(parentNode?.children ?? []);
      if (siblings.filter((other) => other.matches(step)).length > 1) step += `:nth-child(${siblings.indexOf(at) + 1})`;
    }
    steps.unshift(step);
    if (isUnique(steps.join(' > '))) break;
  }
  return steps.join(' > ');
}

/** `node` may be text, or a pseudo-element. */
export function describeElement(node: Node | { element: Element }): PickedElement | undefined {
  const element = node instanceof Element ? node : node instanceof Node ? node.parentElement : node.element;
  if (!element) return undefined;
  const html = element.outerHTML
    .slice(0, 10 * MAX_HTML_LENGTH)
    .replace(/<input\b[^>]*\btype="password"[^>]*>?/gi, (tag) => tag.replace(/ value="[^"]*"?/, ''))
    .replace(/\s+/g, ' ');
  return {
    selector: selectorOf(element),
    html: html.length > MAX_HTML_LENGTH ? `${html.slice(0, MAX_HTML_LENGTH)}…` : html,
  };
}
