import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from 'vitest';
import { findBrowser } from '../../src/browser/find';
import { announceEngine } from '../../src/cli/announce';
import { UiServer } from '../../src/cli/ui/server';
import { CLI } from './mcp';
import { OFFLINE_ARGS } from './offline';

const PICTURES = path.resolve(__dirname, '../../.cache/pictures');

/** The person's own browser, for one test file. Its tabs close after each test, which fails if one had an error. */
export function useViewer() {
  let browser;
  const errors = [];
  afterEach(async () => {
    await Promise.all((browser?.contexts() ?? []).map((context) => context.close()));
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  /** Opens an address of `web-debug ui`. `page` is Playwright's, and `panel(kind)` is a panel's frame. */
  return async function visit(url, { width = 1440, height = 900, theme = 'light' } = {}) {
    browser ??= await chromium.launch({ executablePath: findBrowser(), args: OFFLINE_ARGS });
    const permissions = ['clipboard-read', 'clipboard-write'];
    const context = await browser.newContext({ viewport: { width, height }, colorScheme: theme, permissions });
    context.setDefaultTimeout(30_000);
    context.on('weberror', (error) => errors.push(error.error().message));
    context.on('console', (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
    const page = await context.newPage();
    await page.goto(url);
    return {
      page,
      panel: (kind) => page.frameLocator(`iframe[name="${kind}"]`),
      clipboard: () => page.evaluate(() => navigator.clipboard.readText()),
      /** Saves `.cache/pictures/NAME.png`, after changing the size or the theme if given. */
      async picture(name, look = {}) {
        if (look.width) await page.setViewportSize({ width: look.width, height: look.height ?? height });
        if (look.theme) await page.emulateMedia({ colorScheme: look.theme });
        await page.evaluate(
          () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
        );
        fs.mkdirSync(PICTURES, { recursive: true });
        await page.screenshot({ path: path.join(PICTURES, `${name}.png`) });
      },
    };
  };
}

/**
 * Shows the engine of `useEngine()` through `web-debug ui`. `open('network', {width, height, theme})` gives one panel the
 * whole tab, as `frame`. Without a kind it opens all of them.
 */
export function usePanels(web) {
  let announced, server;
  beforeAll(async () => {
    announced = await announceEngine(web.runtime);
    server = new UiServer(web.runtime.home, web.workspace);
    await server.listen(0);
  });
  afterAll(() => [server, announced].forEach((part) => part.dispose()));
  const visit = useViewer();
  return async function open(kind = undefined, look = {}) {
    const tab = await visit(server.newLink().replace('#', kind ? `?panel=${kind}#` : '#'), look);
    const frame = tab.panel(kind ?? 'console');
    await frame.locator('main').waitFor();
    return { ...tab, frame };
  };
}

/** Runs `web-debug ui` until the test ends. */
export async function startUi(home, cwd, cli = CLI) {
  const env = { ...process.env, WEB_DEBUG_HOME: home };
  const child = spawn(process.execPath, [cli, 'ui', '--no-open', '--port', '0'], { cwd, env });
  const exited = once(child, 'exit');
  const stop = async () => void (child.kill(), await exited);
  onTestFinished(stop);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const linkNumber = async (count) => {
    const links = () => output.match(/http:\S+(?=\n)/g) ?? [];
    await expect.poll(links, { timeout: 45_000 }).toHaveLength(count);
    return links().at(-1);
  };
  let count = 1;
  const newLink = () => (child.stdin.write('\n'), linkNumber(++count));
  return { link: await linkNumber(1), newLink, output: () => output, stop };
}
