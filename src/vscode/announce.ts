import * as vscode from 'vscode';
import { registerWindow } from '../base/editor-windows';
import { messageOf } from '../base/errors';
import { Disposables } from '../base/events';
import { BROWSER_TOOLS_SETTING, builtInBrowserToolsOn, workspaceRoots } from './settings';
import type { Shell } from './shell';

/** Lets `web-debug stdio --editor` find this window by its folders. */
export function announceWindow({ listener, log }: Shell): vscode.Disposable {
  const record = new Disposables();
  const write = (endpoint: { url: string; token: string }) => {
    record.dispose();
    record.add(registerWindow({ ...endpoint, roots: workspaceRoots(), builtInBrowserTools: builtInBrowserToolsOn() }));
  };
  const announce = () =>
    void listener
      .endpoint('outside')
      .then(write, (error) => log.error(`The MCP server did not start: ${messageOf(error)}`));
  announce();
  return vscode.Disposable.from(
    record,
    vscode.workspace.onDidChangeWorkspaceFolders(announce),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration(BROWSER_TOOLS_SETTING) && announce(),
    ),
  );
}
