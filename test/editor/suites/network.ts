import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import {
  button,
  clipboard,
  cursor,
  editor,
  notification,
  openDemo,
  openPage,
  run,
  showPanel,
  site,
  takeQuestion,
  textsOf,
  tool,
} from '../window';

const NAMES = '.cell-name';
const row = (panel, name) => panel.locator('.row', { hasText: name }).last();
const part = (panel, name) => panel.getByRole('tab', { name }).click();
const detail = (panel) => expect.poll(() => panel.locator('.detail-body').innerText());

async function choose(panel, name, action) {
  await row(panel, name).locator(NAMES).click({ button: 'right' });
  await panel.getByRole('menuitem', { name: action, exact: true }).click();
}

export function networkPanel() {
  test('filters, sorts and resizes', async () => {
    await openDemo();
    const panel = await showPanel('network');
    await button(panel, 'Fetch/XHR').click();
    await textsOf(panel, NAMES).toEqual(['products', 'account', 'recommendations']);
    await button(panel, 'Name').click();
    await textsOf(panel, NAMES).toEqual(['account', 'products', 'recommendations']);
    await button(panel, 'Name').click();
    await textsOf(panel, NAMES).toEqual(['recommendations', 'products', 'account']);
    await button(panel, 'Name').click();
    await button(panel, 'Fetch/XHR').click();
    await panel.getByRole('combobox', { name: 'Status' }).selectOption('5xx');
    await textsOf(panel, NAMES).toEqual(['recommendations']);

    const cell = panel.locator('.cell-status');
    const before = (await cell.boundingBox()).width;
    const sash = await panel.getByRole('columnheader', { name: 'Status' }).locator('.column-sash').boundingBox();
    const { mouse } = editor.page;
    await mouse.move(sash.x + 2, sash.y + 5);
    await mouse.down();
    await mouse.move(sash.x + 22, sash.y + 5, { steps: 2 });
    await mouse.up();
    await expect.poll(async () => (await cell.boundingBox()).width).toBe(before + 20);
    await panel.getByRole('combobox', { name: 'Status' }).selectOption('Any status');
  });

  test('the detail has headers, payload, response, timing and initiator', async () => {
    await openDemo();
    await tool('click', { selector: '#checkout' });
    const panel = await showPanel('network');
    await row(panel, 'orders').locator(NAMES).click();
    await detail(panel).toMatch(/POST[^]*500 Internal Server Error[^]*content-type\s+application\/json/);
    await part(panel, 'Payload');
    await detail(panel).toContain('"items": [\n    {\n      "id": "mug"');
    await part(panel, 'Response');
    await detail(panel).toContain('No product has the id');
    await part(panel, 'Timing');
    await detail(panel).toMatch(/Waiting for the server\s+[\d.]+ m?s/);
    await part(panel, 'Initiator');
    await panel
      .locator('.detail')
      .getByRole('button', { name: /^src\/checkout\.js/ })
      .click();
    await expect.poll(cursor).toBe('src/checkout.js:8');

    await row(panel, 'kettle.svg').locator(NAMES).click();
    await part(panel, 'Response');
    await expect.poll(() => panel.locator('.preview').evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
    await button(panel, 'Ask Copilot').click();
    await takeQuestion(/kettle\.svg.*page_network id=\d+/);
    await button(panel, 'Close').click();
  });

  test('socket messages arrive live, and huge, binary or markup bodies show as bounded text', async () => {
    const sockets = new WebSocketServer({ server: site.server });
    sockets.on('connection', (socket) => socket.on('message', (data) => socket.send(`echo ${data}`)));
    site.routes['/huge'] = `<script>document.body.remove()</script>${'y'.repeat(5e6)}`;
    site.routes['/binary'] = (_request, response) => response.end(Buffer.alloc(100_000, Buffer.from([0, 255, 65])));
    await openPage(
      '<script>socket = new WebSocket(`ws://${location.host}/chat`); socket.onopen = () => socket.send("one")</script>',
    );
    await run('await Promise.all(["/huge", "/binary"].map(async (path) => (await (await fetch(path)).blob()).size))');
    const panel = await showPanel('network');
    await row(panel, 'chat').locator(NAMES).click();
    await part(panel, 'Messages');
    await textsOf(panel, '.stream-data').toEqual(['one', 'echo one']);
    await run('socket.send("two")');
    await textsOf(panel, '.stream-data').toEqual(['one', 'echo one', 'two', 'echo two']);

    await row(panel, 'binary').locator(NAMES).click();
    await detail(panel).toMatch(/only the start is shown[^]*0000 {2}00 ff 41/);
    await row(panel, 'huge').locator(NAMES).click();
    await expect.poll(async () => (await panel.locator('.code').textContent()).slice(0, 8)).toBe('<script>');
    expect((await panel.locator('.code').textContent()).length).toBe(200_000);
    await button(panel, 'Close').click();
    sockets.close();
  });

  test('a request can be resent, and copied as code that sends the same', async () => {
    const bodies = [];
    site.routes['/echo'] = async (request, response) =>
      response.end(String(bodies.push((await request.toArray()).join(''))));
    const body = `@it's "$(echo no)" \`x\`\n\\ é!`;
    await openPage('');
    await run(`await (await fetch('/echo', { method: 'POST', body: ${JSON.stringify(body)} })).text()`);
    const panel = await showPanel('network');
    await choose(panel, 'echo', 'Resend');
    await expect.poll(() => bodies).toEqual([body, body]);
    await choose(panel, 'echo', 'Copy as fetch');
    await expect.poll(clipboard).toMatch(/^await fetch/);
    await run(await clipboard());
    expect(bodies).toEqual([body, body, body]);
    await choose(panel, 'echo', 'Copy as cURL (bash)');
    await expect.poll(clipboard).toMatch(/^curl .*\/echo'[^]*--data-raw/);
  });

  test('a response can be edited into a mock, and a request blocked, until the rules are removed', async () => {
    await openDemo();
    const panel = await showPanel('network');
    const text = async (selector) => {
      await tool('navigate', { action: 'reload', wait_until: 'networkidle' });
      return run(`document.querySelector('${selector}').textContent`);
    };
    await choose(panel, 'recommendations', 'Mock Response…');
    await panel.locator('.request-form').getByLabel('Status').fill('200');
    await panel.getByLabel('Body').fill('[{"name": "Mocked grinder"}]');
    await button(panel, 'Answer with This').click();
    await textsOf(panel, '.mocks li').toEqual([expect.stringMatching(/recommendations.*200/)]);
    expect(await text('#recommendations')).toContain('Mocked grinder');
    await textsOf(row(panel, 'recommendations'), '.tag').toEqual(['mock']);

    await choose(panel, 'account', 'Block URL');
    await textsOf(panel, '.mocks li').toHaveLength(2);
    expect(await text('#products')).not.toContain('mug');
    await button(panel, 'Remove Mock').last().click();
    await textsOf(panel, '.mocks li').toEqual([expect.stringContaining('recommendations')]);

    await editor.command('workbench.view.extension.webDebug');
    const inView = editor.page.getByRole('treeitem', { name: /api\/recommendations/ });
    await inView.hover();
    await inView.getByLabel('Remove Mock').hover();
    // A slow click, during which the page does something that changes no row.
    await editor.page.mouse.down();
    await run(`history.replaceState(null, ''); await new Promise((resolve) => setTimeout(resolve, 1000))`);
    await editor.page.mouse.up();
    await textsOf(panel, '.mocks li').toEqual([]);
    expect(await text('#recommendations')).toContain('unavailable');
    await editor.command('workbench.action.closeSidebar');
  });

  test('the Export… command writes a HAR file', async () => {
    await openDemo();
    await editor.palette('Web Debug: Export');
    await editor.page.locator('.quick-input-list').getByText('HAR', { exact: true }).click();
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    const file = path.join(editor.workspace, 'web-debug.har');
    // The file exists before it is complete.
    await notification('web-debug.har');
    await expect.poll(() => fs.existsSync(file)).toBe(true);
    const statuses = JSON.parse(fs.readFileSync(file, 'utf8')).log.entries.map(({ response }) => response.status);
    expect(statuses).toContain(500);
  });
}
