import fs from 'node:fs';
import path from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { registerWindow, windowsOn } from '../../src/base/editor-windows';
import { McpHttpRoute } from '../../src/mcp/http';
import { McpListener } from '../../src/vscode/mcp-listener';
import { eventually } from '../support/browsers';
import { runCli } from '../support/cli';
import { temporaryFolder, useEngine } from '../support/engine';
import { CLI } from '../support/mcp';
import { removeFolder } from '../support/offline';

const web = useEngine({}, { '/': '<title>Shop</title>' });
const REVISIONS = [
  ['2025-11-25', 'legacy'],
  ['2026-07-28', 'auto'],
];

function emptyHome() {
  const home = temporaryFolder();
  onTestFinished(() => removeFolder(home));
  const clients = { CLAUDE_CONFIG_DIR: '', CODEX_HOME: '', GEMINI_CLI_HOME: '', CLAUDE_PROJECT_DIR: '' };
  return { home, env: { HOME: home, USERPROFILE: home, WEB_DEBUG_HOME: web.runtime.home, ...clients } };
}

/** As Cursor does, it sends its root as a path. */
async function connect(transport, mode) {
  const client = new Client(
    { name: 'agent', version: '1' },
    { capabilities: { roots: {} }, versionNegotiation: { mode } },
  );
  client.setRequestHandler('roots/list', () => ({ roots: [{ uri: web.workspace }] }));
  onTestFinished(() => client.close());
  await client.connect(transport);
  const call = async (name, given = {}) => (await client.callTool({ name, arguments: given })).content[0].text;
  return { client, call };
}

function startedInHome(...args) {
  const { home, env } = emptyHome();
  return new StdioClientTransport({ command: process.execPath, args: [CLI, ...args], cwd: home, env });
}

async function openWindow(root) {
  const route = new McpHttpRoute(web.runtime);
  const listener = new McpListener((request, response) => route.handle(request, response));
  const endpoint = await listener.endpoint('outside');
  const registration = registerWindow({ ...endpoint, roots: [root] }, web.runtime.home);
  onTestFinished(() => [listener, registration].forEach((part) => part.dispose()));
  await eventually(() => windowsOn(root, web.runtime.home)).toHaveLength(1);
  return endpoint;
}

test.each(REVISIONS)(
  "revision %s: started in the home folder, it works in the client's root",
  async (revision, mode) => {
    const { client, call } = await connect(startedInHome(), mode);
    expect(client.getNegotiatedProtocolVersion()).toBe(revision);
    expect(client.getInstructions()).toContain('use the Web Debug tools');
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('trace');
    expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain('find_cause');
    expect(await call('flow', { action: 'replay', path: 'none.json' })).toContain(
      path.join(web.workspace, 'none.json'),
    );
  },
);

test.each(REVISIONS)("revision %s: --editor finds the window by the client's root", async (_revision, mode) => {
  await openWindow(web.workspace);
  await openWindow(emptyHome().home);
  const { call } = await connect(startedInHome('--editor'), mode);
  expect(await call('navigate', { url: web.site.url('/') })).toContain('"Shop"');
  expect(web.runtime.calls.records.all().at(-1)).toMatchObject({ tool: 'navigate', caller: 'agent' });
});

test('over HTTP, a client of revision 2026-07-28 falls back to a session', async () => {
  const { url, token } = await openWindow(web.workspace);
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  const { client, call } = await connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), 'auto');
  expect(client.getNegotiatedProtocolVersion()).toBe('2025-11-25');
  expect(await call('navigate', { url: web.site.url('/') })).toContain('"Shop"');
});

test('the entry that install writes starts the server, with the flags that it was given', async () => {
  const { home, env } = emptyHome();
  const flags = ['--toolsets', 'core', '--root', '.', '--browser-arg=--lang=fr', '--no-auth'];
  const { stdout, status } = await runCli(home, ['install', 'cursor', ...flags], { env, cwd: web.workspace });
  const file = path.join(home, '.cursor', 'mcp.json');
  expect([status, stdout]).toEqual([0, expect.stringContaining(file)]);
  const entry = JSON.parse(fs.readFileSync(file, 'utf8')).mcpServers['web-debug'];
  expect(entry.args).toEqual(expect.arrayContaining([web.workspace, '--browser-arg=--lang=fr', '--no-auth']));
  const { client } = await connect(new StdioClientTransport({ ...entry, cwd: home }), 'legacy');
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect([names.includes('navigate'), names.includes('debug')]).toEqual([true, false]);

  const doctor = await runCli(home, ['doctor', '--json', '--executable-path', path.join(home, 'none')], { env });
  expect(JSON.parse(doctor.stdout).warnings).toEqual([expect.stringContaining('There is no workspace')]);

  const refused = await runCli(home, ['install', 'codex', '--toolsets', 'extra'], { env });
  expect([refused.status, fs.existsSync(path.join(home, '.codex'))]).toEqual([1, false]);
});
