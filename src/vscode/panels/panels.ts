import * as vscode from 'vscode';
import { SerialQueue, deferred, within } from '../../base/async';
import { ignore } from '../../base/errors';
import { PANELS, type PanelKind } from '../../protocol/panels';
import { viewType } from '../ids';
import { panelHtml } from './html';
import { widthOf, withColumnForPanels, withLastGroupSplit, type Layout } from './layout';

const { t } = vscode.l10n;

export const panelTitle = (kind: PanelKind): string =>
  ({
    console: t('Console'),
    network: t('Network'),
    live: t('Live View'),
    screenshots: t('Screenshots'),
    activity: t('Activity'),
  })[kind];

/** Image panels share a group, above that of the log panels. The first of each is on top. */
const IMAGE_PANELS: PanelKind[] = ['live', 'screenshots'];
const LOG_PANELS: PanelKind[] = ['console', 'network', 'activity'];
/** In a narrower editor area the page would be shown at less than 60% of its size. */
const MIN_EDITOR_WIDTH = 1260;
const TAB_TIMEOUT_MS = 5000;
const LOAD_TIMEOUT_MS = 20_000;

const { executeCommand } = vscode.commands;
const getLayout = () => executeCommand<Layout>('vscode.getEditorLayout');
const setLayout = (layout: Layout) => executeCommand('vscode.setEditorLayout', layout);

const groups = () => vscode.window.tabGroups.all;
const isPanel = ({ input }: vscode.Tab, kinds: readonly PanelKind[] = PANELS) =>
  input instanceof vscode.TabInputWebview && kinds.some((kind) => input.viewType.endsWith(viewType(kind)));
const hasPanel = ({ tabs }: vscode.TabGroup) => tabs.some((tab) => isPanel(tab));
/** After a reload, VS Code restores a panel only once it becomes visible. Until then there is just its tab. */
const tabOf = (kind: PanelKind) =>
  groups()
    .flatMap(({ tabs }) => tabs)
    .find((tab) => isPanel(tab, [kind]));

/** VS Code reports a new tab a moment later, and the next panel's place depends on it. */
async function untilTabs(condition: () => unknown): Promise<void> {
  if (condition()) return;
  const met = deferred();
  const watch = vscode.window.tabGroups.onDidChangeTabs(() => condition() && met.resolve());
  await within(TAB_TIMEOUT_MS, met.promise);
  watch.dispose();
}

/** A panel's script sends a message as it starts. */
async function untilLoaded(panel: vscode.WebviewPanel): Promise<void> {
  const loaded = deferred();
  const end = () => loaded.resolve();
  const watch = vscode.Disposable.from(panel.webview.onDidReceiveMessage(end), panel.onDidDispose(end));
  await within(LOAD_TIMEOUT_MS, loaded.promise);
  watch.dispose();
}

/**
 * The open panels: one of each kind at most. A new one joins the default layout, and an open one stays where the user
 * has put it. The manifest has VS Code lock their groups, so that files open elsewhere.
 */
export class Panels {
  private readonly open = new Map<PanelKind, vscode.WebviewPanel>();
  private readonly arranging = new SerialQueue();
  /** In a browser, the first webview installs VS Code's service worker. One that opens meanwhile can stay blank for good. */
  private firstLoad: Promise<void> | undefined;

  constructor(
    private readonly extensionUri: vscode.Uri,
    /** Connects a new or restored panel to its backend. */
    private readonly connect: (kind: PanelKind, panel: vscode.WebviewPanel) => void,
  ) {}

  get anyVisible(): boolean {
    return [...this.open.values()].some((panel) => panel.visible);
  }

  show(kind: PanelKind, { preserveFocus = false } = {}): Promise<void> {
    return this.arranging.run(async () => {
      if (!this.open.has(kind)) await this.firstLoad;
      const existing = this.open.get(kind);
      if (existing) return existing.reveal(undefined, preserveFocus);
      const unrestored = tabOf(kind);
      const { viewColumn, displaced = [] } = unrestored
        ? { viewColumn: unrestored.group.viewColumn }
        : await this.makeRoom(kind);
      this.create(kind, viewColumn, preserveFocus);
      if (unrestored) vscode.window.tabGroups.close(unrestored, true).then(undefined, ignore);
      for (const other of displaced) this.moveDown(other, viewColumn + 1);
      if (kind === 'live' && !unrestored) await this.widenForPage();
      await untilTabs(() => tabOf(kind) && displaced.every((other) => this.columnOf(other) !== viewColumn));
    });
  }

  async showAll(): Promise<void> {
    for (const kinds of [IMAGE_PANELS, LOG_PANELS])
      for (const kind of [...kinds, ...kinds.slice(0, 1)]) await this.show(kind, { preserveFocus: true });
  }

  /** Where to open a file so that it covers no panel. */
  columnForCode(): vscode.ViewColumn {
    const { activeTabGroup } = vscode.window.tabGroups;
    const candidates = [activeTabGroup, ...groups()];
    const free =
      candidates.find((group) => !hasPanel(group)) ??
      candidates.find(({ activeTab }) => activeTab && !isPanel(activeTab));
    return free?.viewColumn ?? vscode.ViewColumn.Beside;
  }

  /** Sets up a new panel, or of one that the editor has restored. */
  adopt(kind: PanelKind, panel: vscode.WebviewPanel): void {
    if (this.open.has(kind)) return void panel.dispose();
    this.open.set(kind, panel);
    panel.onDidDispose(() => {
      this.open.delete(kind);
      this.arranging.run(() => this.unlockLastGroup()).catch(ignore);
    });
    const { extensionUri } = this;
    const assets = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
    panel.title = panelTitle(kind);
    panel.iconPath = vscode.Uri.joinPath(extensionUri, 'media', 'panel.svg');
    panel.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [assets] };
    this.connect(kind, panel);
    this.firstLoad ??= untilLoaded(panel);
    panel.webview.html = panelHtml(panel.webview, assets, kind, panel.title);
  }

  private create(kind: PanelKind, viewColumn: vscode.ViewColumn, preserveFocus: boolean): void {
    // Kept while hidden, since 50,000 rows take a moment to send again.
    const options = { retainContextWhenHidden: true };
    const place = { viewColumn, preserveFocus };
    this.adopt(kind, vscode.window.createWebviewPanel(viewType(kind), panelTitle(kind), place, options));
  }

  private columnOf(kind: PanelKind): vscode.ViewColumn | undefined {
    return tabOf(kind)?.group.viewColumn ?? this.open.get(kind)?.viewColumn;
  }

  /** The group for a new panel, and the log panels that have to move out of it. */
  private async makeRoom(kind: PanelKind): Promise<{ viewColumn: vscode.ViewColumn; displaced?: PanelKind[] }> {
    const isImage = IMAGE_PANELS.includes(kind);
    const [alike, unlike] = isImage ? [IMAGE_PANELS, LOG_PANELS] : [LOG_PANELS, IMAGE_PANELS];
    const columns = (kinds: PanelKind[]) => kinds.flatMap((other) => this.columnOf(other) ?? []);
    const shared = columns(alike).find((column) => isImage || column !== this.columnOf('live'));
    if (shared) return { viewColumn: shared };

    const [layout, last] = [await getLayout(), groups().length as vscode.ViewColumn];
    if (!columns(unlike).includes(last)) {
      await setLayout(withColumnForPanels(layout));
      return { viewColumn: last + 1 };
    }
    await setLayout(withLastGroupSplit(layout));
    if (!isImage) return { viewColumn: last + 1 };
    // The one that is on top moves last, and so stays on top.
    const isOnTop = (other: PanelKind) => Number(tabOf(other)?.isActive ?? false);
    const displaced = unlike.filter((other) => this.columnOf(other) === last).sort((a, b) => isOnTop(a) - isOnTop(b));
    return { viewColumn: last, displaced };
  }

  private moveDown(kind: PanelKind, column: vscode.ViewColumn): void {
    const [panel, tab] = [this.open.get(kind), tabOf(kind)];
    if (panel) return panel.reveal(column, true);
    this.create(kind, column, true);
    if (tab) vscode.window.tabGroups.close(tab, true).then(undefined, ignore);
  }

  /** The side bar gives way when the page first needs the room. */
  private async widenForPage(): Promise<void> {
    const width = widthOf(await getLayout());
    if (width && width < MIN_EDITOR_WIDTH) await executeCommand('workbench.action.closeSidebar');
  }

  /** The window's last group does not close with its panels, and locked it would take no file. */
  private async unlockLastGroup(): Promise<void> {
    await getLayout();
    if (groups().length === 1 && !groups().some(hasPanel)) await executeCommand('workbench.action.unlockEditorGroup');
  }
}
