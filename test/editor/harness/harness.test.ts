import { afterAll, beforeAll, expect, test } from 'vitest';
import { startEditor, type Editor } from '.';

let editor: Editor;
beforeAll(async () => {
  editor = await startEditor({ vsixFiles: [], settings: { 'editor.tabSize': 7 } });
});
afterAll(() => editor?.close());

test('evaluates in the extension host, with the given settings and workspace', async () => {
  const seen = await editor.evaluate(
    (vscode, key) => [vscode.workspace.getConfiguration().get(key), vscode.workspace.name],
    'editor.tabSize',
  );
  expect(seen).toEqual([7, 'demo']);
  await expect(editor.command('no.such.command')).rejects.toThrow("'no.such.command' not found");
});

test('clicks in a webview, which follows the theme', async () => {
  const message = editor.evaluate((vscode) => {
    const { webview } = vscode.window.createWebviewPanel('probe', 'Probe', 1, { enableScripts: true });
    webview.html = `<button id="probe" onclick="acquireVsCodeApi().postMessage('clicked')">Probe</button>`;
    return new Promise((resolve) => webview.onDidReceiveMessage(resolve));
  });
  const frame = await editor.webview('#probe');
  await frame.click('#probe');
  expect(await message).toBe('clicked');

  for (const theme of ['dark', 'high-contrast', 'high-contrast-light', 'light'] as const) {
    await editor.setTheme(theme);
    await expect.poll(() => frame.getAttribute('body', 'data-vscode-theme-kind')).toBe(`vscode-${theme}`);
  }
});

test('leaves dialogs for the test to answer', async () => {
  const answer = editor.evaluate((vscode) => vscode.window.showWarningMessage('Sure?', { modal: true }, 'One', 'Two'));
  await editor.page.getByRole('button', { name: 'Two' }).click();
  expect(await answer).toBe('Two');
});

test('runs a command from the palette', async () => {
  await editor.palette('File: New Untitled Text File');
  await expect.poll(() => editor.evaluate((vscode) => vscode.window.activeTextEditor?.document.isUntitled)).toBe(true);
});

test('reaches the new extension host after a reload', async () => {
  const before = await editor.evaluate(() => process.pid);
  await editor.reloadWindow();
  expect(await editor.evaluate(() => process.pid)).not.toBe(before);
});
