import { invalidArgs } from '../../base/errors';
import { aimAt, type AimOptions, type Aimed } from '../../page/aim';
import { elementAtPoint } from '../../page/frame-geometry';
import { FIND_TIMEOUT_MS, type Target } from '../../page/locate';
import type { Operation } from '../../page/operation';
import type { Point } from '../../protocol/content-script';
import { pointOf } from './arguments';

export type PointerArguments = Partial<Target & Point & { timeout: number }>;

/** Where a call wants the pointer: on the element that it selects, or at its coordinates, over whatever is there. */
export async function aimPointer(op: Operation, args: PointerArguments, options?: AimOptions): Promise<Aimed> {
  const point = pointOf(args);
  const { selector } = args;
  if (selector !== undefined) return aimAt(op, { ...args, selector }, args.timeout ?? FIND_TIMEOUT_MS, options);
  if (!point) throw invalidArgs('There is nothing to point at', 'Give a selector, or x and y.');
  const element = await elementAtPoint(op, point);
  if (!element)
    throw invalidArgs(
      `${point.x},${point.y} is outside the viewport`,
      'Give CSS pixels of the viewport, or scroll first.',
    );
  return { element: { ...element, matches: 1 }, summary: await element.doc.call(op, 'summarize', element.id), point };
}
