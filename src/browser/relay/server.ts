import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer, type WebSocket } from 'ws';
import { ToolError, ignore } from '../../base/errors';
import { Emitter } from '../../base/events';
import { listenOnLoopback, refusalOf, refuseUpgrade, sameSecret, sendJson } from '../../base/http-guard';
import { newToken } from '../../base/token';
import { MAX_MESSAGE_SIZE } from '../../cdp/transport';
import { COMPANION_ORIGIN, HEARTBEAT_MS, RELAY_VERSION, proofOf, type Greeting } from '../../protocol/relay';

const MAX_PENDING_HANDSHAKES = 16;
const MISSED_HEARTBEATS = 3;

interface Refused {
  status: number;
  message: string;
}

const WRONG_TOKEN: Refused = { status: 401, message: 'The token is wrong. Pair the companion again.' };
const WRONG_VERSION: Refused = { status: 426, message: 'The companion is of another version. Install it again.' };
const TAKEN: Refused = { status: 409, message: 'The companion of another browser is connected.' };

/** The WebSocket server that the companion connects to. It accepts one connection at a time. */
export class RelayServer {
  readonly connected = new Emitter<WebSocket>();
  /** A companion's connection was refused, for this reason. */
  readonly refused = new Emitter<string>();
  port = 0;
  private current: WebSocket | undefined;
  private nonces: string[] = [];
  private readonly sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_SIZE });
  private readonly server = createServer((request, response) => void this.greet(request, response)).on(
    'upgrade',
    (request, socket, head) => void this.upgrade(request, socket.on('error', ignore), head),
  );

  /** With `checksToken` off, it still proves the token to a companion that asks. */
  static async listen(ports: readonly number[], token: string, checksToken: boolean): Promise<RelayServer> {
    const relay = new RelayServer(token, checksToken);
    const port = await listenOnLoopback(relay.server, ports);
    if (port === undefined) {
      throw new ToolError(
        'E_DRIVER_UNAVAILABLE',
        ports.length > 1
          ? `The relay's ports, ${ports[0]} to ${ports.at(-1)}, are in use`
          : `The relay's port, ${ports[0]}, is in use`,
        'Choose another with --relay-port, and pair the companion with it.',
      );
    }
    relay.port = port;
    return relay;
  }

  private constructor(
    private readonly token: string,
    private readonly checksToken: boolean,
  ) {}

  get companion(): WebSocket | undefined {
    return this.current?.readyState === this.current?.OPEN ? this.current : undefined;
  }

  close(): void {
    this.current?.terminate();
    this.server.close().closeAllConnections();
  }

  private async check(request: IncomingMessage, step: 'hello' | 'socket'): Promise<Refused | undefined> {
    const foreign = refusalOf(request, { origins: [COMPANION_ORIGIN] });
    if (foreign || request.headers.origin !== COMPANION_ORIGIN)
      return { status: 403, message: 'Only the Web Debug companion may call this port, at 127.0.0.1.' };
    const query = queryOf(request);
    if (step === 'hello' && query.get('version') !== String(RELAY_VERSION)) return WRONG_VERSION;
    const nonce = query.get('nonce') ?? '';
    const isFresh = step === 'hello' || this.nonces.includes(nonce);
    this.nonces = this.nonces.filter((other) => other !== nonce);
    const proven = isFresh && sameSecret(query.get('proof') ?? '', await proofOf(this.token, step, this.port, nonce));
    if (this.checksToken && !proven) return WRONG_TOKEN;
    return this.companion && TAKEN;
  }

  private async greet(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader('connection', 'close');
    const refusal = await this.check(request, 'hello');
    if (refusal === WRONG_TOKEN || refusal === WRONG_VERSION) this.refused.emit(refusal.message);
    if (refusal) return sendJson(response, refusal.status, { error: refusal.message });
    const greeting: Greeting = {
      nonce: newToken(),
      proof: await proofOf(this.token, 'relay', this.port, queryOf(request).get('nonce') ?? ''),
    };
    this.nonces = [...this.nonces, greeting.nonce].slice(-MAX_PENDING_HANDSHAKES);
    sendJson(response, 200, greeting);
  }

  private async upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    const refusal = await this.check(request, 'socket');
    if (refusal) return refuseUpgrade(stream, refusal.status, refusal.message);
    this.sockets.handleUpgrade(request, stream, head, (socket) => {
      let missed = 0;
      const watch = setInterval(() => ++missed > MISSED_HEARTBEATS && socket.terminate(), HEARTBEAT_MS).unref();
      socket.on('message', () => (missed = 0));
      socket.on('close', () => clearInterval(watch));
      socket.on('error', ignore);
      this.current = socket;
      this.connected.emit(socket);
    });
  }
}

function queryOf(request: IncomingMessage): URLSearchParams {
  return new URLSearchParams(request.url?.split('?')[1]);
}
