// A suite in the form that VS Code's extension-test mode takes. It runs inside the extension host, so it can use only the API.
/* eslint-disable @typescript-eslint/no-require-imports -- the extension host loads this file as it is */
const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');

const MCP_TIMEOUT_MS = 60_000;

async function call(vscode, name, input) {
  const { content } = await vscode.lm.invokeTool(name, { input, toolInvocationToken: undefined });
  return content.map((part) => part.value ?? part.mimeType).join('\n');
}

async function startMcpServer(vscode) {
  for (const deadline = Date.now() + MCP_TIMEOUT_MS; Date.now() < deadline; await sleep(200)) {
    await vscode.commands.executeCommand('workbench.mcp.startServer', 'web-debug.web-debug/web-debug', {
      waitForLiveTools: true,
    });
    if (vscode.lm.tools.some(({ name }) => name === 'mcp_web-debug_health_check')) return;
  }
  assert.fail("VS Code's MCP client got no tools.");
}

/** Debugs the demo shop, which is the open folder, through both of chat's channels. */
exports.check = async (vscode, url) => {
  const extension = vscode.extensions.getExtension('web-debug.web-debug');
  await extension.activate();
  const commands = await vscode.commands.getCommands();
  assert.deepEqual(
    extension.packageJSON.contributes.commands.filter(({ command }) => !commands.includes(command)),
    [],
  );

  assert.match(await call(vscode, 'webdebug_navigate', { url, timeout: 90_000 }), /^Opened/);
  assert.match(await call(vscode, 'webdebug_click', { selector: '#apply-coupon' }), /TypeError[^]*src\/cart\.js:13/);
  assert.match(await call(vscode, 'webdebug_screenshot', {}), /image\/(png|jpeg)$/);
  await startMcpServer(vscode);
  assert.match(await call(vscode, 'mcp_web-debug_health_check', {}), /^Healthy/);
  await vscode.commands.executeCommand('webDebug.closeBrowser');
  return vscode.version;
};

exports.run = () => exports.check(require('vscode'), process.env.WEB_DEBUG_DEMO_URL);
