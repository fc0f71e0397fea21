import type { PickedElement, SelectMenu } from '../protocol/live';

const MAX_HTML_LENGTH = 600;
const MAX_SELECTION_LENGTH = 1_000_000;
const MAX_OPTIONS = 2000;

function focused(): Element | null {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

function openSelect(): HTMLSelectElement | undefined {
  const element = focused();
  if (!(element instanceof HTMLSelectElement) || !CSS.supports('selector(:open)')) return undefined;
  // A styled menu is part of the page, so the stream shows it.
  return element.matches(':open') && getComputedStyle(element).appearance !== 'base-select' ? element : undefined;
}

/** Reads the open menu and closes it, since it would swallow the next click. */
export function takeSelectMenu(): SelectMenu | undefined {
  const select = openSelect();
  if (!select) return undefined;
  select.blur();
  select.focus();
  const options = Array.from(select.options)
    .slice(0, MAX_OPTIONS)
    .map((option) => ({ label: option.label.slice(0, 200), disabled: option.matches(':disabled') }));
  return { options, selected: select.selectedIndex };
}

export function chooseOption(index: number): void {
  const select = focused();
  if (!(select instanceof HTMLSelectElement) || select.selectedIndex === index) return;
  select.selectedIndex = index;
  for (const type of ['input', 'change']) select.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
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
