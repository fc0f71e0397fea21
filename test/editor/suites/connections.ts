import { request } from 'node:http';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { startEngine } from '../../support/engine';
import { clipboard, demo, editor, frameOf, notification, showPanel, site, textsOf } from '../window';

const choose = (text) => editor.page.locator('.quick-input-list').getByText(text, { exact: true }).click();
const dialog = () => editor.page.locator('.monaco-dialog-box');

async function copiedEntry(client, mark) {
  await editor.palette('Web Debug: Copy MCP Configuration');
  await choose(client);
  await expect.poll(clipboard).toContain(mark);
  return JSON.parse(await clipboard()).mcpServers['web-debug'];
}

async function connected(transport) {
  const client = new Client({ name: 'outside-agent', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

async function attachTo(endpoint) {
  await editor.command('webDebug.closeBrowser');
  await editor.palette('Web Debug: Attach to Browser…');
  await editor.page.getByText('Its debugging port').waitFor();
  await editor.page.locator('.quick-input-box input').fill(endpoint);
  await editor.page.keyboard.press('Enter');
}

export function connections() {
  test('an outside agent joins the window with the copied configuration, and the panels follow it', async () => {
    const client = await connected(new StdioClientTransport(await copiedEntry('Claude Code', '--editor')));
    await client.callTool({
      name: 'navigate',
      arguments: { url: site.url(site.add('<script>console.log("from outside")</script>')) },
    });
    await textsOf(await showPanel('console'), '.message-text').toEqual(['from outside']);
    await textsOf(await showPanel('activity'), '.cell-caller').toContain('outside-agent');
    await client.callTool({ name: 'tabs', arguments: { action: 'close_mine' } });
  });

  test("when Google refuses a sign-in, the user's own browser is offered", async () => {
    const client = await connected(new StdioClientTransport(await copiedEntry('Claude Code', '--editor')));
    const call = (name, args) => client.callTool({ name, arguments: args });
    // The mock stands in for Google, which the test's browser cannot reach.
    const url = 'https://accounts.google.com/v3/signin/rejected';
    await call('page_monitor', { command: 'mock', url, response: { body: "Couldn't sign you in" } });
    await call('navigate', { url });
    await notification('Google refuses sign-ins');
    await editor.page.locator('.notification-toast').getByRole('button', { name: 'Attach to Browser' }).click();
    await editor.page.getByText('Its debugging port').waitFor();
    await call('page_monitor', { command: 'unmock', url });
    await call('tabs', { action: 'close_mine' });
  });

  test('the HTTP server has every tool and the prompts, behind its token, Host and Origin checks', async () => {
    const { url, headers } = await copiedEntry('HTTP', 'Bearer');
    const client = await connected(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['navigate', 'debug']),
    );
    const { messages } = await client.getPrompt({ name: 'fix_errors', arguments: { url: demo.url } });
    expect(messages[0].content.text).toContain(`1. Open ${demo.url}`);
    await expect(client.getPrompt({ name: 'reproduce_bug' })).rejects.toThrow('needs the argument "steps"');

    const statusWith = (sent) =>
      new Promise((resolve) =>
        request(url, { method: 'POST', headers: sent }, (reply) => resolve(reply.resume().statusCode)).end(),
      );
    expect(await statusWith({})).toBe(401);
    expect(await statusWith({ ...headers, origin: site.url('') })).toBe(403);
    expect(await statusWith({ ...headers, host: 'remote.test' })).toBe(403);
  });

  test('Attach to Browser… works in a chosen tab, and Close Browser leaves that browser running', async () => {
    const theirs = startEngine();
    onTestFinished(() => theirs.stop());
    await theirs.text('navigate', {
      url: site.url(site.add('<title>Their tab</title><script>console.log("before")</script>')),
    });
    await attachTo(new URL(theirs.runtime.browsers.browser.link.socketUrl).port);
    await choose('Their tab');
    await textsOf(await frameOf('console'), '.message-text').toEqual(['before']);
    await editor.command('webDebug.closeBrowser');
    expect(await theirs.evaluate('document.title')).toBe('Their tab');
  });

  test('an endpoint that is no browser is reported, and Check Health names each hop', async () => {
    await attachTo(String(site.port));
    await notification(String(site.port));
    await editor.page.locator('.notification-toast').getByRole('button', { name: 'Check Health' }).click();
    expect(await dialog().innerText()).toMatch(/Web Debug is working[^]*browser/i);
    await dialog().getByRole('button', { name: 'OK' }).click();
  });

  test("the companion's guide hands over its folder", async () => {
    await editor.palette('Web Debug: Install Companion Extension…');
    await dialog().getByRole('button', { name: 'Copy Folder Path' }).click();
    await expect.poll(clipboard).toMatch(/companion$/);
    expect(await dialog().innerText()).toContain(await clipboard());
    await dialog().getByRole('button', { name: 'Cancel' }).click();
  });
}
