import type { LayoutNote } from '../../protocol/devtools';
import { clippersOf, clipsContent, isUserScrollable, scrollLockOn } from '../content-script/clipping';
import { childrenOf, lineage } from '../content-script/tree';
import { layoutParent, specified } from './inactive';
import { referenceTo } from './reference';

type Note = LayoutNote<Element>;
type Cause = [property: string, applies: RegExp];

const SET = /^(?!none$)./;
const TRANSFORMING: Cause[] = [
  ...['transform', 'translate', 'rotate', 'scale', 'perspective', 'filter', 'backdrop-filter'].map((name): Cause => [
    name,
    SET,
  ]),
  ['transform-style', /preserve-3d/],
  ['contain', /layout|paint|strict|content/],
  ['content-visibility', /auto|hidden/],
  ['will-change', /transform|translate|rotate|scale|perspective|filter/],
];
const STACKING: Cause[] = [
  ['position', /fixed|sticky/],
  ['opacity', /^0/],
  ...TRANSFORMING,
  ...['clip-path', 'mask-image'].map((name): Cause => [name, SET]),
  ['isolation', /isolate/],
  ['mix-blend-mode', /^(?!normal$)./],
  ['will-change', /opacity/],
];
const WIDTH = ['width', 'min-width', 'margin-left', 'margin-right', 'padding-left', 'padding-right', 'left', 'right'];
const WIDENING = [...WIDTH, 'transform', 'white-space', 'flex-shrink', 'flex-basis', 'grid-template-columns'];
const MAX_SEARCHED_ELEMENTS = 5000;

function causeIn(element: Element, causes: Cause[]): string | undefined {
  const style = getComputedStyle(element);
  return causes.find(([name, applies]) => applies.test(style.getPropertyValue(name)))?.[0];
}

function stackingCause(element: Element): string | undefined {
  const { zIndex, position } = getComputedStyle(element);
  const parent = layoutParent(element);
  const takesIndex = position !== 'static' || (parent && /flex|grid/.test(getComputedStyle(parent).display));
  return zIndex !== 'auto' && takesIndex ? 'z-index' : causeIn(element, STACKING);
}

function note(kind: Note['kind'], detail: string, culprit: Element, property: string): Note {
  const because = `${property}: ${specified(culprit, property).slice(0, 60)}`;
  return { kind, detail, culprit: referenceTo(culprit), because, properties: [property] };
}

/** The top layer escapes its ancestors. */
function ancestorsOf(element: Element): Element[] {
  const chain = lineage(element).filter((at) => at !== document.documentElement);
  const top = chain.findIndex((at) => at.matches(':modal, :popover-open'));
  return chain.slice(1, top < 0 ? undefined : top + 1);
}

function containingBlock(element: Element, { position }: CSSStyleDeclaration): Note | undefined {
  if (position === 'sticky') {
    const scroller = ancestorsOf(element).find((at) => {
      const style = getComputedStyle(at);
      return clipsContent(at, style) && /hidden|auto|scroll/.test(style.overflow);
    });
    return scroller && note('containing-block', 'It sticks only as this scrolls:', scroller, 'overflow');
  }
  if (position !== 'absolute' && position !== 'fixed') return undefined;
  const causes: Cause[] = position === 'fixed' ? TRANSFORMING : [['position', /^(?!static$)/], ...TRANSFORMING];
  for (const at of ancestorsOf(element)) {
    const cause = causeIn(at, causes);
    const detail = position === 'fixed' ? 'It is fixed not to the viewport, but to' : 'Its containing block is';
    if (cause) return note('containing-block', detail, at, cause);
  }
  const detail = 'Its containing block is the page: no ancestor is positioned.';
  return position === 'absolute' ? { kind: 'containing-block', detail, properties: [] } : undefined;
}

/** Against a cover, what counts is the outermost stacking context that the cover is not in. */
function stackingContext(element: Element, style: CSSStyleDeclaration, cover?: Element): Note | undefined {
  const shared = cover ? lineage(cover) : [];
  const contexts = ancestorsOf(element).filter((at) => !shared.includes(at) && stackingCause(at));
  const context = cover ? contexts.at(-1) : style.zIndex === 'auto' ? undefined : contexts[0];
  const detail = `${style.zIndex === 'auto' ? 'It is stacked' : `Its z-index of ${style.zIndex} counts only`} within the stacking context of`;
  return context && note('stacking-context', detail, context, stackingCause(context) ?? '');
}

function partlyClipped(element: Element): Note | undefined {
  const own = element.getBoundingClientRect();
  for (const at of clippersOf(element)) {
    const [box, { overflowX, overflowY, overflow }] = [at.getBoundingClientRect(), getComputedStyle(at)];
    const cuts = (value: string) => !isUserScrollable(value) && (value !== 'visible' || overflow === 'visible');
    const sides = Object.entries({
      top: cuts(overflowY) && box.top - own.top,
      right: cuts(overflowX) && own.right - box.right,
      bottom: cuts(overflowY) && own.bottom - box.bottom,
      left: cuts(overflowX) && box.left - own.left,
    }).flatMap(([side, pixels]) => (pixels && pixels >= 1 ? `${Math.round(pixels)} px at the ${side}` : []));
    if (sides.length)
      return note(
        'clip',
        `It is cut off, ${sides.join(' and ')}, by`,
        at,
        overflow === 'visible' ? 'contain' : 'overflow',
      );
    // Beyond a scroller, where it lies depends on the scroll position.
    if (isUserScrollable(overflowX) || isUserScrollable(overflowY)) return undefined;
  }
  return undefined;
}

/** What reaches furthest past a scroller's edge. Of nested boxes that reach as far, the first with a width of its own. */
function widest(scroller: Element, edge: number, sign: 1 | -1): { element: Element; isText: boolean } | undefined {
  const reach = ({ left, right }: DOMRect) => sign * ((sign > 0 ? right : left) - edge);
  const isSized = (element: Element) => ['width', 'min-width'].some((name) => /^[1-9c]/.test(specified(element, name)));
  let best: { element: Element; isText: boolean; by: number } | undefined;
  const stack = [scroller];
  for (let seen = 0, element; seen < MAX_SEARCHED_ELEMENTS && (element = stack.pop()); seen++) {
    const style = getComputedStyle(element);
    if (style.display === 'none' || style.position === 'fixed') continue;
    const consider = (by: number, isText: boolean) => {
      const isInner = best && by > best.by - 1 && best.element.contains(element) && !isSized(best.element);
      if (by >= 1 && (by > (best?.by ?? 0) || isInner)) best = { element, isText, by };
    };
    if (element !== scroller) consider(reach(element.getBoundingClientRect()), false);
    if (element !== scroller && clipsContent(element, style)) continue;
    for (const child of childrenOf(element).toReversed()) {
      if (child instanceof Element) stack.push(child);
      else if (child instanceof Text && child.data.trim()) {
        const range = document.createRange();
        range.selectNode(child);
        consider(reach(range.getBoundingClientRect()), true);
      }
    }
  }
  return best;
}

/** What makes an element, or by default the page, scroll sideways. */
export function sidewaysScroll(given?: Element): Note | undefined {
  const page = document.scrollingElement ?? document.documentElement;
  const isPage = !given || given === document.body || given === document.documentElement;
  const scroller = isPage ? page : given;
  const excess = scroller.scrollWidth - scroller.clientWidth;
  const style = getComputedStyle(scroller);
  if (excess < 1 || (isPage ? scrollLockOn('x') : !isUserScrollable(style.overflowX))) return undefined;
  const left = (isPage ? 0 : scroller.getBoundingClientRect().left + scroller.clientLeft) - scroller.scrollLeft;
  const found =
    style.direction === 'rtl' ? widest(scroller, left, -1) : widest(scroller, left + scroller.clientWidth, 1);
  const lead = `${isPage ? 'The page' : 'It'} scrolls sideways by ${excess} px`;
  if (!found) return { kind: 'overflow', detail: `${lead}.`, properties: [] };
  const { element, isText } = found;
  const because = isText ? undefined : `${Math.round(element.getBoundingClientRect().width)} px wide`;
  const detail = `${lead}, because of${isText ? ' text that does not wrap in' : ''}`;
  return { kind: 'overflow', detail, culprit: referenceTo(element), because, properties: WIDENING };
}

/** The ancestors that decide where an element is and what shows of it. */
export function layoutOf(element: Element, cover?: Element): Note[] {
  const style = getComputedStyle(element);
  const { right, left } = element.getBoundingClientRect();
  const sticksOut = right + scrollX > document.documentElement.clientWidth + 1 || left + scrollX < -1;
  return [
    partlyClipped(element),
    containingBlock(element, style),
    stackingContext(element, style, cover),
    sidewaysScroll(element) ?? (sticksOut && !clippersOf(element).length ? sidewaysScroll() : undefined),
  ].filter((one) => one !== undefined);
}
