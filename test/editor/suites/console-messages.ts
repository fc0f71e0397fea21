import { expect, test } from 'vitest';
import {
  button,
  clipboard,
  cursor,
  diagnostics,
  editor,
  openDemo,
  openPage,
  run,
  showPanel,
  site,
  textsOf,
  tool,
} from '../window';

const MESSAGES = '.row .message-text';
const LEAVES = '.value.leaf .value-text';

/** The Console of a new page, once this code has run there. */
async function logged(code, html = '') {
  await openPage(html);
  const panel = await showPanel('console');
  await run(`(async () => { ${code} })()`);
  return panel;
}
const open = (panel, name) => panel.getByRole('button', { name }).first().click();
const styleOf = (element, name) => element.evaluate((one, property) => getComputedStyle(one)[property], name);

export function consoleMessages() {
  test('a message that keeps repeating shows again after Clear, and only neighbours merge', async () => {
    const panel = await logged(
      `fail(); fail(); console.log('between'); fail()`,
      `<script>const fail = () => console.error('again')</script>`,
    );
    await textsOf(panel, '.row.error .message-text, .row.log .message-text').toEqual(['again', 'between', 'again']);
    await textsOf(panel, '.row .badge').toEqual(['2']);
    await run('window.timer = setInterval(fail, 100)');
    await textsOf(panel, '.row .badge').toHaveLength(2);
    await button(panel, 'Clear').click();
    await textsOf(panel, MESSAGES).toEqual(['again']);
    await run('clearInterval(timer)');
  });

  test('a rejection that is handled late, and a clear by an agent, take no other rows', async () => {
    // More than the monitors keep, so that a panel that read them again would lose some.
    const panel = await logged(`for (let i = 1; i <= 5200; i++) {
        console.log('line ' + i);
        if (i % 1000 === 0) await new Promise((resolve) => setTimeout(resolve, 200));
      }
      window.late = Promise.reject(new Error('not yet'))`);
    await textsOf(panel, '.chip-count').toEqual(['1', '0', '5,200', '0']);
    await run('void late.catch(() => {})');
    await tool('page_log', { command: 'clear' });
    await run(`console.warn('after')`);
    await textsOf(panel, '.chip-count').toEqual(['0', '1', '5,200', '0']);
  });

  test('values show their type, and holes', async () => {
    const panel = await logged(`for (const value of ['1', 1, [1,,3]]) console.log(value); console.log('id', '7', 7)`);
    await textsOf(panel, MESSAGES).toEqual(['"1"', '1', '[1, empty, 3]', 'id "7" 7']);
  });

  test('groups fold, and the filter looks inside them', async () => {
    const panel = await logged(`console.group('outer'); console.log('one');
      console.groupCollapsed('inner'); console.log('needle'); console.groupEnd(); console.groupEnd(); console.log('last')`);
    await textsOf(panel, MESSAGES).toEqual(['outer', 'one', 'inner', 'last']);
    await panel.getByLabel('Filter').fill('needle');
    await textsOf(panel, MESSAGES).toEqual(['outer', 'inner', 'needle']);
    await panel.getByLabel('Filter').fill('');
    await button(panel.locator('.row', { hasText: 'inner' }), 'Group').click();
    await textsOf(panel, MESSAGES).toEqual(['outer', 'one', 'inner', 'needle', 'last']);
    await panel.getByText('outer').click();
    await textsOf(panel, MESSAGES).toEqual(['outer', 'last']);
  });

  test('a table has its cells, and sorts', async () => {
    const panel = await logged(`console.table([{ name: 'Pot', price: 21 }, { name: 'Mug', price: 9 }])`);
    await textsOf(panel, 'td').toEqual(['0', '"Pot"', '21', '1', '"Mug"', '9']);
    await panel.locator('th', { hasText: 'price' }).getByRole('button').click();
    await textsOf(panel, 'td').toEqual(['1', '"Mug"', '9', '0', '"Pot"', '21']);
  });

  test('%c and ANSI style the text, and can neither load nor cover anything', async () => {
    const css = `color: rgb(1, 2, 3); background: url(${site.url('/beacon')}); position: fixed; font-size: 900px`;
    const panel = await logged(
      `console.log('%cstyled%c plain', '${css}', ''); console.log('\\x1b[38;2;4;5;6mansi\\x1b[0m rest')`,
    );
    await textsOf(panel, MESSAGES).toEqual(['styled plain', 'ansi rest']);
    const styled = panel.getByText('styled', { exact: true });
    expect(await styled.getAttribute('style')).toBe('color: rgb(1, 2, 3);');
    expect(await styleOf(panel.getByText('ansi', { exact: true }), 'color')).toBe('rgb(4, 5, 6)');
  });

  test('a cause has its own stack, whose frames open their lines', async () => {
    await openDemo();
    await run(`import('/src/account.js').then((module) => {
      try { Object.values(module)[0]({}) } catch (cause) { console.error(new Error('Wrapped', { cause })) }
    })`);
    const row = (await showPanel('console')).locator('.row', { hasText: 'Wrapped' });
    await textsOf(row, '.message-text').toEqual([expect.stringContaining('Caused by: TypeError')]);
    await button(row, 'Details').click();
    await textsOf(row, '.cause-text').toEqual([expect.stringMatching(/^Caused by: TypeError/)]);
    await row.locator('.cause .position.link').first().click();
    await expect.poll(cursor).toBe('src/account.js:2');
  });

  test('an element is markup, and opens to its children', async () => {
    const panel = await logged(
      `console.log(document.querySelector('ul'))`,
      '<ul id="cart"><li class="a">Mug</li> <li>Pot<br></li></ul>',
    );
    await textsOf(panel, MESSAGES).toEqual(['<ul id="cart">…</ul>']);
    await open(panel, 'ul#cart');
    await open(panel, '<li>…</li>');
    await textsOf(panel, '.value-text').toEqual(
      expect.arrayContaining(['<li class="a">Mug</li>', '"Pot"', '<br>', '[[Properties]]: ul#cart']),
    );
  });

  test.each([
    ['new KeyboardEvent("keyup", { key: "q" })', /^KeyboardEvent/, 'key: "q"'],
    ['new Response("", { status: 418 })', /^Response/, 'status: 418'],
    ['new URL("http://shop.test/cart?a=1")', /^URL/, 'pathname: "/cart"'],
    ['new Headers({ accept: "text/css" })', /^Headers/, '"accept" => "text/css"'],
    ['new Proxy({ total: 3 }, {})', /total: 3/, 'total: 3'],
  ])('%s opens to its values', async (code, name, member) => {
    const panel = await logged(`console.log(${code})`);
    await open(panel, name);
    await textsOf(panel, LEAVES).toContain(member);
  });

  test('a getter runs on a click, and only then', async () => {
    const panel = await logged(`window.calls = 0;
      console.log(new (class Cart { price = 4; get total() { return this.price * ++calls } })())`);
    await open(panel, /^Cart/);
    await textsOf(panel, LEAVES).toEqual(['price: 4', 'total: (…)']);
    await button(panel, '(…)').click();
    await textsOf(panel, LEAVES).toEqual(['price: 4', 'total: 4']);
    expect(await run('"calls " + calls')).toContain('calls 1');
  });

  test('long arrays and strings continue', async () => {
    const panel = await logged(
      `console.log({ text: 'y'.repeat(1500) + 'END', list: Array.from({ length: 25000 }, (_, i) => i * 2) });`,
    );
    await open(panel, /^\{text/);
    await panel.locator('.value.leaf').getByRole('button', { name: 'Show more (503 characters left)' }).click();
    await textsOf(panel, LEAVES).toContainEqual(expect.stringMatching(/^text: "y{1500}END"$/));
    for (const name of [/^list: /, '[20000 … 24999]', '[24900 … 24999]']) await open(panel, name);
    await textsOf(panel, LEAVES).toContain('24999: 49998');

    await button(panel, 'Clear').click();
    await run(`console.log('z'.repeat(15000) + 'END')`);
    await panel.getByRole('button', { name: 'Show more (14,403 characters left)' }).click();
    await textsOf(panel, MESSAGES).toEqual([`${'z'.repeat(15000)}END`]);
  });

  test('a masked value is one click from shown, in the panel only', async () => {
    const panel = await logged(`console.log('login', { password: 'plum-tree-4711' })`);
    await open(panel, /^\{password/);
    await textsOf(panel, LEAVES).toEqual(['password: "[masked]"']);
    await panel.locator('.message-text .mask').click();
    await textsOf(panel, MESSAGES).toEqual(['login {password: "plum-tree-4711"}']);
    await textsOf(panel, LEAVES).toEqual(['password: "plum-tree-4711"']);
    await panel.locator('.row.log').hover();
    await button(panel, 'Copy').click();
    await expect.poll(clipboard).toBe('login {password: "plum-tree-4711"}');
    expect(await tool('page_log')).not.toContain('plum-tree');
  });

  test('the filter searches the whole text, the source and phrases', async () => {
    const from = (file, text) => `eval(${JSON.stringify(`console.log(${text})\n//# sourceURL=${site.url(file)}`)});`;
    const panel = await logged(
      from('/cart.js', `'red apple'`) +
        from('/shop.js', `'apple red'`) +
        from('/shop.js', `'long' + ' '.repeat(12000) + 'tail'`),
    );
    const long = expect.stringMatching(/^long/);
    for (const [query, found] of [
      ['"red apple"', ['red apple']],
      ['tail', [long]],
      ['cart.js', ['red apple']],
      ['-source:cart /^ap+le|tail$/ -"long "', ['apple red']],
      ['', ['red apple', 'apple red', long]],
    ]) {
      await panel.getByLabel('Filter').fill(query);
      await textsOf(panel, MESSAGES).toEqual(found);
    }
  });

  test('a source mark stays with its line after an edit, when other errors come', async () => {
    await openDemo();
    const marks = () =>
      diagnostics().then((all) => all.filter((one) => one.includes("'city'")).map((one) => one.split(' ')[0]));
    await expect.poll(marks).toEqual(['src/account.js:2']);
    await editor.evaluate(async (vscode) => {
      const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'src/account.js');
      const shown = await vscode.window.showTextDocument(file, { viewColumn: 1 });
      await shown.edit((edit) => edit.insert(new vscode.Position(0, 0), '// one\n// two\n'));
    });
    try {
      // The second is the same error again, from the code as it was built.
      await tool('click', { selector: '#apply-coupon' });
      await run(`import('/src/account.js').then((module) => void setTimeout(() => Object.values(module)[0]({})))`);
      await expect.poll(diagnostics).toContainEqual(expect.stringMatching(/^src\/cart\.js:13 /));
      await expect.poll(marks).toEqual(['src/account.js:4']);
    } finally {
      // Not Revert File, since the editor may have saved the edit by itself.
      await editor.evaluate(async (vscode) => {
        const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, 'src/account.js');
        const edit = new vscode.WorkspaceEdit();
        edit.delete(file, new vscode.Range(0, 0, 2, 0));
        await vscode.workspace.applyEdit(edit);
        await (await vscode.workspace.openTextDocument(file)).save();
      });
    }
    await expect.poll(marks).toEqual(['src/account.js:2']);
  });
}
