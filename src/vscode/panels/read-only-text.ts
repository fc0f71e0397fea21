import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/**
 * Shows text in a tab, coloured by its name's extension. An untitled document would ask to be saved, and the editor
 * would back it up to disk, secrets and all.
 */
export async function showReadOnly(
  { name, text }: { name: string; text: string },
  viewColumn: vscode.ViewColumn,
): Promise<void> {
  const uri = vscode.Uri.from({ scheme: `web-debug-${randomUUID()}`, path: `/${name}` });
  const provider = vscode.workspace.registerTextDocumentContentProvider(uri.scheme, {
    provideTextDocumentContent: () => text,
  });
  const closing = vscode.workspace.onDidCloseTextDocument((document) => {
    // A change of language closes a document and opens it again.
    if (document.uri.scheme === uri.scheme && document.isClosed) vscode.Disposable.from(provider, closing).dispose();
  });
  await vscode.window.showTextDocument(uri, { viewColumn, preview: false });
}
