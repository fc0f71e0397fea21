import type { Protocol } from 'devtools-protocol';
import type { Point } from '../protocol/content-script';
import type { ActionSteps } from './action-steps';
import { unlessGone, type PageDocument } from './document';
import type { Operation } from './operation';

const LONG_PRESS_MS = 1100;

/** A finger or a mouse button, for a drag. */
export interface Pointer {
  press(at: Point): Promise<unknown>;
  move(to: Point): Promise<unknown>;
  release(at: Point): Promise<unknown>;
  /** Ends the gesture without a drop. It does not wait, since the call may be over. */
  cancel(from: Point): void;
}

export function finger(op: Operation): Pointer {
  const touch = (type: Protocol.Input.DispatchTouchEventRequest['type'], ...touchPoints: Point[]) =>
    op.send('Input.dispatchTouchEvent', { type, touchPoints });
  return {
    press: (at) => touch('touchStart', at),
    move: (to) => touch('touchMove', to),
    release: () => touch('touchEnd'),
    cancel: () => op.tab.session.post('Input.dispatchTouchEvent', { type: 'touchCancel', touchPoints: [] }),
  };
}

/** Taps, and waits for the click that the browser makes of it a moment later. */
export async function tap(op: Operation, steps: ActionSteps, doc: PageDocument, at: Point, count = 1): Promise<void> {
  const { press, release } = finger(op);
  await doc.call(op, 'watchTap');
  // Sent together: on a slow page, a wait between them would make it a long press.
  await Promise.all(Array.from({ length: count }, () => [press(at), release(at)]).flat());
  await steps.unlessNavigating(doc.call(op, 'tapEnded').catch(unlessGone));
}

/** A touch screen's right click. */
export async function longPress(op: Operation, at: Point): Promise<void> {
  const { press, release, cancel } = finger(op);
  try {
    await press(at);
    await op.sleep(LONG_PRESS_MS);
  } catch (error) {
    cancel(at);
    throw error;
  }
  await release(at);
}
