// Cursor, the other forks and desktop VS Code cannot be installed for tests, so the few calls that differ are stubbed.
import { expect, test, vi } from 'vitest';

const noListener = () => ({ dispose() {} });

async function activate(
  { uriScheme = 'vscode', cursor = undefined, hasProvider = true, settings = {}, answer = true },
  stored = new Map(),
) {
  const state = { get: (key) => stored.get(key), update: async (key, value) => void stored.set(key, value) };
  const vscode = {
    cursor,
    env: { uriScheme, appName: uriScheme },
    l10n: { t: (text, name) => text.replace('{0}', name) },
    lm: hasProvider ? { registerMcpServerDefinitionProvider: vi.fn(noListener) } : undefined,
    commands: { executeCommand: vi.fn() },
    window: { showInformationMessage: vi.fn(async (_question, yes, no) => (answer ? yes : no)) },
    workspace: {
      workspaceFolders: [{ uri: { scheme: 'file', fsPath: '/shop' } }],
      onDidChangeConfiguration: noListener,
      onDidChangeWorkspaceFolders: noListener,
      getConfiguration: () => ({
        get: (key) => settings[key],
        inspect: (key) => ({ defaultValue: settings[key] }),
        update: async (key, value) => void (settings[key] = value),
      }),
    },
    ConfigurationTarget: { Global: 1 },
    Disposable: { from: (...parts) => ({ dispose: () => parts.forEach((part) => part.dispose?.()) }) },
    EventEmitter: class {},
  };
  vi.resetModules();
  vi.doMock('vscode', () => vscode);
  const { connectAgent } = await import('../../src/vscode/agents');
  const connection = connectAgent({ context: { globalState: state, workspaceState: state } });
  await new Promise(setImmediate);
  return { ...vscode, connection, stored };
}

test('Cursor gets a stdio server that joins this window, and loses it when the extension stops', async () => {
  const mcp = { registerServer: vi.fn(), unregisterServer: vi.fn() };
  const { lm, window, connection } = await activate({ uriScheme: 'cursor', cursor: { mcp } });
  expect(mcp.registerServer).toHaveBeenCalledExactlyOnceWith({
    name: 'web-debug',
    server: {
      command: process.execPath,
      args: [expect.stringMatching(/dist.cli\.js$/), 'stdio', '--editor', '--root', '/shop'],
      env: { ELECTRON_RUN_AS_NODE: '1', WEB_DEBUG_HOME: expect.any(String) },
    },
  });
  expect(lm.registerMcpServerDefinitionProvider).not.toHaveBeenCalled();
  expect(window.showInformationMessage).not.toHaveBeenCalled();
  connection.dispose();
  expect(mcp.unregisterServer).toHaveBeenCalledWith('web-debug');
});

test.each([
  [{ uriScheme: 'windsurf' }, ['webDebug.addToAgent', 'windsurf']],
  [{ uriScheme: 'trae-cn' }, ['webDebug.addToAgent', 'trae']],
  [{ uriScheme: 'other', hasProvider: false }, ['webDebug.copyMcpConfiguration', undefined]],
])('the fork %j is offered the configuration, once', async (editor, command) => {
  const { commands, stored } = await activate(editor);
  expect(commands.executeCommand).toHaveBeenCalledExactlyOnceWith(...command);
  expect((await activate(editor, stored)).window.showInformationMessage).not.toHaveBeenCalled();
});

test("VS Code's own browser tools are turned off only if the user agrees", async () => {
  const settings = { 'workbench.browser.enableChatTools': true };
  await activate({ settings, answer: false });
  expect(settings['workbench.browser.enableChatTools']).toBe(true);
  const { lm } = await activate({ settings });
  expect(settings['workbench.browser.enableChatTools']).toBe(false);
  expect(lm.registerMcpServerDefinitionProvider).toHaveBeenCalledOnce();
  expect((await activate({ settings })).window.showInformationMessage).not.toHaveBeenCalled();
});
