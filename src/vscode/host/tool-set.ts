import * as vscode from 'vscode';
import { PRODUCT_NAME } from '../../base/product';
import { manifestOf } from '../shell';
import type { Host } from './host';

const NAME = 'webDebug';

/** No API names the profile's folder, which in a remote window is on the other machine. Its settings file is in it. */
async function profileFolder(): Promise<vscode.Uri> {
  await vscode.commands.executeCommand('workbench.action.openSettingsJson');
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  if (!(tab?.input instanceof vscode.TabInputText) || !tab.input.uri.path.endsWith('/settings.json')) {
    throw new Error(vscode.l10n.t("Your profile's folder could not be found."));
  }
  if (!tab.isDirty) await vscode.window.tabGroups.close(tab);
  return vscode.Uri.joinPath(tab.input.uri, '..');
}

/** An extension may declare a tool set only through a proposed API, so this writes one of the user's own. */
export async function createToolSet({ shell }: Host): Promise<void> {
  const file = vscode.Uri.joinPath(await profileFolder(), 'prompts', `${PRODUCT_NAME}.toolsets.jsonc`);
  const exists = await vscode.workspace.fs.stat(file).then(Boolean, () => false);
  if (!exists) {
    const tools = [...manifestOf(shell.context).contributes.languageModelTools.map(({ name }) => name), PRODUCT_NAME];
    const set = { description: vscode.l10n.t('Debug a web app in real Chrome'), icon: 'globe', tools };
    await vscode.workspace.fs.writeFile(file, Buffer.from(`${JSON.stringify({ [NAME]: set }, null, 2)}\n`));
  }
  await vscode.window.showTextDocument(file);
  void vscode.window.showInformationMessage(vscode.l10n.t('In chat, #{0} now stands for these tools.', NAME));
}
