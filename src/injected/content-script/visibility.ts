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
  return lineage(element).some(
    (at) =>
      at.matches(':disabled:not(fieldset), [aria-disabled="true" i]') ||
      (at.localName.includes('-') && at.hasAttribute('disabled')),
  );
}

/** The ancestors that cut off what overflows them, as far as they hold this element. */
export function clippersOf(element: Element): Element[] {
  const clippers: Element[] = [];
  let { position } = getComputedStyle(element);
  for (const at of lineage(element).slice(1)) {
    const style = getComputedStyle(at);
    if (position === 'fixed' || at === document.body || at === document.documentElement) break;
    if (position === 'absolute' && style.position === 'static') continue;
    if (style.overflow !== 'visible' && !/^(inline|contents)$/.test(style.display)) clippers.push(at);
    ({ position } = style);
  }
  return clippers;
}

/** A container with no room, such as a closed accordion. */
export const closedAround = (element: Element): Element | undefined =>
  clippersOf(element).find((at) => !at.clientHeight || !at.clientWidth);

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
  return !isTransparent(element) && !closedAround(element) && (!offPage || canScrollThere || !width);
}

const SLIGHT_OVERFLOW_PX = 20;

export function overflowOf(
  element: Element,
  { overflowY, display }: CSSStyleDeclaration,
): 'clipped' | 'scrolls' | undefined {
  if (overflowY === 'visible' || display === 'contents' || display === 'none') return undefined;
  const { clientHeight, scrollHeight } = element;
  if (!clientHeight) return scrollHeight ? 'clipped' : undefined;
  return /auto|scroll/.test(overflowY) && scrollHeight - clientHeight > SLIGHT_OVERFLOW_PX ? 'scrolls' : undefined;
}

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
