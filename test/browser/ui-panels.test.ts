import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { eventually, freePort } from '../support/browsers';
import { useEngine } from '../support/engine';
import { usePanels } from '../support/ui';

const web = useEngine();
const open = usePanels(web);
const button = (scope, name) => scope.getByRole('button', { name, exact: true });
const write = (name, text) => fs.writeFileSync(path.join(web.workspace, name), text);

test('with no page, the tab offers only what it can do, and Open URL… opens one for the agent too', async () => {
  const { page, panel } = await open();
  const live = panel('live');
  const openUrl = async (url) => {
    await button(live, 'Open URL…').click();
    await page.getByRole('dialog').getByRole('combobox').fill(url);
    await page.keyboard.press('Enter');
  };
  await button(live, 'Open URL…').waitFor();
  expect(await button(live, 'Attach to Browser…').count()).toBe(0);
  await openUrl('javascript:1');
  await eventually(() => page.getByRole('alert').textContent()).toMatch(/^javascript: URLs are refused\. Use an http/);

  await openUrl(web.site.url(web.site.add('<h1>Opened by hand</h1>')));
  await eventually(async () => (await web.dispatch('read_page')).text).toContain('Opened by hand');

  const address = `http://127.0.0.1:${await freePort()}/`;
  await live.getByLabel('Address').fill(address);
  await live.getByLabel('Address').press('Enter');
  await eventually(() => live.locator('.banner.failure').allTextContents()).toEqual([
    `${address} did not load. Nothing listens there. Start the server, or check the port.`,
  ]);
});

test("an error's position shows its line with a link for an editor, and its question is copied", async () => {
  write('cart.html', '<script src="my cart.js"></script>');
  write('my cart.js', `${'\n'.repeat(200)}cart.total; // <b>bold</b>\n${'\n'.repeat(200)}`);
  await web.text('navigate', { url: 'cart.html' });
  const { page, frame, clipboard } = await open();
  await frame.getByText('cart is not defined').hover();
  await button(frame, 'Copy for Agent').click();
  await eventually(clipboard).toMatch(/cart is not defined[^]*page_errors id=\d+/);

  await frame.getByText('cart.js:201').first().click();
  await eventually(() => page.locator('.source pre:last-child').textContent()).toContain('cart.total; // <b>bold</b>');
  await eventually(async () => (await page.locator('.current-line').boundingBox()).y).toBeLessThan(900);
  expect(await page.getByRole('link', { name: 'Open in' }).getAttribute('href')).toMatch(
    /^vscode:\/\/file\/.*workspace\/my%20cart\.js:201:1$/,
  );
});

test('Why? lists the lines behind an error, and a click shows one', async () => {
  write('total.html', '<script src="total.js"></script>');
  write('total.js', 'const prices = { mug: 18 };\nconst price = prices.cup;\nprice.toFixed(2);\n');
  await web.text('navigate', { url: 'total.html' });
  const { page, frame } = await open();
  const row = frame.locator('.row', { hasText: 'toFixed' });
  await row.hover();
  await button(row, 'Why?').click();
  await page.getByRole('button', { name: /^total\.js:2 .* prices\.cup/ }).click();
  await eventually(() => page.locator('.path').textContent()).toMatch(/total\.js:2:\d+$/);
});

test('Activity has a pane of its own in a wide tab, and joins the logs in a narrow one', async () => {
  await web.open('<h1>Laid out</h1>');
  const { page, panel } = await open();
  const row = panel('activity')
    .locator('.cell-arguments', { hasText: `url: "${web.site.url('')}` })
    .last();
  await row.waitFor();
  await page.setViewportSize({ width: 500, height: 900 });
  await eventually(() => page.locator('.pane').count()).toBe(2);
  await page.getByRole('tab', { name: 'Activity' }).click();
  await row.waitFor();
});

test('a file that is chosen in Live View reaches the page', async () => {
  await web.open(
    '<input type="file" style="width: 100vw; height: 100vh" onchange="files[0].text().then((text) => got = files[0].name + text)">',
  );
  const { page, frame } = await open('live');
  const chooser = page.waitForEvent('filechooser');
  await frame.locator('.screen img[src]').click();
  await (await chooser).setFiles({ name: 'notes é.txt', mimeType: 'text/plain', buffer: Buffer.from(': a,b') });
  await eventually(() => web.evaluate('window.got')).toBe('notes é.txt: a,b');
});

test('Activity shows a call while it runs, without what it types', async () => {
  await web.open('<body>');
  const { frame } = await open('activity');
  await frame.getByLabel('Filter').fill('#late');
  const filling = web.text('fill', { selector: '#late', value: 'correct horse', timeout: 50_000 });
  const cells = () => frame.locator('.cell-arguments, .cell-result').allTextContents();
  await eventually(cells).toEqual(['Filling #late', 'Running']);
  await frame.locator('.cell-tool').click();

  await web.runtime.tabs.current(web.caller).session.send('Runtime.evaluate', {
    expression: `document.body.innerHTML = '<input id="late" type="password">'`,
  });
  await filling;
  await eventually(() => frame.locator('.detail .code').first().textContent()).toContain('"value": "[masked]"');
  expect(await frame.locator('.cell-tool').count()).toBe(1);
});

test('Screenshots names the older picture Before, counts what changed, downloads, and undoes a delete', async () => {
  await web.open('<div id="box" style="width: 10px; height: 20px"></div>');
  const take = async (args = {}) => (await web.data('screenshot', args)).id;
  const [first, same] = [await take(), await take()];
  const { page, frame } = await open('screenshots');
  const verdict = () => frame.locator('.verdict').textContent();
  await button(frame, 'Compare').click();
  await eventually(verdict).toMatch(new RegExp(`^Before #${first} .*IdenticalAfter #${same} `));

  await web.evaluate('box.style.background = "red"');
  const changed = await take();
  await eventually(verdict).toContain('Changed pixels: 200 (<0.1%)');
  await frame.getByLabel('Compare with').selectOption(String(same));
  await frame.getByRole('option', { name: `#${first} Test` }).click();
  await eventually(verdict).toMatch(new RegExp(`^Before #${first} .*After #${same} `));
  await frame.getByLabel('Comparison').selectOption('Side by side');
  await eventually(() => frame.locator('.picture .badge').allTextContents()).toEqual(['Before', 'After']);

  const saving = page.waitForEvent('download');
  await button(frame, 'Save…').click();
  const download = await saving;
  expect(download.suggestedFilename()).toBe(`screenshot-${first}.png`);
  expect(fs.readFileSync(await download.path(), 'base64')).toBe(web.runtime.gallery.captures.get(first).data);

  const listed = async () =>
    (await frame.locator('.thumbnail').allTextContents()).map((text) => parseInt(text.slice(1)));
  await button(frame, 'Delete').click();
  await eventually(listed).toEqual([changed, same]);
  await button(frame, 'Undo').click();
  await eventually(listed).toEqual([changed, same, first]);
});
