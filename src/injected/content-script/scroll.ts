import type { ContentScript, Point, ScrollPosition, Scrolled } from '../../protocol/content-script';
import { nextFrames } from './changes';
import {
  clippedBy,
  clipsContent,
  isUserScrollable,
  reveal,
  scrollLockOn,
  viewportOverflowSource,
  wheelTowards,
} from './clipping';
import { askEditor, editorOf, isEditor } from './code-editors';
import { elementOf, idOf } from './ids';
import { Refused } from './refusal';
import { runsScripts } from './scripting';
import { elementAt, lineage } from './tree';
import { isVisible, labelOf, whyHidden } from './visibility';

const MAX_FRAMES = 120;
const STILL_FRAMES = 3;
const SAMPLES = [0.1, 0.3, 0.5, 0.7, 0.9];
const SLIGHT_RANGE_PX = 20;
// As parts of the viewport. A header above a pane of 100vh makes the page itself overflow a little.
const MAX_SHELL_OVERFLOW = 0.25;
const MIN_PANE_SHARE = 0.35;
const MIN_NAMED_SHARE = 0.1;

function positionOf(element: Element): ScrollPosition {
  return {
    x: Math.round(element.scrollLeft),
    y: Math.round(element.scrollTop),
    max_x: element.scrollWidth - element.clientWidth,
    max_y: element.scrollHeight - element.clientHeight,
  };
}

const pageScroller = () => document.scrollingElement ?? document.documentElement;
const axesOf = (delta: Point) => (['x', 'y'] as const).filter((axis) => delta[axis] !== 0);
const rangeOf = (position: ScrollPosition, delta: Point) =>
  Math.max(0, ...axesOf(delta).map((axis) => position[`max_${axis}`]));

/** How far a person can scroll the element in that direction, from end to end. */
function userRangeOf(element: Element, delta: Point): number {
  const isPage = element === pageScroller();
  if (!isPage && element === viewportOverflowSource()) return 0;
  const { overflowX, overflowY } = getComputedStyle(element);
  const allows = (axis: 'x' | 'y', overflow: string) => (isPage ? !scrollLockOn(axis) : isUserScrollable(overflow));
  const allowed = { x: allows('x', overflowX) ? delta.x : 0, y: allows('y', overflowY) ? delta.y : 0 };
  const editor = isEditor(element) ? askEditor(element) : undefined;
  return editor ? rangeOf(editor.scroll, delta) : rangeOf(positionOf(element), allowed);
}

/** The part of the viewport that the element takes up, from 0 to 1. */
function shareOf(element: Element): number {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const width = Math.min(right, innerWidth) - Math.max(left, 0);
  return (width * (Math.min(bottom, innerHeight) - Math.max(top, 0))) / (innerWidth * innerHeight);
}

/** Found by hit tests, so that what lies under a modal does not count. */
function largestInView(passes: (element: Element) => boolean): Element | undefined {
  const hits = SAMPLES.flatMap((x) =>
    SAMPLES.flatMap((y) => elementAt({ x: x * innerWidth, y: y * innerHeight }) ?? []),
  );
  const inView = [...new Set(hits.flatMap(lineage))].filter((element) => element !== pageScroller() && passes(element));
  return inView.sort((a, b) => shareOf(b) - shareOf(a))[0];
}

/** An app shell keeps the document still, or nearly so, and scrolls a pane of it. */
function isShellPane(pane: Element, delta: Point): boolean {
  const pageRange = userRangeOf(pageScroller(), delta);
  return !pageRange || (pageRange < innerHeight * MAX_SHELL_OVERFLOW && shareOf(pane) > MIN_PANE_SHARE);
}

function mainScroller(delta: Point): Element {
  const pane = largestInView(
    (element) => element.localName === 'iframe' || userRangeOf(element, delta) > SLIGHT_RANGE_PX,
  );
  if (pane && isShellPane(pane, delta)) return pane;
  const middle = elementAt({ x: innerWidth / 2, y: innerHeight / 2 });
  return (!userRangeOf(pageScroller(), delta) && middle) || pageScroller();
}

export const innerScroller: ContentScript['innerScroller'] = () => {
  const down = { x: 0, y: 1 };
  const pane = largestInView((element) => userRangeOf(element, down) > SLIGHT_RANGE_PX);
  if (!pane || shareOf(pane) < MIN_NAMED_SHARE) return undefined;
  const position = (isEditor(pane) && askEditor(pane)?.scroll) || positionOf(pane);
  return { id: idOf(pane), label: labelOf(pane), position, isMain: isShellPane(pane, down) };
};

export const scrollTo: ContentScript['scrollTo'] = (id, { x, y }) => {
  const element = elementOf(id);
  if (isEditor(element)) askEditor(element, { scrollTo: { x, y } });
  else element.scrollTo({ left: x, top: y, behavior: 'instant' });
};

function scrollEditor(root: Element, delta: Point): Scrolled {
  const from = askEditor(root)?.scroll;
  const to = from && askEditor(root, { scrollTo: { x: from.x + delta.x, y: from.y + delta.y } })?.scroll;
  return { label: labelOf(root), from, to: to && { ...to, x: Math.round(to.x), y: Math.round(to.y) } };
}

/** For a canvas, or a box that hides its overflow and scrolls from a `wheel` listener. Undefined if none took it. */
function turnWheel(target: Element, chain: Element[], delta: Point): Scrolled | undefined {
  const hidesMore = (at: Element) => clipsContent(at, getComputedStyle(at)) && rangeOf(positionOf(at), delta) > 0;
  const box = chain.find((at) => at.localName === 'canvas' || hidesMore(at));
  if (!box || !runsScripts) return undefined;
  const from = positionOf(box);
  const { x, y, width, height } = target.getBoundingClientRect();
  const at = { clientX: x + width / 2, clientY: y + height / 2 };
  const init = { ...at, deltaX: delta.x, deltaY: delta.y, bubbles: true, cancelable: true, composed: true };
  const wasTaken = !target.dispatchEvent(new WheelEvent('wheel', init));
  const to = positionOf(box);
  if (to.x !== from.x || to.y !== from.y) return { label: labelOf(box), from, to };
  return wasTaken ? { label: labelOf(box) } : undefined;
}

async function untilStill(read: () => unknown): Promise<void> {
  for (let frame = 0, still = 0; frame < MAX_FRAMES && still < STILL_FRAMES; frame++) {
    const before = JSON.stringify(read());
    await nextFrames(1);
    still = before === JSON.stringify(read()) ? still + 1 : 0;
  }
}

export const scrollBy: ContentScript['scrollBy'] = async (id, delta, smooth) => {
  const page = pageScroller();
  const given = id === null ? mainScroller(delta) : elementOf(id);
  if (given.localName === 'iframe') return { frame: idOf(given) };
  const start = editorOf(given) ?? given;
  const chain = lineage(start);
  const found = chain.find((element) => userRangeOf(element, delta) > 0);
  if (found && isEditor(found)) return scrollEditor(found, delta);
  const byWheel = turnWheel(start, found ? chain.slice(0, chain.indexOf(found)) : chain, delta);
  if (byWheel) return byWheel;
  const container = found ?? page;
  const from = positionOf(container);
  const lock = !found && rangeOf(from, delta) > 0 && axesOf(delta).map(scrollLockOn).find(Boolean);
  if (lock) return { label: 'the page', from, to: from, lockedBy: labelOf(lock) };
  container.scrollBy({ left: delta.x, top: delta.y, behavior: smooth ? 'smooth' : 'instant' });
  if (smooth) await untilStill(() => positionOf(container));
  return { from, to: positionOf(container), label: container === page ? 'the page' : labelOf(container) };
};

export const scrollIntoView: ContentScript['scrollIntoView'] = async (id, smooth) => {
  const element = elementOf(id);
  if (!isVisible(element))
    throw new Refused(
      'E_NOT_INTERACTABLE',
      `${labelOf(element)} is hidden (${whyHidden(element)})`,
      'Make it visible first.',
    );
  const clipper = clippedBy(element);
  if (clipper && runsScripts) wheelTowards(element, clipper);
  if (clipper && clippedBy(element))
    throw new Refused(
      'E_NOT_INTERACTABLE',
      `${labelOf(element)} is clipped away by ${labelOf(clipper)}`,
      'A person cannot scroll to it. Open or expand that first, or fix its CSS.',
    );
  reveal(element, 'center', smooth ? 'smooth' : 'instant');
  if (smooth) await untilStill(() => element.getBoundingClientRect());
};
