import { expect, test } from 'vitest';
import { showPage } from '../live';
import { button, editor, site, textsOf, tool } from '../window';

const field = (title) => `<title>${title}</title><input id="text" autofocus style="font-size: 40px">`;
const pageUrl = (html) => site.url(site.add(html));
const address = (panel) => expect.poll(() => panel.getByLabel('Address').inputValue());
const idOf = async (title) => Number(new RegExp(`tab (\\d+)[^\\n]*"${title}"`).exec(await tool('tabs'))[1]);
const typedIn = async (title) =>
  /textbox.*/.exec(await tool('read_page', { tab_id: await idOf(title), filter: 'interactive' }))[0];

export function liveTabs() {
  test('a tab that is taken over stays in view and gets the keys, whatever an agent opens', async () => {
    const { panel, locate, click } = await showPage(field('Mine'));
    const [mine, text] = [await panel.getByLabel('Address').inputValue(), await locate('text')];
    await button(panel, 'Take Over').click();
    await button(panel, 'Hand Back').waitFor();
    const mock = await editor.invokeTool('webdebug_page_monitor', { command: 'block', url: '*' });
    expect(mock.text).toMatch(/^E_TAB_BUSY/);
    const theirs = pageUrl(field('Theirs'));
    await tool('tabs', { action: 'open', url: theirs });
    await panel.getByText('Also open: Theirs').waitFor();
    await address(panel).toBe(mine);
    await click(text);
    await editor.page.keyboard.type('hunter');
    await tool('click', { selector: '#text' });
    await editor.page.keyboard.type('two');
    await expect.poll(() => typedIn('Mine')).toContain('huntertwo');
    expect(await typedIn('Theirs')).not.toMatch(/hunter|two/);

    await button(panel, 'Show').click();
    await address(panel).toBe(theirs);
    await panel.getByText('You have taken over tab').waitFor();
    await button(panel, 'Hand Back').click();
    await expect.poll(() => tool('tabs')).not.toContain('taken over');
  });

  test("without Take Over, typing keeps the tab in view, and the keyboard never passes to an agent's tab", async () => {
    const { panel, click } = await showPage(field('Mine'));
    const theirs = pageUrl(field('Theirs'));
    await click('text');
    // Typing goes on for as long as the agent takes.
    let opened = false;
    const opening = tool('tabs', { action: 'open', url: theirs }).finally(() => (opened = true));
    while (!opened) await editor.page.keyboard.type('x', { delay: 50 });
    await opening;
    await editor.page.keyboard.type('end');
    await expect.poll(() => typedIn('Mine')).toContain('xend');

    await tool('tabs', { action: 'close', tab_id: await idOf('Mine') });
    await address(panel).toBe(theirs);
    await panel.locator('.screen img').waitFor();
    await editor.page.keyboard.type('secret');
    await click('text');
    await editor.page.keyboard.type('meant');
    await expect.poll(() => typedIn('Theirs')).toContain('"meant"');
  });

  test('a sign-in popup is shown with the keyboard, and its opener returns', async () => {
    const popup = pageUrl(`<form onsubmit="opener.done(text.value); window.close()">${field('Popup')}</form>`);
    const { panel, locate, click } =
      await showPage(`<script>done = (name) => (document.title = 'Hello ' + name)</script>
      <button id="start" style="font-size: 40px" onclick="window.open('${popup}', 'login', 'popup')">Sign in</button>`);
    const [opener, start] = [await panel.getByLabel('Address').inputValue(), await locate('start')];
    await button(panel, 'Take Over').click();
    await button(panel, 'Hand Back').waitFor();
    await click(start);
    await address(panel).toBe(popup);
    await expect.poll(() => tool('tabs')).toMatch(/\(taken over by the user\) "Popup"/);
    await tool('wait_for', { selector: '#text:focus', tab_id: await idOf('Popup') });
    await panel.locator('.keys:focus').waitFor();
    await editor.page.keyboard.type('Ann\n');
    await address(panel).toBe(opener);
    await expect.poll(() => tool('tabs')).toContain('Hello Ann');
    await button(panel, 'Hand Back').click();
    await expect.poll(() => tool('tabs')).not.toContain('taken over');
  });

  test("a tab that an agent's click opens is offered, and a chosen tab that closes gives way to an open one", async () => {
    const help = pageUrl('<title>Help</title>');
    const { panel } = await showPage(`<a href="${help}" target="_blank">Help</a>`);
    const first = await panel.getByLabel('Address').inputValue();
    await tool('click', { selector: 'a' });
    await panel.getByText(/^Also open: /).waitFor();
    await expect.poll(() => tool('tabs')).toContain('"Help"');
    await panel.getByLabel('Tab', { exact: true }).selectOption(String(await idOf('Help')));
    await address(panel).toBe(help);
    await button(panel, 'Close Tab').click();
    await address(panel).toBe(first);
    await panel.locator('.screen img').waitFor();
  });

  test('a lost browser is explained, and Reopen brings the page back', async () => {
    const { panel } = await showPage('<title>Before</title>');
    const url = await panel.getByLabel('Address').inputValue();
    await editor.command('webDebug.closeBrowser');
    await textsOf(panel, '.empty :is(h2, p)').toEqual(['The browser is gone.', 'The browser was closed.', url]);
    await button(panel, 'Reopen').click();
    await address(panel).toBe(url);
    await panel.locator('.screen img').waitFor();
  });
}
