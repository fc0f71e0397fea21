// Activation only registers things. Whatever does work is in engine.js, which loads on first use.
import { createRequire } from 'node:module';
import * as vscode from 'vscode';
import { PANELS } from '../protocol/panels';
import { connectAgent } from './agents';
import { announceWindow } from './announce';
import { showFlowsAsTests } from './flow-tests';
import type { Host } from './host/host';
import { COMMANDS, TOOL_PREFIX, VETOED_CONTEXT, commandId, viewType, type CommandName } from './ids';
import { McpListener } from './mcp-listener';
import { vetoedToolsets } from './settings';
import { manifestOf, type Shell } from './shell';
import { ServerTerminals } from './terminals';

const FIRST_PAGE_KEY = 'openedFirstPageOf';

let loaded: Host | undefined;

/** A `when` clause sees only the workspace's value of a setting. */
function hideVetoedTools(): vscode.Disposable {
  const update = () => void vscode.commands.executeCommand('setContext', VETOED_CONTEXT, vetoedToolsets().join());
  update();
  return vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('webDebug') && update());
}

function createStatusItem(): vscode.StatusBarItem {
  const status = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right, 50);
  status.name = 'Web Debug';
  status.text = '$(globe) Web Debug';
  status.tooltip = vscode.l10n.t('Open URL…');
  status.command = commandId('openUrl');
  status.show();
  return status;
}

/** For `npm start`. The variables outlast a reload of the window, after which the user's own page must stay. */
async function openFirstPage({ workspaceState }: vscode.ExtensionContext, host: () => Host): Promise<void> {
  const { WEB_DEBUG_OPEN_URL: address, WEB_DEBUG_OPEN_FILE: file, WEB_DEBUG_START_ID: id } = process.env;
  if (!address || (id && workspaceState.get(FIRST_PAGE_KEY) === id)) return;
  await workspaceState.update(FIRST_PAGE_KEY, id);
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  if (file && folder) await vscode.commands.executeCommand('vscode.open', vscode.Uri.joinPath(folder, file));
  await host().commands.run('showPanels');
  await host().commands.run('openUrl', address);
}

export function activate(context: vscode.ExtensionContext): void {
  // A fork may lack this API.
  const chatTools =
    typeof vscode.lm?.registerTool === 'function' ? manifestOf(context).contributes.languageModelTools : [];
  const host = (): Host => {
    const file = context.asAbsolutePath('dist/engine.js');
    return (loaded ??= new (createRequire(file)(file) as { Host: typeof Host }).Host(shell));
  };
  const log = vscode.window.createOutputChannel('Web Debug', { log: true });
  const shell: Shell = {
    context,
    log,
    terminals: new ServerTerminals(log),
    status: createStatusItem(),
    flowTests: showFlowsAsTests((run, flows, token) => host().runFlows(run, flows, token)),
    listener: new McpListener(
      (request, response, audience) => host().serveMcp(request, response, audience),
      (request, stream, head) => host().servePanels(request, stream, head),
    ),
  };

  context.subscriptions.push(
    shell.log,
    shell.status,
    shell.listener,
    shell.terminals,
    shell.flowTests,
    announceWindow(shell),
    hideVetoedTools(),

    connectAgent(shell),
    ...chatTools.map(({ name }) => {
      const tool = name.slice(TOOL_PREFIX.length);
      return vscode.lm.registerTool(name, {
        prepareInvocation: ({ input }) => host().chatTools.prepare(tool, input),
        invoke: ({ input }, token) => host().chatTools.invoke(tool, input, token),
      });
    }),
    ...(Object.keys(COMMANDS) as CommandName[]).map((name) =>
      vscode.commands.registerCommand(commandId(name), (argument?: unknown) => host().commands.run(name, argument)),
    ),
    ...PANELS.map((kind) =>
      vscode.window.registerWebviewPanelSerializer(viewType(kind), {
        deserializeWebviewPanel: (panel) => Promise.resolve(host().panels.adopt(kind, panel)),
      }),
    ),
  );

  void openFirstPage(context, host);
}

export function deactivate(): Promise<void> | undefined {
  return loaded?.dispose();
}
