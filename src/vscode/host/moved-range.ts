import * as vscode from 'vscode';

const MAX_SEARCH_DISTANCE = 2000;

/** The line nearest to `line` that has this code, for an error of code that was built before the file was edited. */
export function presentLine(document: vscode.TextDocument | undefined, line: number, code: string | undefined): number {
  if (!document || !code) return line;
  const has = (at: number) => at >= 0 && at < document.lineCount && document.lineAt(at).text.trim() === code;
  for (let distance = 0; distance < MAX_SEARCH_DISTANCE; distance++) {
    const found = [line + distance, line - distance].find(has);
    if (found !== undefined) return found;
  }
  return line;
}

/** Where a mark that runs to the end of a line of code is after edits. Nothing if that line was deleted. */
export function movedRange(
  { start, end }: vscode.Range,
  { document, contentChanges }: vscode.TextDocumentChangeEvent,
  code?: string,
): vscode.Range | undefined {
  let [at, rewritten] = [start, false];
  // The changes of one event apply one after the other.
  for (const { range, text } of contentChanges) {
    const written = text.split('\n');
    const lastLine = range.start.line + written.length - 1;
    if (range.end.isBeforeOrEqual(at)) {
      const lastColumn = (written.length > 1 ? 0 : range.start.character) + (written.at(-1)?.length ?? 0);
      const column = range.end.line === at.line ? lastColumn + at.character - range.end.character : at.character;
      at = new vscode.Position(at.line + lastLine - range.end.line, column);
    } else if (range.start.isBeforeOrEqual(at)) {
      if (range.end.line > at.line && !text.trim()) return undefined;
      if (range.isSingleLine) at = range.start;
      else rewritten = true;
    }
  }
  // A formatter or a checkout replaces many lines at once.
  if (rewritten) at = at.with(presentLine(document, at.line, code));
  return new vscode.Range(at, at.translate(0, end.character - start.character));
}
