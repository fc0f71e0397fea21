// Activation only registers things. Whatever does work is in engine.js, which loads on first use.
import { createRequire } from 'node:module';
import * as vscode from 'vscode';
import { PRODUCT_NAME } from '../base/product';
import { PANELS } from '../protocol/panels';
import { announceWindow } from './announce';
import { showFlowsAsTests } from './flow-tests';
import type { Host } from './host/host';
import { COMMANDS, MCP_PROVIDER, TOOL_PREFIX, VETOED_CONTEXT, commandId, viewType, type CommandName } from './ids';
import { McpListener } from './mcp-listener';
import { toolsetsOverMcp, vetoedToolsets } from './settings';
import { manifestOf, type Shell } from './shell';
import { ServerTerminals } from './terminals';

let loaded: Host | undefined;

function registerMcpProvider(listener: McpListener, version: string): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  return [
    changed,
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (['chat.channel', 'toolsets'].some((name) => event.affectsConfiguration(`webDebug.${name}`))) changed.fire();
    }),
    vscode.lm.registerMcpServerDefinitionProvider(MCP_PROVIDER, {
      onDidChangeMcpServerDefinitions: changed.event,
      async provideMcpServerDefinitions() {
        const toolsets = toolsetsOverMcp();
        if (toolsets.length === 0) return [];
        const { url, token } = await listener.endpoint('chat');
        const headers = { Authorization: `Bearer ${token}` };
        // VS Code keeps a server's tool list until its version changes.
        const listVersion = `${version}+${toolsets.join('.')}`;
        return [new vscode.McpHttpServerDefinition(PRODUCT_NAME, vscode.Uri.parse(url), headers, listVersion)];
      },
    }),
  ];
}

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

export function activate(context: vscode.ExtensionContext): void {
  const manifest = manifestOf(context);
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

    ...registerMcpProvider(shell.listener, manifest.version),
    ...manifest.contributes.languageModelTools.map(({ name }) => {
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

  const address = process.env.WEB_DEBUG_OPEN_URL;
  if (address) {
    void host()
      .commands.run('showPanels')
      .then(() => host().commands.run('openUrl', address));
  }
}

export function deactivate(): Promise<void> | undefined {
  return loaded?.dispose();
}
