import { deferred } from '../base/async';
import type { AgentCall, AgentReply } from '../protocol/agent';

/** Sends the calls that are made in one turn of the event loop together: a command costs more than most calls. */
export class CallBatch {
  private waiting: { calls: AgentCall[]; replies: Promise<AgentReply[]> } | undefined;

  constructor(private readonly send: (calls: AgentCall[]) => Promise<AgentReply[]>) {}

  async add(call: AgentCall): Promise<AgentReply> {
    const { calls, replies } = (this.waiting ??= this.open());
    const at = calls.push(call) - 1;
    return (await replies)[at] as AgentReply;
  }

  private open() {
    const calls: AgentCall[] = [];
    const replies = deferred<AgentReply[]>();
    process.nextTick(() => {
      this.waiting = undefined;
      this.send(calls).then(replies.resolve, replies.reject);
    });
    return { calls, replies: replies.promise };
  }
}
