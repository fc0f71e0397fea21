import {
  CLIENT_INFO_META_KEY,
  Server,
  type CallToolResult,
  type Implementation,
  type ServerCapabilities,
  type ServerContext,
  type Tool as ListedTool,
} from '@modelcontextprotocol/server';
import { ignore } from '../base/errors';
import { PRODUCT_NAME, productVersion } from '../base/product';
import type { Caller } from '../browser/ownership';
import type { Runtime } from '../runtime/runtime';
import type { Toolset } from '../tools/definition';
import type { CallResult, Dispatcher } from '../tools/dispatcher';
import { listingOf } from '../tools/schema';
import { INSTRUCTIONS } from './instructions';
import { servePrompts } from './prompts';
import { ClientRoots } from './roots';

export interface McpClientOptions {
  /** The caller that this connection acts as. Without one it is a caller of its own. */
  caller?: Caller;
  /** Runs its calls in place of the dispatcher, for a host that asks its user first. */
  dispatch?: Dispatcher['dispatch'];
  /** The tabs that it opened stay when it disconnects. */
  keepTabs?: boolean;
  /** Lists only these toolsets. */
  toolsets?: () => readonly Toolset[];
  /** The client's own roots, if it has any, replace the runtime's for its calls. */
  followRoots?: boolean;
  /** Called with those roots before each tool call. */
  onRoots?: (roots: string[]) => void;
}

export interface McpConnection {
  server: Server;
  /** Frees what the client holds in the engine. It can go on calling. */
  release: () => void;
}

let connections = 0;

// Never structuredContent: clients that see it drop the text and the images.
export function toMcpResult({
  text,
  images,
  isError,
}: Pick<CallResult, 'text' | 'images' | 'isError'>): CallToolResult {
  return {
    content: [{ type: 'text', text }, ...images.map((image) => ({ type: 'image' as const, ...image }))],
    isError,
  };
}

export function newServer(capabilities: ServerCapabilities = {}): Server {
  return new Server(
    { name: PRODUCT_NAME, version: productVersion() },
    { capabilities: { tools: { listChanged: true }, ...capabilities }, instructions: INSTRUCTIONS },
  );
}

/** Since revision 2026-07-28 a client names itself in each request, and before that when it connects. */
export function clientOf(server: Server, { mcpReq }: ServerContext): Implementation | undefined {
  const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
  return (envelope[CLIENT_INFO_META_KEY] as Implementation | undefined) ?? server.getClientVersion();
}

/** The server side of one MCP connection. */
export function createMcpServer(runtime: Runtime, options: McpClientOptions = {}): McpConnection {
  const server = newServer({ logging: {} });
  const own: Caller = { id: `mcp-${++connections}`, label: 'MCP client' };
  server.setRequestHandler('tools/list', () => ({
    tools: runtime.dispatcher.tools(options.toolsets?.()).map(listingOf) as ListedTool[],
  }));
  const dispatch = options.dispatch ?? runtime.dispatcher.dispatch.bind(runtime.dispatcher);
  const release = () => runtime.release(own, options);
  const clientRoots = options.followRoots ? new ClientRoots(server, runtime.log) : undefined;
  server.setRequestHandler('tools/call', ({ params }, context) => {
    own.label = clientOf(server, context)?.name ?? own.label;
    const run = async (roots?: string[]) => {
      if (roots) options.onRoots?.(roots);
      const call = { caller: options.caller ?? own, signal: context.mcpReq.signal, roots, json: runtime.config.json };
      return toMcpResult(await dispatch(params.name, params.arguments, call));
    };
    return clientRoots ? clientRoots.use(context, run) : run();
  });
  servePrompts(server, () => runtime.dispatcher.tools().map((tool) => tool.name));
  const losses = runtime.browsers.lost.on(({ problem }) => {
    server.sendLoggingMessage({ level: 'notice', data: problem }, server.transport?.sessionId).catch(ignore);
  });
  server.onclose = () => {
    losses.dispose();
    release();
  };
  return { server, release };
}
