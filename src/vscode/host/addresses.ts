import * as vscode from 'vscode';
import { workspaceRoots } from '../settings';
import { devServers, isRunning } from '../../panels/dev-server';
import { workspaceFile } from './files';

const { t } = vscode.l10n;
const RECENT_KEY = 'recentAddresses.v1';
const MAX_RECENT = 10;

type Item = vscode.QuickPickItem;

const section = (label: string, items: Item[]): Item[] =>
  items.length ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...items] : [];

async function workspaceItems(): Promise<Item[]> {
  const servers = (await Promise.all(workspaceRoots().map(devServers))).flat();
  const items = await Promise.all(
    servers.map(async (server) => ({
      label: server.url,
      iconPath: new vscode.ThemeIcon('server'),
      description: (await isRunning(server)) ? t('running') : t('not running: npm run {0}', server.script),
    })),
  );
  const page = { label: 'index.html', iconPath: new vscode.ThemeIcon('file') };
  return items.length === 0 && workspaceFile(page.label) ? [page] : items;
}

/** The addresses that Open URL… offers. */
export class Addresses {
  constructor(private readonly state: vscode.Memento) {}

  remember(url: string): void {
    void this.state.update(RECENT_KEY, [...new Set([url, ...this.recent()])].slice(0, MAX_RECENT));
  }

  async pick(): Promise<string | undefined> {
    const known = await workspaceItems();
    const recent = this.recent()
      .filter((url) => !known.some((item) => item.label === url))
      .map((label) => ({ label, iconPath: new vscode.ThemeIcon('history') }));
    const offered = [...section(t('workspace'), known), ...section(t('recent'), recent)];
    const picker = vscode.window.createQuickPick();
    picker.title = t('Open URL');
    picker.placeholder = t('An address such as localhost:3000, or a file of the workspace');
    picker.items = offered;
    // A page that loads in a panel, or a browser window that opens, takes the focus.
    picker.ignoreFocusOut = true;
    picker.onDidChangeValue((value) => {
      const label = value.trim();
      const typed = { label, alwaysShow: true, iconPath: new vscode.ThemeIcon('globe') };
      picker.items = label ? [typed, ...offered.filter((item) => item.label !== label)] : offered;
    });
    picker.show();
    return new Promise<string | undefined>((resolve) => {
      picker.onDidAccept(() => {
        // Enter can arrive before the list has caught up with the typing.
        const [typed, chosen] = [picker.value.trim(), picker.selectedItems[0]?.label];
        resolve(chosen?.toLowerCase().includes(typed.toLowerCase()) ? chosen : typed || undefined);
      });
      picker.onDidHide(() => resolve(undefined));
    }).finally(() => picker.dispose());
  }

  private recent(): string[] {
    return this.state.get<string[]>(RECENT_KEY, []);
  }
}
