// What the panels keep when they come late, are hidden, or follow a popup.
import fs from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { eventually } from '../support/browsers';
import { useEngine } from '../support/engine';
import { usePanels } from '../support/ui';

const web = useEngine({}, { '/popup': '<script>console.log("in the popup")</script>' });
const open = usePanels(web);
const button = (scope, name) => scope.getByRole('button', { name, exact: true });
const texts = (frame, selector) => eventually(() => frame.locator(selector).allTextContents());
const OPENER = `<button onclick="window.open('/popup')">Open</button>`;

async function openPopup() {
  const { effects } = await web.data('click', { selector: 'button' });
  await web.text('tabs', { action: 'select', tab_id: effects.new_tabs[0].tab_id });
}

afterEach(() => web.text('tabs', { action: 'close_mine' }));

test('page loads from before the panels opened are told apart', async () => {
  await web.open('<script>console.log("first load")</script>');
  await web.open('<script>console.log("second load")</script>');
  const { frame } = await open('console');
  await texts(frame, '.row.page').toHaveLength(2);
  await button(frame, 'Only since the last page load').click();
  await texts(frame, '.row.log').toEqual([expect.stringContaining('second load')]);
});

test("Clear and the prompt's lines outlast a popup", async () => {
  await web.open(`${OPENER}<script>console.log('cleared')</script>`);
  const { frame } = await open('console');
  const prompt = frame.getByLabel('Run JavaScript in the page');
  await frame.getByText('cleared', { exact: true }).waitFor();
  await prompt.press('Control+l');
  await frame.getByText('Nothing has been logged.').waitFor();
  await prompt.fill('console.log("kept"), 6 * 7');
  await prompt.press('Enter');
  await texts(frame, '.row.result').toEqual(['42']);

  await openPopup();
  await frame.getByText('in the popup').waitFor();
  expect(await frame.locator('.row.result').count()).toBe(0);
  await web.text('tabs', { action: 'close' });
  await texts(frame, '.row.log').toEqual([expect.stringContaining('kept')]);
  await texts(frame, '.row.result').toEqual(['42']);
});

test('a Console that was hidden during a popup still follows new messages', async () => {
  await web.open(
    `${OPENER}<script>for (let n = 0; n < 80; n++) console.log('line ' + n + '\\nmore'.repeat(n % 4))</script>`,
  );
  const { page, frame, panel } = await open();
  await frame.getByText('line 79').waitFor();
  await page.getByRole('tab', { name: 'Network' }).click();
  await openPopup();
  await texts(panel('network'), '.row .cell-name').toContain('popup');
  await web.text('tabs', { action: 'close' });
  await texts(panel('network'), '.row .cell-name').not.toContain('popup');
  await page.getByRole('tab', { name: 'Console' }).click();
  await frame.getByText('line 79').waitFor();
  await web.evaluate('console.log("the newest")');
  await frame.getByText('the newest').waitFor();
  const below = () => frame.locator('.grid').evaluate((grid) => grid.scrollHeight - grid.scrollTop - grid.clientHeight);
  await eventually(below).toBeLessThan(2);
});

test('an upload is not shown or resent as an empty file', async () => {
  fs.writeFileSync(path.join(web.workspace, 'doc.bin'), Buffer.alloc(3000, 1));
  web.site.routes['/upload'] = 'ok';
  await web.open(`<form><input name=note value=hello><input type=file name=doc></form>
    <button onclick="fetch('/upload', { method: 'POST', body: new FormData(document.forms[0]) })">Send</button>`);
  await web.text('fill', { fields: [{ selector: '[name=doc]', value: 'doc.bin' }] });
  const id = Number(/#(\d+) POST/.exec(await web.text('click', { selector: 'button' }))[1]);
  await eventually(() => web.text('page_network', { id })).toMatch(/without 3(\.0)?kB of files[^]*hello/);

  const { frame } = await open('network');
  const row = frame.locator('.row', { hasText: 'upload' }).locator('.cell-name');
  await row.click();
  await frame.getByRole('tab', { name: 'Payload' }).click();
  await frame.getByText('doc.bin (application/octet-stream)').waitFor();
  await frame.getByText('3.0 kB of files were sent too').waitFor();
  await row.click({ button: 'right' });
  await frame.getByRole('menuitem', { name: 'Resend', exact: true }).click();
  await frame.getByText('Upload them again in the page').waitFor();
});

test('a 200 from the cache says that the server answered 304', async () => {
  web.site.routes['/tagged'] = ({ headers }, response) =>
    response.writeHead(headers['if-none-match'] ? 304 : 200, { etag: '"1"', 'cache-control': 'no-cache' }).end('same');
  await web.open('');
  for (let time = 0; time < 2; time++) await web.evaluate('fetch("/tagged").then((response) => response.text())');
  const list = async () => (await web.data('page_network')).data.filter(({ url }) => url.endsWith('/tagged'));
  await eventually(async () => (await list()).map(({ status, revalidated }) => [status, revalidated])).toEqual([
    [200, undefined],
    [200, true],
  ]);
  await texts((await open('network')).frame, '.row .tag').toEqual(['304']);
});

test('endless code in the prompt is stopped, and says so', async () => {
  await web.open('');
  const { frame } = await open('console');
  await frame.getByLabel('Run JavaScript in the page').fill('while (1) {}');
  await frame.getByLabel('Run JavaScript in the page').press('Enter');
  await texts(frame, '.row.result').toEqual(['The code ran for too long, and was stopped.']);
});
