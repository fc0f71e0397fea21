import path from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../../support/cli';
import { freePort } from '../../support/browsers';
import { startUi, useViewer } from '../../support/ui';
import { button, editor, frameOf, openPage, run, showPanel, site, textsOf, tool } from '../window';

const home = () => path.join(editor.workspace, '../../home');
const call = (...args) => runCli(home(), ['call', ...args], { cwd: editor.workspace });

/** The window as the command line and other agents meet it, and what it keeps and says. */
export function outside() {
  const visit = useViewer();

  test('web-debug call reaches the window, is given its page, and shows in Activity while it runs', async () => {
    await openPage('<h1>Open in the editor</h1>');
    const { stdout, status } = await call('read_page');
    expect([status, stdout]).toEqual([0, expect.stringMatching(/Open in the editor[^]*now your current tab/)]);

    const panel = await showPanel('activity');
    await panel.getByLabel('Filter').fill('HTTP #arrived');
    const waiting = call('wait_for', '{"selector": "#arrived"}');
    await panel.locator('.cell-tool').getByLabel('Running').waitFor();
    await run('document.querySelector("h1").id = "arrived"');
    expect((await waiting).status).toBe(0);
    await panel.locator('.cell-tool').getByLabel('Done').waitFor();
    await textsOf(panel, '.cell-tool').toEqual(['wait_for']);
    await panel.getByLabel('Filter').fill('');
  });

  test("web-debug ui shows the window's page", async () => {
    await openPage('<script>console.log("in both places")</script>');
    const ui = await startUi(home(), editor.workspace);
    expect(ui.output()).toContain('Showing VS Code');
    const { panel } = await visit(ui.link);
    await textsOf(panel('console'), '.message-text').toContain('in both places');
  });

  test('a notification and a banner name no error code and no tool', async () => {
    const address = `http://127.0.0.1:${await freePort()}/`;
    const words = `${address} did not load. Nothing listens there. Start the server, or check the port.`;
    await editor.command('webDebug.openUrl', address);
    await textsOf(editor.page, '.notification-list-item-message').toContain(words);
    await editor.command('notifications.clearAll');

    await tool('navigate', { url: site.url(site.add('<h1>Back</h1>')) });
    const live = await showPanel('live');
    await live.getByLabel('Address').fill(address);
    await live.getByLabel('Address').press('Enter');
    await textsOf(live, '.banner.failure').toEqual([words]);
    await button(live, 'Dismiss').click();
  });

  test('screenshots outlast a reload, where an unchanged page is identical, and a delete can be undone', async () => {
    const url = site.url(site.add('<body style="background: teal">'));
    const take = async () => {
      await tool('navigate', { url });
      return Number(/#(\d+)/.exec(await tool('screenshot'))[1]);
    };
    const before = await take();
    await editor.command('workbench.action.closeAllGroups');
    await (await showPanel('screenshots')).getByRole('option', { name: `#${before} Chat` }).waitFor();
    await editor.reloadWindow();

    const panel = await frameOf('screenshots');
    const kept = panel.getByRole('option', { name: `#${before} Chat` });
    await kept.waitFor();
    await button(panel, 'Delete').click();
    await kept.waitFor({ state: 'detached' });
    await button(panel, 'Undo').click();
    await kept.waitFor();

    expect(await take()).toBe(before + 1);
    await button(panel, 'Compare').click();
    await textsOf(panel, '.verdict > span').toEqual([
      expect.stringContaining(`Before #${before} `),
      'Identical',
      expect.stringContaining(`After #${before + 1} `),
    ]);
  });
}
