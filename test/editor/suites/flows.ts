import { expect, test } from 'vitest';
import { editor, notification, openDemo, showPanel, tool } from '../window';

async function saveAs(name) {
  await editor.palette('Web Debug: Save as Flow…');
  await editor.page.getByText('A name for what').waitFor();
  await editor.page.locator('.quick-input-box input').fill(name);
  await editor.page.keyboard.press('Enter');
}

export function flows() {
  test('a flow runs in the Testing view, fails on its source line, and is not replaced unasked', async () => {
    await openDemo();
    await tool('click', { selector: 'text=Apply coupon' });
    await saveAs('coupon');
    await notification('coupon.json');
    const command = (name) => editor.evaluate((vscode, id) => void vscode.commands.executeCommand(id), name);
    const item = editor.page.locator('.test-explorer .monaco-list-row', { hasText: 'coupon' });
    await expect
      .poll(() => command('workbench.view.testing.focus').then(() => item.count()), { timeout: 30_000 })
      .toBe(1);
    await item.hover();
    await item
      .getByRole('button', { name: /^Run Test/ })
      .first()
      .click();
    await item.locator('.codicon-testing-failed-icon').waitFor({ timeout: 60_000 });
    const message = editor.page
      .locator('.test-output-peek-tree .monaco-list-row', { hasText: 'Still there: Uncaught TypeError' })
      .last();
    await message.hover();
    await message.getByRole('button', { name: 'Go to Error' }).click();
    const shown = () =>
      editor.evaluate((vscode) =>
        vscode.window.visibleTextEditors.map(({ document }) => document.uri.path.split('/').at(-1)),
      );
    await expect.poll(shown).toContain('cart.js');
    await editor.screenshot('test-results/flows.png');

    await saveAs('coupon');
    const dialog = editor.page.locator('.monaco-dialog-box', { hasText: 'Replace it?' });
    await dialog.getByRole('button', { name: 'Cancel' }).click();
    await command('testing.clearTestResults');
    await command('workbench.action.closePanel');
    await command('workbench.action.closeSidebar');
  });

  test('a recording plays in the Screenshots panel', async () => {
    await openDemo();
    await tool('record', { action: 'start' });
    await tool('click', { selector: 'text=Apply coupon' });
    await tool('record', { action: 'stop' });
    const panel = await showPanel('screenshots');
    await expect
      .poll(() => panel.locator('video').evaluate((video) => video.videoWidth > 0 && video.currentTime > 0))
      .toBe(true);
    await editor.screenshot('test-results/recording.png');
  });
}
