import { afterAll, expect, test } from 'vitest';
import { button, cursor, editor, openDemo, run, showPanel, tool } from '../window';

const view = () => editor.page.locator('.part.panel');
const row = (text) => view().getByRole('treeitem').filter({ hasText: text }).first();

/** What the editor draws after the ends of its lines. */
const inlineValues = () =>
  editor.page
    .locator('.editor-instance .view-line span[class*="ced-"]')
    .evaluateAll((spans) =>
      spans
        .map((span) => getComputedStyle(span, '::after').content.replaceAll('\u00a0', ' ').replaceAll('\\"', '"'))
        .join('\n'),
    );

async function clickInLiveView(panel, id) {
  const box = JSON.parse(await run(`document.getElementById('${id}').getBoundingClientRect().toJSON()`));
  const screen = panel.locator('.screen img');
  const scale = (await screen.boundingBox()).width / 1280;
  await screen.click({ position: { x: (box.x + box.width / 2) * scale, y: (box.y + box.height / 2) * scale } });
}

export function why() {
  afterAll(() => editor.command('webDebug.stopRecording'));

  test("a picked element leads to the line that made it, after the person's own steps", async () => {
    await openDemo();
    const panel = await showPanel('live');
    await clickInLiveView(panel, 'gift-wrap');
    await tool('wait_for', { selector: '#gift-wrap:checked' });
    await button(panel, 'Pick Element').click();
    await panel.locator('.screen.picking').waitFor();
    await clickInLiveView(panel, 'total');
    await button(panel, 'Why?').click();
    await row('A string is added to a number').click();
    await expect.poll(cursor).toBe('src/cart.js:22');
    await expect.poll(inlineValues).toContain('cart.wrapCents: "250"');
    await tool('click', { selector: '#gift-wrap' });
    await expect.poll(inlineValues).toBe('');
  });

  test("a recording shows each line's values, and explains an error in the Console", async () => {
    await openDemo();
    await editor.palette('Web Debug: Start Recording Values');
    const status = editor.page.locator('.statusbar-item', { hasText: 'Recording' });
    await status.waitFor();
    await editor.evaluate(async (vscode) => {
      await vscode.commands.executeCommand('workbench.action.closeAllGroups');
      await vscode.window.showTextDocument(
        vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'src/cart.js'),
      );
    });
    await expect.poll(inlineValues).toContain('cart.wrapCents: 0');
    await tool('click', { selector: '#gift-wrap' });
    await expect.poll(inlineValues).toContain('cart.wrapCents: "250"');
    await editor.page
      .locator('.view-line', { hasText: 'Math.round' })
      .locator('span[class*="ced-"]')
      .last()
      .hover({ position: { x: 40, y: 8 } });
    await editor.page.locator('.monaco-hover', { hasText: /wrapCents:\s0/ }).waitFor();
    // The hover would cover the Console's rows.
    await editor.page.mouse.move(0, 0);
    await editor.command('editor.action.hideHover');

    await tool('fill', { fields: [{ selector: '#coupon', value: 'nope' }], submit: true });
    const panel = await showPanel('console');
    const error = panel.locator('.row', { hasText: "reading 'percent'" });
    await error.hover();
    await button(error, 'Why?').click();
    await row('The object has no "nope"').click();
    await expect.poll(cursor).toBe('src/cart.js:12');

    await status.click();
    await expect.poll(inlineValues).toBe('');
  });
}
