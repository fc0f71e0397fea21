import { EventEmitter, once } from 'node:events';
import Chrome from 'chrome-remote-interface/lib/chrome.js';
import type { Transport } from './transport';

export interface Message {
  method: string;
  params: unknown;
  sessionId?: string;
}

/** chrome-remote-interface over our own transport. This overrides private members, so its version is pinned. */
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

  /** Sends a command. The function returned forgets it, since a target that has gone never replies. */
  request({ method, params, sessionId }: Message, onReply: (failed: boolean, reply: unknown) => void): () => void {
    const id = this._nextCommandId;
    this._enqueueCommand(method, params as object, sessionId, (failed, reply) => onReply(Boolean(failed), reply));
    return () => delete this._callbacks[id];
  }
}
