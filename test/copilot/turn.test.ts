import { existsSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import manifest from '../../package.json';
import { ensureCopilotHost } from '../../scripts/setup/copilot-host';
import { startEditor, type Editor } from '../editor/harness';
import { startDemo } from '../fixtures/demo/server.mjs';

const TOOLS = manifest.contributes.languageModelTools.map(({ name, tags, inputSchema }) => ({
  name: name.replace('webdebug_', ''),
  toolset: tags[1],
  inputSchema,
}));

const DEFAULT_TOOLSETS = ['core', 'devtools'];

let editor: Editor;
let demo;

beforeAll(async () => {
  const outward = Object.values(os.networkInterfaces())
    .flat()
    .filter(({ internal }) => !internal);
  if (outward.length > 0) throw new Error('Copilot must not reach a network. Run "npm run test:copilot".');
  demo = await startDemo();
  editor = await startEditor({
    codeServer: await ensureCopilotHost(),
    extensionFolders: [path.join(__dirname, 'model')],
    settings: {
      'chat.disableAIFeatures': false,
    },
    userFiles: { 'chatLanguageModels.json': [{ name: 'Scripted', vendor: 'scripted' }] },
  });
  // Opening this once puts Copilot in its bring-your-own-model mode, which needs no account.
  await editor.command('workbench.action.chat.manage');
  await editor.page.getByText('Scripted').first().waitFor();
  await editor.command('workbench.action.closeActiveEditor');
});
afterEach(({ task }) => editor?.screenshot(`test-results/copilot-${task.name.replace(/\W+/g, '-')}.png`));
afterAll(() => Promise.all([editor?.close(), demo?.close()]));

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
  { answer: String.raw`src/cart\.js:\d+` },
];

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

test('the Web Debug agent brings its instructions', async () => {
  await editor.updateSettings({ 'webDebug.chat.channel': null });
  const { answer, requests } = await runTurn(findTheBug(), 'Web Debug');
  expect(answer).toBe('Verdict: src/cart.js:13');
  expect(requests[0].text).toContain("You debug the user's web app in a real browser");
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
