import * as vscode from 'vscode';
import { PRODUCT_NAME } from '../../base/product';
import type { BrowserOptions } from '../../browser/link';
import { installCompanion as copyCompanion } from '../../browser/relay/install';
import { clientEntries } from '../../mcp/clients';
import { workspaceRoots } from '../settings';
import { USER } from './callers';
import type { Host } from './host';

const { t } = vscode.l10n;

/** Shows progress while a task may be connecting to a browser, and what the connection waits for. */
export function whileConnecting<T>(
  { runtime: { browsers } }: Host,
  title: string,
  task: () => Promise<T>,
): Thenable<T> {
  const location =
    browsers.state === 'connected' ? vscode.ProgressLocation.Window : vscode.ProgressLocation.Notification;
  return vscode.window.withProgress({ location, title }, (progress) => {
    const watch = browsers.changed.on(() => progress.report({ message: browsers.waitingFor?.problem }));
    return task().finally(() => watch.dispose());
  });
}

/** Replaces the browser that is connected, if the user agrees. Says whether it connected. */
async function connect(host: Host, options: Partial<BrowserOptions>): Promise<boolean> {
  const { browsers } = host.runtime;
  if (browsers.state !== 'closed') {
    const question = t('Web Debug already has a browser. Replace it?');
    if (!(await vscode.window.showWarningMessage(question, { modal: true }, t('Replace')))) return false;
    await browsers.close();
  }
  await whileConnecting(host, t('Connecting to the browser'), () => browsers.connect(options));
  return true;
}

export async function launchBrowser(host: Host): Promise<void> {
  if (!(await connect(host, { driver: 'launch' }))) return;
  await host.runtime.tabs.ensure(USER);
  if (host.runtime.browsers.browser?.link.headless) host.panels.show('live');
}

export async function attachBrowser(host: Host): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: t('Attach to Browser'),
    // The address is often copied from another window.
    ignoreFocusOut: true,
    prompt: t('Its debugging port or URL, or "auto" once debugging is on at chrome://inspect/#remote-debugging.'),
    value: host.runtime.config.endpoint ?? '9222',
  });
  const endpoint = typed?.trim();
  if (!endpoint || !(await connect(host, { driver: 'attach', endpoint }))) return;
  const pages = (await host.runtime.browsers.browser?.refresh()) ?? [];
  const items = pages.map(({ id, title, url }) => ({ id, label: title || url, description: url }));
  const chosen =
    items.length > 0 &&
    (await vscode.window.showQuickPick(items, { title: t('Which tab may Web Debug work in?'), ignoreFocusOut: true }));
  if (!chosen) return;
  await host.call('tabs', { action: 'select', tab_id: chosen.id });
  host.panels.show('console');
}

export async function installCompanion(host: Host): Promise<void> {
  const { folder, token } = await copyCompanion(host.runtime.home, host.runtime.config.relayPort);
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
    await host.copy(choice === copyFolder ? folder : token);
  }
  await vscode.workspace
    .getConfiguration('webDebug')
    .update('browser.driver', 'extension', vscode.ConfigurationTarget.Global);
  await connect(host, { driver: 'extension' });
}

export async function copyMcpConfiguration(host: Host): Promise<void> {
  const { url, token } = await host.shell.listener.endpoint('outside');
  const server = { type: 'http', url, headers: { Authorization: `Bearer ${token}` } };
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
  if (chosen) await host.copy(chosen.text);
}

export async function checkHealth(host: Host): Promise<void> {
  const { text, data } = await whileConnecting(host, t('Checking each hop'), () => host.call('health_check', {}));
  host.shell.log.info(text);
  const options = { modal: true, detail: text };
  if (data.healthy) void vscode.window.showInformationMessage(t('Web Debug is working.'), options);
  else void vscode.window.showWarningMessage(t('Web Debug has found a problem.'), options);
}
