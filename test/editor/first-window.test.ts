import { expect, onTestFinished, test } from 'vitest';
import { startDemo } from '../fixtures/demo/server.mjs';
import { startEditor } from './harness';

test('the first window of npm start shows the demo, and every panel has loaded', async () => {
  const demo = await startDemo();
  onTestFinished(() => demo.close());
  const editor = await startEditor({
    settings: { 'webDebug.browser.headless': true },
    env: { WEB_DEBUG_OPEN_URL: demo.url, WEB_DEBUG_OPEN_FILE: 'src/cart.js' },
  });
  onTestFinished(() => editor.close());
  await editor.webview('body[data-panel=live] .screen img[src]');
  const panelIn = (frame) => frame.evaluate('document.querySelector("main") && document.body.dataset.panel');
  const loaded = () => Promise.all(editor.page.frames().map((frame) => panelIn(frame).catch(() => undefined)));
  await expect.poll(loaded).toEqual(expect.arrayContaining(['live', 'screenshots', 'console', 'network', 'activity']));
  const messages = await editor.webview('body[data-panel=console] main');
  await expect.poll(() => messages.locator('main').innerText()).toContain("reading 'city'");
});
