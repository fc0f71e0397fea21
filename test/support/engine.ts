import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { createLogger } from '../../src/base/log';
import { parseConfig } from '../../src/runtime/options';
import { Runtime } from '../../src/runtime/runtime';
import { OFFLINE_ARGS, temporaryFolder, removeFolder } from './offline';
import { startSite } from './site';

export { OFFLINE_ARGS, temporaryFolder };

/** `npm run test:windowed` sets the size of a window. */
const WINDOW = process.env.WEB_DEBUG_TEST_WINDOW;
export const MODE = { headless: !WINDOW, args: [...OFFLINE_ARGS, ...(WINDOW ? [`--window-size=${WINDOW}`] : [])] };

/** A runtime with its own workspace and state folder, and short ways to call its tools. */
export function startEngine(options = {}, home = undefined) {
  const folder = temporaryFolder();
  const workspace = path.join(folder, 'workspace');
  fs.mkdirSync(workspace);
  process.env.WEB_DEBUG_HOME = home ?? path.join(folder, 'home');
  const config = parseConfig({ ...MODE, isolated: true, roots: [workspace], ...options });
  const runtime = new Runtime(config, createLogger('error', console.error));
  const caller = { id: 'test', label: 'Test' };
  const dispatch = (name, args = {}, call = {}) => runtime.dispatcher.dispatch(name, args, { caller, ...call });
  const succeed = async (name, args, call) => {
    const result = await dispatch(name, args, call);
    if (result.isError) throw new Error(`${name} failed: ${result.text}`);
    return result;
  };
  return {
    runtime,
    workspace,
    caller,
    dispatch,
    /** The text that a model would get. It throws if the call fails. */
    text: async (name, args = {}, call = {}) => (await succeed(name, args, call)).text,
    /** The JSON result. It throws if the call fails. */
    data: async (name, args = {}, call = {}) => JSON.parse((await succeed(name, args, { ...call, json: true })).text),
    /** The error text of a call that must fail. */
    async failure(name, args = {}, call = {}) {
      const result = await dispatch(name, args, call);
      expect(result.isError, `${name} should fail, but said: ${result.text}`).toBe(true);
      return result.text;
    },
    evaluate: async (code) => (await succeed('execute_js', { code }, {})).data.result,
    async stop() {
      await runtime.dispose();
      await removeFolder(folder);
    },
  };
}

/** One engine and one site for a test file. `open(html)` serves the markup and navigates to it. */
export function useEngine(options = {}, routes = {}) {
  const fixture = {};
  beforeAll(async () => {
    const site = await startSite(routes);
    const engine = startEngine(options);
    Object.assign(fixture, engine, {
      site,
      open: (html) => engine.text('navigate', { url: site.url(site.add(html)) }),
    });
  });
  afterAll(async () => {
    await fixture.stop();
    await fixture.site.close();
  });
  return fixture;
}
