import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { PNG } from 'pngjs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startDemo } from '../fixtures/demo/server.mjs';
import { OFFLINE_ARGS, temporaryFolder } from '../support/engine';
import { CLI, connectStdio } from '../support/mcp';
import { removeFolder } from '../support/offline';

const DEMO = path.resolve(__dirname, '../fixtures/demo');
const home = temporaryFolder();
let demo;
beforeAll(async () => (demo = await startDemo({ port: 0 })));
afterAll(async () => {
  await demo.close();
  await removeFolder(home);
});

async function connect(flags, options) {
  const args = [
    CLI,
    'stdio',
    '--headless',
    '--isolated',
    ...OFFLINE_ARGS.map((arg) => `--browser-arg=${arg}`),
    ...flags,
  ];
  const connection = await connectStdio({ args, env: { WEB_DEBUG_HOME: home }, ...options });
  onTestFinished(() => connection.client.close());
  return connection;
}

test("the SDK's client opens the demo app, and gets its error, its failed request and a screenshot", async () => {
  const { client, call } = await connect([], { cwd: DEMO });
  expect(client.getServerVersion().name).toBe('web-debug');
  expect((await client.listTools()).tools.map((tool) => tool.name)).toEqual(
    expect.arrayContaining(['navigate', 'page_errors', 'screenshot']),
  );
  expect((await call('navigate', { url: demo.url })).text).toMatch(/^Opened [^]*TypeError/);
  expect((await call('page_errors')).text).toMatch(/TypeError[^]*src\/account\.js:2:\d+/);
  expect((await call('page_network')).text).toMatch(/#\d+ .*(500.*\/api\/recommendations|\/api\/recommendations.*500)/);

  const shot = await call('screenshot');
  expect(shot).not.toHaveProperty('structuredContent');
  expect(shot.content[1]).toMatchObject({ type: 'image', mimeType: 'image/png' });
  expect(PNG.sync.read(Buffer.from(shot.content[1].data, 'base64'))).toMatchObject({ width: 1280, height: 720 });

  expect(await call('click', { selector: 'a[' })).toMatchObject({
    isError: true,
    text: expect.stringMatching(/^E_INVALID_ARGS/),
  });
  expect((await call('click', { selector: '#apply-coupon' })).text).toMatch(/TypeError[^]*src\/cart\.js:\d+/);
});

test("with --json results are data; the client's roots are the workspace; a cancelled call frees its tab", async () => {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { roots: {} } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(DEMO).href }] }));
  const { call } = await connect(['--json', '--toolsets', 'core'], { client, cwd: home });
  expect(JSON.parse((await call('navigate', { url: 'index.html' })).text)).toMatchObject({
    status: 'success',
    current_url: pathToFileURL(path.join(DEMO, 'index.html')).href,
  });
  await expect(
    call('execute_js', { code: 'await new Promise(() => {})' }, { signal: AbortSignal.timeout(300) }),
  ).rejects.toThrow();
  expect(JSON.parse((await call('execute_js', { code: '1 + 1', timeout: 15_000 })).text).result).toBe(2);
  expect(JSON.parse((await call('page_monitor')).text)).toMatchObject({ status: 'error', code: 'E_DENIED' });
});

test.each([
  [['--max-resolution', 'big'], /--max-resolution cannot be "big"/],
  [['--toolsets', 'core,extra'], /--toolsets cannot be/],
  [['--hedless'], /unknown option '--hedless'/],
])('%j is refused with its cause', (flags, error) => {
  const { status, stderr } = spawnSync(process.execPath, [CLI, ...flags], { encoding: 'utf8', input: '' });
  expect([status, stderr]).toEqual([1, expect.stringMatching(error)]);
});
