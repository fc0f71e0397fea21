import type { IncomingMessage, ServerResponse } from 'node:http';
import * as vscode from 'vscode';
import { Disposables } from '../../base/events';
import { PageValues } from '../../devtools/page-values';
import { McpHttpRoute } from '../../mcp/http';
import { Runtime } from '../../runtime/runtime';
import { TOOLSETS } from '../../tools/definition';
import type { RunFlows } from '../flow-tests';
import type { McpAudience } from '../mcp-listener';
import type { PanelServices } from '../../panels/context';
import { Panels } from '../panels/panels';
import { toolsetsOverMcp } from '../settings';
import type { Shell } from '../shell';
import { Addresses } from './addresses';
import { BrowserView } from './browser-view';
import { CHAT } from '../../panels/callers';
import { ChatTools } from './chat-tools';
import { Commands } from './commands';
import { currentConfig } from './config';
import { flowRuns } from './flow-runs';
import { Focus } from '../../panels/focus';
import { InlineValues } from './inline-values';
import { showPausedLine } from './paused-line';
import { Picker } from '../../panels/picker';
import { setTranslations } from '../../panels/text';
import { Problems } from './problems';
import { ServerAccess } from './server-access';
import { ServersView } from './servers-view';
import { showStatus } from './status';
import { UserTools } from '../../panels/user-tools';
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
  private readonly owned = new Disposables();

  constructor({ context, log, status, listener, terminals, flowTests }: Shell) {
    setTranslations(vscode.l10n.bundle ?? {});
    const runtime = (this.runtime = new Runtime(currentConfig(), log));
    const focus = new Focus(runtime);
    const addresses = new Addresses(context.workspaceState);
    const tools = new UserTools(runtime, addresses);
    const values = new PageValues(runtime.browsers.tabAttached, runtime.monitors, runtime.secrets);
    const panels = new Panels(context.extensionUri, (kind, panel) => connectPanel(services, kind, panel));
    const picker = new Picker(runtime, focus, tools);
    const why = new WhyView(tools, panels);
    const servers = new ServerAccess(runtime, context.workspaceState);
    terminals.connect((source) => runtime.outputs.follow(source));
    const host = editorHost(
      panels,
      (tab, question) => why.ask(tab, question),
      (name, tabId) => this.commands.run(name, tabId),
    );
    const commands = new Commands({
      runtime,
      focus,
      tools,
      panels,
      host,
      picker,
      why,
      addresses,
      servers,
      listener,
      log,
    });
    const services: PanelServices = { runtime, focus, tools, picker, values, host, log };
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
      new BrowserView(runtime, focus),
      new ServersView(runtime),
      why,
      new InlineValues(runtime, focus),
      new Problems(runtime, focus),
      showPausedLine(focus, panels),
      runtime.calls.completed.on(({ tool }) => tool === 'flow' && void flowTests.refresh()),
      showStatus(status, runtime, focus),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('webDebug') && reconfigure()),
      vscode.workspace.onDidChangeWorkspaceFolders(reconfigure),
    );
  }

  serveMcp(request: IncomingMessage, response: ServerResponse, audience: McpAudience): Promise<void> {
    const toolsets = () => TOOLSETS.filter((toolset) => toolsetsOverMcp().includes(toolset));
    const chat = { caller: CHAT, toolsets, dispatch: this.chatTools.dispatchFromMcp };
    return this.mcp.handle(request, response, audience === 'chat' ? chat : undefined);
  }

  async dispose(): Promise<void> {
    this.owned.dispose();
    await Promise.all([this.mcp.close(), this.runtime.dispose()]);
  }
}
