import { BoundedBuffer } from '../base/bounded-buffer';
import type { ToolError } from '../base/errors';
import { Emitter } from '../base/events';
import { clip, estimateTokens } from '../base/text';
import type { Caller } from '../browser/ownership';
import type { Operation } from '../page/operation';
import type { CallRecord } from '../protocol/call';

const LIMITS = { count: 1000, bytes: 4 * 1024 * 1024 };
const MAX_RESULT_LENGTH = 12_000;

/** A call that succeeded, before masking. Steps of a batch are included. It must not leave the engine. */
export interface CompletedCall {
  tool: string;
  args: Record<string, unknown>;
  data: object;
  caller: Caller;
  op?: Operation;
}

/** The same for a call that threw. */
export type FailedCall = Omit<CompletedCall, 'data'> & { error: ToolError };

/** What has been called. */
export class CallLog {
  readonly records = new BoundedBuffer<CallRecord>(LIMITS);
  readonly recorded = new Emitter<CallRecord>();
  readonly completed = new Emitter<CompletedCall>();
  readonly failed = new Emitter<FailedCall>();
  /** A caller has disconnected, so whatever is held for it can go. */
  readonly callerLeft = new Emitter<Caller>();
  /** How many calls are under way. */
  running = 0;
  private lastId = 0;

  record(call: Omit<CallRecord, 'id' | 'tokens'>): void {
    const result = clip(call.result, MAX_RESULT_LENGTH);
    const scale = call.result.length / Math.max(1, result.length);
    const record = {
      ...call,
      id: ++this.lastId,
      arguments: clip(call.arguments, MAX_RESULT_LENGTH),
      result,
      // Counted only when a panel asks.
      get tokens(): number {
        return Math.round(estimateTokens(result) * scale);
      },
    };
    this.records.put(record, record.arguments.length + result.length);
    this.recorded.emit(record);
  }
}
