import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startSite } from '../../support/site';
import { demo, editor, openAlone, showByPalette, site, startMcpClient, textsOf, tool } from '../window';

const loadedBundles = () =>
  editor.evaluate((vscode) => {
    const { extensionPath, isActive } = vscode.extensions.getExtension('web-debug.web-debug');
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- this runs in the extension host
    const files = Object.keys(require('node:module')._cache).filter((file) => file.startsWith(extensionPath));
    return { isActive, files: files.map((file) => file.split(/[\\/]/).pop()) };
  });

/** Makes a call that asks first, and answers. */
async function answering(answer, name, input) {
  const call = editor.invokeTool(name, input).catch((error) => ({ text: `refused: ${error.message}` }));
  const dialog = editor.page.locator('.monaco-dialog-box');
  const question = await dialog.innerText();
  await dialog.getByRole('button', { name: answer }).click();
  return { question, text: (await call).text };
}

export function chat() {
  test('activation loads no engine code', async () => {
    await expect.poll(loadedBundles).toEqual({ isActive: true, files: ['extension.js'] });
  });

  test('an agent opens the demo, reads its error over MCP, and the panels show it all', async () => {
    await tool('navigate', { url: demo.url });
    expect((await loadedBundles()).files).toContain('engine.js');
    const { images } = await editor.invokeTool('webdebug_screenshot');
    expect(images.map(({ mimeType }) => mimeType)).toEqual(['image/png']);

    await editor.updateSettings({ 'webDebug.chat.channel': 'mcp' });
    await startMcpClient('page_errors');
    // It can clear the list, so it is not read-only, and VS Code asks first.
    const errors = async () => (await answering(/^(Yes|OK|Allow)$/, 'mcp_web-debug_page_errors')).text;
    await expect.poll(errors).toMatch(/reading 'city'[^]*src\/account\.js:2/);
    await editor.updateSettings({ 'webDebug.chat.channel': null });

    await textsOf(await showByPalette('console'), '.row.error').toContainEqual(
      expect.stringContaining("reading 'city'"),
    );
    await textsOf(await showByPalette('network'), '.row.error').toEqual([
      expect.stringMatching(/^recommendations.*500/),
    ]);
    const picture = (await showByPalette('screenshots')).locator('.picture img');
    await expect.poll(() => picture.evaluate((image) => image.naturalWidth)).toBe(1280);
  });

  test('a failure reaches the model as its coded text, and the next call works', async () => {
    expect((await editor.invokeTool('webdebug_navigate', { address: 'x' })).text).toMatch(/^E_INVALID_ARGS: .*url/s);
    expect(await tool('tabs')).toBeTruthy();
  });

  test('acting in a remote origin needs approval, once', async () => {
    const page = site.add('<title>Remote</title>');
    await openAlone(site.remoteUrl(page));
    const rename = ['webdebug_execute_js', { code: 'document.title += "!"' }];

    const refused = await answering(/^(No|Cancel)$/, ...rename);
    expect(refused.question).toContain(`Let the agent act in ${site.remoteUrl('')}?`);
    expect(refused.text).toMatch(/^refused/);
    expect((await answering(/^(Yes|OK|Allow)$/, ...rename)).text).toMatch(/Remote!(?!!)/);
    expect((await editor.invokeTool(...rename)).text).toContain('Remote!!');
  });

  test('the same approval is asked for over MCP, and counts for both channels', async () => {
    const other = await startSite({ '/': '<title>Other</title>' });
    onTestFinished(() => other.close());
    await openAlone(other.remoteUrl('/'));
    await startMcpClient('cdp');
    const rename = { method: 'Runtime.evaluate', params: { expression: 'document.title += "!"' } };
    const overMcp = async (answer) => {
      const call = editor.invokeTool('mcp_web-debug_cdp', rename);
      const dialog = editor.page.locator('.monaco-dialog-box');
      const ours = dialog.filter({ hasText: `Let the agent act in ${other.remoteUrl('')}?` });
      // VS Code first asks its own question, which names no origin.
      await dialog.getByRole('button', { name: /^(Yes|OK)$/ }).click();
      await ours.getByRole('button', { name: answer, exact: true }).click();
      return (await call).text;
    };
    expect(await overMcp('Cancel')).toContain('E_DENIED: The user did not allow');
    expect(await overMcp('Allow')).toMatch(/Other!(?!!)/);
    expect(await tool('execute_js', { code: 'document.title' })).toContain('Other!');
  });

  test('a workspace cannot switch on a toolset that the user turned off', async () => {
    const set = (user, workspace) =>
      editor.evaluate(
        async (vscode, [forUser, forWorkspace]) => {
          const settings = vscode.workspace.getConfiguration('webDebug');
          await settings.update('toolsets', forUser ?? undefined, vscode.ConfigurationTarget.Global);
          await settings.update('toolsets', forWorkspace ?? undefined, vscode.ConfigurationTarget.Workspace);
        },
        [user, workspace],
      );
    onTestFinished(() => set(null, null));
    const sessions = async () => (await editor.invokeTool('webdebug_session')).text;
    await set(['core'], ['core', 'devtools']);
    await expect.poll(sessions).toMatch(/^E_DENIED: The devtools toolset is off/);
    expect(await tool('tabs')).toBeTruthy();
    await set(null, ['core', 'devtools']);
    await expect.poll(sessions).toContain('session "default"');
  });

  test('writing a file needs approval', async () => {
    await openAlone(demo.url);
    const file = path.join(editor.workspace, 'shot.png');
    const { question } = await answering(/^(No|Cancel)$/, 'webdebug_screenshot', { path: 'shot.png' });
    expect(question).toContain(`This writes ${file}`);
    expect(fs.existsSync(file)).toBe(false);
    await answering(/^(Yes|OK|Allow)$/, 'webdebug_screenshot', { path: 'shot.png' });
    expect(fs.statSync(file).size).toBeGreaterThan(1000);
  });
}
