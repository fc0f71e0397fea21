import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { registerWindow, windowsOn } from '../../src/base/editor-windows';
import { clientEntries } from '../../src/mcp/clients';
import { McpHttpRoute } from '../../src/mcp/http';
import { McpListener } from '../../src/vscode/mcp-listener';
import { eventually } from '../support/browsers';
import { useEngine } from '../support/engine';
import { connectStdio } from '../support/mcp';

const web = useEngine({}, { '/': '<title>Shop</title><script>missing()</script>' });

/** What the extension does in a window that is open on the workspace. */
async function openWindow() {
  const route = new McpHttpRoute(web.runtime);
  const listener = new McpListener((request, response) => route.handle(request, response));
  const registration = registerWindow(
    { ...(await listener.endpoint('outside')), roots: [web.workspace] },
    web.runtime.home,
  );
  await eventually(() => windowsOn(web.workspace, web.runtime.home)).toHaveLength(1);
  const close = () => [listener, registration].forEach((part) => part.dispose());
  onTestFinished(close);
  return close;
}

test('a copied entry joins the window on its folder, whenever that opens or reloads', async () => {
  const folder = path.join(web.workspace, 'packages', 'my app');
  fs.mkdirSync(folder, { recursive: true });
  const [claude, cursor, codex] = await clientEntries(folder, web.runtime.home);
  const { type, ...entry } = JSON.parse(claude.text).mcpServers['web-debug'];
  expect([type, JSON.parse(cursor.text).mcpServers['web-debug']]).toEqual(['stdio', entry]);
  expect(JSON.parse(/^args = (.*)$/m.exec(codex.text)[1])).toEqual(entry.args);
  const { client, call } = await connectStdio(entry);
  onTestFinished(() => client.close());
  const url = web.site.url('/');

  expect((await client.listTools()).tools.map((tool) => tool.name)).toContain('navigate');
  expect((await call('navigate', { url })).text).toMatch(/^E_DRIVER_UNAVAILABLE: No VS Code window/);

  const closeWindow = await openWindow();
  expect((await call('navigate', { url })).text).toContain('missing is not defined');
  expect(await web.text('tabs')).toContain(`(another caller's) "Shop"`);
  expect(web.runtime.calls.records.all()[0]).toMatchObject({ tool: 'navigate', caller: 'test' });
  expect((await call('screenshot')).content[1].type).toBe('image');

  const waiting = call('wait_for', { ms: 50_000 });
  await eventually(() => web.runtime.calls.running).toBe(1);
  closeWindow();
  expect((await waiting).text).toMatch(/^E_SESSION_EXPIRED: The VS Code window closed/);

  await openWindow();
  expect((await call('navigate', { url })).text).toContain('"Shop"');
  expect(await windowsOn(path.dirname(web.workspace), web.runtime.home)).toEqual([]);
});

test("an entry runs on a desktop editor's Node, and its caller leaves the window even when it is killed", async () => {
  const electron = path.join(web.workspace, 'electron.cjs');
  fs.writeFileSync(electron, 'process.versions.electron = "39.0.0"');
  const [{ text }] = await clientEntries(web.workspace, web.runtime.home);
  const entry = JSON.parse(text).mcpServers['web-debug'];
  await openWindow();
  const { call, pid } = await connectStdio({ ...entry, args: ['--require', electron, ...entry.args] });
  const left = [];
  web.runtime.calls.callerLeft.on(({ label }) => left.push(label));
  expect((await call('navigate', { url: web.site.url('/') })).text).toContain('"Shop"');
  process.kill(pid, 'SIGKILL');
  await eventually(() => left).toEqual(['test']);
});
