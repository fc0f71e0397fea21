import { EventEmitter, once } from 'node:events';
import Chrome from 'chrome-remote-interface/lib/chrome.js';
import type { Transport } from './transport';

export interface Message {
  method: string;
  params: unknown;
  sessionId?: string;
}

/**
 * chrome-remote-interface over a `Transport`. Commands and events use its public `send` and `event`. That API lacks two
 * things, for which this class uses private members, and so the package's version is pinned:
 * - A custom transport. It always opens its own WebSocket, with no headers, handshake timeout or backpressure, and the
 *   companion's relay is no socket that it could open (`_connectToWebSocket`, `_ws`, `_handleMessage`).
 * - Cancelling a command. The callback of one whose target has closed would be kept for ever (`_nextCommandId`,
 *   `_callbacks`).
 * The class is imported directly because the package's entry point changes the DNS result order of the whole process.
 */
export class Client extends Chrome {
  static async over(transport: Transport, onError: (error: unknown) => void): Promise<Client> {
    const notifier = new EventEmitter();
    const client = new Client({ target: 'ws://transport', protocol: { domains: [] } }, notifier);
    client._ws = {
      send: (message, done) => {
        done(); // Registers the reply's callback before the reply can arrive.
        transport.send(message);
      },
    };
    transport.received.on((text) => {
      try {
        client._handleMessage(JSON.parse(text));
      } catch (error) {
        onError(error);
      }
    });
    await once(notifier, 'connect');
    return client;
  }

  protected override _connectToWebSocket(): Promise<void> {
    return Promise.resolve();
  }

  /** Sends a command. The returned function cancels the wait for its reply. */
  request({ method, params, sessionId }: Message, onReply: (failed: boolean, reply: unknown) => void): () => void {
    const id = this._nextCommandId;
    this.send(method, params as object, sessionId, (failed, reply) => onReply(Boolean(failed), reply));
    return () => delete this._callbacks[id];
  }
}
