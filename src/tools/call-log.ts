import { BoundedBuffer } from '../base/bounded-buffer';
import type { ToolError } from '../base/errors';
import { Emitter } from '../base/events';
import { clip, estimateTokens } from '../base/text';
import type { Caller } from '../browser/ownership';
import type { Operation } from '../page/operation';
import type { CallRecord, RunningCall } from '../protocol/call';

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
  /** The calls that are under way, by the id that their record will have. */
  readonly pending = new Map<number, RunningCall>();
  readonly started = new Emitter<RunningCall>();
  private lastId = 0;

  get running(): number {
    return this.pending.size;
  }

  start(call: Omit<RunningCall, 'id'>): RunningCall {
    const running = { ...call, id: ++this.lastId };
    this.pending.set(running.id, running);
    this.started.emit(running);
    return running;
  }

  record(call: Omit<CallRecord, 'tokens'>): void {
    this.pending.delete(call.id);
    const result = clip(call.result, MAX_RESULT_LENGTH);
    const scale = call.result.length / Math.max(1, result.length);
    const record = {
      ...call,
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
