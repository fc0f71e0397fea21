import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { PathGuard } from '../../tools/paths';
import { workspaceRoots } from '../settings';

export function chooseFile(name: string, extension: string): Thenable<vscode.Uri | undefined> {
  const defaultUri = vscode.Uri.file(path.join(workspaceRoots()[0] ?? os.homedir(), `${name}.${extension}`));
  return vscode.window.showSaveDialog({ defaultUri, filters: { [extension.toUpperCase()]: [extension] } });
}

/** The file, if it exists and lies in the workspace once links are resolved. A page's source map can name any path. */
export function workspaceFile(file: string): vscode.Uri | undefined {
  const roots = workspaceRoots();
  if (!roots[0]) return undefined;
  const guard = new PathGuard(roots, roots[0]);
  try {
    guard.existingFile(file);
    return vscode.Uri.file(guard.absolute(file));
  } catch {
    return undefined;
  }
}

/** Lines and columns count from 1. */
export async function openSource(
  { file, line, column }: { file: string; line: number; column: number },
  options: vscode.TextDocumentShowOptions,
): Promise<vscode.TextEditor> {
  const uri = workspaceFile(file);
  if (!uri) throw new Error(vscode.l10n.t('{0} is not a file of this workspace.', file));
  const position = new vscode.Position(Math.max(0, line - 1), Math.max(0, column - 1));
  return vscode.window.showTextDocument(uri, { ...options, selection: new vscode.Range(position, position) });
}
