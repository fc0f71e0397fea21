import * as vscode from 'vscode';
import { CHANNELS, type Channel } from './ids';

const settings = () => vscode.workspace.getConfiguration('webDebug');

/** The toolsets that a workspace lists and the user's own settings leave out. They stay off. */
export function vetoedToolsets(): string[] {
  const [wanted, usersOwn] = [settings().get('toolsets'), settings().inspect('toolsets')?.globalValue];
  if (!Array.isArray(wanted) || usersOwn === undefined) return [];
  return wanted.map(String).filter((toolset) => !Array.isArray(usersOwn) || !usersOwn.includes(toolset));
}

export function setting(name: string): unknown {
  const value = settings().get(name);
  if (name !== 'toolsets' || !Array.isArray(value)) return value;
  return value.filter((toolset) => !vetoedToolsets().includes(String(toolset)));
}

export function chatChannel(): Channel {
  return CHANNELS.find((channel) => channel === setting('chat.channel')) ?? 'auto';
}

/** The enabled toolsets that chat gets through the MCP server. The manifest's `when` clauses offer the others. */
export function toolsetsOverMcp(): string[] {
  const [channel, enabled] = [chatChannel(), setting('toolsets')];
  if (channel === 'tools' || !Array.isArray(enabled)) return [];
  return enabled.map(String).filter((toolset) => channel === 'mcp' || toolset !== 'core');
}

export function workspaceRoots(): string[] {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.filter(({ uri }) => uri.scheme === 'file').map(({ uri }) => uri.fsPath);
}

export const BROWSER_TOOLS_SETTING = 'workbench.browser.enableChatTools';

/** Whether chat has VS Code's own browser tools. Only the desktop has the setting. */
export function builtInBrowserToolsOn(): boolean {
  const all = vscode.workspace.getConfiguration();
  const isKnown = all.inspect(BROWSER_TOOLS_SETTING)?.defaultValue !== undefined;
  return isKnown && all.get(BROWSER_TOOLS_SETTING) === true && !all.get('chat.disableAIFeatures');
}
