import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json';
import { ensureCopilotHost } from '../../scripts/setup/copilot-host';
import { startEditor, type Editor } from '../editor/harness';
import { startDemo } from '../fixtures/demo/server.mjs';
import { connectStdio } from '../support/mcp';
import { temporaryFolder } from '../support/offline';
import { requireLoopbackOnly } from './loopback';

const TOOLS = manifest.contributes.languageModelTools.map(({ name, tags, inputSchema }) => ({
  name: name.replace('webdebug_', ''),
  toolset: tags[1],
  inputSchema,
}));

const DEFAULT_TOOLSETS = ['core', 'devtools'];

let editor: Editor;
let demo;
// The Agent Host keeps its sessions in the home folder, and reads other agents' files there.
const home = temporaryFolder();

beforeAll(async () => {
  requireLoopbackOnly();
  demo = await startDemo();
  editor = await startEditor({
    codeServer: await ensureCopilotHost(),
    extensionFolders: [path.join(__dirname, 'model')],
    settings: {
      'chat.disableAIFeatures': false,
      'chat.agentHost.allowSignedOutWhenUsable': true,
    },
    userFiles: { 'chatLanguageModels.json': [{ name: 'Scripted', vendor: 'scripted' }] },
    env: { HOME: home },
  });
  // Opening this once puts Copilot in its bring-your-own-model mode, which needs no account.
  await editor.command('workbench.action.chat.manage');
  await editor.page.getByText('Scripted').first().waitFor();
  await editor.command('workbench.action.closeActiveEditor');
});
afterEach(({ task }) => editor?.screenshot(`test-results/copilot-${task.name.replace(/\W+/g, '-')}.png`));
afterAll(async () => {
  await Promise.all([editor?.close(), demo?.close()]);
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
});

/** Runs one turn, allowing whatever it asks. Returns the answer, what the model was sent, and how often the user was asked. */
async function runTurn(steps, mode = 'agent') {
  await editor.command('workbench.action.chat.newChat');
  await editor.evaluate(
    (_vscode, script) => void Object.assign(globalThis.scriptedTurn, { steps: script, requests: [] }),
    steps,
  );
  const query = 'Applying a coupon does nothing. Find out why.';
  await editor.command('workbench.action.chat.open', { mode, query, modelSelector: { vendor: 'scripted' } });

  const verdict = editor.page.locator('.interactive-response').getByText(/^Verdict: .*\(end\)/);
  const allow = editor.page
    .locator('.interactive-session')
    .getByRole('button', { name: /^Allow/ })
    .first();
  let asked = 0;
  for (await verdict.or(allow).first().waitFor(); !(await verdict.count()); await verdict.or(allow).first().waitFor()) {
    asked++;
    await allow.click();
  }
  const requests = await editor.evaluate(() => globalThis.scriptedTurn.requests);
  return { answer: (await verdict.innerText()).replace(' (end)', ''), requests, asked };
}

/** Copilot drops a tool whose schema it rejects, and rewrites one that it dislikes. */
function expectOffered(tools, toolsets, isOverMcp) {
  const expected = TOOLS.filter(({ toolset }) => toolsets.includes(toolset)).map(({ name, toolset, inputSchema }) => ({
    name: `${isOverMcp(toolset) ? 'mcp_web-debug' : 'webdebug'}_${name}`,
    inputSchema,
  }));
  const byName = (a, b) => a.name.localeCompare(b.name);
  expect(tools.filter(({ name }) => /web.?debug/.test(name)).sort(byName)).toEqual(expected.sort(byName));
}

const findTheBug = () => [
  { tool: 'navigate', input: { url: demo.url } },
  { tool: 'click', input: { selector: 'text=Apply coupon' } },
  { tool: 'screenshot' },
  // Past 88 tools, Copilot folds some into groups.
  { answer: String.raw`src/cart\.js:\d+`, opensGroups: true },
];

const BUILT_IN = 'open_browser_page';
const namesOf = (tools) => tools.map(({ name }) => name);

// First, while the offer that was made on activation is still open.
test("beside the built-in browser tools, Copilot is told to prefer ours, and the user's one click turns them off", async () => {
  const [before] = (await runTurn([{ answer: 'x' }])).requests;
  expect(namesOf(before.tools)).toContain(BUILT_IN);
  expect(before.text).toContain('use the Web Debug tools rather than other browser tools');
  expect(before.text).toContain('Use when a page shows a wrong value');

  await editor.command('notifications.showList');
  await editor.page.getByText("Copilot may choose VS Code's own browser tools").first().waitFor();
  await editor.page.getByRole('button', { name: 'Turn Off' }).click();
  await editor.command('notifications.hideList');
  await expect
    .poll(() =>
      editor.evaluate((vscode) => vscode.workspace.getConfiguration().get('workbench.browser.enableChatTools')),
    )
    .toBe(false);
  const [after] = (await runTurn([{ answer: 'x' }])).requests;
  await editor.updateSettings({ 'workbench.browser.enableChatTools': null });
  expect(namesOf(after.tools)).not.toContain(BUILT_IN);
});

test.each([
  ['auto', (toolset) => toolset !== 'core'],
  ['tools', () => false],
  ['mcp', () => true],
])('with the channel %s, an agent finds the bug and is offered each tool once', async (channel, isOverMcp) => {
  await editor.updateSettings({ 'webDebug.chat.channel': channel });
  const { answer, requests, asked } = await runTurn(findTheBug());

  expect(answer).toBe('Verdict: src/cart.js:13');
  const { tools, results, images } = requests.at(-1);
  expect(results[1]).toContain("Cannot read properties of undefined (reading 'percent')");
  expect(images).toEqual([
    { mimeType: expect.stringMatching(/^image\//), bytes: expect.toSatisfy((bytes) => bytes > 5000) },
  ]);
  if (channel !== 'mcp') expect(asked).toBe(0);

  expectOffered(tools, DEFAULT_TOOLSETS, isOverMcp);
});

test('the recipes are offered too once they are on, though Copilot may fold some into a group', async () => {
  const toolsets = [...DEFAULT_TOOLSETS, 'recipes'];
  await editor.updateSettings({ 'webDebug.chat.channel': null, 'webDebug.toolsets': toolsets });
  const { requests } = await runTurn([{ answer: 'x', opensGroups: true }]);
  await editor.updateSettings({ 'webDebug.toolsets': null });
  expectOffered(requests.at(-1).tools, toolsets, (toolset) => toolset !== 'core');
});

test('the Web Debug agent has its steps, our tools and those for editing, but no other browser tools', async () => {
  await editor.updateSettings({ 'webDebug.chat.channel': null });
  const { answer, requests } = await runTurn(findTheBug(), 'Web Debug');
  expect(answer).toBe('Verdict: src/cart.js:13');
  expect(requests[0].text).toContain("You debug the user's web app in a real browser");
  const { tools } = requests.at(-1);
  expectOffered(tools, DEFAULT_TOOLSETS, (toolset) => toolset !== 'core');
  expect(namesOf(tools)).toEqual(
    expect.arrayContaining(['read_file', 'create_file', 'grep_search', 'run_in_terminal']),
  );
  expect(namesOf(tools)).not.toContain(BUILT_IN);
});

test('writing a file is confirmed in chat', async () => {
  const steps = [
    { tool: 'navigate', input: { url: demo.url } },
    { tool: 'screenshot', input: { path: 'shop.png' } },
    { answer: 'shop\\.png' },
  ];
  expect(await runTurn(steps)).toMatchObject({ answer: 'Verdict: shop.png', asked: 1 });
  expect(existsSync(path.join(editor.workspace, 'shop.png'))).toBe(true);
});

test('Add to Another Agent… writes an entry that joins this window', async () => {
  // The one client whose file is in the workspace, and so not in the tester's own home folder.
  await editor.command('webDebug.addToAgent', 'trae');
  const file = path.join(editor.workspace, '.trae/mcp.json');
  const { client, call } = await connectStdio(JSON.parse(readFileSync(file, 'utf8')).mcpServers['web-debug']);
  expect((await call('navigate', { url: demo.url }).finally(() => client.close())).text).toContain('src/account.js:2');
});

// Only the desktop passes an extension's model on to the Agent Host, so no turn can run there. This checks what it is given.
test('the Agent Host is given each tool once, with the agent, the skill and the instructions', async () => {
  await editor.command('workbench.action.chat.openNewChatSessionInPlace.agent-host-copilotcli', 'sidebar');
  const stored = (folder, ending) => {
    const root = path.join(editor.workspace, '../../data', folder);
    const files = existsSync(root) ? readdirSync(root, { recursive: true }) : [];
    return files.filter((file) => file.endsWith(ending)).map((file) => readFileSync(path.join(root, file), 'utf8'));
  };
  for (const file of ['web-debug/SKILL.md', 'web-debug.agent.md', 'web-debug.instructions.md', '.mcp.json'])
    await expect.poll(() => stored('agentPlugins', file).join()).toMatch(/web.debug/i);
  const namesIn = (toolset) => namesOf(TOOLS.filter((tool) => tool.toolset === toolset)).sort();

  const forwarded = () => {
    const message = stored('logs', '.jsonl')
      .join('\n')
      .split('\n')
      .findLast((line) => line.includes('session/activeClientSet'));
    return [...(message ?? '').matchAll(/"name": ?"webdebug_(\w+)"/g)].map(([, name]) => name).sort();
  };
  await expect.poll(forwarded).toEqual(namesIn('core'));

  const { url, headers } = JSON.parse(stored('agentPlugins', '.mcp.json').at(-1)).mcpServers['web-debug'];
  const client = new Client({ name: 'agent-host', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const { tools } = await client.listTools().finally(() => client.close());
  expect(namesOf(tools).sort()).toEqual(namesIn('devtools'));
});
