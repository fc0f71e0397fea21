import type { Protocol } from 'devtools-protocol';
import { ToolError } from '../base/errors';
import type { Point } from '../protocol/content-script';
import type { ActionSteps } from './action-steps';
import { aimAt, nameOf, obstacleError, type Aimed } from './aim';
import { mainDocument, unlessGone, type PageDocument, type PageElement } from './document';
import { elementAtPoint } from './frame-geometry';
import { heldModifiers } from './keyboard';
import type { Target } from './locate';
import type { Operation } from './operation';
import { finger, longPress, tap, type Pointer } from './touch';

export type Button = 'left' | 'middle' | 'right';

export interface Press {
  button?: Button;
  count?: number;
  /** The protocol's bit mask. */
  modifiers?: number;
}

const BUTTON_BITS = { left: 1, right: 2, middle: 4 };
const MAX_PRESS_TRIES = 3;
const REAIM_MS = 1000;
const FRAME_ROUTING_MS = 2000;
const REENTER_MS = 16;
const DRAG_STEPS = 6;
// Past the distance at which browsers and drag libraries take a press for a drag.
const DRAG_START_PX = 10;

function mouse(op: Operation, event: Protocol.Input.DispatchMouseEventRequest) {
  op.tab.state.screencast.pointer.emit(event);
  return op.send('Input.dispatchMouseEvent', { ...event, modifiers: (event.modifiers ?? 0) | heldModifiers(op.tab) });
}

export async function moveTo(op: Operation, point: Point): Promise<void> {
  await mouse(op, { type: 'mouseMoved', ...point });
}

/** The browser sends input to another process's frame only once that has been drawn. Until then its parent gets it. */
export async function enterFrame(op: Operation, { doc }: PageElement, point: Point): Promise<void> {
  if (doc.session === op.tab.session) return;
  for (const end = performance.now() + FRAME_ROUTING_MS; performance.now() < end; await op.sleep(REENTER_MS)) {
    await moveTo(op, point);
    if (await doc.call(op, 'isUnderPointer')) return;
  }
}

/** Clicks at a point of `doc`, or touches it on a touch device. */
export async function pressAt(
  op: Operation,
  steps: ActionSteps,
  doc: PageDocument,
  point: Point,
  { button = 'left', count = 1, modifiers }: Press,
): Promise<void> {
  // A finger has no middle button and no modifiers.
  if (op.tab.hasTouch && button !== 'middle' && !modifiers)
    return button === 'left' ? tap(op, steps, doc, point, count) : longPress(op, point);
  // Sent together: awaiting each event would cost a frame.
  const events = [mouse(op, { type: 'mouseMoved', ...point, modifiers })];
  for (let clickCount = 1; clickCount <= count; clickCount++) {
    const common = { ...point, button, clickCount, modifiers };
    events.push(
      mouse(op, { type: 'mousePressed', buttons: BUTTON_BITS[button], force: 0.5, ...common }),
      mouse(op, { type: 'mouseReleased', ...common }),
    );
  }
  await Promise.all(events);
}

async function checkPoint(op: Operation, point: Point): Promise<void> {
  const hit = await elementAtPoint(op, point);
  if (hit) op.sites.checkAct(hit.doc.frame.siteUrl);
}

/** A press on an iframe goes to its document, where the guard's listener does not see it. */
export const canGuard = ({ point, summary }: Aimed): boolean =>
  point !== undefined && !['iframe', 'frame', 'embed', 'object'].includes(summary.tag);

/** Clicks an element, and makes sure that it was the one that got the press. With `final`, the action ends with it. */
export async function clickElement(
  op: Operation,
  steps: ActionSteps,
  first: Aimed,
  again: Target | undefined,
  press: Press,
  { final = false } = {},
): Promise<void> {
  for (let aimed = first, tries = 1; ; tries++) {
    const { element, summary, point } = aimed;
    const { doc, id } = element;
    if (!point || !canGuard(aimed)) {
      if (point) await checkPoint(op, point);
      await (point ? pressAt(op, steps, doc, point, press) : doc.call(op, 'chooseOption', id));
      return final ? steps.settle({ final }) : undefined;
    }
    await enterFrame(op, element, point);
    let verdict;
    try {
      if (!steps.takeGuard()) await doc.call(op, 'guardPress', id, op.tab.hasTouch);
      await pressAt(op, steps, doc, point, press);
      const ending = steps.unlessNavigating(doc.call(op, 'endGuard').catch(unlessGone));
      [verdict] = await Promise.all([ending, final && steps.settle({ final })]);
    } finally {
      if (!verdict) doc.cleanUp('endGuard');
    }
    if (verdict === undefined || verdict === 'hit') return;
    // A press that the guard did not see may still have hit something, so it is not retried.
    if (verdict === 'none') {
      throw new ToolError(
        'E_NOT_INTERACTABLE',
        `The press did not reach ${nameOf(summary)}`,
        'It may have hit something else: check the page.',
      );
    }
    if (tries === MAX_PRESS_TRIES) throw obstacleError(summary, { kind: 'covered', detail: verdict.cover });
    aimed = await aimAt(op, again ?? element, REAIM_MS);
  }
}

function leftButton(op: Operation): Pointer {
  const held = { button: 'left' as const, buttons: 1, force: 0.5 };
  return {
    async press(at) {
      await moveTo(op, at);
      await mouse(op, { type: 'mousePressed', ...at, ...held, clickCount: 1 });
    },
    move: (to) => mouse(op, { type: 'mouseMoved', ...to, ...held }),
    release: (at) => mouse(op, { type: 'mouseReleased', ...at, button: 'left', clickCount: 1 }),
    cancel(from) {
      op.tab.session.post('Input.cancelDragging');
      op.tab.session.post('Input.dispatchMouseEvent', {
        type: 'mouseReleased',
        ...from,
        button: 'left',
        clickCount: 0,
      });
    },
  };
}

/** Drags with real input, which serves HTML5 drags and pointer-driven ones alike. `destination` is asked once the drag has begun. */
export async function drag(
  op: Operation,
  { doc, id }: PageElement,
  from: Point,
  destination: () => Promise<Point>,
  holdMs = 0,
): Promise<void> {
  // A desktop browser starts no HTML5 drag from an emulated touch, as a phone would.
  const byTouch = op.tab.hasTouch && !(await doc.call(op, 'isDraggable', id));
  const pointer = byTouch ? finger(op) : leftButton(op);
  let at = from;
  const move = (point: Point) => pointer.move((at = point));
  await pointer.press(from);
  try {
    if (holdMs) await op.sleep(holdMs);
    await move({ x: from.x + DRAG_START_PX / 2, y: from.y + DRAG_START_PX / 2 });
    await move({ x: from.x + DRAG_START_PX, y: from.y + DRAG_START_PX });
    const [start, to] = [at, await destination()];
    await checkPoint(op, to);
    for (let step = 1; step <= DRAG_STEPS; step++) {
      await move({
        x: start.x + ((to.x - start.x) * step) / DRAG_STEPS,
        y: start.y + ((to.y - start.y) * step) / DRAG_STEPS,
      });
    }
    // A drop is accepted only after a dragover at its place.
    await mainDocument(op).call(op, 'nextFrames', 1);
    await move(to);
  } catch (error) {
    pointer.cancel(from);
    throw error;
  }
  await pointer.release(at);
}
