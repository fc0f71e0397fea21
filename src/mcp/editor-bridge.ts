import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  CallToolResultSchema,
  ListToolsRequestSchema,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';

import { windowsOn } from '../base/editor-windows';
import { ToolError, ignore, messageOf } from '../base/errors';
import { PRODUCT_NAME, productVersion } from '../base/product';
import type { Runtime } from '../runtime/runtime';
import { MAX_TIMEOUT_MS, listingOf } from '../tools/schema';
import { announceToolsChanged, servePrompts } from './prompts';
import { toMcpResult } from './server';
import { MAX_BODY_MB } from './body';
import { serveOnStdio } from './stdio-transport';
import { ENDS_WITH_STREAM } from './connection-header';

const CONNECT_TIMEOUT_MS = 10_000;

/** Our MCP client of the editor window. It connects on first use, and again after the window has reloaded. */
class WindowLink {
  private joined: Promise<Client> | undefined;

  constructor(
    private readonly server: Server,
    private readonly folder: string,
  ) {}

  client(): Promise<Client> {
    return (this.joined ??= this.join().catch((error: unknown) => {
      this.joined = undefined;
      throw error;
    }));
  }

  private async join(): Promise<Client> {
    const toolsChanged = () => announceToolsChanged(this.server);
    for (const { url, token } of await windowsOn(this.folder)) {
      // Under the real client's name, which the Activity panel shows.
      const client = new Client(this.server.getClientVersion() ?? { name: PRODUCT_NAME, version: productVersion() });
      const requestInit = { headers: { Authorization: `Bearer ${token}`, [ENDS_WITH_STREAM]: '1' } };
      try {
        await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), {
          timeout: CONNECT_TIMEOUT_MS,
        });
      } catch {
        continue;
      }
      client.setNotificationHandler(ToolListChangedNotificationSchema, toolsChanged);
      // Closing fails the calls in flight, which would otherwise wait for a window that has gone.
      client.onerror = (error) => {
        // A late reply to a cancelled call is reported here too.
        if (/unknown message ID/.test(error.message)) return;
        client.onerror = this.joined = undefined;
        void client.close();
      };
      toolsChanged();
      return client;
    }
    throw new ToolError(
      'E_DRIVER_UNAVAILABLE',
      `No VS Code window with Web Debug is open on ${this.folder}`,
      'Open that folder in VS Code and call again, or run web-debug without --editor.',
    );
  }
}

/** Serves one client on stdio from the editor window that is open on `folder`. `fallback` lists tools until there is one. */
export async function bridgeToEditor(folder: string, fallback: Runtime): Promise<void> {
  const server = new Server(
    { name: PRODUCT_NAME, version: productVersion() },
    { capabilities: { tools: { listChanged: true } } },
  );
  const link = new WindowLink(server, folder);
  let tools: { name: string }[] = fallback.dispatcher.tools().map(listingOf);
  server.setRequestHandler(ListToolsRequestSchema, async () => {
    const listed = await link
      .client()
      .then((client) => client.listTools())
      .catch(ignore);
    return { tools: (tools = listed?.tools ?? tools) };
  });
  server.setRequestHandler(CallToolRequestSchema, async (request, { signal }) => {
    try {
      const client = await link.client();
      return await client.request(request, CallToolResultSchema, { signal, timeout: 2 * MAX_TIMEOUT_MS });
    } catch (error) {
      const problem = `The VS Code window closed or reloaded during the call: ${messageOf(error)}`;
      const failure =
        error instanceof ToolError
          ? error
          : new ToolError('E_SESSION_EXPIRED', problem, 'Call navigate to start again.');
      return toMcpResult({ text: failure.message, images: [], isError: true });
    }
  });
  servePrompts(server, () => tools.map(({ name }) => name));
  // The window's server takes no more than this.
  await serveOnStdio(server, MAX_BODY_MB);
}
