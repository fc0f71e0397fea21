import { deferred } from '../base/async';
import type { ScriptCall, ScriptReply } from '../protocol/content-script';

/** Sends the calls that are made in one turn of the event loop together: a command costs more than most calls. */
export class CallBatch {
  private waiting: { calls: ScriptCall[]; replies: Promise<ScriptReply[]> } | undefined;

  constructor(private readonly send: (calls: ScriptCall[]) => Promise<ScriptReply[]>) {}

  async add(call: ScriptCall): Promise<ScriptReply> {
    const { calls, replies } = (this.waiting ??= this.open());
    const at = calls.push(call) - 1;
    return (await replies)[at] as ScriptReply;
  }

  private open() {
    const calls: ScriptCall[] = [];
    const replies = deferred<ScriptReply[]>();
    process.nextTick(() => {
      this.waiting = undefined;
      this.send(calls).then(replies.resolve, replies.reject);
    });
    return { calls, replies: replies.promise };
  }
}
