import * as vscode from 'vscode';
import { Disposables } from '../../base/events';
import { clip } from '../../base/text';
import type { PageEntry } from '../../browser/browser';
import type { PanelKind } from '../../protocol/panels';
import type { Runtime } from '../../runtime/runtime';
import { BROWSER_VIEW, COMMANDS, commandId, type CommandName } from '../ids';
import { panelTitle } from '../panels/panels';
import type { Focus } from '../../panels/focus';
import { activeMocks } from '../../panels/mocks';

const { t } = vscode.l10n;

const SHOW_PANEL = {
  live: 'showLiveView',
  console: 'showConsole',
  network: 'showNetwork',
  screenshots: 'showScreenshots',
  activity: 'showActivity',
} satisfies Record<PanelKind, CommandName>;

/** A row of the view. Its menu's commands get the row, and read `target`. */
export interface ViewItem extends vscode.TreeItem {
  target?: number;
  children?: ViewItem[];
}

function group(id: string, label: string, children: ViewItem[], rest: ViewItem = {}): ViewItem {
  return { id, label, children, collapsibleState: vscode.TreeItemCollapsibleState.Expanded, ...rest };
}

/** The activity bar's view: the browser with its tabs, the mocks in force, and the way to each panel. */
export class BrowserView extends Disposables implements vscode.TreeDataProvider<ViewItem> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  /** What VS Code last read, as JSON. Nothing until the view is first opened. */
  private shown: string | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly focus: Focus,
  ) {
    super();
    this.add(
      vscode.window.registerTreeDataProvider(BROWSER_VIEW, this),
      this.changed,
      focus.changed.on(() => this.refresh()),
      runtime.network.changed.on(() => this.refresh()),
    );
  }

  getTreeItem(item: ViewItem): vscode.TreeItem {
    return item;
  }

  getChildren(parent?: ViewItem): ViewItem[] {
    if (parent) return parent.children ?? [];
    const groups = this.groups();
    this.shown = JSON.stringify(groups);
    return groups;
  }

  /** A refresh replaces each row's buttons, which loses a click in progress, so it is only for a real change. */
  private refresh(): void {
    if (this.shown !== undefined && this.shown !== JSON.stringify(this.groups())) this.changed.fire();
  }

  private groups(): ViewItem[] {
    const { browser } = this.runtime.browsers;
    if (!browser) return [];
    const { owned, headless } = browser.link;
    const tabs = browser.list().map((page) => this.tabItem(page));
    const panels = Object.entries(SHOW_PANEL).map(([kind, name]) => ({
      label: panelTitle(kind as PanelKind),
      iconPath: new vscode.ThemeIcon(COMMANDS[name].icon),
      command: { command: commandId(name), title: '' },
    }));
    const mocks = activeMocks(this.runtime).map(({ id, pattern, answer }) => ({
      target: id,
      label: pattern.replace(/^https?:\/\/[^/]+/, ''),
      description: answer ?? t('blocked'),
      tooltip: pattern,
      iconPath: new vscode.ThemeIcon(answer ? 'beaker' : 'circle-slash'),
      contextValue: 'mock',
    }));
    return [
      group('tabs', t('Tabs'), tabs, {
        description: !owned ? t('attached') : headless ? t('headless') : t('launched'),
      }),
      ...(mocks.length ? [group('mocks', t('Mocks'), mocks)] : []),
      group('panels', t('Panels'), panels),
    ];
  }

  private tabItem({ id, title, url, tab }: PageEntry): ViewItem {
    const followed = tab !== undefined && tab === this.focus.followed;
    const icon = tab?.pause ? 'debug-pause' : tab?.takenOver ? 'person' : followed ? 'eye' : tab ? 'globe' : 'lock';
    return {
      id: `tab-${id}`,
      target: id,
      label: clip(title || url, 80),
      description: clip(url.replace(/^https?:\/\//, ''), 120),
      tooltip: tab ? t('Tab {0}', id) : t('One of your own tabs. Click to let Web Debug work in it.'),
      iconPath: new vscode.ThemeIcon(icon),
      contextValue: tab && 'tab',
      command: { command: commandId('selectTab'), title: '', arguments: [id] },
    };
  }
}
