import type { ContentScript, Point, ScrollPosition } from '../../protocol/content-script';
import { nextFrames } from './changes';
import { clippedBy, reveal, wheelTowards } from './clipping';
import { elementOf } from './ids';
import { Refused } from './refusal';
import { runsScripts } from './scripting';
import { elementAt, lineage } from './tree';
import { isVisible, labelOf, whyHidden } from './visibility';

const MAX_FRAMES = 120;
const STILL_FRAMES = 3;

function positionOf(element: Element): ScrollPosition {
  return {
    x: Math.round(element.scrollLeft),
    y: Math.round(element.scrollTop),
    max_x: element.scrollWidth - element.clientWidth,
    max_y: element.scrollHeight - element.clientHeight,
  };
}

function canScroll(element: Element, delta: Point): boolean {
  const { max_x, max_y } = positionOf(element);
  const { overflowX, overflowY } = getComputedStyle(element);
  const allows = (overflow: string) => element === document.scrollingElement || /auto|scroll/.test(overflow);
  return (delta.x !== 0 && max_x > 0 && allows(overflowX)) || (delta.y !== 0 && max_y > 0 && allows(overflowY));
}

async function untilStill(read: () => unknown): Promise<void> {
  for (let frame = 0, still = 0; frame < MAX_FRAMES && still < STILL_FRAMES; frame++) {
    const before = JSON.stringify(read());
    await nextFrames(1);
    still = before === JSON.stringify(read()) ? still + 1 : 0;
  }
}

export const scrollBy: ContentScript['scrollBy'] = async (id, delta, smooth) => {
  const page = document.scrollingElement ?? document.documentElement;
  // Many apps keep the document still and scroll a pane in the middle of it.
  const middle = elementAt({ x: innerWidth / 2, y: innerHeight / 2 });
  const candidates = id === null ? [page, ...(middle ? lineage(middle) : [])] : lineage(elementOf(id));
  const container = candidates.find((element) => canScroll(element, delta)) ?? page;
  const from = positionOf(container);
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
