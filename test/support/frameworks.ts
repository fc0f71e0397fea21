import { afterAll, beforeAll, vi } from 'vitest';
import { KINDS } from '../frameworks/kinds';
import { readFiles } from '../frameworks/project';
import { startEngine } from './engine';
import { startApp } from './start-app';

export { KINDS, readFiles, startApp };

/** A test file that runs alone may have to install the frameworks first. */
const SETUP_TIMEOUT_MS = 900_000;

/**
 * One app and one engine for a test file or a `describe`. The result has the engine's methods and the app's fields.
 * `open(route)` navigates, and waits until the page has mounted or hydrated. `options.engine` goes to `startEngine`.
 */
export function useApp(kind, files = {}, options = {}) {
  const fixture = {};
  let app, engine;
  beforeAll(async () => {
    app = await startApp(kind, files, options);
    engine = startEngine({ roots: [app.root], ...options.engine });
    Object.assign(fixture, engine, app, { workspace: app.root, open });
  }, SETUP_TIMEOUT_MS);
  afterAll(async () => {
    try {
      await engine?.stop();
    } finally {
      await app?.stop();
    }
  });

  async function open(route = '/') {
    const report = await engine.text('navigate', { url: app.url + route }).catch((cause) => {
      throw new Error(`${cause.message}\n${app.output()}`, { cause });
    });
    const check = async () => {
      if (await engine.evaluate(`Boolean(${KINDS[kind].ready})`)) return;
      throw new Error(`The page did not mount.\n${report}\n${app.output()}`);
    };
    await vi.waitFor(check, { timeout: 45_000, interval: 200 });
    return report;
  }
  return fixture;
}
