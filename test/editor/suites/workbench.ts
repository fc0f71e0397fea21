import fs from 'node:fs';
import path from 'node:path';
import { source as axeSource } from 'axe-core';
import { expect, test } from 'vitest';
import { editorKind } from '../../../scripts/setup/machine';
import {
  button,
  cursor,
  demo,
  editor,
  frameOf,
  notification,
  openAlone,
  openDemo,
  run,
  showPanel,
  textsOf,
  tool,
} from '../window';

const PANELS = ['console', 'network', 'live', 'screenshots', 'activity'];
const status = () => expect.poll(() => editor.page.locator('[id="web-debug.web-debug.status"]').innerText());
const offered = () => editor.page.locator('.quick-input-list .monaco-list-row');

async function violations(panel) {
  await panel.evaluate(`window.axe || (() => { ${axeSource} })(); 0`);
  const { violations: found, passes } = await panel.evaluate(() => window.axe.run({ preload: false }));
  // Where axe cannot tell the background, it reports no violation either.
  const measured = passes.find(({ id }) => id === 'color-contrast')?.nodes.map(({ target }) => target[0]) ?? [];
  const hasRows = (await panel.locator('.row').count()) > 0;
  if (hasRows)
    expect(
      await panel.evaluate((all) => all.some((one) => document.querySelector(one)?.closest('.row')), measured),
    ).toBe(true);
  return found.flatMap(({ id, nodes }) =>
    nodes.map(({ html, any }) => `${id}: ${html.slice(0, 120)} ${any[0]?.message ?? ''}`),
  );
}

export function workbench() {
  test('every panel passes axe-core in light, dark and high contrast', async () => {
    await openDemo();
    await tool('screenshot');
    const panel = await showPanel('console');
    for (const text of ['Cart restored', "reading 'city'"])
      await button(panel.locator('.row', { hasText: text }), 'Details').click();
    await (await showPanel('network')).locator('.row.error .cell-name').click();
    await (await showPanel('activity')).locator('.cell-tool').last().click();
    const found = [];
    for (const theme of ['dark', 'high-contrast', 'high-contrast-light', 'light']) {
      await editor.setTheme(theme);
      for (const kind of PANELS) {
        const frame = await showPanel(kind);
        await frame.locator(`body[data-vscode-theme-kind=vscode-${theme}] :is(.row, img)`).first().waitFor();
        found.push(...(await violations(frame)).map((violation) => `${theme} ${kind} ${violation}`));
      }
    }
    expect(found).toEqual([]);
  });

  test("Debug in Editor stops at a breakpoint in the agent's tab, and the agent is told", async () => {
    await openAlone(demo.url);
    await editor.evaluate((vscode) => {
      const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'src/cart.js');
      vscode.debug.addBreakpoints([new vscode.SourceBreakpoint(new vscode.Location(file, new vscode.Position(11, 0)))]);
    });
    await editor.palette('Web Debug: Debug in Editor');
    const isBound = () =>
      editor.evaluate(
        async ({ debug }) =>
          (await debug.activeDebugSession?.getDebugProtocolBreakpoint(debug.breakpoints[0]))?.verified,
      );
    await expect.poll(isBound).toBe(true);
    expect((await editor.invokeTool('webdebug_click', { selector: '#apply-coupon' })).text).toMatch(/paused/i);
    await expect.poll(cursor).toBe('src/cart.js:12');

    await editor.evaluate(({ debug }) => (debug.removeBreakpoints(debug.breakpoints), debug.stopDebugging()));
    await expect
      .poll(async () => (await editor.invokeTool('webdebug_click', { selector: '#add-mug' })).text)
      .toContain('Added');
    await editor.command('workbench.action.closePanel');
  });

  test('Close Browser, then Open URL… offers the dev server and recent addresses', async () => {
    await editor.palette('Web Debug: Close Browser');
    await status().toMatch(/Web Debug$/);
    await editor.palette('Web Debug: Take Screenshot');
    await notification('No page is open.');

    const { port } = new URL(demo.url);
    fs.writeFileSync(
      path.join(editor.workspace, 'package.json'),
      JSON.stringify({ scripts: { dev: `vite --port ${port}` } }),
    );
    await editor.palette('Web Debug: Open URL…');
    await offered()
      .filter({ hasText: `http://localhost:${port}/running` })
      .click();
    await status().toMatch(new RegExp(`localhost:${port}\\s+2$`));

    await editor.palette('Web Debug: Open URL…');
    await editor.page.getByPlaceholder('An address such as').fill(`127.0.0.1:${port}/?typed`);
    await editor.page.keyboard.press('Enter');
    await status().toContain(`127.0.0.1:${port}`);
    await expect.poll(() => tool('tabs')).toContain('?typed');
    // Actions take turns, so the navigation has ended once this one has.
    await run('0');
    await editor.palette('Web Debug: Open URL…');
    await offered().filter({ hasText: '?typed' }).waitFor();
  });

  test('the walkthrough has its steps and pictures', async () => {
    await editor.command('workbench.action.closeAllGroups');
    // The editor reads walkthroughs only once it is first asked for one.
    const title = async () => {
      await editor.command('workbench.action.openWalkthrough', 'web-debug.web-debug#start');
      return editor.page.locator('.getting-started-category .category-title').allTextContents();
    };
    await expect.poll(title, { interval: 1000 }).toContain('Get Started with Web Debug');
    await editor.page.getByText('Inspect and mock requests').first().click();
    const picture = editor.page.locator('.getting-started-media img[alt="Inspect and mock requests"]');
    await expect.poll(() => picture.evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
    await editor.command('workbench.action.closeActiveEditor');
  });

  test('panels come back after a reload, with their filters, and Launch Browser starts again', async () => {
    await openDemo();
    await editor.command('workbench.action.closeAllGroups');
    await editor.palette('Web Debug: Show All Panels');
    await (await frameOf('console')).getByLabel('Filter').fill('TypeError');
    await textsOf(await frameOf('console'), '.message-text').toEqual(
      expect.arrayContaining([expect.stringContaining('city')]),
    );
    await editor.reloadWindow();

    const [panel, live] = [await frameOf('console'), await frameOf('live')];
    expect(await panel.getByLabel('Filter').inputValue()).toBe('TypeError');
    await textsOf(panel, '.empty h2').toEqual(['No page is open.']);
    await editor.palette('Web Debug: Launch Browser');
    await live.locator('.screen').waitFor();
    // The command ends by focusing the panel, which discards a half-typed address.
    await expect.poll(() => live.evaluate(() => document.hasFocus())).toBe(true);
    await live.getByLabel('Address').fill(demo.url);
    await live.getByLabel('Address').press('Enter');
    await textsOf(panel, '.message-text').toEqual([expect.stringContaining("reading 'city'")]);

    await showPanel('network');
    await expect.poll(() => editor.page.locator('.tab', { hasText: 'Network' }).count()).toBe(1);
  });

  // Only a workbench in a browser can be given a language without downloading its language pack.
  test.skipIf(editorKind() === 'desktop')('commands and panels speak Simplified Chinese', async () => {
    await editor.command('workbench.action.closeAllGroups');
    await editor.page.addInitScript(() =>
      Object.defineProperty(globalThis, '_VSCODE_NLS_LANGUAGE', { get: () => 'zh-cn', set() {} }),
    );
    await editor.reloadWindow();
    await editor.palette('Web Debug: 显示控制台');
    await textsOf(await frameOf('console'), '.empty h2').toEqual(['没有打开的页面。']);
  });
}
