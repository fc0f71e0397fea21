import * as vscode from 'vscode';
import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import type { ServerInfo } from '../../protocol/server';
import type { Runtime } from '../../runtime/runtime';
import { SERVERS_VIEW } from '../ids';

const { t } = vscode.l10n;
/** Nothing announces that a process has begun to listen. */
const REFRESH_MS = 3000;
const ICONS = { process: 'server', run: 'terminal', terminal: 'terminal', file: 'output' };

/** The activity bar's list of servers. Its menu's commands get a row's `ServerInfo`. */
export class ServersView extends Disposables implements vscode.TreeDataProvider<ServerInfo> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private shown: ServerInfo[] = [];
  private lastRefresh = 0;
  private refreshing = 0;

  constructor(private readonly runtime: Runtime) {
    super();
    const view = vscode.window.createTreeView(SERVERS_VIEW, { treeDataProvider: this });
    const refresh = () => void (view.visible && this.refresh());
    const timer = setInterval(() => this.refreshing || refresh(), REFRESH_MS);
    this.add(this.changed, view, view.onDidChangeVisibility(refresh), runtime.servers.changed.on(refresh), {
      dispose: () => clearInterval(timer),
    });
    refresh();
  }

  getChildren(): ServerInfo[] {
    return this.shown;
  }

  getTreeItem({ name, kind, state, ports, problem }: ServerInfo): vscode.TreeItem {
    const status = {
      attached: t('attached'),
      detached: t('not attached'),
      restarting: t('restarting'),
      watching: t('reading its output'),
    }[state];
    const colour = state === 'attached' ? new vscode.ThemeColor('charts.green') : undefined;
    const description = [
      ...ports.filter((port) => !name.includes(String(port))).map((port) => `:${port}`),
      status,
    ].join(' ');
    return {
      label: name,
      description,
      tooltip: `${name} ${description}${problem ? `\n${problem}` : ''}`,
      iconPath: new vscode.ThemeIcon(ICONS[kind], colour),
      contextValue: state === 'detached' ? 'detachedServer' : 'attachedServer',
    };
  }

  private async refresh(): Promise<void> {
    const own = ++this.lastRefresh;
    this.refreshing++;
    const servers = this.runtime.secrets.mask(await this.runtime.servers.list().catch(ignore));
    this.refreshing--;
    if (!servers || own !== this.lastRefresh || JSON.stringify(servers) === JSON.stringify(this.shown)) return;
    this.shown = servers;
    this.changed.fire();
  }
}
