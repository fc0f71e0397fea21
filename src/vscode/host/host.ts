import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import * as vscode from 'vscode';
import { Disposables } from '../../base/events';
import { McpHttpRoute } from '../../mcp/http';
import { servePlain } from '../../mcp/plain';
import { Runtime } from '../../runtime/runtime';
import { TOOLSETS } from '../../tools/definition';
import type { RunFlows } from '../flow-tests';
import { PLAIN_ROUTE, routeOf, type McpAudience } from '../mcp-listener';
import { Panels } from '../panels/panels';
import { toolsetsOverMcp } from '../settings';
import type { Shell } from '../shell';
import { Addresses } from './addresses';
import { BrowserView } from './browser-view';
import { CHAT } from '../../panels/callers';
import { GalleryStore } from '../../panels/gallery-store';
import { PanelSockets } from '../../panels/page/sockets';
import { sharedServices } from '../../panels/services';
import { ChatTools } from './chat-tools';
import { Commands } from './commands';
import { currentConfig } from './config';
import { flowRuns } from './flow-runs';
import { InlineValues } from './inline-values';
import { showPausedLine } from './paused-line';
import { setTranslations } from '../../panels/text';
import { Problems } from './problems';
import { ServerAccess } from './server-access';
import { ServersView } from './servers-view';
import { offerOwnBrowser } from './sign-in-offer';
import { showStatus } from './status';
import { connectPanel, editorHost } from '../panels/editor-host';
import { WhyView } from './why';

/** Builds and owns one window's engine and the editor parts that show it. Each part is given what it needs. */
export class Host {
  readonly chatTools: ChatTools;
  readonly commands: Commands;
  readonly panels: Panels;
  readonly runFlows: RunFlows;
  private readonly runtime: Runtime;
  private readonly mcp: McpHttpRoute;
  private readonly sockets: PanelSockets;
  private readonly screenshots: GalleryStore;
  private readonly owned = new Disposables();

  constructor({ context, log, status, listener, terminals, flowTests }: Shell) {
    setTranslations(vscode.l10n.bundle ?? {});
    const runtime = (this.runtime = new Runtime(currentConfig(), log));
    const addresses = new Addresses(context.workspaceState);
    const services = sharedServices(runtime, addresses);
    const { focus, tools } = services;
    const panels = new Panels(context.extensionUri, (kind, panel) => connectPanel({ ...services, host }, kind, panel));
    const why = new WhyView(tools, panels);
    const servers = new ServerAccess(runtime, context.workspaceState);
    terminals.connect((source) => runtime.outputs.follow(source));
    const host = editorHost(
      panels,
      (tab, question) => why.ask(tab, question),
      (name, tabId) => this.commands.run(name, tabId),
    );
    const commands = new Commands({ ...services, panels, host, why, addresses, servers, listener, log });
    this.screenshots = new GalleryStore(runtime.gallery, runtime.home, runtime.roots()[0], log);
    this.sockets = new PanelSockets(services);
    this.panels = panels;
    this.commands = commands;
    this.runFlows = flowRuns(runtime);
    this.chatTools = new ChatTools(runtime.dispatcher);
    this.mcp = new McpHttpRoute(runtime);
    const reconfigure = () => {
      runtime.config = currentConfig(runtime.config);
      this.mcp.toolsChanged();
    };
    this.owned.add(
      this.sockets,
      this.screenshots,
      new BrowserView(runtime, focus),
      new ServersView(runtime),
      why,
      new InlineValues(runtime, focus),
      new Problems(runtime, focus),
      showPausedLine(focus, panels),
      runtime.calls.completed.on(({ tool }) => tool === 'flow' && void flowTests.refresh()),
      offerOwnBrowser(runtime.browsers),
      showStatus(status, runtime, focus),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('webDebug') && reconfigure()),
      vscode.workspace.onDidChangeWorkspaceFolders(reconfigure),
    );
  }

  serveMcp(request: IncomingMessage, response: ServerResponse, audience: McpAudience): Promise<void> {
    if (routeOf(request) === PLAIN_ROUTE) return servePlain(this.runtime, request, response);
    const toolsets = () => TOOLSETS.filter((toolset) => toolsetsOverMcp().includes(toolset));
    const chat = { caller: CHAT, toolsets, dispatch: this.chatTools.dispatchFromMcp };
    return this.mcp.handle(request, response, audience === 'chat' ? chat : undefined);
  }

  servePanels(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    this.sockets.accept(request, stream, head);
  }

  async dispose(): Promise<void> {
    this.owned.dispose();
    await Promise.all([this.mcp.close(), this.screenshots.flush(), this.runtime.dispose()]);
  }
}
