import { createServer } from 'node:http';
import { WebSocketServer, type WebSocket } from 'ws';
import { ignore, invalidArgs } from '../../base/errors';
import type { Disposable } from '../../base/events';
import { listenOnLoopback, refusalOf, refuseUpgrade, sameSecret } from '../../base/http-guard';
import { productVersion } from '../../base/product';
import { newToken } from '../../base/token';
import { MAX_UPLOAD_MB, UNAUTHORIZED, type FromPage, type ToPage } from '../../protocol/ui';
import { UI_PORT } from '../flags';
import { runningEngines } from './engines';
import { serveFile } from './files';
import { EngineLink } from './link';

const SCAN_INTERVAL_MS = 500;
const SIGN_IN_TIMEOUT_MS = 10_000;
const MAX_CODES = 20;

function parse(data: Buffer): Partial<FromPage> {
  try {
    return (JSON.parse(data.toString()) as Partial<FromPage> | null) ?? {};
  } catch {
    return {};
  }
}

/**
 * The HTTP server of `web-debug ui`. A link carries a code that works once, in its fragment, and the page exchanges it
 * for the token. No cookie is used, since a browser would send that to every server on this machine.
 */
export class UiServer implements Disposable {
  private port = 0;
  private readonly token = newToken();
  private codes: string[] = [];
  private readonly links = new Set<EngineLink>();
  private readonly sockets = new WebSocketServer({ noServer: true, maxPayload: 2 * MAX_UPLOAD_MB * 1024 * 1024 });
  private readonly server = createServer((request, response) => {
    const refusal = refusalOf(request, this.access());
    if (refusal) response.writeHead(refusal.status, { 'content-type': 'text/plain' }).end(refusal.message);
    else void serveFile(request, response);
  });
  private readonly timer = setInterval(() => void this.scan(), SCAN_INTERVAL_MS).unref();

  constructor(
    private readonly home: string,
    /** Engines that work on this folder are preferred. */
    private readonly folder: string,
  ) {
    this.server.on('upgrade', (request, stream, head) => {
      const refusal = refusalOf(request, this.access());
      if (refusal) refuseUpgrade(stream, refusal.status, refusal.message);
      else this.sockets.handleUpgrade(request, stream, head, (socket) => this.admit(socket));
    });
  }

  async listen(wanted: number | undefined): Promise<number> {
    const port = await listenOnLoopback(this.server, wanted === undefined ? [UI_PORT, 0] : [wanted]);
    if (port === undefined) throw invalidArgs(`Port ${wanted} is in use`, 'Choose another with --port.');
    return (this.port = port);
  }

  /** An address that signs one browser in. */
  newLink(): string {
    const code = newToken();
    this.codes = [...this.codes, code].slice(-MAX_CODES);
    return `http://127.0.0.1:${this.port}/#${code}`;
  }

  dispose(): void {
    clearInterval(this.timer);
    for (const socket of this.sockets.clients) socket.terminate();
    this.server.close().closeAllConnections();
  }

  private access() {
    return { origins: [`http://127.0.0.1:${this.port}`, `http://localhost:${this.port}`] };
  }

  private accepts(secret: unknown): boolean {
    if (typeof secret !== 'string') return false;
    const code = this.codes.find((unused) => sameSecret(unused, secret));
    this.codes = this.codes.filter((unused) => unused !== code);
    return code !== undefined || sameSecret(secret, this.token);
  }

  private admit(socket: WebSocket): void {
    const deadline = setTimeout(() => socket.terminate(), SIGN_IN_TIMEOUT_MS).unref();
    socket.on('error', ignore).once('message', (data: Buffer) => {
      const message = parse(data);
      const secrets = message.type === 'signIn' && Array.isArray(message.secrets) ? message.secrets : [];
      if (!secrets.slice(0, 2).some((secret) => this.accepts(secret))) return socket.close(UNAUTHORIZED);
      clearTimeout(deadline);
      socket.send(JSON.stringify({ type: 'welcome', token: this.token, version: productVersion() } satisfies ToPage));
      this.serve(socket);
    });
  }

  private serve(socket: WebSocket): void {
    const link = new EngineLink((json) => socket.send(json), this.folder);
    this.links.add(link);
    socket.on('message', (data: Buffer) => {
      const message = parse(data);
      if (message.type === 'choose') link.choose(String(message.id));
      else link.forward(data.toString());
    });
    socket.on('close', () => {
      this.links.delete(link);
      link.dispose();
    });
    void this.scan();
  }

  private async scan(): Promise<void> {
    if (this.links.size === 0) return;
    const engines = await runningEngines(this.home);
    for (const link of this.links) link.update(engines);
  }
}
