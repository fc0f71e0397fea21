import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { ToolError, messageOf } from '../base/errors';
import { Emitter } from '../base/events';
import { listenOnLoopback, refusalOf, refuseUpgrade, sendJson } from '../base/http-guard';
import { PRODUCT_NAME, productVersion } from '../base/product';
import type { PanelSockets } from '../panels/page/sockets';
import { PANELS_ROUTE } from '../protocol/ui';
import type { Runtime } from '../runtime/runtime';
import { HttpRefusal } from './body';
import { McpHttpRoute } from './http';
import { servePlain } from './plain';

export interface ServerSettings {
  port: number;
  /** The user's token. Without one, none is asked for. */
  token: string | undefined;
  /** A secret stored only in this server's record file. It identifies the server, authorises a stop, and works as a token. */
  key: string;
  /** Each MCP client's own roots replace the configured ones, for its calls. */
  followRoots: boolean;
}

const CORS_HEADERS = {
  'access-control-allow-methods': 'GET, POST, DELETE',
  'access-control-allow-headers': 'authorization, content-type, last-event-id, mcp-protocol-version, mcp-session-id',
  'access-control-expose-headers': 'mcp-session-id',
  vary: 'origin',
};

/** The HTTP server of `web-debug serve`. */
export class StandaloneServer {
  readonly stopRequested = new Emitter();
  port = 0;
  private readonly mcp: McpHttpRoute;
  private panels: Promise<PanelSockets> | undefined;
  private readonly server = createServer((request, response) => void this.serve(request, response));

  constructor(
    private readonly runtime: Runtime,
    private readonly settings: ServerSettings,
  ) {
    this.mcp = new McpHttpRoute(runtime);
    this.server.on('upgrade', (request, socket, head) => {
      const isPanels = request.url === PANELS_ROUTE;
      const refusal = refusalOf(request, this.access(isPanels ? PANELS_ROUTE : '/'));
      if (isPanels && !refusal) {
        this.panels ??= import('../panels/page/sockets').then(({ PanelSockets }) => PanelSockets.of(runtime));
        return void this.panels.then((panels) => panels.accept(request, socket, head));
      }
      refuseUpgrade(socket, refusal?.status ?? 400, refusal?.message ?? 'This server speaks plain HTTP/1.1 only.');
    });
  }

  async listen(): Promise<void> {
    const port = await listenOnLoopback(this.server, [this.settings.port]);
    if (port === undefined)
      throw new ToolError('E_INVALID_ARGS', `Port ${this.settings.port} is in use`, 'Choose another with --port.');
    this.port = port;
  }

  private access(route: string) {
    const { token, key } = this.settings;
    const allowed = this.runtime.config.allowOrigins.map((origin) => origin.replace(/\/$/, '').toLowerCase());
    const origins = [...allowed, `http://127.0.0.1:${this.port}`, `http://localhost:${this.port}`];
    if (route === '/control' || route === PANELS_ROUTE) return { origins: [], tokens: [key] };
    return { origins, tokens: token === undefined || route === '/health' ? undefined : [token, key] };
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      await this.route(request, response);
    } catch (error) {
      (error instanceof HttpRefusal ? error : new HttpRefusal(500, messageOf(error), -32603)).send(response);
    }
  }

  private async route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const route = (request.url ?? '').replace(/\/?(\?.*)?$/, '');
    const refusal = refusalOf(request, this.access(route));
    const { origin } = request.headers;
    if (origin && refusal?.status !== 403) {
      for (const header of Object.entries({ ...CORS_HEADERS, 'access-control-allow-origin': origin }))
        response.setHeader(...header);
      // A browser sends no token with its preflight.
      if (request.method === 'OPTIONS') return void response.writeHead(204).end();
    }
    if (refusal) throw new HttpRefusal(refusal.status, refusal.message);
    const only = (...methods: string[]) => {
      if (methods.includes(request.method ?? '')) return;
      response.setHeader('allow', methods.join(', '));
      throw new HttpRefusal(405, `${route} takes ${methods.join(' or ')}.`);
    };
    switch (route) {
      case '/mcp':
        return this.mcp.handle(request, response, { followRoots: this.settings.followRoots });
      case '/mcp/tools/call':
        only('POST');
        return servePlain(this.runtime, request, response);
      case '/health':
        only('GET', 'HEAD');
        return sendJson(response, 200, { status: 'ok', server: PRODUCT_NAME, version: productVersion() });
      case '/control':
        only('GET', 'DELETE');
        if (request.method === 'DELETE') response.on('close', () => this.stopRequested.emit());
        return sendJson(response, 200, { pid: process.pid, browser: this.runtime.browsers.state });
      default:
        throw new HttpRefusal(404, 'The routes are /mcp, POST /mcp/tools/call and GET /health.');
    }
  }
}
