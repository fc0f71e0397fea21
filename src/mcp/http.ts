import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CancelledNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import type { Runtime } from '../runtime/runtime';
import { HttpRefusal, readJson } from './body';
import { announceToolsChanged } from './prompts';
import { ENDS_WITH_STREAM } from './connection-header';
import { createMcpServer, type McpClientOptions } from './server';

// Many clients never send DELETE. At this limit, the least recently used idle connection is closed.
const MAX_CONNECTIONS = 128;
const SESSION_NOT_FOUND = -32001;

interface HttpConnection {
  server: Server;
  transport: StreamableHTTPServerTransport;
  openRequests: number;
}

/** Streamable HTTP, with one connection (an MCP "session") per client. The host has already checked the request's Host, Origin and token. */
export class McpHttpRoute {
  /** By `mcp-session-id`, least recently used first. */
  private readonly connections = new Map<string, HttpConnection>();

  constructor(private readonly runtime: Runtime) {}

  /** `options` apply only if this request opens a new connection. */
  async handle(request: IncomingMessage, response: ServerResponse, options?: McpClientOptions): Promise<void> {
    try {
      const body = request.method === 'POST' ? await readJson(request) : undefined;
      const id = request.headers['mcp-session-id'];
      const connection = id === undefined ? await this.begin(options) : this.resume(String(id));
      connection.openRequests++;
      response.on('close', () => connection.openRequests--);
      if (request.method === 'GET' && request.headers[ENDS_WITH_STREAM])
        response.on('close', () => void connection.server.close());
      await connection.transport.handleRequest(request, response, body);
      // A cancelled call gets no reply, so nothing else would end its stream.
      const cancelled = CancelledNotificationSchema.safeParse(body).data?.params.requestId;
      if (cancelled !== undefined) connection.transport.closeSSEStream(cancelled);
      if (!connection.transport.sessionId) await connection.server.close();
    } catch (error) {
      if (!(error instanceof HttpRefusal)) throw error;
      error.send(response);
    }
  }

  /** Tells every client to list the tools again. */
  toolsChanged(): void {
    for (const { server } of this.connections.values()) announceToolsChanged(server);
  }

  async close(): Promise<void> {
    await Promise.all([...this.connections.values()].map(({ server }) => server.close()));
  }

  private resume(id: string): HttpConnection {
    const connection = this.connections.get(id);
    if (!connection) throw new HttpRefusal(404, 'The session has ended. Initialize a new one.', SESSION_NOT_FOUND);
    this.connections.delete(id);
    this.connections.set(id, connection);
    return connection;
  }

  private async begin(options?: McpClientOptions): Promise<HttpConnection> {
    if (this.connections.size >= MAX_CONNECTIONS) {
      const idle = [...this.connections.values()].find(({ openRequests }) => openRequests === 0);
      if (!idle) throw new HttpRefusal(503, `${MAX_CONNECTIONS} clients are connected. Close one first.`);
      await idle.server.close();
    }
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void this.connections.set(id, connection),
    });
    const connection: HttpConnection = { server: createMcpServer(this.runtime, options), transport, openRequests: 0 };
    transport.onclose = () => this.connections.delete(transport.sessionId ?? '');
    await connection.server.connect(transport);
    return connection;
  }
}
