import { lineage } from './tree';

export const squash = (text: string | null | undefined): string => (text ?? '').replace(/\s+/g, ' ').trim();

/** `tag#id.class` */
export function labelOf(element: Element): string {
  const id = element.id && typeof element.id === 'string' ? `#${element.id}` : '';
  const classes = [...element.classList].slice(0, 3).map((name) => `.${name}`);
  return `${element.localName}${id}${classes.join('')}`.slice(0, 100);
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

export function isVisible(element: Element): boolean {
  const select = element instanceof HTMLOptionElement && element.closest('select');
  if (select) return isVisible(select);
  const style = getComputedStyle(element);
  const drawn = style.display === 'contents' || element.checkVisibility();
  return drawn && style.visibility === 'visible' && rectsOf(element).length > 0;
}

export function whyHidden(element: Element): string {
  const on = (culprit: Element) => (culprit === element ? '' : ` on ${labelOf(culprit)}`);
  for (const at of lineage(element)) {
    if (getComputedStyle(at).display === 'none') return `display: none${on(at)}`;
    if (at !== element && at.matches('details:not([open])')) return `inside the closed ${labelOf(at)}`;
  }
  const { visibility } = getComputedStyle(element);
  return visibility === 'visible' ? 'it has no size' : `visibility: ${visibility}`;
}

export function isDisabled(element: Element): boolean {
  return lineage(element).some((at) => at.matches(':disabled:not(fieldset), [aria-disabled="true" i]'));
}
