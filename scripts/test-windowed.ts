import os from 'node:os';
import { createLogger } from '../src/base/log';
import { launch } from '../src/browser/launch';
import { parseConfig } from '../src/runtime/options';
import { OFFLINE_ARGS } from '../test/support/offline';
import { ensureBrowser } from './setup/browser';
import { startDisplay } from './setup/display';
import { runVitest } from './setup/processes';

const VIEWPORT = { width: 1280, height: 720 };

/** The size of a window whose viewport is the headless one, which the tests' positions assume. */
async function windowSize(): Promise<string> {
  const { connection, stop } = await launch({
    options: parseConfig({ headless: false, isolated: true, args: OFFLINE_ARGS }),
    home: os.tmpdir(),
    workspace: undefined,
    log: createLogger('warn', console.warn),
    signal: new AbortController().signal,
    waitFor() {},
  });
  try {
    const { root } = connection;
    const { targetId } = await root.send('Target.createTarget', { url: 'about:blank' });
    const { windowId } = await root.send('Browser.getWindowForTarget', { targetId });
    await root.send('Browser.setContentsSize', { windowId, ...VIEWPORT });
    const { bounds } = await root.send('Browser.getWindowBounds', { windowId });
    return `${bounds.width},${bounds.height}`;
  } finally {
    await stop();
  }
}

/** Runs the browser tests with a window: on Linux under Xvfb, elsewhere on the desktop. */
export async function main(vitestArgs: string[]): Promise<void> {
  await ensureBrowser();
  const display = process.platform === 'linux' ? await startDisplay() : undefined;
  try {
    Object.assign(process.env, display?.env);
    process.env.WEB_DEBUG_TEST_WINDOW = await windowSize();
    await runVitest('--project', 'browser', ...vitestArgs);
  } finally {
    await display?.stop();
  }
}
