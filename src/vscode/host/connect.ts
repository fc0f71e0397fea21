import * as vscode from 'vscode';
import { PRODUCT_NAME } from '../../base/product';
import type { BrowserOptions } from '../../browser/link';
import { installCompanion as copyCompanion } from '../../browser/relay/install';
import { MCP_CLIENTS } from '../../mcp/install/catalog';
import { editorLaunch } from '../../mcp/install/launch';
import type { Runtime } from '../../runtime/runtime';
import type { McpListener } from '../mcp-listener';
import type { Panels } from '../panels/panels';
import { workspaceRoots } from '../settings';
import { USER } from '../../panels/callers';
import { forPeople } from '../../panels/failures';
import { copyText } from './clipboard';
import type { UserTools } from '../../panels/user-tools';

const { t } = vscode.l10n;

/** Shows progress while a task may be connecting to a browser, and what the connection waits for. */
export function whileConnecting<T>({ browsers }: Runtime, title: string, task: () => Promise<T>): Thenable<T> {
  const location =
    browsers.state === 'connected' ? vscode.ProgressLocation.Window : vscode.ProgressLocation.Notification;
  return vscode.window.withProgress({ location, title }, (progress) => {
    const watch = browsers.changed.on(() => progress.report({ message: browsers.waitingFor?.problem }));
    return task().finally(() => watch.dispose());
  });
}

/** Replaces the browser that is connected, if the user agrees. Says whether it connected. */
async function connect(runtime: Runtime, options: Partial<BrowserOptions>): Promise<boolean> {
  const { browsers } = runtime;
  if (browsers.state !== 'closed') {
    const question = t('Web Debug already has a browser. Replace it?');
    if (!(await vscode.window.showWarningMessage(question, { modal: true }, t('Replace')))) return false;
    await browsers.close();
  }
  await whileConnecting(runtime, t('Connecting to the browser'), () => browsers.connect(options));
  return true;
}

export async function launchBrowser(runtime: Runtime, panels: Panels): Promise<void> {
  if (!(await connect(runtime, { driver: 'launch' }))) return;
  await runtime.tabs.ensure(USER);
  if (runtime.browsers.browser?.link.headless) await panels.show('live');
}

export async function attachBrowser(runtime: Runtime, tools: UserTools, panels: Panels): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: t('Attach to Browser'),
    // The address is often copied from another window.
    ignoreFocusOut: true,
    prompt: t('Its debugging port or URL, or "auto" once debugging is on at chrome://inspect/#remote-debugging.'),
    value: runtime.config.endpoint ?? '9222',
  });
  const endpoint = typed?.trim();
  if (!endpoint || !(await connect(runtime, { driver: 'attach', endpoint }))) return;
  const pages = (await runtime.browsers.browser?.refresh()) ?? [];
  const items = pages.map(({ id, title, url }) => ({ id, label: title || url, description: url }));
  const chosen =
    items.length > 0 &&
    (await vscode.window.showQuickPick(items, { title: t('Which tab may Web Debug work in?'), ignoreFocusOut: true }));
  if (!chosen) return;
  await tools.call('tabs', { action: 'select', tab_id: chosen.id });
  await panels.show('console');
}

export async function installCompanion(runtime: Runtime): Promise<void> {
  const { folder, token } = await copyCompanion(runtime.home, runtime.config.relayPort);
  const steps = [
    t('In Chrome open chrome://extensions, or in Edge edge://extensions, and turn on Developer mode.'),
    t(
      'Choose "Load unpacked" and pick {0}. This copy is already paired; the token is only for a browser on another machine.',
      folder,
    ),
    t('Come back and choose "Use It".'),
  ];
  const options = { modal: true, detail: steps.map((step, index) => `${index + 1}. ${step}`).join('\n\n') };
  const [use, copyFolder, copyToken] = [t('Use It'), t('Copy Folder Path'), t('Copy Token')];
  for (;;) {
    const choice = await vscode.window.showInformationMessage(
      t('Work in your everyday browser'),
      options,
      use,
      copyFolder,
      copyToken,
    );
    if (!choice) return;
    if (choice === use) break;
    await copyText(choice === copyFolder ? folder : token);
  }
  await vscode.workspace
    .getConfiguration('webDebug')
    .update('browser.driver', 'extension', vscode.ConfigurationTarget.Global);
  await connect(runtime, { driver: 'extension' });
}

export async function copyMcpConfiguration(listener: McpListener): Promise<void> {
  const { url, token } = await listener.endpoint('outside');
  const server = { type: 'http', url, headers: { Authorization: `Bearer ${token}` } };
  const { clientEntries } = await import('../../mcp/clients');
  const clients = await clientEntries(workspaceRoots()[0]);
  const items = [
    ...clients.map(({ client, file, text }) => ({ label: client, description: file, text })),
    {
      label: 'HTTP',
      description: t('holds a token, and lasts until this window closes'),
      text: JSON.stringify({ mcpServers: { [PRODUCT_NAME]: server } }, null, 2),
    },
  ];
  const chosen = await vscode.window.showQuickPick(items, { title: t('For which client?'), ignoreFocusOut: true });
  if (chosen) await copyText(chosen.text);
}

/** Writes the entry that joins this editor into a client's own configuration. */
export async function addToAgent(id: unknown): Promise<void> {
  const items = MCP_CLIENTS.map((client) => ({ label: client.name, client }));
  const chosen =
    items.find(({ client }) => client.id === id) ??
    (await vscode.window.showQuickPick(items, { title: t('For which client?'), ignoreFocusOut: true }));
  if (!chosen) return;
  const options = { launch: await editorLaunch(), flags: ['stdio', '--editor'], folder: workspaceRoots()[0] };
  const { installInto } = await import('../../mcp/install/install');
  const { config } = await installInto(chosen.client, options);
  const next = chosen.client.user
    ? t('Restart {0} to use it.', chosen.label)
    : t('In its settings, turn on project MCP.');
  void vscode.window.showInformationMessage(`${t('Added Web Debug to {0}.', config)} ${next}`);
}

export async function checkHealth(runtime: Runtime, tools: UserTools, log: vscode.LogOutputChannel): Promise<void> {
  const { text, data } = await whileConnecting(runtime, t('Checking each hop'), () => tools.call('health_check', {}));
  log.info(text);
  const options = { modal: true, detail: text.split('\n').map(forPeople).join('\n') };
  if (data.healthy) void vscode.window.showInformationMessage(t('Web Debug is working.'), options);
  else void vscode.window.showWarningMessage(t('Web Debug has found a problem.'), options);
}
