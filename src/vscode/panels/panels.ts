import * as vscode from 'vscode';
import { ignore } from '../../base/errors';
import type { PanelKind } from '../../protocol/panels';
import { viewType } from '../ids';
import { panelHtml } from './html';

const { t } = vscode.l10n;

export const panelTitle = (kind: PanelKind): string =>
  ({
    console: t('Console'),
    network: t('Network'),
    live: t('Live View'),
    screenshots: t('Screenshots'),
    activity: t('Activity'),
  })[kind];

/** Image panels go above and log panels below, when the panels have two groups. The first of each is on top. */
const IMAGE_PANELS: PanelKind[] = ['live', 'screenshots'];
const LOG_PANELS: PanelKind[] = ['console', 'network', 'activity'];

/** The open panels: one of each kind at most. */
export class Panels {
  private readonly open = new Map<PanelKind, vscode.WebviewPanel>();

  constructor(
    private readonly extensionUri: vscode.Uri,
    /** Connects a new or restored panel to its backend. */
    private readonly connect: (kind: PanelKind, panel: vscode.WebviewPanel) => void,
  ) {}

  get anyVisible(): boolean {
    return [...this.open.values()].some((panel) => panel.visible);
  }

  show(kind: PanelKind, { preserveFocus = false, column = this.columnFor(kind) } = {}): void {
    const existing = this.open.get(kind);
    if (existing) return existing.reveal(undefined, preserveFocus);
    // After a reload, VS Code restores a panel only once it becomes visible. Until then there is just its tab.
    const unrestored = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .find(({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(viewType(kind)));
    const place = { viewColumn: unrestored?.group.viewColumn ?? column, preserveFocus };
    // Kept while hidden, since 50,000 rows take a moment to send again.
    const options = { retainContextWhenHidden: true };
    this.adopt(kind, vscode.window.createWebviewPanel(viewType(kind), panelTitle(kind), place, options));
    if (unrestored) vscode.window.tabGroups.close(unrestored, true).then(undefined, ignore);
  }

  /** In a window that is not split yet, arranges the code on the left, and the page above its logs on the right. */
  async showAll(): Promise<void> {
    const arrange = vscode.window.tabGroups.all.length === 1 && this.open.size === 0;
    if (arrange) {
      const groups = [{ size: 0.4 }, { size: 0.6, groups: [{ size: 0.5 }, { size: 0.5 }] }];
      await vscode.commands.executeCommand('vscode.setEditorLayout', { orientation: 0, groups });
    }
    for (const [kinds, column] of [
      [IMAGE_PANELS, vscode.ViewColumn.Two],
      [LOG_PANELS, vscode.ViewColumn.Three],
    ] as const) {
      for (const kind of [...kinds, ...kinds.slice(0, 1)]) {
        this.show(kind, { preserveFocus: true, column: arrange ? column : undefined });
      }
    }
  }

  /** Where to open a file so that it covers no panel. */
  columnForCode(): vscode.ViewColumn {
    const taken = [...this.open.values()].filter((panel) => panel.visible).map((panel) => panel.viewColumn);
    const columns = vscode.window.tabGroups.all.map((group) => group.viewColumn);
    return columns.find((column) => !taken.includes(column)) ?? vscode.ViewColumn.Beside;
  }

  /** Sets up a new panel, or of one that the editor has restored. */
  adopt(kind: PanelKind, panel: vscode.WebviewPanel): void {
    if (this.open.has(kind)) return void panel.dispose();
    this.open.set(kind, panel);
    panel.onDidDispose(() => this.open.delete(kind));
    const { extensionUri } = this;
    const assets = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
    panel.title = panelTitle(kind);
    panel.iconPath = vscode.Uri.joinPath(extensionUri, 'media', 'panel.svg');
    panel.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [assets] };
    this.connect(kind, panel);
    panel.webview.html = panelHtml(panel.webview, assets, kind, panel.title);
  }

  private columnFor(kind: PanelKind): vscode.ViewColumn {
    const nearest = IMAGE_PANELS.includes(kind) ? [...IMAGE_PANELS, ...LOG_PANELS] : [...LOG_PANELS, ...IMAGE_PANELS];
    return nearest.map((other) => this.open.get(other)?.viewColumn).find(Boolean) ?? vscode.ViewColumn.Beside;
  }
}
