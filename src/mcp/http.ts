import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { NodeStreamableHTTPServerTransport } from '@modelcontextprotocol/node';
import { isJSONRPCRequest, isSpecType } from '@modelcontextprotocol/server';
import type { Runtime } from '../runtime/runtime';
import { HttpRefusal, readJson } from './body';
import { announceToolsChanged } from './prompts';
import { ENDS_WITH_STREAM } from './connection-header';
import { createMcpServer, type McpClientOptions, type McpConnection } from './server';

// Many clients never send DELETE. At this limit, the least recently used idle connection is closed.
const MAX_CONNECTIONS = 128;
const SESSION_NOT_FOUND = -32001;
/** How long a client may have no request open before it counts as gone: after one was cut off, and otherwise. */
const ABSENCE_MS = { dropped: 10_000, silent: 30 * 60_000 };

interface HttpConnection extends McpConnection {
  transport: NodeStreamableHTTPServerTransport;
  openRequests: number;
  /** A request was cut off, and none has come since. */
  dropped?: boolean;
  absence?: NodeJS.Timeout;
}

/**
 * Streamable HTTP, with one connection (an MCP "session") per client. The host has already checked the request's Host,
 * Origin and token. Revision 2026-07-28 has no sessions, so nothing would tell callers apart: its clients fall back.
 */
export class McpHttpRoute {
  /** By `mcp-session-id`, least recently used first. */
  private readonly connections = new Map<string, HttpConnection>();

  constructor(
    private readonly runtime: Runtime,
    private readonly absenceMs = ABSENCE_MS,
  ) {}

  /** `options` apply only if this request opens a new connection. */
  async handle(request: IncomingMessage, response: ServerResponse, options?: McpClientOptions): Promise<void> {
    try {
      const body = request.method === 'POST' ? await readJson(request) : undefined;
      const id = request.headers['mcp-session-id'];
      const connection = id === undefined ? await this.begin(options) : this.resume(String(id));
      this.watch(connection, response, body);
      if (request.method === 'GET' && request.headers[ENDS_WITH_STREAM])
        response.on('close', () => void connection.server.close());
      await connection.transport.handleRequest(request, response, body);
      // A cancelled call gets no reply, so nothing else would end its stream.
      const cancelled = isSpecType.CancelledNotification(body) ? body.params.requestId : undefined;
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

  /** Notices a client that has gone without a word. It only loses its tabs and rules, in case it does come back. */
  private watch(connection: HttpConnection, response: ServerResponse, body: unknown): void {
    const { transport } = connection;
    clearTimeout(connection.absence);
    connection.dropped = false;
    connection.openRequests++;
    response.on('close', () => {
      if (!response.writableEnded) {
        connection.dropped = true;
        // Streams cannot be resumed here, so nobody could get the result.
        for (const { id: requestId } of [body].flat().filter(isJSONRPCRequest))
          transport.onmessage?.({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });
      }
      if (--connection.openRequests > 0 || !this.connections.has(transport.sessionId ?? '')) return;
      const ms = connection.dropped ? this.absenceMs.dropped : this.absenceMs.silent;
      connection.absence = setTimeout(connection.release, ms).unref();
    });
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
    const transport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void this.connections.set(id, connection),
    });
    const connection: HttpConnection = { ...createMcpServer(this.runtime, options), transport, openRequests: 0 };
    transport.onclose = () => {
      clearTimeout(connection.absence);
      this.connections.delete(transport.sessionId ?? '');
    };
    await connection.server.connect(transport);
    return connection;
  }
}
