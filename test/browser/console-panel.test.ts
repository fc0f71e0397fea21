import { expect, test } from 'vitest';
import { useEngine } from '../support/engine';
import { usePanels } from '../support/ui';

const web = useEngine({}, { '/app.js': 'function add(price) {\n  const total = price + 1;\n  return total;\n}' });
const open = usePanels(web);
const tab = () => web.runtime.tabs.current(web.caller);

async function consoleOf(html) {
  await web.text('tabs', { action: 'close_mine' });
  await web.open(html);
  const { frame, clipboard } = await open('console');
  const prompt = frame.getByLabel('Run JavaScript in the page');
  const enter = async (code) => (await prompt.fill(code), prompt.press('Enter'));
  const texts = (selector) => expect.poll(() => frame.locator(selector).allTextContents(), { timeout: 20_000 });
  return { frame, clipboard, enter, texts };
}

test('an object that a busy page logged can be opened, copied and stored', async () => {
  const { frame, clipboard, enter, texts } = await consoleOf(`<script>function work() {
    console.log({ first: true });
    for (const end = Date.now() + 1300; Date.now() < end; );
    for (let id = 1; id <= 500; id++) console.log({ id });
  }</script>`);
  await web.evaluate('work()');
  await frame.getByRole('button', { name: '{id: 500}' }).click();
  await texts('.value.leaf').toEqual(['id: 500']);
  for (const action of ['Copy Value', 'Store as Global Variable']) {
    await frame.locator('.inline-value', { hasText: '{id: 500}' }).click({ button: 'right' });
    await frame.getByRole('menuitem', { name: action }).click();
  }
  await expect.poll(clipboard).toBe('{\n  "id": 500\n}');
  await texts('.row.result').toEqual(['{id: 500}']);
  await enter('temp1.id');
  await texts('.row.result').toContain('500');
});

test('a value whose page has gone says so', async () => {
  const { frame, texts } = await consoleOf('');
  await web.evaluate('console.log({ a: 1 })');
  await web.open('');
  await frame.getByRole('button', { name: '{a: 1}' }).click();
  await texts('.value.leaf').toEqual(['The page no longer holds this value.']);
});

test('the pointer on an element marks it in the page', async () => {
  const { frame, enter } = await consoleOf('<p>Text</p>');
  const picture = async () => (await tab().session.send('Page.captureScreenshot')).data;
  const plain = await picture();
  await enter('document.querySelector("p")');
  await frame.locator('.row.result .token-tag').first().hover();
  await expect.poll(picture, { timeout: 20_000 }).not.toBe(plain);
  await frame.getByLabel('Filter').hover();
  await expect.poll(picture, { timeout: 20_000 }).toBe(plain);
});

test('at a breakpoint, the prompt sees the variables of the paused function', async () => {
  const { enter, texts } = await consoleOf('<script src="/app.js"></script>');
  await web.text('debug', { action: 'break', location: 'app.js:3' });
  await enter('add(4)');
  await expect.poll(() => tab().pause, { timeout: 20_000 }).toBeDefined();
  await enter('total * 10');
  await texts('.row.result').toEqual(['50']);
  await web.text('debug', { action: 'resume' });
  await texts('.row.result').toEqual(['50', '5']);
});

test.each([
  ['dark', 'black', 0.65],
  ['light', 'white', 0.6],
])('on the %s theme, %s text stays readable unless it has its own background', async (theme, color, lightness) => {
  await web.open(
    `<script>console.log('%cbare%cbadge', 'color: ${color}', 'color: ${color}; background: teal')</script>`,
  );
  const { frame } = await open('console', { theme });
  const paint = (text) =>
    frame
      .getByText(text, { exact: true })
      .last()
      .evaluate((span) => getComputedStyle(span).webkitTextFillColor);
  expect(await paint('bare')).toContain(`oklch(${lightness} `);
  expect(await paint('badge')).toMatch(/^rgb\((0, 0, 0|255, 255, 255)\)$/);
});
