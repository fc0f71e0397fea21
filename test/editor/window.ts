import { afterAll, afterEach, beforeAll, describe, expect } from 'vitest';
import { startDemo } from '../fixtures/demo/server.mjs';
import { startSite } from '../support/site';
import { startEditor, type Editor } from './harness';
import { LOOPBACK_ONLY_ARGS } from './harness/offline';

const TITLES = {
  console: 'Console',
  network: 'Network',
  live: 'Live View',
  screenshots: 'Screenshots',
  activity: 'Activity',
};
export const MCP_SERVER = 'web-debug.web-debug/web-debug';
/** `remote.test` leads to the test's own site, under a name that does not count as local. */
const BROWSER_ARGS = LOOPBACK_ONLY_ARGS.map((arg) => arg.replace('rules=', 'rules=MAP remote.test 127.0.0.1, '));

// One VS Code serves every suite, because starting one takes longer than most tests.
export let editor: Editor;
export let demo: Awaited<ReturnType<typeof startDemo>>;
export let site: Awaited<ReturnType<typeof startSite>>;

export function useWindow() {
  beforeAll(async () => {
    [demo, site] = await Promise.all([startDemo(), startSite()]);
    editor = await startEditor({
      settings: { 'webDebug.browser.args': BROWSER_ARGS, 'webDebug.browser.headless': true },
    });
    editor.page.setDefaultTimeout(45_000);
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === 'fail') await editor.screenshot(`test-results/${task.name.replace(/\W+/g, '-')}.png`);
    await editor.page.keyboard.press('Escape');
    await editor.command('workbench.action.closeQuickOpen');
    await editor.command('notifications.clearAll');
    // A test that stopped halfway leaves filters and layout behind, which would fail the next ones too.
    if (task.result?.state === 'fail') await resetWorkbench();
  });
  afterAll(() => Promise.all([editor?.close(), demo?.close(), site?.close()]));
}

/** Closes every editor, panel and side bar. It does not load the engine. */
async function resetWorkbench() {
  for (const name of ['closeAllGroups', 'closeSidebar', 'closeAuxiliaryBar', 'closePanel'])
    await editor.command(`workbench.action.${name}`);
}

/** A suite that starts with an empty workbench, as it does when it runs alone. */
export function suite(name, tests) {
  describe(name, () => {
    beforeAll(resetWorkbench);
    tests();
  });
}

/** Calls a tool as chat does, and returns its text. It must succeed. */
export async function tool(name, input = {}) {
  const { text } = await editor.invokeTool(`webdebug_${name}`, input);
  expect(text).not.toMatch(/^E_[A-Z_]+:/);
  return text;
}

export const run = (code) => tool('execute_js', { code });

/** Opens the address in a browser tab of its own, so that the panels start empty. */
export async function openAlone(url) {
  await tool('tabs', { action: 'close_mine' });
  await tool('navigate', { url, wait_until: 'load' });
}

export async function openDemo() {
  await openAlone(demo.url);
  await expect.poll(() => tool('page_errors')).toContain("reading 'city'");
}

export const openPage = (html) => openAlone(site.url(site.add(html)));

export const frameOf = (kind) => editor.webview(`body[data-panel=${kind}] main`);

export async function showPanel(kind) {
  await editor.command(`webDebug.show${TITLES[kind].replace(' ', '')}`);
  await editor.page.locator('.tab.active', { hasText: TITLES[kind] }).waitFor();
  return frameOf(kind);
}

export async function showByPalette(kind) {
  await editor.palette(`Web Debug: Show ${TITLES[kind]}`);
  return frameOf(kind);
}

export const textsOf = (frame, selector) => expect.poll(() => frame.locator(selector).allTextContents());
export const button = (frame, name) => frame.getByRole('button', { name, exact: true });
export const clipboard = () => editor.evaluate((vscode) => vscode.env.clipboard.readText());
export const notification = (text) => editor.page.locator('.notification-toast', { hasText: text }).waitFor();

/** The active editor's file and cursor, counted from 1. */
export const cursor = () =>
  editor.evaluate((vscode) => {
    const { document, selection } = vscode.window.activeTextEditor ?? {};
    return document && `${vscode.workspace.asRelativePath(document.uri)}:${selection.active.line + 1}`;
  });

/** Our entries in Problems. */
export const diagnostics = () =>
  editor.evaluate((vscode) =>
    vscode.languages
      .getDiagnostics()
      .flatMap(([uri, all]) =>
        all.map((one) => ({ ...one, file: vscode.workspace.asRelativePath(uri), line: one.range.start.line + 1 })),
      )
      .filter(({ source }) => source === 'Web Debug')
      .map(({ file, line, message }) => `${file}:${line} ${message}`),
  );

/** Starts the extension's server in VS Code's own MCP client, and returns the tools that it then has. */
export async function startMcpClient(expected) {
  const names = () =>
    editor.evaluate((vscode) => vscode.lm.tools.map(({ name }) => name).filter((name) => name.startsWith('mcp_')));
  await expect
    .poll(async () => {
      await editor.command('workbench.mcp.startServer', MCP_SERVER, { waitForLiveTools: true });
      return names();
    })
    .toContain(`mcp_web-debug_${expected}`);
  return names();
}

/** Waits for this question to be offered to chat, and takes it back. A chat that reopens may first show its old text. */
export async function takeQuestion(pattern) {
  const input = editor.page.locator('.interactive-input-editor .view-lines');
  const text = async () => (await input.innerText()).replaceAll('\n', '').replaceAll('\u00a0', ' ');
  await expect.poll(text).toMatch(pattern);
  await editor.command('workbench.action.chat.open', { query: ' ', isPartialQuery: true });
  await editor.command('workbench.action.closeAuxiliaryBar');
}
