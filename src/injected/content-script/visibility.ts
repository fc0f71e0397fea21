import { clippedBy, clippersOf, isUserScrollable } from './clipping';
import { lineage, rectsOf } from './tree';

export { rectsOf };

export const squash = (text: string | null | undefined): string => (text ?? '').replace(/\s+/g, ' ').trim();

/** `tag#id.class` */
export function labelOf(element: Element): string {
  const id = element.id && typeof element.id === 'string' ? `#${element.id}` : '';
  const classes = [...element.classList].slice(0, 3).map((name) => `.${name}`);
  return `${element.localName}${id}${classes.join('')}`.slice(0, 100);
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
  return lineage(element).some(
    (at) =>
      at.matches(':disabled:not(fieldset), [aria-disabled="true" i]') ||
      (at.localName.includes('-') && at.hasAttribute('disabled')),
  );
}

/** The element or ancestor that makes it `inert`: drawn, but deaf to the pointer and the keyboard. */
export function inertSourceOf(element: Element): Element | undefined {
  const chain = lineage(element);
  // A modal dialog escapes the inertness of its ancestors.
  const modal = chain.findIndex((at) => at.matches('dialog:modal'));
  return (modal < 0 ? chain : chain.slice(0, modal + 1)).findLast(
    (at) => at.hasAttribute('inert') || getComputedStyle(at).getPropertyValue('interactivity') === 'inert',
  );
}

// A styled checkbox is often a transparent input over a drawing of one.
export const isTransparent = (element: Element): boolean =>
  !(element instanceof HTMLInputElement) && lineage(element).some((at) => getComputedStyle(at).opacity === '0');

/** Whether a person could see a visible element, after scrolling. */
export function isSeen(element: Element): boolean {
  const { right, bottom, left, top, width } = element.getBoundingClientRect();
  const isFixed = lineage(element).some((at) => getComputedStyle(at).position === 'fixed');
  const offPage = isFixed
    ? right <= 0 || bottom <= 0 || left >= innerWidth || top >= innerHeight
    : right + scrollX <= 0 || bottom + scrollY <= 0;
  const canScrollThere = clippersOf(element).some((at) => /auto|scroll/.test(getComputedStyle(at).overflow));
  return !isTransparent(element) && !clippedBy(element) && (!offPage || canScrollThere || !width);
}

const SLIGHT_OVERFLOW_PX = 20;

/** Whether a person can scroll the element up or down by more than a few pixels. */
export const scrollsVertically = (element: Element, { overflowY }: CSSStyleDeclaration): boolean =>
  isUserScrollable(overflowY) &&
  element.clientHeight > 0 &&
  element.scrollHeight - element.clientHeight > SLIGHT_OVERFLOW_PX;

export const scrollState = ({ scrollTop, scrollHeight, clientHeight }: Element): string =>
  `y=${Math.round(scrollTop)} of ${scrollHeight - clientHeight}`;

/** Component libraries put `aria-hidden` on the whole app while a menu or dialog is open. An icon or a closed drawer has it too. */
export function isBehindOverlay(element: Element, { opacity, position }: CSSStyleDeclaration): boolean {
  if (element.hasAttribute('data-aria-hidden')) return true;
  if (opacity === '0' || position === 'fixed') return false;
  const { right, left, height } = element.getBoundingClientRect();
  return (
    height > 0 &&
    right > 0 &&
    left < innerWidth &&
    (element.parentElement === document.body || element.querySelector('a[href], button, input') !== null)
  );
}
