import type { IncomingMessage, ServerResponse } from 'node:http';
import * as vscode from 'vscode';
import { ToolError, messageOf } from '../../base/errors';
import { Disposables } from '../../base/events';
import { McpHttpRoute } from '../../mcp/http';
import { Runtime } from '../../runtime/runtime';
import { TOOLSETS } from '../../tools/definition';
import type { CallOptions } from '../../tools/dispatcher';
import type { CommandName } from '../ids';
import type { McpAudience } from '../mcp-listener';
import { Panels } from '../panels/panels';
import { toolsetsOverMcp } from '../settings';
import type { Shell } from '../shell';
import { Addresses } from './addresses';
import { BrowserView } from './browser-view';
import { CHAT, USER } from './callers';
import { ChatTools } from './chat-tools';
import { COMMAND_ACTIONS } from './commands';
import { currentConfig } from './config';
import { Focus, NoPageError } from './focus';
import { PageValues } from './page-values';
import { showPausedLine } from './paused-line';
import { Picker } from './picker';
import { Problems } from './problems';
import { showStatus } from './status';

const { t } = vscode.l10n;

/** The engine inside one editor window, and the parts of the editor that show it. */
export class Host {
  readonly runtime: Runtime;
  readonly chatTools: ChatTools;
  readonly focus: Focus;
  readonly addresses: Addresses;
  readonly values: PageValues;
  readonly panels = new Panels(this);
  readonly picker = new Picker(this);
  private readonly mcp: McpHttpRoute;
  private readonly owned = new Disposables();

  constructor(readonly shell: Shell) {
    const runtime = (this.runtime = new Runtime(currentConfig(), shell.log));
    this.chatTools = new ChatTools(runtime.dispatcher);
    this.focus = new Focus(runtime);
    this.addresses = new Addresses(shell.context.workspaceState);
    this.values = new PageValues(runtime);
    this.mcp = new McpHttpRoute(runtime);
    const reconfigure = () => {
      runtime.config = currentConfig(runtime.config);
      this.mcp.toolsChanged();
    };
    this.owned.add(
      new BrowserView(this),
      new Problems(this),
      showPausedLine(this),
      showStatus(this),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('webDebug') && reconfigure()),
      vscode.workspace.onDidChangeWorkspaceFolders(reconfigure),
    );
  }

  serveMcp(request: IncomingMessage, response: ServerResponse, audience: McpAudience): Promise<void> {
    const toolsets = () => TOOLSETS.filter((toolset) => toolsetsOverMcp().includes(toolset));
    return this.mcp.handle(request, response, audience === 'chat' ? { caller: CHAT, toolsets } : undefined);
  }

  /** Runs a palette command. A failure is shown to the user, never thrown. */
  async runCommand(name: CommandName, argument?: unknown): Promise<void> {
    try {
      await COMMAND_ACTIONS[name](this, argument);
    } catch (error) {
      this.shell.log.warn(`${name}: ${messageOf(error)}`);
      void this.showFailure(error);
    }
  }

  /** Calls a tool for the user, who needs nobody's approval. It throws the tool's error. */
  async call(tool: string, args: object, options: Partial<CallOptions> = {}) {
    const result = await this.runtime.dispatcher.dispatch(tool, args, { ...options, caller: USER });
    if (result.isError) throw result.error;
    return result;
  }

  async navigate(where: { url: string } | { action: string }, tabId?: number): Promise<void> {
    await this.call('navigate', { ...where, tab_id: tabId });
    if ('url' in where && this.runtime.secrets.maskText(where.url) === where.url) this.addresses.remember(where.url);
  }

  async copy(text: string): Promise<void> {
    await vscode.env.clipboard.writeText(text);
    vscode.window.setStatusBarMessage(t('Copied'), 2000);
  }

  async dispose(): Promise<void> {
    this.owned.dispose();
    await Promise.all([this.mcp.close(), this.runtime.dispose()]);
  }

  private async showFailure(error: unknown): Promise<void> {
    const offers: Record<string, CommandName> = {};
    if (error instanceof NoPageError) offers[t('Open URL…')] = 'openUrl';
    else if (error instanceof ToolError && /CHROME|DRIVER/.test(error.code)) offers[t('Check Health')] = 'checkHealth';
    // A notification turns [text](command:…) into a link, and a page can choose part of an error's text.
    const message = messageOf(error).replaceAll('](', ']\u200b(');
    const chosen = offers[(await vscode.window.showErrorMessage(message, ...Object.keys(offers))) ?? ''];
    if (chosen) await this.runCommand(chosen);
  }
}
