import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Implementation, Server, Tool as ListedTool } from '@modelcontextprotocol/server';
import { windowsOn, windowsWithoutFolder } from '../base/editor-windows';
import { ToolError, ignore, messageOf } from '../base/errors';
import { PRODUCT_NAME, productVersion } from '../base/product';
import type { Runtime } from '../runtime/runtime';
import { MAX_TIMEOUT_MS, listingOf } from '../tools/schema';
import { announceToolsChanged, servePrompts } from './prompts';
import { ClientRoots } from './roots';
import { clientOf, newServer, toMcpResult } from './server';
import { MAX_BODY_MB } from './body';
import { serveOnStdio } from './stdio-transport';
import { ENDS_WITH_STREAM } from './connection-header';

const CONNECT_TIMEOUT_MS = 10_000;

/** Our MCP client of the editor window. It connects on first use, and again after the window has reloaded. */
class WindowLink {
  private joined: Promise<Client> | undefined;

  constructor(
    private readonly server: Server,
    private folder: string | undefined,
  ) {}

  moveTo(folder: string | undefined): void {
    if (folder === this.folder) return;
    this.joined?.then((client) => client.close()).catch(ignore);
    this.joined = undefined;
    this.folder = folder;
  }

  client(identity?: Implementation): Promise<Client> {
    const joining = (this.joined ??= this.join(identity));
    joining.catch(() => this.joined === joining && (this.joined = undefined));
    return joining;
  }

  private async join(identity: Implementation = { name: PRODUCT_NAME, version: productVersion() }): Promise<Client> {
    const { folder } = this;
    const toolsChanged = () => announceToolsChanged(this.server);
    for (const { url, token } of await (folder ? windowsOn(folder) : windowsWithoutFolder())) {
      // Under the real client's name, which the Activity panel shows.
      const client = new Client(identity);
      const requestInit = { headers: { Authorization: `Bearer ${token}`, [ENDS_WITH_STREAM]: '1' } };
      try {
        await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), {
          timeout: CONNECT_TIMEOUT_MS,
        });
      } catch {
        continue;
      }
      client.setNotificationHandler('notifications/tools/list_changed', toolsChanged);
      // Closing fails the calls in flight, which would otherwise wait for a window that has gone.
      client.onerror = (error) => {
        // A late reply to a cancelled call is reported here too.
        if (/unknown message ID/.test(error.message)) return;
        client.onerror = undefined;
        if (this.folder === folder) this.joined = undefined;
        void client.close();
      };
      toolsChanged();
      return client;
    }
    throw new ToolError(
      'E_DRIVER_UNAVAILABLE',
      `No VS Code window with Web Debug is open on ${folder ?? `${process.cwd()}, and the client named no project`}`,
      folder
        ? 'Open that folder in VS Code and call again, or run web-debug without --editor.'
        : "Add --root and the project's folder to this server's arguments.",
    );
  }
}

function createBridge(fallback: Runtime, followRoots: boolean): Server {
  const server = newServer();
  const clientRoots = followRoots ? new ClientRoots(server, fallback.log) : undefined;
  const link = new WindowLink(server, fallback.config.roots[0]);
  let tools = fallback.dispatcher.tools().map(listingOf) as ListedTool[];
  server.setRequestHandler('tools/list', async (_request, context) => {
    const listed = await link
      .client(clientOf(server, context))
      .then((client) => client.listTools())
      .catch(ignore);
    return { tools: (tools = listed?.tools ?? tools) };
  });
  server.setRequestHandler('tools/call', ({ params }, context) => {
    const forward = async (roots?: string[]) => {
      try {
        if (roots) link.moveTo(roots[0]);
        const client = await link.client(clientOf(server, context));
        const request = { method: 'tools/call', params: { name: params.name, arguments: params.arguments } } as const;
        return await client.request(request, { signal: context.mcpReq.signal, timeout: 2 * MAX_TIMEOUT_MS });
      } catch (error) {
        const problem = `The VS Code window closed or reloaded during the call: ${messageOf(error)}`;
        const failure =
          error instanceof ToolError
            ? error
            : new ToolError('E_SESSION_EXPIRED', problem, 'Call navigate to start again.');
        return toMcpResult({ text: failure.message, images: [], isError: true });
      }
    };
    return clientRoots ? clientRoots.use(context, forward) : forward();
  });
  servePrompts(server, () => tools.map(({ name }) => name));
  return server;
}

/**
 * Serves one client on stdio from the editor window that is open on the first root. `fallback` lists tools until there is
 * one. With `followRoots`, the client's roots choose the window where the working folder cannot.
 */
export function bridgeToEditor(fallback: Runtime, { followRoots }: { followRoots: boolean }): Promise<void> {
  // The window's server takes no more than this.
  return serveOnStdio(() => createBridge(fallback, followRoots && fallback.config.roots.length === 0), MAX_BODY_MB);
}
