import { lineage, rectsOf } from './tree';

type Span = { from: number; to: number };
type Axis = 'x' | 'y';

const AXES = ['x', 'y'] as const;
/** A start and a length that no layout exceeds. */
const ANYWHERE = [-1e9, 2e9] as const;
const CLIPS_PAINT = /paint|strict|content/;

const overflowOn = (style: CSSStyleDeclaration, axis: Axis) => (axis === 'x' ? style.overflowX : style.overflowY);

/** Whether a person can scroll a box with this `overflow`. A script can scroll `hidden` too. */
export const isUserScrollable = (overflow: string): boolean => overflow === 'auto' || overflow === 'scroll';

/** The element whose `overflow` applies to the viewport, and not to itself. */
export function viewportOverflowSource(): Element {
  const root = document.documentElement;
  return getComputedStyle(root).overflow === 'visible' ? (document.body ?? root) : root;
}

export function clipsContent(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.overflowY === 'visible' && style.overflowX === 'visible' && !CLIPS_PAINT.test(style.contain)) return false;
  if (style.display === 'inline' || style.display === 'contents') return false;
  return element !== document.documentElement && (element !== document.body || element !== viewportOverflowSource());
}

function containsFixed({ transform, translate, scale, rotate, filter, contain, willChange }: CSSStyleDeclaration) {
  return (
    [transform, translate, scale, rotate, filter].some((value) => value !== 'none') ||
    /layout|paint|strict|content/.test(contain) ||
    willChange.includes('transform')
  );
}

/** The ancestors that cut off what overflows them, innermost first. A positioned element escapes some. */
export function clippersOf(element: Element): Element[] {
  const clippers: Element[] = [];
  let position = '';
  for (const at of lineage(element)) {
    const style = getComputedStyle(at);
    const escapes = position === 'fixed' || (position === 'absolute' && style.position === 'static');
    if (escapes && !containsFixed(style)) continue;
    if (at !== element && clipsContent(at, style)) clippers.push(at);
    ({ position } = style);
    if (position !== 'static' && at.matches(':modal, :popover-open')) break;
  }
  return clippers;
}

function spanOf(rects: DOMRect[], axis: Axis): Span {
  return {
    from: Math.min(...rects.map((rect) => (axis === 'x' ? rect.left : rect.top))),
    to: Math.max(...rects.map((rect) => (axis === 'x' ? rect.right : rect.bottom))),
  };
}

/** The part of `span` that can show in the box: anywhere in it, if a person can scroll there. */
function shownIn(box: Element, span: Span, axis: Axis): Span {
  const style = getComputedStyle(box);
  const overflow = overflowOn(style, axis);
  if (overflow === 'visible' && !CLIPS_PAINT.test(style.contain)) return span;
  const own = spanOf([box.getBoundingClientRect()], axis);
  const [size, range] = axis === 'x' ? [box.clientWidth, box.scrollWidth] : [box.clientHeight, box.scrollHeight];
  if (!size && box instanceof HTMLElement) return { from: 0, to: 0 };
  if (isUserScrollable(overflow) && range > size) return own;
  return { from: Math.max(span.from, own.from), to: Math.min(span.to, own.to) };
}

/** The ancestor that cuts all of an element off, so that no scrolling by a person brings it into view. */
export function clippedBy(element: Element): Element | undefined {
  const clippers = clippersOf(element);
  const rects = clippers.length ? rectsOf(element) : [];
  if (!rects.length) return undefined;
  const spans = { x: spanOf(rects, 'x'), y: spanOf(rects, 'y') };
  return clippers.find((box) =>
    AXES.some((axis) => {
      const { from, to } = (spans[axis] = shownIn(box, spans[axis], axis));
      return to <= from;
    }),
  );
}

/** The element or ancestor with a `clip-path` or `clip`. Only a hit test tells whether that hides the element. */
export function shapeClipperOf(element: Element): Element | undefined {
  return lineage(element).find((at) => {
    const style = getComputedStyle(at);
    return style.clipPath !== 'none' || style.getPropertyValue('clip') !== 'auto';
  });
}

/** Notes the scroll positions around an element. The function returned puts them back. */
export function saveScroll(element: Element): () => void {
  const saved = lineage(element).map((at) => ({ at, left: at.scrollLeft, top: at.scrollTop }));
  return () => saved.forEach(({ at, left, top }) => at.scrollTo({ left, top, behavior: 'instant' }));
}

/** `scrollIntoView`, but the boxes that a person cannot scroll stay as they are. */
export function reveal(element: Element, block: ScrollLogicalPosition, behavior: ScrollBehavior = 'instant'): void {
  const boxes = lineage(element).map((at) => ({ at, left: at.scrollLeft, top: at.scrollTop }));
  element.scrollIntoView({ block, inline: 'center', behavior: 'instant' });
  for (const { at, left, top } of boxes) {
    const wanted = { left: at.scrollLeft, top: at.scrollTop };
    if (wanted.left === left && wanted.top === top) continue;
    const { overflowX, overflowY } = getComputedStyle(at);
    if (at !== document.scrollingElement) {
      if (!isUserScrollable(overflowX)) wanted.left = left;
      if (!isUserScrollable(overflowY)) wanted.top = top;
    }
    if (behavior === 'smooth') at.scrollTo({ left, top, behavior: 'instant' });
    at.scrollTo({ ...wanted, behavior });
  }
}

/** The element whose `overflow` stops a person from scrolling the page on this axis. */
export function scrollLockOn(axis: Axis): Element | undefined {
  const source = viewportOverflowSource();
  return /hidden|clip/.test(overflowOn(getComputedStyle(source), axis)) ? source : undefined;
}

const lastWheel = new WeakMap<Element, number>();

/**
 * Scrollbar libraries and virtual lists hide their overflow, and scroll from a `wheel` listener. A synthetic event has
 * no default action, so it moves only those. It is repeated only while it has an effect.
 */
export function wheelTowards(element: Element, clipper: Element): void {
  const [own, box] = [element.getBoundingClientRect(), clipper.getBoundingClientRect()];
  const deltaY = own.y + own.height / 2 - (box.y + box.height / 2);
  if (!box.height || Math.abs(deltaY) < box.height / 2 || lastWheel.get(element) === deltaY) return;
  lastWheel.set(element, deltaY);
  element.dispatchEvent(new WheelEvent('wheel', { deltaY, bubbles: true, cancelable: true, composed: true }));
}

/** What an element's ancestors mean for it, in a walk down the tree. */
export interface Clipping {
  clipped?: boolean;
  /** Where its ancestors cut off their content. What reaches into this box needs no closer look. */
  bounds?: DOMRect;
}

export function clippingOf(element: Element, style: CSSStyleDeclaration, outer: Clipping, isInline: boolean): Clipping {
  let { clipped, bounds } = outer;
  // A positioned element may escape the box that cuts off its parent.
  if (bounds && (!clipped || style.position === 'absolute' || style.position === 'fixed')) {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const isOutside = right <= bounds.left || left >= bounds.right || bottom <= bounds.top || top >= bounds.bottom;
    clipped = (isOutside || clipped) && clippedBy(element) !== undefined;
  }
  if (!isInline && clipsContent(element, style) && element.hasChildNodes()) {
    const own = element.getBoundingClientRect();
    const shown = bounds ? intersection(own, bounds) : own;
    const [x, width] = own.width && isUserScrollable(style.overflowX) ? ANYWHERE : [shown.x, shown.width];
    const [y, height] = own.height && isUserScrollable(style.overflowY) ? ANYWHERE : [shown.y, shown.height];
    const isUnbounded = width === ANYWHERE[1] && height === ANYWHERE[1];
    bounds = isUnbounded && !clipped ? undefined : new DOMRect(x, y, width, height);
    // It has no room even for its own text, as a closed accordion.
    clipped ||= !own.height && element.scrollHeight > 0;
  }
  return { clipped, bounds };
}

function intersection(a: DOMRect, b: DOMRect): DOMRect {
  const [x, y] = [Math.max(a.left, b.left), Math.max(a.top, b.top)];
  return new DOMRect(x, y, Math.max(0, Math.min(a.right, b.right) - x), Math.max(0, Math.min(a.bottom, b.bottom) - y));
}
