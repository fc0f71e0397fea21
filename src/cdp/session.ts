import type { ProtocolMapping } from 'devtools-protocol/types/protocol-mapping';
import { ToolError, ignore } from '../base/errors';
import { Emitter, type Disposable } from '../base/events';
import type { Client, Message } from './client';
import type { Transport } from './transport';

export type Command = keyof ProtocolMapping.Commands;
export type Params<C extends Command> = ProtocolMapping.Commands[C]['paramsType'][0];
export type Reply<C extends Command> = ProtocolMapping.Commands[C]['returnType'];
export type EventName = keyof ProtocolMapping.Events;
export type EventOf<E extends EventName> = ProtocolMapping.Events[E][0];

const COMMAND_TIMEOUT_MS = 30_000;

interface SendOptions<C extends Command> {
  timeout?: number;
  /** Runs before any later event is delivered, which code after an `await` cannot count on. */
  onReply?: (reply: Reply<C>) => void;
}

/** The browser answered a command with an error. */
export class CdpError extends Error {
  constructor(
    readonly method: string,
    readonly reason: string,
  ) {
    super(`${method} failed: ${reason}`);
  }
}

/** Typed commands and events of one target, or of the browser itself when it has no id. */
export class CdpSession {
  readonly closed = new Emitter<ToolError>();
  closeReason: ToolError | undefined;
  private readonly events = new Map<string, Emitter<unknown>>();
  private readonly forks = new Set<CdpSession>();
  private readonly pending = new Set<(error: Error) => void>();

  constructor(
    readonly id: string | undefined,
    private readonly request: Client['request'],
    private readonly explain?: Transport['explain'],
  ) {}

  send<C extends Command>(method: C, params?: Params<C>, options: SendOptions<C> = {}): Promise<Reply<C>> {
    const { timeout = COMMAND_TIMEOUT_MS, onReply } = options;
    if (this.closeReason) return Promise.reject(this.closeReason);
    return new Promise((resolve, reject) => {
      const finish = () => {
        clearTimeout(timer);
        this.pending.delete(fail);
        forget();
      };
      const fail = (error: Error) => {
        finish();
        reject(error);
      };
      const timer = setTimeout(() => {
        const problem = `The browser did not answer ${method} within ${Math.round(timeout)} ms`;
        fail(new ToolError('E_TIMEOUT', problem, 'The page may be frozen. Reload it with navigate.'));
      }, timeout).unref();
      this.pending.add(fail);
      const forget = this.request({ method, params, sessionId: this.id }, (failed, reply) => {
        if (failed) {
          const { message } = reply as { message: string };
          return fail(this.explain?.(method, message) ?? new CdpError(method, message));
        }
        finish();
        resolve(reply as Reply<C>);
        onReply?.(reply as Reply<C>);
      });
    });
  }

  /** Sends without waiting, for set-up that a target may not support or outlive. */
  post<C extends Command>(method: C, params?: Params<C>): void {
    this.send(method, params).catch(ignore);
  }

  on<E extends EventName>(event: E, listener: (params: EventOf<E>) => void): Disposable {
    const emitter = this.events.get(event) ?? new Emitter();
    this.events.set(event, emitter);
    return emitter.on(listener as (params: unknown) => void);
  }

  /** A session on the same target, with listeners of its own, that can be closed before this one. */
  fork(): CdpSession {
    const fork = new CdpSession(this.id, this.request, this.explain);
    this.forks.add(fork);
    fork.closed.on(() => this.forks.delete(fork));
    return fork;
  }

  deliver(message: Message): void {
    this.events.get(message.method)?.emit(message.params);
    for (const fork of this.forks) fork.deliver(message);
  }

  /** Chrome leaves commands unanswered when their target crashes or goes. */
  failPending(reason: ToolError): void {
    for (const fail of [...this.pending]) fail(reason);
  }

  close(reason: ToolError): void {
    if (this.closeReason) return;
    this.closeReason = reason;
    for (const fork of this.forks) fork.close(reason);
    this.closed.emit(reason);
    this.failPending(reason);
    this.events.clear();
  }
}
