import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema, type CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { PRODUCT_NAME, productVersion } from '../base/product';
import type { Caller } from '../browser/ownership';
import type { Runtime } from '../runtime/runtime';
import type { Toolset } from '../tools/definition';
import type { CallResult } from '../tools/dispatcher';
import { listingOf } from '../tools/schema';

export interface McpClientOptions {
  /** The caller that this connection acts as. Without one it is a caller of its own. */
  caller?: Caller;
  /** Lists only these toolsets. */
  toolsets?: () => readonly Toolset[];
  /** Runs before each call. */
  beforeCall?: () => Promise<void>;
}

let connections = 0;

// Never structuredContent: clients that see it drop the text and the images.
function toMcpResult({ text, images, isError }: CallResult): CallToolResult {
  return {
    content: [{ type: 'text', text }, ...images.map((image) => ({ type: 'image' as const, ...image }))],
    isError,
  };
}

/** The server side of one MCP connection. */
export function createMcpServer(runtime: Runtime, options: McpClientOptions = {}): Server {
  const server = new Server(
    { name: PRODUCT_NAME, version: productVersion() },
    { capabilities: { tools: { listChanged: true } } },
  );
  const own: Caller = { id: `mcp-${++connections}`, label: 'MCP client' };
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: runtime.dispatcher.tools(options.toolsets?.()).map(listingOf),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    own.label = server.getClientVersion()?.name ?? own.label;
    await options.beforeCall?.();
    const call = { caller: options.caller ?? own, signal, json: runtime.config.json };
    return toMcpResult(await runtime.dispatcher.dispatch(params.name, params.arguments, call));
  });
  server.onclose = () => runtime.release(own);
  return server;
}
