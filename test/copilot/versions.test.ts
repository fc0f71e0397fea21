import path from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { ensureOldestHost } from '../../scripts/setup/code-server';
import { ensureCopilotHost } from '../../scripts/setup/copilot-host';
import { startEditor, type Editor } from '../editor/harness';
import { startDemo } from '../fixtures/demo/server.mjs';
import { requireLoopbackOnly } from './loopback';

describe.each([
  ['oldest', ensureOldestHost, '1.109.'],
  ['newest', ensureCopilotHost, '1.139.'],
])('the %s VS Code', (name, ensureHost, version) => {
  let editor: Editor;
  let demo;
  beforeAll(async () => {
    requireLoopbackOnly();
    demo = await startDemo();
    editor = await startEditor({ codeServer: await ensureHost(), settings: { 'chat.disableAIFeatures': false } });
  });
  afterEach(({ task }) => editor?.screenshot(`test-results/${name}-${task.name.replace(/\W+/g, '-')}.png`));
  afterAll(() => Promise.all([editor?.close(), demo?.close()]));

  test("debugs the demo through both of chat's channels", async () => {
    const suite = { file: path.join(__dirname, '../editor/extension-test.cjs'), url: demo.url };
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- the driver supplies it
    expect(await editor.evaluate((vscode, { file, url }) => require(file).check(vscode, url), suite)).toContain(
      version,
    );
  });

  test("shows the extension's page without a broken picture, and follows its links", async () => {
    await editor.command('extension.open', 'web-debug.web-debug');
    const page = await editor.webview('a[href="#docs-clients"]');
    expect(await page.locator('img:not([src])').count()).toBe(0);
    await page.locator('a[href="#docs-clients"]').first().click();
    const heading = page.getByRole('heading', { name: 'Other clients and the command line' });
    await expect
      .poll(() => heading.evaluate((element) => Math.abs(element.getBoundingClientRect().top)))
      .toBeLessThan(200);
  });
});
