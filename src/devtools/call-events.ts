import type { Disposable } from '../base/events';
import type { Caller } from '../browser/ownership';
import type { Operation } from '../page/operation';

export interface FinishedCall {
  tool: string;
  args: Record<string, unknown>;
  data: object;
  op?: Operation;
}

/** What this layer hears of the tools' calls. */
export interface CallEvents {
  readonly running: number;
  completed: { on(listener: (call: FinishedCall) => void): Disposable };
  callerLeft: { on(listener: (caller: Caller) => void): Disposable };
}
