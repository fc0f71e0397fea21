import path from 'node:path';
import * as vscode from 'vscode';
import { savedFlows } from '../../flows/runner';
import { ToolError, messageOf } from '../../base/errors';
import { sharedCommands } from '../../panels/commands';
import type { PanelServices } from '../../panels/context';
import { forPeople } from '../../panels/failures';
import type { ServerInfo } from '../../protocol/server';
import type { CommandName } from '../ids';
import type { McpListener } from '../mcp-listener';
import type { Panels } from '../panels/panels';
import type { Addresses } from './addresses';
import type { ViewItem } from './browser-view';
import { askChat } from './chat';
import {
  attachBrowser,
  checkHealth,
  addToAgent,
  copyMcpConfiguration,
  installCompanion,
  launchBrowser,
  whileConnecting,
} from './connect';
import { debugInEditor } from './editor-debugger';
import { chooseFile } from './files';
import { NoPageError } from '../../panels/focus';
import { resumePage } from './paused-line';
import type { ServerAccess } from './server-access';
import { withoutLinks } from './notifications';
import { cursorLocation, startRecording, type WhyView } from './why';

const { t } = vscode.l10n;

interface CommandServices extends PanelServices {
  panels: Panels;
  why: WhyView;
  addresses: Addresses;
  servers: ServerAccess;
  listener: McpListener;
  log: vscode.LogOutputChannel;
}

/** A command's argument is whatever its caller had: an id, a row of the view, or nothing. */
function idOf(argument: unknown): number | undefined {
  return typeof argument === 'number' ? argument : (argument as ViewItem | undefined)?.target;
}

const serverOf = (row: unknown) => (row && typeof row === 'object' && 'ports' in row ? (row as ServerInfo) : undefined);

async function openUrl({ runtime, tools, panels, addresses }: CommandServices, address: unknown): Promise<void> {
  const url = typeof address === 'string' ? address : await addresses.pick();
  if (!url) return;
  await whileConnecting(runtime, t('Opening the page'), () => tools.navigate({ url }));
  if (panels.anyVisible) return;
  // A headless browser has no window in which to see the page.
  if (runtime.browsers.browser?.link.headless) await panels.show('live', { preserveFocus: true });
  await panels.show('console', { preserveFocus: true });
}

async function exportLogs({ tools, focus }: CommandServices, tab: unknown): Promise<void> {
  // A closed tab's logs can still be exported.
  const tabId = idOf(tab) ?? (focus.followed ?? focus.requireTab()).id;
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
  await tools.call('page_monitor', args, { roots: [path.dirname(file.fsPath)] });
  void vscode.window.showInformationMessage(t('Saved {0}.', file.fsPath));
}

async function saveFlow({ runtime, tools, focus }: CommandServices): Promise<void> {
  const tab = focus.requireTab();
  const name = await vscode.window.showInputBox({
    title: t('Save as Flow'),
    ignoreFocusOut: true,
    prompt: t('A name for what was done since the page was opened. An agent can then replay it.'),
  });
  if (!name) return;
  // Some file systems ignore letter case.
  if ((await savedFlows(runtime)).some((flow) => flow.name.toLowerCase() === name.toLowerCase())) {
    const question = t('There is a flow named "{0}". Replace it?', name);
    if (!(await vscode.window.showWarningMessage(question, { modal: true }, t('Replace')))) return;
  }
  const { data } = await tools.call('flow', { action: 'save', name, tab_id: tab.id });
  void vscode.window.showInformationMessage(t('Saved {0}.', String(data.path)));
}

const shared = (name: keyof ReturnType<typeof sharedCommands>) => (services: CommandServices, tab: unknown) =>
  sharedCommands(services, services.host)[name](idOf(tab));

const ACTIONS: Record<CommandName, (services: CommandServices, argument: unknown) => unknown> = {
  openUrl,
  launchBrowser: ({ runtime, panels }) => launchBrowser(runtime, panels),
  attachBrowser: ({ runtime, tools, panels }) => attachBrowser(runtime, tools, panels),
  installCompanion: ({ runtime }) => installCompanion(runtime),
  closeBrowser: ({ runtime }) => runtime.browsers.close(),
  attachServer: ({ servers }, row) => servers.attach(serverOf(row)),
  detachServer: ({ servers }, row) => servers.detach(serverOf(row)),
  showConsole: ({ panels }) => panels.show('console'),
  showNetwork: ({ panels }) => panels.show('network'),
  showLiveView: ({ panels }) => panels.show('live'),
  showScreenshots: ({ panels }) => panels.show('screenshots'),
  showActivity: ({ panels }) => panels.show('activity'),
  showPanels: ({ panels }) => panels.showAll(),
  showLog: ({ log }) => log.show(),
  takeScreenshot: shared('takeScreenshot'),
  pickElement: shared('pickElement'),
  why: shared('why'),
  whyPicked: shared('whyPicked'),
  whyLine: ({ focus, why }) => why.ask(focus.requireTab(), { location: cursorLocation() }),
  startRecording: ({ tools, focus }) => startRecording(tools, focus.openTab()),
  stopRecording: ({ tools }) => tools.call('trace', { action: 'stop' }),
  export: exportLogs,
  saveFlow,
  debugInEditor: ({ runtime, focus }, tab) =>
    debugInEditor(focus.requireTab(idOf(tab)), runtime.browsers.browser?.link.socketUrl),
  resumePage: ({ tools, focus }, tab) => resumePage(tools, focus.requireTab(idOf(tab))),
  copyMcpConfiguration: ({ listener }) => copyMcpConfiguration(listener),
  addToAgent: (_services, client) => addToAgent(client),
  checkHealth: ({ runtime, tools, log }) => checkHealth(runtime, tools, log),
  selectTab: ({ tools }, tab) => tools.call('tabs', { action: 'select', tab_id: idOf(tab) }),
  closeTab: ({ tools }, tab) => tools.call('tabs', { action: 'close', tab_id: idOf(tab) }),
  removeMock: ({ runtime }, mock) => runtime.network.remove(idOf(mock) ?? 0),
  askCopilot: (_services, question) => askChat(String(question)),
};

/** Runs the extension's commands. A failure is shown to the user, never thrown. */
export class Commands {
  constructor(private readonly services: CommandServices) {}

  async run(name: CommandName, argument?: unknown): Promise<void> {
    try {
      await ACTIONS[name](this.services, argument);
    } catch (error) {
      this.services.log.warn(`${name}: ${messageOf(error)}`);
      void this.showFailure(error);
    }
  }

  private async showFailure(error: unknown): Promise<void> {
    const offers: Record<string, CommandName> = {};
    if (error instanceof NoPageError) offers[t('Open URL…')] = 'openUrl';
    else if (error instanceof ToolError && /CHROME|DRIVER/.test(error.code)) offers[t('Check Health')] = 'checkHealth';
    const message = withoutLinks(forPeople(error));
    const chosen = offers[(await vscode.window.showErrorMessage(message, ...Object.keys(offers))) ?? ''];
    if (chosen) await this.run(chosen);
  }
}
