import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema, type CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { ignore } from '../base/errors';
import { PRODUCT_NAME, productVersion } from '../base/product';
import type { Caller } from '../browser/ownership';
import type { Runtime } from '../runtime/runtime';
import type { Toolset } from '../tools/definition';
import type { CallResult, Dispatcher } from '../tools/dispatcher';
import { listingOf } from '../tools/schema';
import { servePrompts } from './prompts';
import { clientRoots } from './roots';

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

/** The server side of one MCP connection. */
export function createMcpServer(runtime: Runtime, options: McpClientOptions = {}): McpConnection {
  const server = new Server(
    { name: PRODUCT_NAME, version: productVersion() },
    { capabilities: { tools: { listChanged: true }, logging: {} } },
  );
  const own: Caller = { id: `mcp-${++connections}`, label: 'MCP client' };
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: runtime.dispatcher.tools(options.toolsets?.()).map(listingOf),
  }));
  const dispatch = options.dispatch ?? runtime.dispatcher.dispatch.bind(runtime.dispatcher);
  const release = () => runtime.release(own, options);
  const rootsOf = options.followRoots ? clientRoots(server, runtime.log) : undefined;
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, requestId }) => {
    own.label = server.getClientVersion()?.name ?? own.label;
    const roots = await rootsOf?.(requestId);
    if (roots) options.onRoots?.(roots);
    const call = { caller: options.caller ?? own, signal, roots, json: runtime.config.json };
    return toMcpResult(await dispatch(params.name, params.arguments, call));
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
