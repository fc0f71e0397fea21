import * as vscode from 'vscode';
import { CHANNELS, type Channel } from './ids';

export const setting = (name: string): unknown => vscode.workspace.getConfiguration('webDebug').get(name);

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
