import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CancelledNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import type { Runtime } from '../runtime/runtime';
import { HttpRefusal, readJson } from './body';
import { announceToolsChanged } from './prompts';
import { ENDS_WITH_STREAM } from './session-header';
import { createMcpServer, type McpClientOptions } from './server';

// Many clients never say goodbye. Past this many, the one that has been silent longest makes room.
const MAX_SESSIONS = 128;
const SESSION_NOT_FOUND = -32001;

interface HttpConnection {
  server: Server;
  transport: StreamableHTTPServerTransport;
  openRequests: number;
}

/** Streamable HTTP, one session a client. The host has already checked the request's Host, Origin and token. */
export class McpHttpRoute {
  /** The one that was used last comes last. */
  private readonly sessions = new Map<string, HttpConnection>();

  constructor(private readonly runtime: Runtime) {}

  /** `options` apply to a session that this request begins. */
  async handle(request: IncomingMessage, response: ServerResponse, options?: McpClientOptions): Promise<void> {
    try {
      const body = request.method === 'POST' ? await readJson(request) : undefined;
      const id = request.headers['mcp-session-id'];
      const session = id === undefined ? await this.begin(options) : this.resume(String(id));
      session.openRequests++;
      response.on('close', () => session.openRequests--);
      if (request.method === 'GET' && request.headers[ENDS_WITH_STREAM])
        response.on('close', () => void session.server.close());
      await session.transport.handleRequest(request, response, body);
      // A cancelled call gets no reply, so nothing else would end its stream.
      const cancelled = CancelledNotificationSchema.safeParse(body).data?.params.requestId;
      if (cancelled !== undefined) session.transport.closeSSEStream(cancelled);
      if (!session.transport.sessionId) await session.server.close();
    } catch (error) {
      if (!(error instanceof HttpRefusal)) throw error;
      error.send(response);
    }
  }

  /** Tells every client to list the tools again. */
  toolsChanged(): void {
    for (const { server } of this.sessions.values()) announceToolsChanged(server);
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions.values()].map(({ server }) => server.close()));
  }

  private resume(id: string): HttpConnection {
    const session = this.sessions.get(id);
    if (!session) throw new HttpRefusal(404, 'The session has ended. Initialize a new one.', SESSION_NOT_FOUND);
    this.sessions.delete(id);
    this.sessions.set(id, session);
    return session;
  }

  private async begin(options?: McpClientOptions): Promise<HttpConnection> {
    if (this.sessions.size >= MAX_SESSIONS) {
      const silent = [...this.sessions.values()].find(({ openRequests }) => openRequests === 0);
      if (!silent) throw new HttpRefusal(503, `${MAX_SESSIONS} clients are connected. Close one first.`);
      await silent.server.close();
    }
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void this.sessions.set(id, session),
    });
    const session: HttpConnection = { server: createMcpServer(this.runtime, options), transport, openRequests: 0 };
    transport.onclose = () => this.sessions.delete(transport.sessionId ?? '');
    await session.server.connect(transport);
    return session;
  }
}
