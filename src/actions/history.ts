import type { ActionTimes } from '../protocol/trace';
import type { Baseline } from './observer';
import type { ProblemWatch } from './problems';

/** What one action in a tab leaves for the next. */
export class ActionHistory {
  last: ActionTimes | undefined;
  /** The page before an action that a dialog or a breakpoint interrupted, for the call that resumes it. */
  interrupted: Baseline | undefined;
  /** The server records up to this id have been reported. */
  lastServerRecord: number | undefined;
  /** Collects the problems since the last report. */
  sinceLastReport: ProblemWatch | undefined;
}
