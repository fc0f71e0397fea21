import {
  CLOSED_BY_USER,
  HEARTBEAT_MS,
  RELAY_VERSION,
  proofOf,
  type CompanionMessage,
  type Greeting,
  type RelayCalls,
  type RelayRequest,
} from '../protocol/relay';
import type { Peer, Tabs } from './tabs';

const HELLO_TIMEOUT_MS = 3000;

/** The socket to one Web Debug. */
export class Link implements Peer {
  private readonly calls: RelayCalls;

  /** Undefined if nothing listens on the port. It throws the reason if something does, and cannot be trusted or used. */
  static async open(port: number, token: string, tabs: Tabs, onClose: () => void): Promise<Link | undefined> {
    const nonce = crypto.randomUUID();
    const hello = new URLSearchParams({
      version: String(RELAY_VERSION),
      nonce,
      proof: await proofOf(token, 'hello', port, nonce),
    });
    // Probing over HTTP first also avoids Chrome's backoff after each failed WebSocket.
    const response = await fetch(`http://127.0.0.1:${port}/hello?${hello}`, {
      method: 'POST',
      signal: AbortSignal.timeout(HELLO_TIMEOUT_MS),
    }).catch(() => undefined);
    if (!response) return undefined;
    const greeting = (await response.json().catch(() => ({}))) as Partial<Greeting> & { error?: string };
    if (!greeting.nonce) throw new Error(String(greeting.error ?? 'Another program listens there.').slice(0, 200));
    if (token && greeting.proof !== (await proofOf(token, 'relay', port, nonce)))
      throw new Error('What listens there does not know the token.');

    const answer = new URLSearchParams({
      nonce: greeting.nonce,
      proof: await proofOf(token, 'socket', port, greeting.nonce),
    });
    const socket = new WebSocket(`ws://127.0.0.1:${port}/relay?${answer}`);
    return new Promise((resolve) => {
      socket.onopen = () => resolve(new Link(socket, tabs, onClose));
      socket.onclose = () => resolve(undefined);
    });
  }

  private constructor(
    private readonly socket: WebSocket,
    tabs: Tabs,
    onClose: () => void,
  ) {
    this.calls = tabs.join(this);
    const heartbeat = setInterval(() => this.post({ kind: 'heartbeat' }), HEARTBEAT_MS);
    socket.onmessage = ({ data }) => void this.answer(JSON.parse(data as string) as RelayRequest);
    socket.onclose = () => {
      clearInterval(heartbeat);
      tabs.leave(this);
      onClose();
    };
  }

  post(message: CompanionMessage): void {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  disconnect(): void {
    this.socket.close(CLOSED_BY_USER);
  }

  private async answer({ id, call, args }: RelayRequest): Promise<void> {
    try {
      if (!Object.hasOwn(this.calls, call)) throw new Error(`The companion has no call ${call}`);
      this.post({ kind: 'reply', id, result: await this.calls[call](args as never) });
    } catch (error) {
      this.post({ kind: 'reply', id, error: error instanceof Error ? error.message : String(error) });
    }
  }
}
