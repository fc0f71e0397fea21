import { ToolError } from '../base/errors';
import { Emitter } from '../base/events';
import type { Logger } from '../base/log';
import { Client, type Message } from './client';
import { CdpSession, type EventOf } from './session';
import type { Transport } from './transport';

export interface TraceEntry extends Message {
  direction: 'command' | 'event';
}

/** One socket to a browser, and the flat sessions on it. */
export class Connection {
  readonly root: CdpSession;
  /** Every command and event, for diagnosis. */
  readonly traced = new Emitter<TraceEntry>();
  /** Set before any session's `closed` fires. */
  closeReason: ToolError | undefined;
  private readonly sessions = new Map<string, { session: CdpSession; parentId?: string }>();

  static async open(transport: Transport, log: Logger): Promise<Connection> {
    const client = await Client.over(transport, (error) =>
      log.error(`A browser event was not handled: ${error instanceof Error ? error.stack : String(error)}`),
    );
    return new Connection(transport, client);
  }

  private constructor(
    private readonly transport: Transport,
    private readonly client: Client,
  ) {
    this.root = this.createSession(undefined);
    client.on('event', (message: Message) => this.route(message));
    transport.closed.on((cause) =>
      this.close(
        cause ??
          new ToolError(
            'E_SESSION_EXPIRED',
            'The browser exited or its connection dropped',
            'Call navigate to start again.',
          ),
      ),
    );
  }

  session(id: string): CdpSession | undefined {
    return this.sessions.get(id)?.session;
  }

  close(reason: ToolError): void {
    if (this.closeReason) return;
    this.closeReason = reason;
    for (const id of [...this.sessions.keys()]) this.closeSession(id, reason);
    this.root.close(reason);
    this.transport.close();
  }

  private createSession(id: string | undefined): CdpSession {
    return new CdpSession(
      id,
      (message, onReply) => {
        if (this.traced.listened) this.traced.emit({ ...message, direction: 'command' });
        return this.client.request(message, onReply);
      },
      this.transport.explain,
    );
  }

  private route(message: Message): void {
    if (this.traced.listened) this.traced.emit({ ...message, direction: 'event' });
    if (message.method === 'Target.attachedToTarget') {
      const { sessionId } = message.params as EventOf<'Target.attachedToTarget'>;
      this.sessions.set(sessionId, { session: this.createSession(sessionId), parentId: message.sessionId });
    } else if (message.method === 'Target.detachedFromTarget') {
      // Only the relay gives a reason, as it can lose a tab that stays open.
      const { sessionId, reason } = message.params as { sessionId: string; reason?: string };
      const problem = reason ?? 'The tab or frame was closed';
      const details = reason ? { released: true } : {};
      this.closeSession(
        sessionId,
        new ToolError('E_SESSION_EXPIRED', problem, 'Call tabs to see what is open, or navigate.', details),
      );
    }
    (message.sessionId ? this.session(message.sessionId) : this.root)?.deliver(message);
  }

  private closeSession(id: string, reason: ToolError): void {
    const session = this.session(id);
    this.sessions.delete(id);
    session?.close(reason);
    // Chrome does not announce the children of a session that has gone.
    for (const [childId, { parentId }] of this.sessions) if (parentId === id) this.closeSession(childId, reason);
  }
}
