// Gives the tools to the editor's own agent. VS Code, Cursor and the other forks each take them in another way.
import * as vscode from 'vscode';
import { PRODUCT_NAME, assetPath, stateFolder } from '../base/product';
import { MCP_PROVIDER, commandId } from './ids';
import { builtInBrowserToolsOn, BROWSER_TOOLS_SETTING, toolsetsOverMcp, workspaceRoots } from './settings';
import { manifestOf, type Shell } from './shell';

const { t } = vscode.l10n;

interface CursorMcp {
  registerServer(config: {
    name: string;
    server: { command: string; args: string[]; env: Record<string, string> };
  }): void;
  unregisterServer(name: string): void;
}

/** Forks whose agent reads only its own configuration file, whatever API they inherit. By the id in `MCP_CLIENTS`. */
const FILE_ONLY_FORKS = ['windsurf', 'trae'];

function provideToChat({ context, listener }: Shell): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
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
        const listVersion = `${manifestOf(context).version}+${toolsets.join('.')}`;
        return [new vscode.McpHttpServerDefinition(PRODUCT_NAME, vscode.Uri.parse(url), headers, listVersion)];
      },
    }),
  );
}

/** Over stdio, because Cursor has been reported to drop the headers of an HTTP server, and with them the token. */
function provideToCursor(mcp: CursorMcp): vscode.Disposable {
  const register = () => {
    const root = workspaceRoots()
      .slice(0, 1)
      .flatMap((folder) => ['--root', folder]);
    const args = [assetPath('cli.js'), 'stdio', '--editor', ...root];
    const env = { ELECTRON_RUN_AS_NODE: '1', WEB_DEBUG_HOME: stateFolder() };
    mcp.registerServer({ name: PRODUCT_NAME, server: { command: process.execPath, args, env } });
  };
  const unregister = () => mcp.unregisterServer(PRODUCT_NAME);
  register();
  const moved = vscode.workspace.onDidChangeWorkspaceFolders(() => (unregister(), register()));
  return vscode.Disposable.from(moved, { dispose: unregister });
}

/** Asks once. The question counts as asked when it is shown, since most notifications are never answered. */
async function offer(state: vscode.Memento, key: string, question: string, action: string): Promise<boolean> {
  if (state.get(key)) return false;
  await state.update(key, true);
  return (await vscode.window.showInformationMessage(question, action, t('No, Thanks'))) === action;
}

async function offerConfiguration(
  { globalState, workspaceState }: vscode.ExtensionContext,
  fork: string | undefined,
): Promise<void> {
  const question = t("{0}'s agent needs an MCP entry to use Web Debug.", vscode.env.appName);
  // Trae's entry belongs to a project.
  if (fork === 'trae' && workspaceRoots().length === 0) return;
  const state = fork === 'trae' ? workspaceState : globalState;
  if (!(await offer(state, 'offeredConfiguration', question, fork ? t('Add It') : t('Copy MCP Configuration')))) return;
  await vscode.commands.executeCommand(commandId(fork ? 'addToAgent' : 'copyMcpConfiguration'), fork);
}

async function offerToReplaceBrowserTools({ globalState }: vscode.ExtensionContext): Promise<void> {
  if (!builtInBrowserToolsOn()) return;
  const question = t(
    "Copilot may choose VS Code's own browser tools over Web Debug's, which lead to your source lines. Turn the built-in ones off?",
  );
  if (!(await offer(globalState, 'offeredBrowserTools', question, t('Turn Off')))) return;
  await vscode.workspace.getConfiguration().update(BROWSER_TOOLS_SETTING, false, vscode.ConfigurationTarget.Global);
}

export function connectAgent(shell: Shell): vscode.Disposable {
  // Cursor has VS Code's function too, but it does nothing there.
  const { cursor } = vscode as { cursor?: { mcp?: CursorMcp } };
  if (cursor?.mcp?.registerServer) return provideToCursor(cursor.mcp);

  const report = (error: Error) => void vscode.window.showErrorMessage(error.message);
  const { uriScheme } = vscode.env;
  const fork = FILE_ONLY_FORKS.find((id) => uriScheme.startsWith(id));
  const hasProvider = typeof vscode.lm?.registerMcpServerDefinitionProvider === 'function';
  if (fork || !hasProvider || uriScheme === 'cursor') offerConfiguration(shell.context, fork).catch(report);
  else offerToReplaceBrowserTools(shell.context).catch(report);
  return hasProvider ? provideToChat(shell) : vscode.Disposable.from();
}
