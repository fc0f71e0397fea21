import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { messageOf } from '../base/errors';
import { bearerToken, refusalOf, refuseUpgrade, sameSecret } from '../base/http-guard';
import { PANELS_ROUTE } from '../protocol/ui';

/** This window's own chat, or any other program. */
export type McpAudience = 'chat' | 'outside';
type Handler = (request: IncomingMessage, response: ServerResponse, audience: McpAudience) => Promise<void>;

type SocketHandler = (request: IncomingMessage, stream: Duplex, head: Buffer) => void;

/** For `web-debug call`. */
export const PLAIN_ROUTE = '/mcp/tools/call';
export const routeOf = (request: IncomingMessage) => request.url?.split('?')[0];
const newToken = () => randomBytes(24).toString('base64url');

/** The loopback server. It holds no MCP code, so that listening costs nothing until a client calls. */
export class McpListener {
  private readonly tokens: Record<McpAudience, string> = { chat: newToken(), outside: newToken() };
  private listening: Promise<Server> | undefined;

  constructor(
    private readonly handle: Handler,
    private readonly servePanels?: SocketHandler,
  ) {}

  async endpoint(audience: McpAudience): Promise<{ url: string; token: string }> {
    const { port } = (await (this.listening ??= this.listen())).address() as AddressInfo;
    return { url: `http://127.0.0.1:${port}/mcp`, token: this.tokens[audience] };
  }

  dispose(): void {
    void this.listening?.then((server) => server.close().closeAllConnections());
  }

  private async listen(): Promise<Server> {
    const server = createServer((request, response) => void this.serve(request, response));
    server.on('upgrade', (request, stream, head) => {
      const refusal = refusalOf(request, { tokens: [this.tokens.outside] });
      if (!refusal && routeOf(request) === PANELS_ROUTE && this.servePanels) this.servePanels(request, stream, head);
      else
        refuseUpgrade(stream, refusal?.status ?? 400, refusal?.message ?? 'The MCP server speaks plain HTTP/1.1 only.');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const fail = (status: number, message: string) => {
      if (!response.headersSent) response.writeHead(status, { 'content-type': 'text/plain' });
      response.end(message);
    };
    const refusal = refusalOf(request, { tokens: Object.values(this.tokens) });
    if (refusal) return fail(refusal.status, refusal.message);
    const audience = sameSecret(bearerToken(request) ?? '', this.tokens.chat) ? 'chat' : 'outside';
    // The plain route asks the user nothing, so chat may not use it.
    const routes = audience === 'chat' ? ['/mcp'] : ['/mcp', PLAIN_ROUTE];
    if (!routes.includes(routeOf(request) ?? '')) return fail(404, 'The MCP server is at /mcp.');
    try {
      await this.handle(request, response, audience);
    } catch (error) {
      fail(500, messageOf(error));
    }
  }
}
