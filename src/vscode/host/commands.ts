import path from 'node:path';
import * as vscode from 'vscode';
import type { CommandName } from '../ids';
import type { ViewItem } from './browser-view';
import { askChat } from './chat';
import {
  attachBrowser,
  checkHealth,
  copyMcpConfiguration,
  installCompanion,
  launchBrowser,
  whileConnecting,
} from './connect';
import { debugInEditor } from './editor-debugger';
import { chooseFile } from './files';
import type { Host } from './host';
import { resumePage } from './paused-line';

const { t } = vscode.l10n;

/** A command's argument is whatever its caller had: an id, a row of the view, or nothing. */
function idOf(argument: unknown): number | undefined {
  return typeof argument === 'number' ? argument : (argument as ViewItem | undefined)?.target;
}

async function openUrl(host: Host, address: unknown): Promise<void> {
  const url = typeof address === 'string' ? address : await host.addresses.pick();
  if (!url) return;
  await whileConnecting(host, t('Opening the page'), () => host.navigate({ url }));
  // Something has to show for it, and a headless browser has no window.
  const headless = host.runtime.browsers.browser?.link.headless;
  if (!host.panels.anyVisible) host.panels.show(headless ? 'live' : 'console', { preserveFocus: true });
}

async function exportLogs(host: Host, tab: unknown): Promise<void> {
  // A closed tab's logs can still be exported.
  const tabId = idOf(tab) ?? (host.focus.followed ?? host.focus.requireTab()).id;
  const formats = [
    { label: 'HAR', description: t('Requests, for DevTools and other tools') },
    { label: 'HTML', description: t('A report to read or share') },
    { label: 'JSON', description: t('Everything that was recorded') },
    { label: 'CSV', description: t('A table for a spreadsheet') },
  ];
  const format = (
    await vscode.window.showQuickPick(formats, { title: t('Export'), ignoreFocusOut: true })
  )?.label.toLowerCase();
  const file = format && (await chooseFile('web-debug', format));
  if (!file) return;
  const args = { command: 'export', export_format: format, path: file.fsPath, tab_id: tabId };
  await host.call('page_monitor', args, { roots: [path.dirname(file.fsPath)] });
  void vscode.window.showInformationMessage(t('Saved {0}.', file.fsPath));
}

async function saveFlow(host: Host): Promise<void> {
  const tab = host.focus.requireTab();
  const name = await vscode.window.showInputBox({
    title: t('Save as Flow'),
    ignoreFocusOut: true,
    prompt: t('A name for what was done since the page was opened. An agent can then replay it.'),
  });
  if (!name) return;
  const { data } = await host.call('flow', { action: 'save', name, tab_id: tab.id });
  void vscode.window.showInformationMessage(t('Saved {0}.', String(data.path)));
}

export const COMMAND_ACTIONS: Record<CommandName, (host: Host, argument: unknown) => unknown> = {
  openUrl,
  launchBrowser,
  attachBrowser,
  installCompanion,
  closeBrowser: (host) => host.runtime.browsers.close(),
  showConsole: (host) => host.panels.show('console'),
  showNetwork: (host) => host.panels.show('network'),
  showLiveView: (host) => host.panels.show('live'),
  showScreenshots: (host) => host.panels.show('screenshots'),
  showActivity: (host) => host.panels.show('activity'),
  showPanels: (host) => host.panels.showAll(),
  showLog: (host) => host.shell.log.show(),
  async takeScreenshot(host, tab) {
    await host.call('screenshot', { tab_id: host.focus.requireTab(idOf(tab)).id });
    host.panels.show('screenshots');
  },
  pickElement: (host, tab) => host.picker.toggle(host.focus.requireTab(idOf(tab))),
  export: exportLogs,
  saveFlow,
  debugInEditor: (host, tab) =>
    debugInEditor(host.focus.requireTab(idOf(tab)), host.runtime.browsers.browser?.link.socketUrl),
  resumePage: (host, tab) => resumePage(host, host.focus.requireTab(idOf(tab))),
  copyMcpConfiguration,
  checkHealth,
  selectTab: (host, tab) => host.call('tabs', { action: 'select', tab_id: idOf(tab) }),
  closeTab: (host, tab) => host.call('tabs', { action: 'close', tab_id: idOf(tab) }),
  removeMock: (host, mock) => host.runtime.monitors.removeRule(idOf(mock) ?? 0),
  askCopilot: (_host, question) => askChat(String(question)),
};
