import * as vscode from 'vscode';
import { SerialQueue } from '../../base/async';
import { Disposables } from '../../base/events';
import { clip } from '../../base/text';
import type { TabHistory } from '../../monitors/history';
import type { MessageRecord, SourceFrame } from '../../protocol/monitor';
import type { ServerRecord } from '../../protocol/server';
import type { Runtime } from '../../runtime/runtime';
import { commandId } from '../ids';
import { setting } from '../settings';
import { workspaceFile } from './files';
import { movedRange, presentLine } from './moved-range';
import type { Focus } from '../../panels/focus';
import { questionAboutMessage, questionAboutServer } from '../../panels/questions';
import { throttled } from '../../panels/throttle';

const SOURCE = 'Web Debug';
const MAX_PER_TAB = 100;
const MAX_FAILED_REQUESTS = 20;

interface Problem {
  uri: vscode.Uri;
  diagnostic: vscode.Diagnostic;
  question: string;
  /** Its line, as it was built. */
  code?: string;
  /** Its code has been deleted since. */
  deleted?: boolean;
}

/** From the frame's column to the end of its line; the editor cuts the range to the line's length. */
function rangeOf(frame: SourceFrame, uri: vscode.Uri): vscode.Range {
  const document = vscode.workspace.textDocuments.find(
    (one) => one.uri.fsPath === uri.fsPath && one.uri.scheme === 'file',
  );
  const line = presentLine(document, Math.max(0, frame.line - 1), frame.code);
  return new vscode.Range(line, Math.max(0, frame.column - 1), line, frame.column + 1000);
}

/** Shows the errors of each tab's present page, and the servers' since then, on their source lines, and offers to have them fixed. */
export class Problems extends Disposables implements vscode.CodeActionProvider {
  private readonly collection = vscode.languages.createDiagnosticCollection('web-debug');
  private readonly described = new WeakMap<MessageRecord | ServerRecord, Problem>();
  private readonly updates = new SerialQueue();
  /** With the duplicates that are not shown, and may be later. */
  private known: Problem[] = [];
  private shown: Problem[] = [];
  private queued = false;
  private moved = false;

  constructor(
    private readonly runtime: Runtime,
    focus: Focus,
  ) {
    super();
    const update = throttled(250, () => {
      if (this.queued) return;
      this.queued = true;
      void this.updates.run(() => this.update());
    });
    this.add(
      this.collection,
      runtime.monitors.changed.on(update),
      runtime.servers.log.changed.on(update),
      focus.changed.on(update),
      vscode.workspace.onDidChangeConfiguration(update),
      vscode.workspace.onDidChangeTextDocument((event) => this.follow(event) && update()),
      vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, this, {
        providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
      }),
    );
  }

  provideCodeActions({ uri }: vscode.TextDocument, range: vscode.Range): vscode.CodeAction[] {
    return this.shown
      .filter((problem) => problem.uri.fsPath === uri.fsPath)
      .filter(({ diagnostic: { range: at } }) => at.start.line >= range.start.line && at.start.line <= range.end.line)
      .map(({ diagnostic, question }) => {
        const action = new vscode.CodeAction(vscode.l10n.t('Fix with Copilot'), vscode.CodeActionKind.QuickFix);
        action.diagnostics = [diagnostic];
        action.command = { command: commandId('askCopilot'), title: action.title, arguments: [question] };
        return action;
      });
  }

  /** The editor moves only the marks that it has drawn, and publishing any problem sets all of them again. */
  private follow(edit: vscode.TextDocumentChangeEvent): boolean {
    const { uri } = edit.document;
    const isEdited = (other: vscode.Uri) => other.fsPath === uri.fsPath && other.scheme === uri.scheme;
    for (const problem of this.known) {
      const { diagnostic } = problem;
      for (const { location } of diagnostic.relatedInformation ?? [])
        if (isEdited(location.uri)) location.range = movedRange(location.range, edit) ?? location.range;
      if (!isEdited(problem.uri)) continue;
      const moved = movedRange(diagnostic.range, edit, problem.code);
      if (moved?.start.line !== diagnostic.range.start.line) this.moved = true;
      if (moved) diagnostic.range = moved;
      else problem.deleted = true;
    }
    return this.moved;
  }

  private async update(): Promise<void> {
    this.queued = false;
    const { monitors } = this.runtime;
    const tabs = setting('problems.enabled') ? monitors.tabs().filter((tab) => !tab.closed) : [];
    const histories = tabs.flatMap(({ tabId }) => monitors.history(tabId) ?? []);
    const errors = [
      ...histories.flatMap((history) => history.errors(history.pageStart).slice(0, MAX_PER_TAB)),
      ...this.serverErrors(histories),
    ];
    this.known = (await Promise.all(errors.map((error) => this.describe(error)))).filter((problem) => !!problem);
    const keyOf = ({ uri, diagnostic }: Problem) =>
      `${uri.fsPath}:${diagnostic.range.start.line} ${diagnostic.message}`;
    const problems = [
      ...new Map(this.known.filter(({ deleted }) => !deleted).map((problem) => [keyOf(problem), problem])).values(),
    ];
    const isSame = problems.length === this.shown.length && problems.every((one, index) => one === this.shown[index]);
    if (isSame && !this.moved) return;
    [this.shown, this.moved] = [problems, false];
    this.collection.clear();
    this.collection.set(problems.map(({ uri, diagnostic }): [vscode.Uri, vscode.Diagnostic[]] => [uri, [diagnostic]]));
  }

  /** Those since the last page load. An exception that the user's code caught counts only if its request failed. */
  private serverErrors(histories: TabHistory[]): ServerRecord[] {
    const { servers } = this.runtime;
    const newest = histories.toSorted((a, b) => a.pageStart - b.pageStart).at(-1);
    if (!newest) return [];
    const loaded = newest.request(newest.pageStart)?.time ?? 0;
    const errors = servers.log
      .records(newest.pageStart)
      .filter(({ level, frames, time }) => level === 'error' && frames.length > 0 && time >= loaded)
      .slice(-MAX_PER_TAB);
    if (!errors.some(({ handled }) => handled)) return errors;
    const failed = histories.flatMap((history) => history.requests(history.pageStart - 1)).filter((one) => one.failed);
    const ofFailed = new Set(failed.slice(-MAX_FAILED_REQUESTS).flatMap((request) => servers.recordsOf(request)));
    return errors.filter((error) => !error.handled || ofFailed.has(error));
  }

  private async describe(record: MessageRecord | ServerRecord): Promise<Problem | undefined> {
    if (this.described.has(record)) return this.described.get(record);
    const { monitors, secrets } = this.runtime;
    const frames = 'server' in record ? record.frames : await monitors.resolve(record);
    const [top, ...callers] = frames.flatMap((frame) => {
      const uri = frame.file && !frame.library && workspaceFile(frame.file);
      return uri ? [{ frame, uri }] : [];
    });
    if (!top) return undefined;
    const diagnostic = new vscode.Diagnostic(rangeOf(top.frame, top.uri), clip(secrets.maskText(record.text), 500));
    diagnostic.source = SOURCE;
    if ('server' in record) diagnostic.code = vscode.l10n.t('Server');
    diagnostic.relatedInformation = callers.slice(0, 5).map(({ frame, uri }) => ({
      location: new vscode.Location(uri, rangeOf(frame, uri)),
      message: frame.name ?? '(anonymous)',
    }));
    const masked = { ...record, text: diagnostic.message };
    const question =
      'server' in masked ? questionAboutServer(masked, top.frame) : questionAboutMessage(masked, top.frame);
    this.described.set(record, { uri: top.uri, diagnostic, question, code: top.frame.code });
    return this.described.get(record);
  }
}
