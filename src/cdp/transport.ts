import type { Socket } from 'node:net';
import WebSocket from 'ws';
import type { ToolError } from '../base/errors';
import { Emitter } from '../base/events';
import { listenInTurns } from './paced-socket';

/** What carries protocol messages. Every way of reaching a browser differs only here. */
export interface Transport {
  readonly received: Emitter<string>;
  /** With the cause, where it is known. */
  readonly closed: Emitter<ToolError | undefined>;
  /** A clearer error for a command that this transport does not support. */
  explain?(method: string, reason: string): ToolError | undefined;
  send(message: string): void;
  close(): void;
}

export interface SocketOptions {
  headers?: Record<string, string>;
  timeout: number;
  /** Gives up on the handshake. */
  signal?: AbortSignal;
}

// Chrome sends nothing larger.
export const MAX_MESSAGE_SIZE = 256 * 1024 * 1024;

export function openSocket(url: string, { headers, timeout, signal }: SocketOptions): Promise<Transport> {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(url, {
      headers,
      handshakeTimeout: timeout,
      maxPayload: MAX_MESSAGE_SIZE,
      perMessageDeflate: false,
      skipUTF8Validation: true,
    });
    let tcp: Socket | undefined;
    socket.once('upgrade', (response) => (tcp = response.socket));
    const flush = () => tcp?.uncork();
    const transport: Transport = {
      received: new Emitter(),
      closed: new Emitter(),
      send(message) {
        // Each write wakes the browser, which costs more than the command. So one turn's commands go in one write, and
        // a call's clean-up goes after its result.
        if (tcp && !tcp.writableCorked) {
          tcp.cork();
          setImmediate(flush);
        }
        socket.send(message);
      },
      close() {
        flush();
        socket.terminate();
      },
    };
    listenInTurns(socket, {
      message: (text) => transport.received.emit(text),
      close: () => transport.closed.emit(undefined),
    });
    const giveUp = () => socket.readyState === socket.CONNECTING && socket.terminate();
    signal?.addEventListener('abort', giveUp, { once: true });
    socket.on('error', reject);
    socket.on('open', () => resolve(transport));
  });
}
