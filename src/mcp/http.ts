import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ignore } from '../base/errors';
import type { Runtime } from '../runtime/runtime';
import { createMcpServer, type McpClientOptions } from './server';

/** Streamable HTTP, one session a client. The host has already checked the request's Host, Origin and token. */
export class McpHttpRoute {
  private readonly sessions = new Map<string, { server: Server; transport: StreamableHTTPServerTransport }>();

  constructor(private readonly runtime: Runtime) {}

  /** `options` apply to a session that this request begins. */
  async handle(request: IncomingMessage, response: ServerResponse, options?: McpClientOptions): Promise<void> {
    const id = request.headers['mcp-session-id'];
    if (id === undefined) return this.begin(request, response, options);
    const session = this.sessions.get(String(id));
    if (session) return session.transport.handleRequest(request, response);
    const error = { code: -32001, message: 'The session has ended. Initialize a new one.' };
    response
      .writeHead(404, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', error, id: null }));
  }

  /** Tells every client to list the tools again. */
  toolsChanged(): void {
    for (const { server } of this.sessions.values()) server.sendToolListChanged().catch(ignore);
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions.values()].map(({ server }) => server.close()));
  }

  private async begin(request: IncomingMessage, response: ServerResponse, options?: McpClientOptions): Promise<void> {
    const server = createMcpServer(this.runtime, options);
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void this.sessions.set(id, { server, transport }),
    });
    transport.onclose = () => this.sessions.delete(transport.sessionId ?? '');
    await server.connect(transport);
    await transport.handleRequest(request, response);
    if (!transport.sessionId) await server.close();
  }
}
