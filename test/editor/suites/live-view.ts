import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import {
  button,
  clipboard,
  cursor,
  demo,
  editor,
  notification,
  openAlone,
  openDemo,
  openPage,
  run,
  showPanel,
  site,
  takeQuestion,
  textsOf,
  tool,
} from '../window';

const FORM = `<title>Form</title><style>body { height: 4000px } input, select, button { display: block; font-size: 40px; margin: 20px }</style>
  <form onsubmit="event.preventDefault(); document.title = 'Sent ' + user.value + '/' + pass.value">
  <input id="user"><input id="pass"><select id="size" onchange="document.title = this.value"><option>Small<option>Large</select>
  <button id="send">Send</button><button type="button" class="ask" onclick="document.title = prompt('Your name?')">Ask</button></form>`;

const value = (code) => expect.poll(() => run(code));

async function showPage(html) {
  await openPage(html);
  return showScreen();
}

async function showScreen() {
  const panel = await showPanel('live');
  const [url, centres] = await Promise.all([
    run('location.href'),
    run(`[...document.querySelectorAll('input, select, button')].map((e) => { const box = e.getBoundingClientRect();
      return (e.id || e.className) + '=' + (box.x + box.width / 2) + ',' + (box.y + box.height / 2) }).join(' ')`),
  ]);
  await expect.poll(() => panel.getByLabel('Address').inputValue()).toBe(/http[^\s"]+/.exec(url)[0]);
  const screen = panel.locator('.screen img');
  /** Clicks the picture where the element is. */
  const click = async (name) => {
    const [, x, y] = new RegExp(`${name}=([\\d.]+),([\\d.]+)`).exec(centres);
    const scale = (await screen.boundingBox()).width / 1280;
    await screen.click({ position: { x: x * scale, y: y * scale } });
  };
  return { panel, screen, click };
}

export function liveView() {
  test('mouse, keyboard, clipboard and wheel reach the page', async () => {
    const { click } = await showPage(FORM);
    const { keyboard, mouse } = editor.page;
    await click('user');
    await keyboard.type('Ann!x');
    await keyboard.press('Backspace');
    await keyboard.insertText('你好');
    await keyboard.press('ControlOrMeta+a');
    await keyboard.press('ControlOrMeta+c');
    await expect.poll(clipboard).toBe('Ann!你好');
    await keyboard.press('Tab');
    await keyboard.press('ControlOrMeta+v');
    await value('pass.value').toContain('Ann!你好');
    await keyboard.press('Enter');
    await value('document.title').toContain('Sent Ann!你好/Ann!你好');
    await mouse.wheel(0, 500);
    await value('scrollY').toMatch(/^500\b/);
  });

  test('Copy waits for the keys before it', async () => {
    const { panel, click } = await showPage('<input id="text" value="in order" style="font-size: 40px">');
    await click('text');
    await value('document.activeElement.id').toContain('text');
    // In one task, as they reach an extension host that has been busy.
    await panel.locator('.keys').evaluate((field) => {
      for (const init of [
        { key: 'Enter', code: 'Enter', keyCode: 13 },
        { key: 'a', code: 'KeyA', keyCode: 65, ctrlKey: true },
        { key: 'c', code: 'KeyC', keyCode: 67, ctrlKey: true },
      ])
        field.dispatchEvent(new KeyboardEvent('keydown', init));
    });
    await expect.poll(clipboard, { timeout: 15_000 }).toBe('in order');
  });

  test('menus and dialogs, which the stream leaves out, can be answered', async () => {
    const { panel, click } = await showPage(FORM);
    await click('size');
    await panel.getByRole('menuitem', { name: 'Large' }).click();
    await value('document.title').toContain('Large');
    await click('ask');
    await textsOf(panel, '.dialog p').toEqual(['Your name?']);
    await panel.getByLabel('Answer').fill('Bo');
    await button(panel, 'OK').click();
    await panel.locator('.dialog').waitFor({ state: 'detached' });
    await value('document.title').toContain('Bo');
  });

  test("a file input opens the editor's file dialog", async () => {
    const { click } = await showPage('<input type="file" id="upload" style="font-size: 40px">');
    await click('upload');
    await editor.page.locator('.quick-input-list').getByText('styles.css').click();
    await value('upload.files[0]?.name').toContain('styles.css');
  });

  test("an agent's pause is shown on its line, and the user can resume", async () => {
    await openAlone(demo.url);
    const panel = await showPanel('live');
    await tool('debug', { action: 'break', location: 'src/cart.js:13' });
    expect(await tool('click', { selector: '#apply-coupon' })).toMatch(/paused/i);
    await editor.page
      .locator('.view-line', { hasText: 'cart.percentOff = coupon' })
      .locator('[class*=TextEditorDecorationType]')
      .waitFor();
    await button(panel, 'Resume Page').click();
    await expect.poll(() => tool('page_errors')).toContain("reading 'percent'");
    await editor.page.locator('.view-line [class*=TextEditorDecorationType]').waitFor({ state: 'detached' });
    await tool('debug', { action: 'stop' });
  });

  test('what the user does can be saved as a flow, which an agent replays', async () => {
    const { click } = await showPage(FORM);
    await click('user');
    await editor.page.keyboard.type('Cy');
    await click('send');
    await expect.poll(() => tool('flow', { action: 'list' })).toContain('Send');
    await editor.palette('Web Debug: Save as Flow…');
    await editor.page.getByText('A name for what').waitFor();
    await editor.page.locator('.quick-input-box input').fill('sign-in');
    await editor.page.keyboard.press('Enter');
    await notification('sign-in.json');

    await openPage('');
    await tool('flow', { action: 'replay', name: 'sign-in' });
    expect(await run('document.title')).toContain('Sent Cy/');
  });

  test('while the user has taken over, the agent can read but not act', async () => {
    const { panel } = await showPage(FORM);
    await button(panel, 'Take Over').click();
    await button(panel, 'Hand Back').waitFor();
    expect((await editor.invokeTool('webdebug_click', { selector: '#send' })).text).toMatch(
      /^E_TAB_BUSY: The user has taken over/,
    );

    const address = panel.getByLabel('Address');
    await address.fill(site.url(site.add('<h1>Signed in</h1>')));
    await address.press('Enter');
    await expect.poll(async () => (await editor.invokeTool('webdebug_read_page')).text).toContain('Signed in');
    await button(panel, 'Back').click();
    await button(panel, 'Hand Back').click();
    await button(panel, 'Hand Back').waitFor({ state: 'detached' });
    expect(await tool('click', { selector: '#send' })).toBeTruthy();
  });

  test('Pick Element sends the element to chat, and does not click it', async () => {
    const { panel, click } = await showPage(FORM);
    await editor.palette('Web Debug: Pick Element');
    await panel.locator('.screen.picking').waitFor();
    await click('send');
    expect(await takeQuestion()).toMatch(/selector: #send.*<button id="send">Send<\/button>/);
    expect(await run('document.title')).toContain('Form');
  });

  test('Pick Element opens the source of what was picked', async () => {
    await openDemo();
    const { panel, click } = await showScreen();
    await button(panel, 'Pick Element').click();
    await panel.locator('.screen.picking').waitFor();
    await click('checkout');
    const [, line] = /source: index.html:(\d+)/.exec(await takeQuestion());
    const markup = fs.readFileSync(path.join(import.meta.dirname, '../../fixtures/demo/index.html'), 'utf8');
    expect(markup.split('\n')[line - 1]).toContain('id="checkout"');
    await editor.page.locator('.tab.active', { hasText: 'index.html' }).click();
    await expect.poll(cursor).toBe(`index.html:${line}`);
  });

  test("the page can take the panel's size, and gets its own back", async () => {
    const { panel } = await showPage(FORM);
    const fit = button(panel, 'Give the page the size of this panel');
    await fit.click();
    await value('innerWidth').toMatch(
      new RegExp(`^${Math.floor((await panel.locator('.screen').boundingBox()).width)}\\b`),
    );
    await fit.click();
    await value('innerWidth').toMatch(/^1280\b/);
  });

  test('it streams only while it is visible', async () => {
    await showPage(FORM);
    await editor.command('workbench.action.joinAllGroups');
    const activity = await showPanel('activity');
    await activity.getByRole('tab', { name: 'CDP Trace' }).click();
    await button(activity, 'Start the Trace').click();
    await activity.getByLabel('Filter').fill('/Screencast /');
    await showPanel('live');
    await showPanel('activity');
    const methods = async () => (await activity.locator('.cell-method').allTextContents()).join(' ');
    await expect.poll(methods).toMatch(/startScreencast Page.stopScreencast$/);
    await activity.getByLabel('Filter').fill('');
    await activity.getByRole('tab', { name: 'Tool Calls' }).click();
    await editor.command('workbench.action.closeAllGroups');
  });
}
