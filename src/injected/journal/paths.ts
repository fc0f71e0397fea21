import type { ElementPath, FieldValue } from '../../protocol/journal';

const MAX_TEXT_LENGTH = 40;

/** Positions count among siblings of one tag, so an element that an extension has added rarely shifts them. */
export function pathOf(element: Element): ElementPath {
  const parts: string[] = [];
  for (let at: Element | null = element; at; at = at.parentElement) {
    let position = 1;
    for (let other = at.previousElementSibling; other; other = other.previousElementSibling)
      if (other.localName === at.localName) position++;
    parts.unshift(`${CSS.escape(at.localName)}:nth-of-type(${position})`);
  }
  const root = element.getRootNode();
  return root instanceof ShadowRoot ? [...pathOf(root.host), `:host>${parts.join('>')}`] : [parts.join('>')];
}

export function elementAt(path: ElementPath): Element | undefined {
  let element: Element | null | undefined;
  for (const [depth, selector] of path.entries())
    element = (depth ? element?.shadowRoot : document)?.querySelector(selector);
  return element ?? undefined;
}

export const shortText = (element: Element) =>
  element.childElementCount > 3 ? '' : (element.textContent ?? '').trim().slice(0, MAX_TEXT_LENGTH);

/** Undefined for what is no form field, and for a file, whose path the page never learns. */
export function fieldValue(field: Element): FieldValue | undefined {
  if (field instanceof HTMLSelectElement)
    return field.multiple ? [...field.selectedOptions].map(({ value }) => value) : field.value;
  if (field instanceof HTMLTextAreaElement) return field.value;
  if (!(field instanceof HTMLInputElement) || field.type === 'file') return undefined;
  return field.type === 'checkbox' || field.type === 'radio' ? field.checked : field.value;
}
