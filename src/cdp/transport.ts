import WebSocket from 'ws';
import { Emitter } from '../base/events';

/** What carries protocol messages. Every way of reaching a browser differs only here. */
export interface Transport {
  readonly received: Emitter<string>;
  readonly closed: Emitter;
  send(message: string): void;
  close(): void;
}

export interface SocketOptions {
  headers?: Record<string, string>;
  timeout: number;
}

// Chrome sends nothing larger.
const LARGEST_MESSAGE = 256 * 1024 * 1024;

export function openSocket(url: string, { headers, timeout }: SocketOptions): Promise<Transport> {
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
    socket.on('close', () => transport.closed.emit());
    socket.on('error', reject);
    socket.on('open', () => resolve(transport));
  });
}
