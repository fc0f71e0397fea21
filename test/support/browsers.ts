import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, vi } from 'vitest';
import { createLogger } from '../../src/base/log';
import { findBrowser } from '../../src/browser/find';
import { launchArguments } from '../../src/browser/flags';
import { installCompanion } from '../../src/browser/relay/install';
import { Connection } from '../../src/cdp/connection';
import { openSocket } from '../../src/cdp/transport';
import { COMPANION_ORIGIN } from '../../src/protocol/relay';
import { OFFLINE_ARGS, startEngine, temporaryFolder } from './engine';
import { removeFolder } from './offline';

const POLL = { timeout: 45_000, interval: 50 };
export const eventually = (read) => expect.poll(read, POLL);
export const as = (id) => ({ caller: { id, label: id } });

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

export async function freePort() {
  const server = net.createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/** Google Chrome has dropped --load-extension; this works in it too. */
const ALLOW_LOADING = '--enable-unsafe-extension-debugging';

/** A browser that says it is headless has no focus to guard, and is given plain windows. */
const AS_HEADED =
  '--user-agent=Mozilla/5.0 (' + (process.platform === 'darwin' ? 'Macintosh' : 'X11') + ') Chrome/150.0.0.0';

/** A browser that the engine did not start, with a connection of the test's own to play its user. */
export async function startUsersBrowser({ extension = undefined, env = undefined } = {}) {
  const profile = temporaryFolder();
  const downloads = path.join(profile, 'Saved');
  for (const folder of [downloads, path.join(profile, 'Default')]) fs.mkdirSync(folder);
  fs.writeFileSync(
    path.join(profile, 'Default/Preferences'),
    JSON.stringify({ download: { default_directory: downloads } }),
  );
  const flags = launchArguments({ args: [...OFFLINE_ARGS, ALLOW_LOADING, AS_HEADED] }, profile, {
    headless: !env,
    sandbox: process.getuid?.() !== 0,
  })
    // A user's browser has none of the flags that keep a background tab awake.
    .filter((flag) => !/background(ing|-timer)|CDPScreenshot|back-forward|no-startup-window/.test(flag));
  const child = spawn(findBrowser(), [...flags, 'about:blank'], {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
    env: { ...process.env, ...env },
  });
  const exited = once(child, 'exit');
  let output = '';
  child.stderr.on('data', (chunk) => (output += chunk));
  await vi.waitUntil(() => /listening on ws:\S+\s/.test(output), POLL);
  const socketUrl = /listening on (ws:\S+)/.exec(output)[1];
  const load = async (folder) => {
    child.stdio[3].write(`${JSON.stringify({ id: 1, method: 'Extensions.loadUnpacked', params: { path: folder } })}\0`);
    // The reply ends with a NUL, and may come in pieces.
    let reply = '';
    for await (const [chunk] of on(child.stdio[4], 'data')) if ((reply += chunk).endsWith('\0')) break;
    return `chrome-extension://${JSON.parse(reply.slice(0, -1)).result.id}`;
  };
  if (extension) expect(await load(extension)).toBe(COMPANION_ORIGIN);
  const connection = await Connection.open(await openSocket(socketUrl, { timeout: 30_000 }), createLogger('off'));
  const { root } = connection;
  const targets = async () => (await root.send('Target.getTargets')).targetInfos;
  const enter = async (targetId) => {
    const { sessionId } = await root.send('Target.attachToTarget', { targetId, flatten: true });
    const session = connection.session(sessionId);
    const run = async (expression) =>
      (await session.send('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true })).result.value;
    return { targetId, session, run };
  };
  return {
    profile,
    downloads,
    socketUrl,
    port: new URL(socketUrl).port,
    root,
    targets,
    enter,
    /** Loads an unpacked extension, and returns its origin. */
    load,
    /** Opens a tab as the user would, and waits until it has loaded. */
    async open(url) {
      const tab = await enter((await root.send('Target.createTarget', { url })).targetId);
      const state = () => tab.run('location.href + document.readyState').catch(String);
      await vi.waitUntil(async () => (await state()) === `${url}complete`, POLL);
      return tab;
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
      await removeFolder(profile);
    },
  };
}

/** An engine on a driver, with the browser that the driver needs. */
export async function startOn(driver, options = {}, browserOptions = {}) {
  if (driver === 'launch') return startEngine(options);
  const relayPort = await freePort();
  const engine = startEngine({ driver, relayPort, ...options });
  const { runtime } = engine;
  const companion = driver === 'extension' ? await installCompanion(runtime.home, relayPort) : undefined;
  const user = await startUsersBrowser({ ...browserOptions, extension: companion?.folder });
  const args = [...OFFLINE_ARGS, `--user-data-dir=${user.profile}`];
  runtime.config = { ...runtime.config, endpoint: options.endpoint ?? user.port, args };
  const stop = () => user.stop().then(engine.stop);
  return { ...engine, user, companion, relayPort, stop };
}

/** A certificate for loopback that no browser trusts. */
export function selfSigned() {
  const read = (name) => fs.readFileSync(path.join(import.meta.dirname, '../fixtures/tls', name));
  return { key: read('key.pem'), cert: read('cert.pem') };
}

/** A profile folder whose pages are zoomed, as after Ctrl and +. Give it to the browser with --user-data-dir. */
export function zoomedProfile(zoom = 1.25) {
  const folder = temporaryFolder();
  const preferences = { partition: { default_zoom_level: { x: Math.log(zoom) / Math.log(1.2) } } };
  fs.mkdirSync(path.join(folder, 'Default'));
  fs.writeFileSync(path.join(folder, 'Default/Preferences'), JSON.stringify(preferences));
  return folder;
}
