import * as vscode from 'vscode';
import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import { MASK } from '../../base/secrets';
import { clip } from '../../base/text';
import { recordingOf, type OpenRecording } from '../../flows/trace/open-recording';
import type { Runtime } from '../../runtime/runtime';
import type { LineValues } from '../../trace/reader';
import { valuesText } from '../../trace/trail';
import { commandId } from '../ids';
import { workspaceFile } from './files';
import type { Focus } from '../../panels/focus';

const { t } = vscode.l10n;
/** Nothing announces that a page has run more code. */
const POLL_MS = 700;
/** Reading runs in the page, so one that never rests is read only a small part of the time. */
const REST_FACTOR = 8;
const MAX_TEXT_LENGTH = 100;

type FileValues = Awaited<ReturnType<OpenRecording['valuesIn']>>;

/** An operand that has the line's own value says nothing more. */
function passText({ value, values }: LineValues): string {
  const operands = valuesText({ values });
  const isRepeat = values.length === 1 && values[0]?.value === value;
  return [!isRepeat && value && `= ${value}`, operands].filter(Boolean).join('   ');
}

function decorationsIn(document: vscode.TextDocument, found: FileValues): vscode.DecorationOptions[] {
  return found.flatMap(({ count, passes }) => {
    const last = passes.at(-1);
    if (!last || last.line > document.lineCount || !passText(last)) return [];
    const { text, range } = document.lineAt(last.line - 1);
    // The line has been edited or moved since it ran.
    const parts = (last.code ?? '').split(MASK).flatMap((part) => part.split('…'));
    if (!parts.every((part) => text.includes(part.trim()))) return [];
    const first = count - passes.length + 1;
    const hoverMessage = new vscode.MarkdownString()
      .appendText(
        count > passes.length ? t('The last {0} of {1} passes', passes.length, count) : t('Passes: {0}', count),
      )
      .appendCodeblock(passes.map((pass, at) => `${first + at}.  ${passText(pass)}`).join('\n'), 'javascript');
    // The editor collapses ordinary spaces in a decoration.
    const contentText = `${clip(passText(last), MAX_TEXT_LENGTH)}${count > 1 ? `   ×${count}` : ''}`.replaceAll(
      ' ',
      '\u00a0',
    );
    return { range: new vscode.Range(range.end, range.end), hoverMessage, renderOptions: { after: { contentText } } };
  });
}

/** While the followed tab has a recording, shows the values of each line at its end, and says so in the status bar. */
export class InlineValues extends Disposables {
  private readonly decoration = vscode.window.createTextEditorDecorationType({
    after: {
      color: new vscode.ThemeColor('editor.inlineValuesForeground'),
      backgroundColor: new vscode.ThemeColor('editor.inlineValuesBackground'),
      margin: '0 0 0 2em',
    },
  });
  private readonly status = vscode.window.createStatusBarItem('webDebug.recording', vscode.StatusBarAlignment.Left);
  /** By file, for the recording as it was at `version`. */
  private readonly read = new Map<string, FileValues>();
  private version: string | undefined;
  private timer: NodeJS.Timeout | undefined;
  private state: 'idle' | 'polling' | 'disposed' = 'idle';

  constructor(
    private readonly runtime: Runtime,
    private readonly focus: Focus,
  ) {
    super();
    Object.assign(this.status, {
      name: t('Web Debug Recording'),
      text: `$(record) ${t('Recording')}`,
      tooltip: t('Stop Recording'),
      command: commandId('stopRecording'),
    });
    const wake = () => {
      if (this.state !== 'idle') return;
      this.state = 'polling';
      this.timer = setTimeout(() => void this.poll());
    };
    const stop = () => {
      this.state = 'disposed';
      clearTimeout(this.timer);
    };
    this.add(
      { dispose: stop },
      this.decoration,
      this.status,
      focus.changed.on(wake),
      runtime.calls.recorded.on(wake),
      vscode.window.onDidChangeVisibleTextEditors(() => this.read.size && this.decorate()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.read.has(document.uri.fsPath) && this.decorate()),
    );
  }

  private async poll(): Promise<void> {
    const { runtime } = this;
    const tab = this.focus.openTab();
    const isOn = runtime.recordingCallers.any || tab?.state.tracer.isOn === true;
    this.status[isOn ? 'show' : 'hide']();
    const started = performance.now();
    // A page that is paused or shows a dialog answers nothing, and its values stay as they are.
    if (!tab?.pause && !tab?.dialog) await this.refresh().catch(ignore);
    if (this.state === 'disposed') return;
    if (isOn || this.version !== undefined || runtime.calls.running > 0)
      this.timer = setTimeout(
        () => void this.poll(),
        Math.min(10_000, Math.max(POLL_MS, REST_FACTOR * (performance.now() - started))),
      );
    else this.state = 'idle';
  }

  private async refresh(): Promise<void> {
    const tab = this.focus.openTab();
    const recording = tab && (await recordingOf(tab, this.runtime));
    const isNew = recording?.version !== this.version;
    const files = vscode.window.visibleTextEditors.map(({ document }) => document.uri.fsPath);
    const wanted = recording ? files.filter((file) => (isNew || !this.read.has(file)) && workspaceFile(file)) : [];
    const found = await Promise.all(
      wanted.map(async (file) => [file, (await recording?.valuesIn(file)) ?? []] as const),
    );
    this.version = recording?.version;
    if (isNew) this.read.clear();
    for (const [file, values] of found) this.read.set(file, values);
    if ((isNew || found.length) && this.state !== 'disposed') this.decorate();
  }

  private decorate(): void {
    for (const editor of vscode.window.visibleTextEditors)
      editor.setDecorations(
        this.decoration,
        decorationsIn(editor.document, this.read.get(editor.document.uri.fsPath) ?? []),
      );
  }
}
