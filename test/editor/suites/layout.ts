import { beforeEach, expect, test } from 'vitest';
import { editor, openDemo, showPanel } from '../window';

/** Each group's tab on top, in reading order. */
const onTop = () =>
  expect.poll(() =>
    editor.evaluate(({ window }) => window.tabGroups.all.map(({ activeTab }) => activeTab?.label ?? '')),
  );

async function quickOpen(file) {
  await editor.command('workbench.action.quickOpen', file);
  await editor.page.locator('.quick-input-list .label-name').getByText(file, { exact: true }).first().click();
}

async function expectDefaultLayout(file) {
  await onTop().toEqual([file, 'Live View', 'Console']);
  const shape = async () => {
    const groups = await editor.page.locator('.editor-group-container').all();
    const boxes = await Promise.all(groups.map((group) => group.boundingBox()));
    const [code, page, logs] = boxes.sort((a, b) => a.x - b.x || a.y - b.y);
    return { codeBeside: code.x + code.width <= page.x + 1, logsBelow: logs.x === page.x && logs.y > page.y };
  };
  await expect.poll(shape).toEqual({ codeBeside: true, logsBelow: true });
  const picture = (await showPanel('live')).locator('.screen img');
  await expect.poll(async () => (await picture.boundingBox()).width / 1280).toBeGreaterThan(0.64);
}

export function layout() {
  beforeEach(async () => {
    await editor.command('workbench.action.closeAllGroups');
    await onTop().toEqual(['']);
  });

  test.each([
    ['live', 'console'],
    ['console', 'live'],
  ])('%s, then %s, gives a readable page above the logs, beside the code', async (...kinds) => {
    await openDemo();
    await editor.command('workbench.view.explorer');
    await quickOpen('cart.js');
    for (const kind of kinds) await showPanel(kind);
    await expectDefaultLayout('cart.js');
  });

  test('files from Quick Open and the Explorer never cover a panel', async () => {
    await openDemo();
    await editor.command('webDebug.showPanels');
    await showPanel('console');
    await quickOpen('cart.js');
    await onTop().toEqual(['cart.js', 'Live View', 'Console']);
    await showPanel('live');
    await editor.command('workbench.view.explorer');
    await editor.page.locator('.explorer-folders-view').getByText('index.html').click();
    await onTop().toEqual(['index.html', 'Live View', 'Console']);
    await editor.command('workbench.action.closeSidebar');
  });

  test('once the panels are closed, a file takes the whole window', async () => {
    await showPanel('console');
    await editor.evaluate(({ window }) => window.tabGroups.close(window.tabGroups.all[0]));
    await onTop().toEqual(['Console']);
    await editor.command('workbench.action.closeActiveEditor');
    await editor.page.locator('.editor-group-container.locked').waitFor({ state: 'detached' });
    await quickOpen('cart.js');
    await onTop().toEqual(['cart.js']);
  });
}
