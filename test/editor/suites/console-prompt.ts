import { expect, test } from 'vitest';
import { clipboard, editor, frameOf, openPage, run, showPanel, site, textsOf } from '../window';

const RESULTS = '.row.result .message';

async function promptIn(html) {
  await openPage(html);
  const panel = await showPanel('console');
  const prompt = panel.getByLabel('Run JavaScript in the page');
  await prompt.fill('');
  /** Runs code, and returns its result as shown. */
  async function enter(code) {
    const last = () => panel.locator('.row.result').evaluateAll((rows) => rows.at(-1)?.id);
    const before = await last();
    await prompt.fill(code);
    await prompt.press('Enter');
    await expect.poll(last).not.toBe(before);
    return panel.locator(RESULTS).last().textContent();
  }
  return { panel, prompt, enter };
}

export function consolePrompt() {
  test('names complete and a result is previewed, without side effects', async () => {
    const { panel, prompt } = await promptIn(
      `<script>let calls = 0; const cartModel = { total: 7, toppings: [] }; const charge = () => (calls++, cartModel)</script>`,
    );
    await prompt.pressSequentially('cartM');
    await textsOf(panel, '[role=listbox] > *').toEqual(['cartModel']);
    await prompt.press('Tab');
    await prompt.pressSequentially('.to');
    await textsOf(panel, '[role=listbox] > *').toEqual(['toppings', 'total', 'toLocaleString', 'toString']);
    await prompt.press('ArrowDown');
    await prompt.press('Enter');
    expect(await prompt.inputValue()).toBe('cartModel.total');
    await textsOf(panel, '.prompt-preview').toEqual(['7']);

    await prompt.fill('charge().to');
    // Requests are answered in order, so this preview comes after those for the call.
    await prompt.fill('"calls " + calls');
    await textsOf(panel, '.prompt-preview').toEqual(['"calls 0"']);
  });

  test('Enter continues code that is not complete', async () => {
    const { panel, prompt } = await promptIn('');
    for (const line of ['[1, 2].map((n) => {', 'return n * 2', '})']) {
      await prompt.pressSequentially(line);
      await prompt.press('Enter');
    }
    await textsOf(panel, RESULTS).toEqual(['[2, 4]']);
    await prompt.press('ArrowUp');
    await expect.poll(() => prompt.inputValue()).toBe('[1, 2].map((n) => {\n  return n * 2\n  })');
  });

  test('$_ is the last result, copy() fills the clipboard, and neither stays in the page', async () => {
    const { panel, prompt, enter } = await promptIn('');
    expect(await enter('{ a: new Set([1n]) }')).toBe('{a: Set(1)}');
    expect(await enter('await 0; copy($_)')).toBe('undefined');
    await expect.poll(clipboard).toBe(JSON.stringify({ a: ['1'] }, null, 2));
    expect(
      await run(`'left ' + Object.getOwnPropertyNames(window).filter((name) => /^(copy|\\$.)$/.test(name)).length`),
    ).toContain('left 0');
    await prompt.fill('clear()');
    await prompt.press('Enter');
    await textsOf(panel, '.row').toEqual([]);
  });

  test('code runs in the chosen frame or worker', async () => {
    const inner = site.add('<title>Inner</title>');
    const { panel, enter } = await promptIn(`<title>Outer</title><iframe src="${site.crossUrl(inner)}"></iframe>
      <script>new Worker(URL.createObjectURL(new Blob(['self.job = 5'])))</script>`);
    const picker = panel.getByLabel('Frame or worker');
    await textsOf(picker, 'option').toEqual(['top', expect.stringContaining(inner), expect.stringMatching(/^worker/)]);
    await picker.selectOption({ index: 1 });
    expect(await enter('document.title')).toBe('"Inner"');
    await picker.selectOption({ index: 2 });
    expect(await enter('job')).toBe('5');
    await picker.selectOption({ index: 0 });
    expect(await enter('document.title')).toBe('"Outer"');
  });

  test('$0 is the picked element', async () => {
    const { enter } = await promptIn('<p id="all" style="position: fixed; inset: 0; margin: 0">Pick me</p>');
    await editor.palette('Web Debug: Pick Element');
    const live = await frameOf('live');
    await live.locator('.screen.picking').click();
    await showPanel('console');
    await expect.poll(() => enter('$0')).toBe('<p id="all" style="position: fixed; inset: 0; margin: 0">Pick me</p>');
  });
}
