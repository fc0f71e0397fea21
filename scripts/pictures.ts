// Makes the icon and the pictures of the README and the walkthrough, from the packaged extension in real VS Code.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { chromium, type Frame } from 'playwright-core';
import { startEditor, type Editor } from '../test/editor/harness';
import { LOOPBACK_ONLY_ARGS } from '../test/editor/harness/offline';
import { temporaryFolder } from '../test/support/offline';
import { main as buildPackage } from './package';
import { ensureBrowser } from './setup/browser';
import { root } from './setup/machine';
import { startService } from './setup/processes';

const media = (name: string) => path.join(root, 'media', name);
const SETTINGS = {
  'workbench.colorTheme': 'Dark Modern',
  'editor.minimap.enabled': false,
  'editor.fontSize': 13,
  'editor.wordWrap': 'on',
  'editor.occurrencesHighlight': 'off',
  'breadcrumbs.enabled': false,
  'webDebug.browser.headless': true,
};

async function drawIcon(): Promise<void> {
  const browser = await chromium.launch({ executablePath: await ensureBrowser(), args: LOOPBACK_ONLY_ARGS });
  const page = await browser.newPage();
  await page.setContent(readFileSync(media('icon.svg'), 'utf8'));
  await page.locator('svg').screenshot({ path: media('icon.png'), omitBackground: true });
  await browser.close();
}

/** Gift wrap makes the demo's total wrong, and throws nothing. Why? leads from the total to the line. */
async function traceTotal(editor: Editor): Promise<void> {
  const { page } = editor;
  await editor.invokeTool('webdebug_click', { selector: '#gift-wrap' });
  const code = `const { x, y, width, height } = total.getBoundingClientRect(); ({ x: (x + width / 2) / innerWidth, y: (y + height / 2) / innerHeight })`;
  const at = JSON.parse((await editor.invokeTool('webdebug_execute_js', { code })).text) as { x: number; y: number };
  const live = await editor.webview('body[data-panel=live] .screen img');
  await live.getByLabel('Why? Pick an Element').click();
  const picture = live.locator('.screen.picking img');
  const { width = 0, height = 0 } = (await picture.boundingBox()) ?? {};
  await picture.click({ position: { x: at.x * width, y: at.y * height } });
  await page
    .locator('.part.panel')
    .getByRole('treeitem')
    .filter({ hasText: 'A string is added to a number' })
    .first()
    .click();
  await page.locator('.editor-instance .view-line span[class*="ced-"]').first().waitFor({ state: 'attached' });
  await page.locator('.statusbar .codicon-loading').first().waitFor({ state: 'hidden' });
}

async function takePictures(editor: Editor, url: string): Promise<void> {
  const { page } = editor;
  const agent = (tool: string, input = {}) => editor.invokeTool(`webdebug_${tool}`, input);
  const show = async (command: string, kind: string) => {
    await editor.command(`webDebug.show${command}`);
    return editor.webview(`body[data-panel=${kind}] :is(.row, img)`);
  };
  const settle = async () => {
    await editor.command('notifications.clearAll');
    await page.mouse.move(24, 600, { steps: 30 });
    await page.waitForTimeout(1500);
  };
  /** The panel with its row of tabs. */
  const save = async (name: string, panel: Frame) => {
    await settle();
    const box = await panel.locator('main').boundingBox();
    if (box)
      await page.screenshot({ path: media(`${name}.png`), clip: { ...box, y: box.y - 35, height: box.height + 35 } });
  };

  await editor.command('workbench.action.closeSidebar');
  await editor.command('webDebug.showLiveView');
  await agent('navigate', { url, wait_until: 'networkidle' });
  await traceTotal(editor);
  await settle();
  await editor.screenshot(media('hero.png'));
  await editor.command('workbench.action.closePanel');

  await editor.command('webDebug.showPanels');
  await agent('navigate', { url, wait_until: 'networkidle' });
  await agent('read_page', { filter: 'interactive' });
  await agent('screenshot');
  await agent('click', { selector: '#add-kettle' });
  await agent('click', { selector: '#apply-coupon' });
  await agent('screenshot');

  const messages = await show('Console', 'console');
  const error = messages.locator('.row', { hasText: "reading 'percent'" });
  await error.getByLabel('Details').click();
  await save('live-view', await show('LiveView', 'live'));

  await agent('click', { selector: '#checkout' });
  // The lists need more room than they have beside the code.
  await editor.command('vscode.setEditorLayout', {
    orientation: 0,
    groups: [{ size: 0.3 }, { size: 0.7, groups: [{}, {}] }],
  });
  await save('console', messages);
  await save('network', await show('Network', 'network'));
  await save('activity', await show('Activity', 'activity'));
  const gallery = await show('Screenshots', 'screenshots');
  await gallery.getByLabel('Compare', { exact: true }).click();
  await gallery.getByLabel('Divider').fill('85');
  await save('screenshots', gallery);

  await editor.command('workbench.action.closeAllGroups');
  await editor.command('webDebug.attachServer');
  await agent('navigate', { url, wait_until: 'networkidle' });
  await agent('click', { selector: '#arrival' });
  await editor.command('webDebug.servers.focus');
  const requests = await show('Network', 'network');
  await requests.locator('.row', { hasText: 'arrival' }).locator('.cell-name').click();
  await requests.getByRole('tab', { name: 'Server' }).click();
  await requests.getByText('api.mjs:18').first().click();
  await settle();
  await editor.screenshot(media('server.png'));
}

async function pictureUi(): Promise<void> {
  const cwd = path.join(root, 'test/fixtures/demo');
  const env = { ...process.env, WEB_DEBUG_HOME: temporaryFolder() };
  const [cli, executablePath] = [path.join(root, 'dist/cli.js'), await ensureBrowser()];
  const run = (...args: string[]) => execFileSync(process.execPath, [cli, ...args], { env, cwd });
  const flags = LOOPBACK_ONLY_ARGS.map((arg) => `--browser-arg=${arg}`);
  run('serve', '--port=0', '--headless', '--isolated', `--executable-path=${executablePath}`, ...flags);
  const call = (tool: string, args = {}) => run('call', tool, JSON.stringify(args));
  const demo = startService([process.execPath, 'server.mjs', '0'], env, cwd);
  const ui = startService([process.execPath, cli, 'ui', '--no-open', '--port=0'], env, cwd);
  const browser = await chromium.launch({ executablePath, args: LOOPBACK_ONLY_ARGS });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, colorScheme: 'dark' });
    await page.goto(await ui.printed(/The panels are at (\S+)\s/));
    const messages = page.frameLocator('iframe[name=console]');
    await messages.locator('main').waitFor();
    call('navigate', { url: await demo.printed(/The shop is at (\S+)\s/) });
    for (const selector of ['#add-kettle', '#apply-coupon']) call('click', { selector });
    call('page_errors');
    await messages.locator('.row', { hasText: "reading 'percent'" }).getByLabel('Details').click();
    await page.mouse.move(0, 0);
    await page.waitForTimeout(1500);
    await page.screenshot({ path: media('ui.png') });
  } finally {
    run('serve', 'stop');
    await Promise.all([browser.close(), ui.stop(), demo.stop()]);
    rmSync(env.WEB_DEBUG_HOME, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function main(args: string[]): Promise<void> {
  await drawIcon();
  if (args.includes('--icon')) return;
  await buildPackage();
  await pictureUi();
  if (args.includes('--ui')) return;
  const editor = await startEditor({ settings: SETTINGS });
  const demo = startService([process.execPath, '--inspect-port=0', 'server.mjs', '0'], process.env, editor.workspace);
  try {
    const url = await demo.printed(/The shop is at (\S+)\s/);
    await takePictures(editor, url.replace('127.0.0.1', 'localhost'));
  } finally {
    await Promise.all([editor.close(), demo.stop()]);
  }
}
