import type * as vscode from 'vscode';
import type { FlowTests } from './flow-tests';
import type { McpListener } from './mcp-listener';
import type { ServerTerminals } from './terminals';

/** What exists from activation on, and is handed to the engine when that loads. */
export interface Shell {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  status: vscode.StatusBarItem;
  listener: McpListener;
  terminals: ServerTerminals;
  flowTests: FlowTests;
}

export const manifestOf = ({ extension }: vscode.ExtensionContext) =>
  extension.packageJSON as { version: string; contributes: { languageModelTools: { name: string }[] } };
