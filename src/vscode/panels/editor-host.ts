import path from 'node:path';
import * as vscode from 'vscode';
import { PanelConnection } from '../../panels/connection';
import type { PanelServices } from '../../panels/context';
import type { PanelHost } from '../../panels/host';
import { PANEL_COMMANDS, type PanelCommand, type PanelKind } from '../../protocol/panels';
import { askChat } from '../host/chat';
import { copyText } from '../host/clipboard';
import { chooseFile, openSource } from '../host/files';
import { withoutLinks } from '../host/notifications';
import { showReadOnly } from './read-only-text';
import type { Panels } from './panels';

/** What the panels' backends get from the editor. */
export function editorHost(
  panels: Panels,
  why: PanelHost['why'],
  run: (command: PanelCommand, tabId?: number) => Promise<void>,
): PanelHost {
  return {
    why,
    askChat,
    copy: copyText,
    notify: (message) => void vscode.window.showInformationMessage(withoutLinks(message)),
    showPanel: (kind) => void panels.show(kind),
    async openSource(place, options) {
      await openSource(place, { ...options, viewColumn: panels.columnForCode() });
    },
    openText: (shown) => showReadOnly(shown, panels.columnForCode()),
    async saveFile(suggestion, content) {
      const { name, ext } = path.parse(suggestion);
      const file = await chooseFile(name, ext.slice(1));
      if (file) await vscode.workspace.fs.writeFile(file, typeof content === 'string' ? Buffer.from(content) : content);
      return file?.fsPath;
    },
    async chooseFiles(canSelectMany) {
      const defaultUri = vscode.workspace.workspaceFolders?.[0]?.uri;
      return (await vscode.window.showOpenDialog({ canSelectMany, defaultUri }))?.map(({ fsPath }) => fsPath);
    },
    commands: Object.fromEntries(PANEL_COMMANDS.map((name) => [name, (tabId?: number) => run(name, tabId)])),
  };
}

export function connectPanel(services: PanelServices, kind: PanelKind, panel: vscode.WebviewPanel): void {
  const { webview } = panel;
  const connection = new PanelConnection(services, kind, (message) => void webview.postMessage(message), panel.visible);
  webview.onDidReceiveMessage((message: unknown) => connection.receive(message));
  panel.onDidChangeViewState(() => connection.setVisible(panel.visible));
  panel.onDidDispose(() => connection.dispose());
}
