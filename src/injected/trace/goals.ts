import type { Finding, ValueOrigin } from '../../protocol/trace';
import type { Step } from './history';

export const AWAITED = Symbol('awaited');

/** One step into a value: a property, an unknown element, or what a promise resolved to. */
export interface Level {
  key: string | typeof AWAITED | undefined;
  value: unknown;
  /** When it was read, which for a live object can be long after the object was handed over. */
  seq?: number;
}

/** A question: where did this step's value come from, or the part of it that `path` leads to? */
export interface Goal {
  step: Step;
  path: Level[];
}

export interface Link extends Goal {
  /**
   * - `value`: it gave the value, or went into computing it.
   * - `choice`: it chose the object that the value was read from.
   * - `condition`: it decided that the line ran.
   * - `caller`: it called the function that the line is in.
   */
  relation: 'value' | 'choice' | 'condition' | 'caller';
  /** From 0 to 1: how much of the question's interest it inherits. */
  weight: number;
  inferred?: boolean;
  /** The assignment or call that stored the value in an object or in state. */
  write?: Step;
  finding?: Finding;
}

/** A value that was put into an object or into state. */
export interface Write {
  step: Step;
  value: unknown;
  /** Where to go on from, if not the step itself. */
  source?: Goal;
}

export interface Answer {
  links: Link[];
  origin?: ValueOrigin;
  /** Every write to the variable, property or state that was read, oldest first. */
  writes?: Write[];
  /** The step computes a new value. */
  computes?: boolean;
  finding?: Finding;
}

/** The value that a goal asks about. */
export const wanted = ({ step, path }: Goal): unknown => (path.length ? path.at(-1)?.value : step.value);

export function link(step: Step | undefined, path: Level[] = [], extras: Partial<Link> = {}): Link[] {
  return step ? [{ step, path, relation: 'value', weight: 1, ...extras }] : [];
}
