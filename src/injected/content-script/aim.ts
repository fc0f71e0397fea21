import type { Aim, ContentScript, Point, ScrollAlignment } from '../../protocol/content-script';
import { clippedBy, reveal, saveScroll, scrollLockOn, shapeClipperOf, wheelTowards } from './clipping';
import { elementOf, idOf } from './ids';
import { labelsOf } from './roles';
import { runsScripts } from './scripting';
import { elementAt, lineage, rectsOf } from './tree';
import { inertSourceOf, isDisabled, isTransparent, isVisible, labelOf, whyHidden } from './visibility';

// The middle first, then outwards, so that a partly covered element is still hit.
const FRACTIONS = [0.5, 0.25, 0.75, 0.06, 0.94];
const MAX_RECTS = 4;
const MOTION = /^(transform|translate|scale|rotate|left|top|right|bottom|margin|inset|width|height|max)/;
const MAX_ANIMATION_MS = 2000;
const CONTROL = 'button, a[href], summary, label, [role=button], [role=link]';
const PRESS_EVENTS = [
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'dblclick',
  'contextmenu',
];
// Adding or removing a blocking touch listener makes Chrome paint the whole page again.
const TOUCH_EVENTS = ['touchstart', 'touchend'];
const ERROR_OVERLAY = 'vite-error-overlay, nextjs-portal, #webpack-dev-server-client-overlay';
const GUARD_TIMEOUT_MS = 10_000;

export const viewport = () => ({ width: innerWidth, height: innerHeight, pixelRatio: devicePixelRatio });
const inViewport = ({ x, y }: Point) => x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;

/** Whether a press on `hit` acts on the element. */
function reaches(hit: Element | undefined, element: Element): boolean {
  if (!hit) return false;
  const chain = lineage(hit);
  if (chain.includes(element) || chain.some((at) => at instanceof HTMLLabelElement && at.control === element))
    return true;
  // The icon or text inside a control often lets the pointer through to it.
  return hit.matches(CONTROL) && lineage(element).includes(hit);
}

/** Names what was hit, and the overlay that it is part of. */
function coverOf(hit: Element, element: Element): string {
  const shared = lineage(element);
  const own = lineage(hit).filter((at) => !shared.includes(at));
  const devOverlay = own.find((at) => at.matches(ERROR_OVERLAY));
  if (devOverlay) return `the development server's overlay, ${labelOf(devOverlay)}`;
  const overlay = own.findLast((at) => getComputedStyle(at).position !== 'static');
  const name = overlay && overlay !== hit ? `${labelOf(hit)} in ${labelOf(overlay)}` : labelOf(hit);
  return isTransparent(hit) ? `${name} (opacity: 0)` : name;
}

function* pointsOn(element: Element): Generator<Point> {
  for (const rect of rectsOf(element).slice(0, MAX_RECTS)) {
    const [left, top] = [Math.max(rect.left, 0), Math.max(rect.top, 0)];
    const [width, height] = [Math.min(rect.right, innerWidth) - left, Math.min(rect.bottom, innerHeight) - top];
    if (width <= 0 || height <= 0) continue;
    for (const down of FRACTIONS)
      for (const across of FRACTIONS) yield { x: left + width * across, y: top + height * down };
  }
}

function test(element: Element, candidates: Iterable<Point>, many: boolean): Aim {
  const points: Point[] = [];
  let cover: Element | undefined;
  for (const point of candidates) {
    const hit = inViewport(point) ? elementAt(point) : undefined;
    if (!reaches(hit, element)) cover ??= hit;
    else if (points.push(point) && !many) break;
  }
  if (points.length) return { points };
  if (!cover) return { obstacle: { kind: 'offscreen' } };
  if (getComputedStyle(element).pointerEvents === 'none') return { obstacle: { kind: 'no-pointer-events' } };
  const shape = lineage(element).includes(cover) && shapeClipperOf(element);
  if (shape) return clipped(shape);
  return { obstacle: { kind: 'covered', detail: coverOf(cover, element) } };
}

const clipped = (by: Element): Aim => ({ obstacle: { kind: 'clipped', detail: labelOf(by) } });

/** Hit-tests after scrolling. A page whose scrolling is locked is put back, since a person could not have moved it. */
function testScrolled(element: Element, surface: Element, scroll: ScrollAlignment, many: boolean): Aim {
  const [restore, x, y] = [saveScroll(surface), scrollX, scrollY];
  reveal(surface, scroll);
  const lock = (scrollY !== y && scrollLockOn('y')) || (scrollX !== x && scrollLockOn('x'));
  const result = test(element, pointsOn(surface), many);
  if (!lock) return result;
  const scrolled = { left: scrollLockOn('x') ? x : scrollX, top: scrollLockOn('y') ? y : scrollY };
  scrollTo({ ...scrolled, behavior: 'instant' });
  const unscrolled = test(element, pointsOn(surface), many);
  if ('points' in unscrolled) return unscrolled;
  restore();
  // A modal locks the page too, and is then the better answer.
  if (!('points' in result)) return result;
  return unscrolled.obstacle.kind === 'offscreen'
    ? { obstacle: { kind: 'locked', detail: labelOf(lock) } }
    : unscrolled;
}

function endsSoon(animation: Animation): boolean {
  const end = Number(animation.effect?.getComputedTiming().endTime);
  return animation.playState === 'running' && end - Number(animation.currentTime) <= MAX_ANIMATION_MS;
}

function isMoving(element: Element): boolean {
  const moves = ({ effect }: Animation) =>
    effect instanceof KeyframeEffect &&
    effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => MOTION.test(name)));
  return lineage(element).some((at) => at.getAnimations().some((animation) => endsSoon(animation) && moves(animation)));
}

export const isAnimating = (): boolean => document.getAnimations().some(endsSoon);

export const aim: ContentScript['aim'] = (id, { scroll, mayScroll, allowDisabled, many = false }) => {
  const element = elementOf(id);
  // A styled checkbox is often a hidden input and a label that takes its clicks.
  const surfaces = [element, ...labelsOf(element)].filter(isVisible);
  const [first] = surfaces;
  if (!first) return { obstacle: { kind: 'hidden', detail: whyHidden(element) } };
  if (!allowDisabled && isDisabled(element instanceof HTMLLabelElement ? (element.control ?? element) : element))
    return { obstacle: { kind: 'disabled' } };
  if (isMoving(first)) return { obstacle: { kind: 'moving' } };
  const clipper = surfaces.every(clippedBy) && clippedBy(first);
  if (clipper && mayScroll && runsScripts) wheelTowards(first, clipper);
  if (clipper && clippedBy(first)) return clipped(clipper);
  let failure: Aim | undefined;
  for (const surface of surfaces) {
    const result = scroll ? testScrolled(element, surface, scroll, many) : test(element, pointsOn(surface), many);
    // A web component may keep the real, disabled control in its shadow root.
    const hit = 'points' in result && result.points[0] && element.shadowRoot && elementAt(result.points[0]);
    if (hit && !allowDisabled && isDisabled(hit)) return { obstacle: { kind: 'disabled' } };
    if ('points' in result) return result;
    failure ??= result;
  }
  // Hit tests pass through an inert element. What lies behind it is no cover, but an open modal is.
  const inert = inertSourceOf(element);
  const middle = inert && elementAt({ x: innerWidth / 2, y: innerHeight / 2 });
  const isUnderModal = middle && lineage(middle).some((at) => at.matches('dialog:modal, [aria-modal=true]'));
  if (inert && !isUnderModal)
    return { obstacle: { kind: 'inert', detail: inert === element ? undefined : labelOf(inert) } };
  return failure ?? { obstacle: { kind: 'offscreen' } };
};

export const aimThrough: ContentScript['aimThrough'] = (id, points) => {
  const clipper = clippedBy(elementOf(id));
  return clipper ? clipped(clipper) : test(elementOf(id), points, true);
};

export const elementIdAt: ContentScript['elementAt'] = (point) => {
  const hit = elementAt(point);
  return hit ? idOf(hit) : null;
};

let guard: { verdict: ReturnType<ContentScript['endGuard']>; listening: AbortController } | undefined;

/** Moving the pointer can itself bring something between it and the element, so the press is checked as it lands. */
export function guardPress(id: number, byTouch: boolean): void {
  endGuard();
  const element = elementOf(id);
  if (!runsScripts) return;
  const current = (guard = { verdict: 'none', listening: new AbortController() }) as NonNullable<typeof guard>;
  const onPress = (event: Event) => {
    if (!event.isTrusted) return;
    if (current.verdict === 'none') {
      const { clientX: x, clientY: y } = (event as TouchEvent).changedTouches?.[0] ?? (event as MouseEvent);
      const hit = elementAt({ x, y });
      current.verdict = reaches(hit, element) ? 'hit' : { cover: hit ? coverOf(hit, element) : 'nothing' };
    }
    if (current.verdict === 'hit') return current.listening.abort();
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const name of byTouch ? [...PRESS_EVENTS, ...TOUCH_EVENTS] : PRESS_EVENTS)
    addEventListener(name, onPress, { capture: true, passive: false, signal: current.listening.signal });
  setTimeout(() => current.listening.abort(), GUARD_TIMEOUT_MS);
}

export const endGuard: ContentScript['endGuard'] = () => {
  guard?.listening.abort();
  return runsScripts ? (guard?.verdict ?? 'none') : 'hit';
};

export const isUnderPointer = (): boolean => document.querySelector(':root:hover') !== null;
