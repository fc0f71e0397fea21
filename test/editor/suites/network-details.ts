import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { hostCases, panelCases } from '../../support/network-panel';
import { clipboard, editor, notification, openPage, run, showPanel, site, tool } from '../window';

const host = {
  get site() {
    return site;
  },
  async open(html) {
    await openPage(html);
    return showPanel('network');
  },
  showConsole: () => showPanel('console'),
  tool,
  run,
  clipboard,
  notice: notification,
  openedText: () =>
    editor.evaluate((vscode) => {
      const { document } = vscode.window.activeTextEditor ?? {};
      return document?.languageId === 'json' && !document.isDirty ? document.getText() : '';
    }),
  closeText: () => editor.command('workbench.action.closeActiveEditor'),
  async saved(name, click) {
    const file = path.join(editor.workspace, name);
    fs.rmSync(file, { force: true });
    await editor.command('notifications.clearAll');
    await click();
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    // The file exists before it is complete.
    await notification(name);
    await expect.poll(() => fs.existsSync(file)).toBe(true);
    return fs.readFileSync(file, 'utf8');
  },
};

export function networkDetails() {
  hostCases(host);
  panelCases(host);
}
