import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import {
  button,
  cursor,
  diagnostics,
  editor,
  openDemo,
  openPage,
  run,
  showPanel,
  takeQuestion,
  textsOf,
  tool,
} from '../window';

const MESSAGES = '.row .message-text';

export function consolePanel() {
  test('chips and the filter narrow the list', async () => {
    await openDemo();
    const panel = await showPanel('console');
    await textsOf(panel, '.chip-count').toEqual(['2', '1', '2', '1']);
    await panel.getByTitle('Warnings').click();
    await textsOf(panel, MESSAGES).toEqual([expect.stringMatching(/^Recommendations are unavailable/)]);
    await panel.getByTitle('Warnings').click();

    const filter = panel.getByLabel('Filter');
    await filter.fill('CART -restored');
    await textsOf(panel, MESSAGES).toEqual(['Cart 1.4.0 is starting']);
    await filter.fill(String.raw`/^loaded \d/`);
    await textsOf(panel, MESSAGES).toEqual(['Loaded 4 products']);
    await filter.fill('/(?=x)/');
    await panel.locator('.input-problem').waitFor();
    await filter.fill('no such text');
    await button(panel, 'Reset Filters').click();
    await textsOf(panel, MESSAGES).toHaveLength(6);
  });

  test('objects and stacks expand, and a position opens its line', async () => {
    await openDemo();
    const panel = await showPanel('console');
    await button(panel.locator('.row', { hasText: 'Cart restored' }), 'Details').click();
    await panel.getByRole('button', { name: /^account: / }).click();
    await panel.getByRole('button', { name: /^shippingAddress: / }).click();
    await textsOf(panel, '.value.leaf').toContain('city: "Lisbon"');

    const error = panel.locator('.row', { hasText: "reading 'city'" });
    await button(error, 'Details').click();
    await textsOf(error, '.frame-code').toEqual(['const city = account.address.city;']);
    await error.locator('.line-source .link').click();
    await expect.poll(cursor).toBe('src/account.js:2');
  });

  test('library frames are folded', async () => {
    await openPage('');
    await run(
      `eval("window.each = (f) => (() => f())()\\n//# sourceURL=" + location.origin + "/node_modules/lib/each.js")`,
    );
    await run(
      `eval("setTimeout(() => each(function mine() { null.x }))\\n//# sourceURL=" + location.origin + "/app.js")`,
    );
    const panel = await showPanel('console');
    await button(panel.locator('.row.error'), 'Details').click();
    await textsOf(panel, '.position').not.toContainEqual(expect.stringContaining('each.js'));
    await button(panel, '2 library frames').click();
    await textsOf(panel, '.position').toContainEqual(expect.stringContaining('each.js'));
  });

  test('a position outside the workspace is not a link', async () => {
    const outside = path.join(editor.workspace, '../outside.js');
    fs.writeFileSync(outside, 'console.warn("here")');
    await openPage('');
    await run(`eval(${JSON.stringify(`console.warn("here")\n//# sourceURL=${pathToFileURL(outside)}`)})`);
    const panel = await showPanel('console');
    await textsOf(panel, '.position').toEqual(['outside.js:1']);
    expect(await panel.locator('.position.link').count()).toBe(0);
  });

  test('repeats are grouped, page loads are marked, and pause and clear affect only the panel', async () => {
    await openPage('<script>for (let i = 0; i < 3; i++) console.log("tick")</script>');
    const panel = await showPanel('console');
    await textsOf(panel, '.row .badge').toEqual(['3']);
    await button(panel, 'Pause').click();
    await tool('navigate', { action: 'reload' });
    await textsOf(panel, '.page-marker').toHaveLength(2);
    expect(await panel.locator(MESSAGES).count()).toBe(1);
    await button(panel, 'Pause').click();
    await textsOf(panel, '.row').toEqual(
      [/^Navigated/, /tick/, /^Navigated/, /tick/].map((text) => expect.stringMatching(text)),
    );

    await button(panel, 'Clear').click();
    await run('console.log("later")');
    await textsOf(panel, MESSAGES).toEqual(['later']);
    expect(await tool('page_log')).toContain('tick');
  });

  test('the prompt evaluates in the page, and remembers', async () => {
    await openPage('<title>Prompt</title>');
    const panel = await showPanel('console');
    const prompt = panel.getByLabel('Run JavaScript in the page');
    for (const code of ['console.log("during"), await Promise.resolve(document.title)', 'nothing.here']) {
      await prompt.fill(code);
      await prompt.press('Enter');
      await panel.locator('.input', { hasText: code }).last().waitFor();
    }
    await textsOf(panel, '.row .message').toEqual([
      expect.stringContaining('await Promise'),
      'during',
      '"Prompt"',
      'nothing.here',
      'Uncaught ReferenceError: nothing is not defined',
    ]);
    await prompt.press('ArrowUp');
    await expect.poll(() => prompt.inputValue()).toBe('nothing.here');
    await prompt.fill('');
  });

  test('markup and a 20 MB line show as bounded text', async () => {
    await openPage('');
    await run(`console.log('<img src=x onerror="document.body.remove()"><b>bold</b>'); console.log('x'.repeat(20e6))`);
    const panel = await showPanel('console');
    await textsOf(panel, MESSAGES).toEqual([
      expect.stringContaining('<b>bold</b>'),
      expect.stringMatching(/^x{500,600}…$/),
    ]);
    expect(await panel.locator('.grid img, .grid b').count()).toBe(0);
    await button(panel, 'Details').click();
    await textsOf(panel, MESSAGES).toContainEqual(expect.stringMatching(/^x{10000}…$/));
  });

  test('a long list draws only the rows in view, and works by keyboard', async () => {
    await openPage('');
    const panel = await showPanel('console');
    await run('for (let i = 1; i <= 3000; i++) console.log("line " + i)');
    await textsOf(panel, MESSAGES).toContain('line 3000');
    expect(await panel.locator('.row').count()).toBeLessThan(80);
    const grid = panel.getByRole('grid');
    for (const key of ['Home', 'ArrowDown', 'ArrowDown']) await grid.press(key);
    await textsOf(panel, '[aria-selected=true] .message-text').toEqual(['line 2']);
    await run('console.log("newer")');
    await textsOf(panel, '.chip-count').toContain('3,001');
    expect(await panel.locator(MESSAGES).first().textContent()).toBe('line 1');
  });

  test('the tab picker holds a tab while the agent works in another', async () => {
    await openPage('<title>First</title><script>console.log("one")</script>');
    const panel = await showPanel('console');
    await textsOf(panel, MESSAGES).toEqual(['one']);
    await tool('tabs', { action: 'open', url: 'about:blank' });
    await run('console.log("two")');
    await textsOf(panel, MESSAGES).toEqual(['two']);
    const picker = panel.getByLabel('Tab', { exact: true });
    await picker.selectOption({ label: await picker.locator('option', { hasText: /First$/ }).textContent() });
    await run('console.log("three")');
    await textsOf(panel, MESSAGES).toEqual(['one']);
    await picker.selectOption({ index: 0 });
    await textsOf(panel, MESSAGES).toEqual(['two', 'three']);
  });

  test('Ask Copilot writes the error and its place into chat', async () => {
    await openDemo();
    const error = (await showPanel('console')).locator('.row', { hasText: "reading 'city'" });
    await error.hover();
    await button(error, 'Ask Copilot').click();
    await takeQuestion(/reading 'city'.*src\/account\.js:2.*page_errors id=\d+/);
  });

  test('errors are diagnostics, which offer a fix and clear on reload', async () => {
    await openDemo();
    await tool('click', { selector: '#apply-coupon' });
    const coupon = expect.stringMatching(/^src\/cart\.js:13 Uncaught TypeError/);
    await expect.poll(diagnostics).toContainEqual(coupon);

    await editor.evaluate(async (vscode) => {
      const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'src/cart.js');
      await vscode.workspace.openTextDocument(file);
      const actions = await vscode.commands.executeCommand(
        'vscode.executeCodeActionProvider',
        file,
        new vscode.Range(12, 0, 12, 0),
      );
      const { command } = actions.find(({ title }) => title === 'Fix with Copilot');
      await vscode.commands.executeCommand(command.command, ...command.arguments);
    });
    await takeQuestion(/reading 'percent'.*src\/cart\.js:13/);

    await tool('navigate', { action: 'reload' });
    await expect.poll(diagnostics).not.toContainEqual(coupon);
    await expect.poll(diagnostics).toContainEqual(expect.stringMatching(/^src\/account\.js:2 /));
  });
}
