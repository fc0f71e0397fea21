import * as z from 'zod';
import { invalidArgs } from '../../base/errors';
import type { Point } from '../../protocol/content-script';
import { unlisted } from '../schema';

const MAX_SELECTOR_LENGTH = 10_000;

export const selector = z.string().min(1).max(MAX_SELECTOR_LENGTH);
export const selectorType = z.enum(['css', 'xpath', 'text']).optional();
export const index = z.int().min(0).optional().describe('Which match, from 0');
export const wait = z.boolean().optional().describe('false: return at once, to provoke a race');
export const modifiers = z.array(z.enum(['Control', 'Shift', 'Alt', 'Meta'])).optional();

/** For tools whose selector is optional: the other target arguments are accepted but not listed. */
export const optionalTarget = {
  selector: selector.optional(),
  selector_type: unlisted(selectorType),
  index: unlisted(index),
};

/** The point that a call gives in place of a selector. */
export function pointOf({ selector, x, y }: { selector?: string; x?: number; y?: number }): Point | undefined {
  if (x === undefined && y === undefined) return undefined;
  if (x === undefined || y === undefined)
    throw invalidArgs('x and y go together', 'Give both, in CSS pixels of the viewport.');
  if (selector !== undefined) throw invalidArgs('selector and x, y are alternatives', 'Give one of them.');
  return { x, y };
}
