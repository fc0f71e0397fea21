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
import { showPage, showScreen, value } from '../live';

const FORM = `<title>Form</title><style>body { height: 4000px } input, select, button { display: block; font-size: 40px; margin: 20px }</style>
  <form onsubmit="event.preventDefault(); document.title = 'Sent ' + user.value + '/' + pass.value">
  <input id="user"><input id="pass"><select id="size" onchange="document.title = this.value"><option>Small<option>Large</select>
  <button id="send">Send</button><button type="button" class="ask" onclick="document.title = prompt('Your name?')">Ask</button></form>`;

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

  test("a select's menu has its groups and not its hidden options", async () => {
    const { panel, click } = await showPage(`<select id="size" style="font-size: 40px" onblur="left = true">
      <option hidden>Choose</option><optgroup label="Cups"><option>Small<option style="display: none">Old</optgroup>
      <optgroup label="Retired" hidden><option>Gone</optgroup><optgroup label="Pots"><option>Large</optgroup></select>`);
    await click('size');
    await textsOf(panel, '.menu > *').toEqual(['Cups', 'Small', 'Pots', 'Large']);
    await panel.getByRole('menuitem', { name: 'Large' }).click();
    await value('size.value + window.left').toContain('Largeundefined');
  });

  test("a date field's picker can be answered", async () => {
    const { panel, click } = await showPage(`<input id="day" type="date" style="font-size: 40px" onclick="showPicker()"
      onchange="document.title = this.value">`);
    await click('day');
    await panel.getByLabel('Value', { exact: true }).fill('2031-05-06');
    await button(panel, 'OK').click();
    await value('document.title').toContain('2031-05-06');
  });

  test('a dialog takes the keyboard, and gives it back', async () => {
    const { panel, click } = await showPage(`<input id="text" style="font-size: 40px"
      onkeydown="if (event.key === 'F2') value += prompt('Your name?', 'Al'); if (event.key === 'F4') value += confirm('Sure?')">`);
    const { keyboard } = editor.page;
    await click('text');
    await keyboard.press('F2');
    await panel.locator('.dialog input:focus').waitFor();
    await textsOf(panel, '.dialog p').toEqual(['Your name?']);
    await keyboard.type('Bo\n');
    await panel.locator('.keys:focus').waitFor();
    await keyboard.press('F4');
    await panel.locator('.dialog button:focus').waitFor();
    await keyboard.press('Escape');
    await panel.locator('.keys:focus').waitFor();
    await keyboard.type('!');
    await value('text.value').toContain('Bofalse!');
    await keyboard.press('Meta+ArrowLeft');
    await value('text.selectionStart').toMatch(/^0\b/);
  });

  test('Stop ends a page that does not answer', async () => {
    site.routes['/silent'] = () => {};
    const { panel } = await showPage(FORM);
    await panel.getByLabel('Address').fill(site.url('/silent'));
    await editor.page.keyboard.press('Enter');
    await button(panel, 'Stop').click();
    await button(panel, 'Reload').waitFor();
    expect(await run('document.title')).toContain('Form');
    expect(await panel.locator('.failure').count()).toBe(0);
  });

  test('HTTP authentication asks for a login, and again after a wrong one', async () => {
    site.routes['/private'] = ({ headers }, response) =>
      headers.authorization === `Basic ${btoa('ann:open-sesame')}`
        ? response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Inside</title>')
        : response.writeHead(401, { 'www-authenticate': 'Basic realm="Staging"' }).end('No entry');
    const { panel } = await showPage(FORM);
    await panel.getByLabel('Address').fill(site.crossUrl('/private'));
    await editor.page.keyboard.press('Enter');
    for (const password of ['not-this-one', 'open-sesame']) {
      await expect.poll(() => panel.locator('.dialog [name=username]:focus').inputValue()).toBe('');
      await textsOf(panel, '.dialog strong').toEqual([`Sign in to ${site.crossUrl('')}`]);
      await editor.page.keyboard.type('ann');
      await editor.page.keyboard.press('Tab');
      await editor.page.keyboard.type(`${password}\n`);
    }
    await expect.poll(() => tool('tabs')).toContain('Inside');
    expect(await panel.locator('.failure, .dialog').count()).toBe(0);
  });

  test("an agent's emulation is labelled and can be reset, and the user can choose a device and tap", async () => {
    const { panel, click } = await showPage(`<meta name="viewport" content="width=device-width">
      <button id="tap" style="margin: 200px 100px" onclick="document.title = event.pointerType">Tap</button>`);
    await tool('emulate', { color_scheme: 'dark' });
    await textsOf(panel, '.live-bar .banner-text').toEqual(['Emulating dark']);
    await button(panel, 'Emulate…').click();
    await panel.getByRole('menuitem', { name: 'Pixel 8' }).click();
    await textsOf(panel, '.live-bar .banner-text').toEqual([expect.stringMatching(/Pixel 8, 412x915.*dark/)]);
    await click('tap');
    await value('document.title').toContain('touch');
    await button(panel, 'Reset').click();
    await textsOf(panel, '.live-bar .banner-text').toEqual([]);
    await value('innerWidth').toMatch(/^1280\b/);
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
    const { locate, click } = await showPage(FORM);
    // Input during a tool's action would be taken for the agent's.
    const send = await locate('send');
    await click('user');
    await editor.page.keyboard.type('Cy');
    await click(send);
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

  test('picked elements gather with their comments, for chat or an outside agent, and are not clicked', async () => {
    const { panel, click } = await showPage(FORM);
    await editor.palette('Web Debug: Pick Element');
    for (const [id, comment] of [
      ['send', 'Too big'],
      ['user', 'Needs a label'],
    ]) {
      if (id === 'user') await button(panel, 'Pick Another').click();
      await panel.locator('.screen.picking').waitFor();
      await click(id);
      await panel.locator(`[aria-label="Comment on #${id}"]:focus`).waitFor();
      await editor.page.keyboard.type(comment);
    }
    const both = /selector: #send.*"Too big".*<button id="send">Send<\/button>.*selector: #user.*"Needs a label"/s;
    await expect.poll(() => tool('tabs')).toMatch(both);
    expect(await editor.page.locator('.interactive-input-editor').isVisible()).toBe(false);
    await button(panel, 'Send to Chat').click();
    await takeQuestion(/#send.*Too\s+big.*#user/);
    await panel.locator('.picks').waitFor({ state: 'detached' });
    expect(await run('document.title')).toContain('Form');
  });

  test('Pick Element opens the source of what was picked', async () => {
    await openDemo();
    const { panel, click } = await showScreen();
    await button(panel, 'Pick Element').click();
    await panel.locator('.screen.picking').waitFor();
    await click('checkout');
    const [, line] = /index.html:(\d+)/.exec(await panel.getByText(/index.html:\d+/).textContent());
    const markup = fs.readFileSync(path.join(import.meta.dirname, '../../fixtures/demo/index.html'), 'utf8');
    expect(markup.split('\n')[line - 1]).toContain('id="checkout"');
    await editor.page.locator('.tab.active', { hasText: 'index.html' }).click();
    await expect.poll(cursor).toBe(`index.html:${line}`);
  });

  test("the page can take the panel's size, and gets its own back", async () => {
    const { panel } = await showPage(FORM);
    const fit = button(panel, /Give the page the size of this panel/);
    await fit.click();
    await value('innerWidth').toMatch(
      new RegExp(`^${Math.floor((await panel.locator('.screen').boundingBox()).width)}\\b`),
    );
    await fit.click();
    await value('innerWidth').toMatch(/^1280\b/);
  });

  test('it streams only while it is visible', async () => {
    await showPage(FORM);
    const activity = await showPanel('activity');
    await editor.command('workbench.action.joinAllGroups');
    await showPanel('activity');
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
