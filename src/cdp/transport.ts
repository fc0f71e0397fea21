import WebSocket from 'ws';
import type { ToolError } from '../base/errors';
import { Emitter } from '../base/events';

/** What carries protocol messages. Every way of reaching a browser differs only here. */
export interface Transport {
  readonly received: Emitter<string>;
  /** With the cause, where it is known. */
  readonly closed: Emitter<ToolError | undefined>;
  /** The error for a refusal that comes of this way of reaching the browser. */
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
export const LARGEST_MESSAGE = 256 * 1024 * 1024;

const LONGEST_TURN_MS = 5;

/** Node reads up to 2 MB of a flood in one turn, which would hold up everything else in an extension host. */
export function shareEventLoop(socket: WebSocket): void {
  let turnStart: number | undefined;
  const endTurn = () => {
    turnStart = undefined;
    if (socket.isPaused) socket.resume();
  };
  socket.on('message', () => {
    if (turnStart === undefined) setImmediate(endTurn);
    turnStart ??= performance.now();
    if (performance.now() - turnStart > LONGEST_TURN_MS) socket.pause();
  });
}

export function openSocket(url: string, { headers, timeout, signal }: SocketOptions): Promise<Transport> {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(url, {
      headers,
      handshakeTimeout: timeout,
      maxPayload: LARGEST_MESSAGE,
      perMessageDeflate: false,
      skipUTF8Validation: true,
    });
    const transport: Transport = {
      received: new Emitter(),
      closed: new Emitter(),
      send: (message) => socket.send(message),
      close: () => socket.terminate(),
    };
    socket.on('message', (data: Buffer) => transport.received.emit(data.toString()));
    shareEventLoop(socket);
    socket.on('close', () => transport.closed.emit(undefined));
    const giveUp = () => socket.readyState === socket.CONNECTING && socket.terminate();
    signal?.addEventListener('abort', giveUp, { once: true });
    socket.on('error', reject);
    socket.on('open', () => resolve(transport));
  });
}
