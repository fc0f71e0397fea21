import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { button, editor, frameOf, openPage, run, showPanel, textsOf, tool } from '../window';

export function screenshotsAndActivity() {
  test("the agent's and the user's captures can be zoomed, compared, copied, saved and deleted", async () => {
    await openPage('<title>Colours</title><body style="background: red">');
    await tool('screenshot');
    await run('document.body.style.background = "blue"');
    await editor.palette('Web Debug: Take Screenshot');
    const panel = await frameOf('screenshots');
    const labels = async () =>
      (await panel.locator('.thumbnail').allTextContents()).slice(0, 2).map((text) => text.split(' ')[1]);
    await expect.poll(labels).toEqual(['You', 'Chat']);

    await button(panel, 'Fit').click();
    await button(panel, 'Zoom In').click();
    await expect.poll(async () => (await panel.locator('.picture').boundingBox()).width).toBe(1600);
    await button(panel, '125%').click();

    await button(panel, 'Compare').click();
    const sources = () =>
      panel.locator('.picture img[src]').evaluateAll((images) => new Set(images.map(({ src }) => src)).size);
    await expect.poll(sources).toBe(2);
    await panel.getByLabel('Divider').press('End');
    await expect
      .poll(() => panel.locator('.picture img + img').evaluate(({ style }) => style.clipPath))
      .toBe('inset(0px 0% 0px 0px)');
    await panel.getByLabel('Comparison').selectOption('Side by side');
    await expect.poll(() => panel.locator('.picture').count()).toBe(2);
    await button(panel, 'Compare').click();

    await button(panel, 'Copy').click();
    await expect
      .poll(() => editor.page.evaluate(async () => (await navigator.clipboard.read())[0]?.types))
      .toEqual(['image/png']);

    const [, id] = /#(\d+)/.exec(await panel.locator('.thumbnail').first().textContent());
    await button(panel, 'Save…').click();
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    const file = path.join(editor.workspace, `screenshot-${id}.png`);
    await expect.poll(() => fs.readFileSync(file).toString('latin1', 1, 4)).toBe('PNG');

    await button(panel, 'Delete').click();
    await expect.poll(async () => (await labels())[0]).toBe('Chat');
  });

  test('Activity lists each call with its caller, arguments, result, time and tokens', async () => {
    await openPage('');
    const panel = await showPanel('activity');
    await run('6 * 7 + "marker"');
    await editor.invokeTool('webdebug_execute_js', { code: 'marker.missing' });
    await panel.getByLabel('Filter').fill('marker');
    await textsOf(panel, '.cell-caller').toEqual(['Chat', 'Chat']);
    await textsOf(panel, '.row.error .cell-tool').toEqual(['execute_js']);
    await panel.locator('.cell-tool').first().click();
    await textsOf(panel, '.detail .code').toEqual([
      expect.stringContaining('"code": "6 * 7'),
      expect.stringContaining('42marker'),
    ]);
    await textsOf(panel, '.detail .note').toEqual([
      expect.stringMatching(/^Chat · Tab \d+ · [\d.]+ m?s · about \d+ tokens$/),
    ]);
    await button(panel, 'Close').click();
    await panel.getByLabel('Filter').fill('');
  });
}
