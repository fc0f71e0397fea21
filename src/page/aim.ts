import { ToolError } from '../base/errors';
import { quote } from '../base/text';
import type { Aim, ElementSummary, Obstacle, Point, ScrollAlignment } from '../protocol/content-script';
import { mainDocument, type PageElement } from './document';
import { ownerOf, projectionOf } from './frame-geometry';
import { pick, retry, wasReplaced, type Located, type Target } from './locate';
import type { Operation } from './operation';

// First without scrolling, then at each alignment, which can move it out from under a fixed header.
const ALIGNMENTS = [undefined, 'center', 'end', 'start'] as const;
// With no request or animation in progress, an element that covers the target is unlikely to go away.
const QUIET_MS = 500;

export interface Aimed {
  element: Located;
  summary: ElementSummary;
  /** In the page's viewport. An option of a select element has none. */
  point?: Point;
}

export interface AimOptions {
  allowDisabled?: boolean;
  /** The page must not be scrolled. */
  noScroll?: boolean;
}

export function nameOf({ role, name, label }: ElementSummary): string {
  return name ? `${role ?? label} ${quote(name, 60)}` : role && !label.startsWith(role) ? `${role} ${label}` : label;
}

export function obstacleError(summary: ElementSummary, { kind, detail }: Obstacle, matches = 1): ToolError {
  const [problem, remedy] = {
    hidden: [`is hidden (${detail})`, 'Open or reveal what holds it first.'],
    disabled: ['is disabled', 'Do whatever enables it first.'],
    moving: ['keeps moving', 'Wait for its animation to end.'],
    covered: [`is covered by ${detail}`, 'Dismiss or move what covers it.'],
    clipped: [
      `is clipped away by ${detail}`,
      'A person cannot scroll to it. Open or expand that first, or fix its CSS.',
    ],
    locked: [
      `is clipped by the viewport, which overflow: hidden on ${detail} keeps from scrolling`,
      'Close whatever locked the page, or fix its CSS.',
    ],
    inert: [`is inert${detail ? `, inside ${detail}` : ''}`, 'Do whatever removes the inert attribute first.'],
    offscreen: ['cannot be scrolled into view', 'Open whatever brings it on screen.'],
    'no-pointer-events': ['has pointer-events: none', 'Do whatever enables it first.'],
  }[kind] as [string, string];
  return new ToolError(
    'E_NOT_INTERACTABLE',
    `${nameOf(summary)} ${problem}`,
    matches > 1 ? `${remedy} It is 1 of ${matches} matches: index picks another.` : remedy,
    {
      reason: kind,
      cover: kind === 'covered' ? detail : undefined,
    },
  );
}

/** Hit-tests in the element's own frame, and then in each frame around it. */
async function aimOnce(
  op: Operation,
  { doc, id }: PageElement,
  scroll: ScrollAlignment | undefined,
  { allowDisabled, noScroll }: AimOptions,
): Promise<Aim> {
  let frame = doc.frame;
  let aim = await doc.call(op, 'aim', id, {
    scroll,
    mayScroll: !noScroll,
    allowDisabled,
    many: frame.parent !== undefined,
  });
  // Out-of-process frames and the browser's hit testing see a scroll only after the next paint.
  if (scroll && op.tab.frames.main.children.size) await mainDocument(op).call(op, 'nextFrames', 3);
  for (; frame.parent && 'points' in aim; frame = frame.parent) {
    const [owner, { outward }] = await Promise.all([
      ownerOf(op, frame, frame.parent),
      projectionOf(op, frame, frame.parent),
    ]);
    aim = await owner.doc.call(op, 'aimThrough', owner.id, aim.points.map(outward));
  }
  return aim;
}

/** A point of the page's viewport where the pointer reaches the element, scrolling if need be. */
export async function freePoint(
  op: Operation,
  element: PageElement,
  options: AimOptions = {},
): Promise<Point | Obstacle> {
  let obstacle: Obstacle = { kind: 'offscreen' };
  for (const scroll of options.noScroll ? [undefined] : ALIGNMENTS) {
    const aim = await aimOnce(op, element, scroll, options);
    if ('points' in aim) return aim.points[0] ?? obstacle;
    if (aim.obstacle.kind !== 'covered' && aim.obstacle.kind !== 'offscreen') return aim.obstacle;
    if (obstacle.kind === 'offscreen' || scroll === 'center') obstacle = aim.obstacle;
  }
  return obstacle;
}

/** Waits up to `ms` for the element to exist and to be reachable, and says where. */
export function aimAt(op: Operation, target: Target | Located, ms: number, options: AimOptions = {}): Promise<Aimed> {
  const traffic = op.tab.state.traffic;
  let busyAt = performance.now();
  const attempt = async (): Promise<Aimed | ToolError> => {
    const picked = 'doc' in target ? { ...target, reach: undefined } : await pick(op, target, { withReach: true });
    if (picked instanceof ToolError) {
      busyAt = performance.now();
      return picked;
    }
    const { reach, ...element } = picked;
    op.sites.checkAct(element.doc.frame.siteUrl);
    const [summary, found] = reach
      ? [reach.summary, reach.point]
      : await Promise.all([element.doc.call(op, 'summarize', element.id), freePoint(op, element, options)]);
    if (summary.nativeOption) return { element, summary };
    if (!('kind' in found)) return { element, summary, point: found };
    const mayPass =
      found.kind === 'hidden' || traffic.awaited(0).length > 0 || (await element.doc.call(op, 'isAnimating'));
    if (mayPass) busyAt = performance.now();
    else if (performance.now() - busyAt > QUIET_MS) throw obstacleError(summary, found, element.matches);
    return obstacleError(summary, found, element.matches);
  };
  return retry(op, ms, () =>
    attempt().catch((error: unknown) => {
      if (!('doc' in target) && wasReplaced(error, target)) return error;
      throw error;
    }),
  );
}
