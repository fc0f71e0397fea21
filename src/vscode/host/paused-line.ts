import * as vscode from 'vscode';
import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import type { Tab } from '../../browser/tab';
import { pausedAt } from '../../devtools/debugger/pause';
import type { SourceFrame } from '../../protocol/monitor';
import type { Panels } from '../panels/panels';
import { openSource, workspaceFile } from './files';
import type { Focus } from '../../panels/focus';
import type { UserTools } from '../../panels/user-tools';

/** Shows the line at which an agent's debugger has paused the followed tab, as the editor's own debugger would. */
export function showPausedLine(focus: Focus, panels: Panels): Disposables {
  const decoration = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor('editor.stackFrameHighlightBackground'),
    after: {
      contentText: vscode.l10n.t('Paused by Web Debug'),
      color: new vscode.ThemeColor('editorCodeLens.foreground'),
      margin: '0 0 0 2em',
    },
  });
  let frame: SourceFrame | undefined;
  const decorate = () => {
    const file = frame?.file && workspaceFile(frame.file)?.fsPath;
    const line = Math.max(0, (frame?.line ?? 1) - 1);
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(
        decoration,
        editor.document.uri.fsPath === file ? [new vscode.Range(line, 0, line, 0)] : [],
      );
    }
  };
  const update = () => {
    const tab = focus.openTab();
    const now = tab && pausedAt(tab);
    if (now === frame) return;
    frame = now;
    decorate();
    // The user may be typing in chat, so the focus stays where it is.
    const place = { viewColumn: panels.columnForCode(), preserveFocus: true, preview: true };
    if (now?.file) openSource({ ...now, file: now.file }, place).catch(ignore);
  };
  const owned = new Disposables();
  owned.add(decoration, focus.changed.on(update), vscode.window.onDidChangeVisibleTextEditors(decorate));
  return owned;
}

/** Lets a paused page run on, whichever debugger holds it. */
export async function resumePage(tools: UserTools, tab: Tab): Promise<void> {
  if (tab.pause && !pausedAt(tab) && vscode.debug.activeDebugSession) {
    await vscode.commands.executeCommand('workbench.action.debug.continue');
  } else await tools.call('debug', { action: 'resume', tab_id: tab.id });
}
