import fs from 'node:fs';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { CLI } from '../../support/mcp';
import { button, cursor, diagnostics, editor, openAlone, showPanel, takeQuestion, textsOf, tool } from '../window';

const THROWN = "TypeError: Cannot read properties of undefined (reading 'days')";
const SHOP = `${process.execPath} --inspect-port=0 server.mjs 0`;

const serverLog = () => tool('server', { action: 'log' });
const servers = () => expect.poll(() => tool('server'));
const inWorkspace = (name) => path.join(editor.workspace, name);
const closeTerminals = () => editor.evaluate((vscode) => vscode.window.terminals.forEach((one) => one.dispose()));

/** Types into the terminal of that name, as a person would, once its shell is ready. */
const typeIn = (name, text) =>
  editor.evaluate(
    async (vscode, call) => {
      const { terminals, createTerminal } = vscode.window;
      const terminal =
        terminals.find((one) => one.name === call.name) ?? createTerminal({ name: call.name, shellPath: 'bash' });
      while (!terminal.shellIntegration) await new Promise((resolve) => setTimeout(resolve, 50));
      terminal.sendText(call.text);
    },
    { name, text },
  );

const startTask = (type) =>
  editor.evaluate(
    async (vscode, { type, line }) => {
      const [program, ...args] = line.split(' ');
      const execution = type === 'shell' ? new vscode.ShellExecution(line) : new vscode.ProcessExecution(program, args);
      await vscode.tasks.executeTask(new vscode.Task({ type }, vscode.TaskScope.Workspace, 'shop', 'test', execution));
    },
    { type, line: SHOP },
  );

/** The address of the shop whose output is read now. */
async function shopUrl() {
  await servers().toMatch(/\(terminal, on \d+\): watching/);
  return `http://127.0.0.1:${/\(terminal, on (\d+)\)/.exec(await tool('server'))[1]}/`;
}

async function serverTab() {
  const panel = await showPanel('network');
  await panel.locator('.row', { hasText: 'arrival' }).last().locator('.cell-name').click();
  await panel.getByRole('tab', { name: 'Server' }).click();
  return panel;
}

export function serversSuite() {
  afterAll(async () => {
    await closeTerminals();
    await editor.updateSettings({ 'webDebug.server.attach': null });
  });

  test("a terminal is read only while its foreground command is the workspace's server", async () => {
    fs.writeFileSync(
      inWorkspace('talk.cjs'),
      `const [word, port] = process.argv.slice(2);
       if (port) require('net').createServer().listen(0, '127.0.0.1', function () { console.log('http://127.0.0.1:' + this.address().port); });
       setInterval(() => { if (word !== 'wrapped') console.log('private ' + word); require('fs').writeFileSync(word + '.started', ''); }, 100);`,
    );
    const talk = `${process.execPath} talk.cjs`;
    const started = (word) => expect.poll(() => fs.existsSync(inWorkspace(`${word}.started`))).toBe(true);
    await typeIn('other', `${talk} background listen &`);
    await started('background');
    await typeIn('other', `${talk} foreground`);
    await started('foreground');

    await typeIn('wrapped', `${process.execPath} ${CLI} run -- ${talk} wrapped listen`);
    await started('wrapped');

    // This one starts later, so the others have been checked by the time that it is found.
    await typeIn('shop', SHOP);
    await shopUrl();
    expect((await tool('server')).match(/\(terminal/g)).toHaveLength(1);
    await typeIn('shop', '\x03');
    await servers().not.toContain('(terminal');
    await typeIn('shop', `${talk} afterwards`);
    await started('afterwards');
    const log = await serverLog();
    expect(log).toContain('The shop is at');
    expect(log).not.toContain('private');
    await closeTerminals();
    await servers().not.toContain('watching');
  });

  test('a task of either type is read, also in a terminal that is reused', async () => {
    for (const type of ['process', 'shell']) {
      await startTask(type);
      await shopUrl();
      expect(await tool('server')).toMatch(/^node\S* --inspect-port=0 server\.mjs 0 \(terminal/m);
      await editor.evaluate((vscode) => vscode.window.terminals[0].sendText('\x03', false));
      await expect.poll(() => editor.evaluate((vscode) => vscode.tasks.taskExecutions.length)).toBe(0);
      await servers().not.toContain('watching');
    }
  });

  test("a task's error is in the report, the Console, the request and Problems", async () => {
    await startTask('shell');
    await openAlone(await shopUrl());
    await editor.command('workbench.action.closePanel');
    expect(await tool('click', { selector: '#arrival' })).toMatch(
      /by its time[^]*at api\.mjs:18:\d+ {2}return warehouse\.days;/,
    );
    await expect.poll(diagnostics).toContain(`api.mjs:18 ${THROWN}`);

    const messages = await showPanel('console');
    await messages.getByTitle('Page', { exact: true }).click();
    await textsOf(messages, '.tag.server').toEqual([]);
    await messages.getByTitle('Page', { exact: true }).click();
    await messages.getByTitle('Server', { exact: true }).click();
    await textsOf(messages, '.message-text').not.toContain('Cart 1.4.0 is starting');
    const line = messages.locator('.row', { hasText: THROWN, has: messages.locator('.tag.server') });
    await button(line, 'Details').click();
    await textsOf(line, '.frame-code').toEqual(['return warehouse.days;']);
    await line.hover();
    await button(line, 'Ask Copilot').click();
    await takeQuestion(/at api\.mjs:18.*server action=log id=\d+/);
    await messages.getByTitle('Server', { exact: true }).click();

    const network = await serverTab();
    await textsOf(network, '.server-entry .message-text').toEqual([THROWN]);
    await textsOf(network, '.server-entry .tag').toContain('by time');
    await network.locator('.server-entry .position').first().click();
    await expect.poll(cursor).toBe('api.mjs:18');
    await tool('navigate', { action: 'reload' });
    await expect.poll(diagnostics).not.toContain(`api.mjs:18 ${THROWN}`);
  });

  test('agents are asked about once, and the activity bar attaches and detaches', async () => {
    const attach = () => editor.invokeTool('webdebug_server', { action: 'attach' }).then(({ text }) => text);
    const dialog = editor.page.locator('.monaco-dialog-box', { hasText: "this workspace's Node.js servers" });
    const refused = attach();
    await dialog.waitFor();
    await dialog.getByRole('button', { name: "Don't Allow" }).click();
    expect(await refused).toContain('E_DENIED');
    expect(await attach()).toContain('E_DENIED');

    await editor.command('webDebug.servers.focus');
    const choose = async (state, action) => {
      const row = editor.page.getByRole('treeitem', { name: state });
      await row.hover();
      await row.getByRole('button', { name: action }).click();
    };
    await choose(/not attached/, 'Attach to Server');
    await servers().toMatch(/: attached/);
    await tool('click', { selector: '#arrival' });
    const network = await serverTab();
    await textsOf(network, '.server-entry .value').toContain('warehouse: undefined');
    await textsOf(network, '.server-entry .tag').not.toContain('by time');
    await expect.poll(diagnostics).toContain(`api.mjs:18 ${THROWN}`);

    await choose(/(?<!not) attached/, 'Detach from Server');
    await servers().toContain('not attached');
    expect(await attach()).toMatch(/: attached/);
    await editor.palette('Web Debug: Detach from Server');
    await servers().not.toMatch(/: attached|watching/);
  });

  test('the machine setting attaches without being asked to', async () => {
    await closeTerminals();
    await editor.updateSettings({ 'webDebug.server.attach': true });
    await typeIn('shop', SHOP);
    await openAlone(await shopUrl());
    expect(await tool('click', { selector: '#arrival' })).toContain('warehouse: undefined');
  });
}
