import * as vscode from 'vscode';
import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import type { Tab } from '../../browser/tab';
import type { Started } from '../../flows/trace/start';
import { forPeople } from '../../panels/failures';
import type { WhyQuestion } from '../../panels/host';
import { WHY_CONTEXT, WHY_VIEW } from '../ids';
import type { Panels } from '../panels/panels';
import { workspaceFile } from './files';
import type { UserTools } from '../../panels/user-tools';
import { headingOf, rowsOf, type Answer, type WhyRow } from '../../panels/why-rows';
import { withoutLinks } from './notifications';

const { t } = vscode.l10n;
const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** The Why view: the chain of lines behind an element, a message or a line, each of which opens on a click. */
export class WhyView extends Disposables implements vscode.TreeDataProvider<WhyRow> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view: vscode.TreeView<WhyRow>;
  private rows: WhyRow[] = [];
  private asking: AbortController | undefined;

  constructor(
    private readonly tools: UserTools,
    private readonly panels: Panels,
  ) {
    super();
    this.view = vscode.window.createTreeView(WHY_VIEW, { treeDataProvider: this });
    this.add(this.changed, this.view, { dispose: () => this.asking?.abort() });
  }

  /** A new question replaces one that is still being answered. */
  async ask(tab: Tab, question: WhyQuestion): Promise<void> {
    this.asking?.abort();
    const { signal } = (this.asking = new AbortController());
    this.show(tab.state.tracer.isOn ? t('Reading the recording…') : t('Repeating your steps in the background…'), []);
    await vscode.commands.executeCommand('setContext', WHY_CONTEXT, true);
    await vscode.commands.executeCommand(`${WHY_VIEW}.focus`);
    try {
      const { data } = await vscode.window.withProgress({ location: { viewId: WHY_VIEW } }, () =>
        this.tools.call('trace', { action: 'why', ...question, tab_id: tab.id }, { signal }),
      );
      const answer = data as unknown as Answer;
      if (!signal.aborted) this.show(headingOf(answer), rowsOf(answer));
    } catch (error) {
      if (!signal.aborted) this.show(forPeople(error), []);
    }
  }

  getChildren(parent?: WhyRow): WhyRow[] {
    return parent ? (parent.children ?? []) : this.rows;
  }

  getTreeItem({ label, description, icon, warning, at, children = [] }: WhyRow): vscode.TreeItem {
    const uri = at?.file && workspaceFile(at.file);
    const position = at && new vscode.Position(at.line - 1, Math.max(0, at.column - 1));
    const place = position && {
      selection: new vscode.Range(position, position),
      viewColumn: this.panels.columnForCode(),
    };
    return {
      label,
      description: description && `\u2003${description}`,
      tooltip: description ? `${label}\n${description}` : label,
      iconPath: new vscode.ThemeIcon(icon, warning ? new vscode.ThemeColor('list.warningForeground') : undefined),
      collapsibleState: !children.length ? None : at || warning ? Expanded : Collapsed,
      command: uri ? { command: 'vscode.open', title: '', arguments: [uri, place] } : undefined,
    };
  }

  private show(message: string, rows: WhyRow[]): void {
    this.view.message = withoutLinks(message);
    this.rows = rows;
    this.changed.fire();
  }
}

/** The line that the cursor is on, as a tool takes it. */
export function cursorLocation(): string {
  const editor = vscode.window.activeTextEditor;
  if (!editor || !workspaceFile(editor.document.uri.fsPath))
    throw new Error(t('Put the cursor on a line of your source first.'));
  return `${editor.document.uri.fsPath}:${editor.selection.active.line + 1}`;
}

export async function startRecording(tools: UserTools, tab: Tab | undefined): Promise<void> {
  const { data } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: t('Starting to record') },
    () => tools.call('trace', { action: 'start', tab_id: tab?.id }),
  );
  const { page, reason } = data as unknown as Started;
  const { showInformationMessage: tell } = vscode.window;
  if (page === 'none') void tell(t('Recording starts with the next page that you open.'));
  if (page === 'restored' && reason)
    void tell(t('The page was reloaded to record it, and does not look quite as it did.'));
  if (page !== 'kept') return;
  const question = t(
    'Recording starts with the next load. The page was not reloaded, because its state might be lost.',
  );
  void tell(question, t('Reload')).then(async (chosen) => {
    if (chosen) await tools.navigate({ action: 'reload' }, tab?.id).catch(ignore);
  });
}
