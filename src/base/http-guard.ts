import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { STATUS_CODES, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';

export interface HttpAccess {
  /** Accepted bearer tokens. Without them no token is asked for. */
  tokens?: readonly string[];
  /** Web origins that may call. Any other request with an Origin header is refused. */
  origins?: readonly string[];
}

export interface Refusal {
  status: 401 | 403;
  message: string;
}

const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const digest = (text: string) => createHash('sha256').update(text).digest();

export function bearerToken(request: IncomingMessage): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
}

export function sameSecret(a: string, b: string): boolean {
  return timingSafeEqual(digest(a), digest(b));
}

/** Why a request to one of our loopback servers must be refused, if it must. The Host check stops DNS rebinding. */
export function refusalOf(request: IncomingMessage, { tokens, origins = [] }: HttpAccess): Refusal | undefined {
  const { host = '', origin } = request.headers;
  if (!LOOPBACK_HOST.test(host)) {
    return { status: 403, message: 'The Host header is not a loopback address. Call 127.0.0.1 or localhost.' };
  }
  if (origin !== undefined && !origins.includes(origin)) {
    return { status: 403, message: 'Web pages of this origin may not call the server. See --allow-origin.' };
  }
  const given = bearerToken(request) ?? '';
  if (tokens && !tokens.some((token) => sameSecret(token, given))) {
    return { status: 401, message: 'The token is missing or wrong. Send "Authorization: Bearer <token>".' };
  }
  return undefined;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  if (!response.headersSent) response.writeHead(status, { 'content-type': 'application/json; charset=utf-8' });
  response.end(JSON.stringify(body));
}

/** Answers a socket upgrade with an HTTP error. */
export function refuseUpgrade(socket: Duplex, status: number, message: string): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Type: text/plain`;
  socket.on('error', () => socket.destroy());
  socket.end(`${head}\r\nContent-Length: ${Buffer.byteLength(message)}\r\n\r\n${message}`, () => socket.destroy());
}

/** Listens on the first of the ports that is free, and returns it. Undefined if all are in use. */
export async function listenOnLoopback(server: Server, ports: readonly number[]): Promise<number | undefined> {
  for (const port of ports) {
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      return (server.address() as AddressInfo).port;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
  return undefined;
}
