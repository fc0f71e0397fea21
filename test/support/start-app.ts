import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onExit } from '../../scripts/setup/exit';
import { ensureFrameworks, pathWith } from '../../scripts/setup/frameworks';
import { startService } from '../../scripts/setup/processes';
import { KINDS } from '../frameworks/kinds';
import { readFiles, writeFiles } from '../frameworks/project';
import { temporaryFolder } from './offline';

const FOLDER = path.join(__dirname, '../frameworks');
const PRELOAD = 'node_modules/loopback-only.cjs';
const START_TIMEOUT_MS = 180_000;

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Little is inherited, because frameworks act differently under the NODE_ENV, VITEST, TEST and CI variables. */
function serverEnvironment(node, root, port) {
  const inherited = /^(HOME|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|COMSPEC|TMPDIR|TE?MP|LANG)$/i;
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => inherited.test(name))),
    PATH: pathWith(node),
    PORT: String(port),
    NO_COLOR: '1',
    NODE_OPTIONS: `--require ${JSON.stringify(path.join(root, PRELOAD))}`,
    NEXT_TELEMETRY_DISABLED: '1',
    NUXT_TELEMETRY_DISABLED: '1',
    NG_CLI_ANALYTICS: 'false',
  };
}

async function waitForAnswer(url, service) {
  const signal = AbortSignal.timeout(START_TIMEOUT_MS);
  let ended = false;
  service.ended.then(() => (ended = true));
  while (!ended && !signal.aborted) {
    const response = await fetch(url, { signal, redirect: 'manual' }).catch(() => undefined);
    await response?.arrayBuffer().catch(() => undefined);
    // Nuxt answers 503 while it builds.
    if (response && response.status !== 503) return;
    await sleep(100);
  }
  throw new Error(`${service.output()}\nThe server ${ended ? 'ended' : 'timed out'} before it answered at ${url}.`);
}

/**
 * Writes `files` (texts by path, or a folder) over the kind's template in a temporary folder, and starts its server.
 * Options: `env` adds variables, `args(port)` replaces the arguments of Node.js, and `packages` adds pinned packages
 * that no file names.
 */
export async function startApp(kind, files = {}, options = {}) {
  if (!KINDS[kind]) throw new Error(`There is no kind "${kind}". The kinds are: ${Object.keys(KINDS).join(', ')}.`);
  const { template, build, serve } = KINDS[kind];
  const { node, folder } = await ensureFrameworks();
  const root = temporaryFolder();
  const remove = onExit(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  let service;
  const stop = async () => {
    await service?.stop();
    remove();
  };

  try {
    const all = {
      ...readFiles(path.join(FOLDER, 'templates', template)),
      ...(typeof files === 'string' ? readFiles(files) : files),
      [PRELOAD]: fs.readFileSync(path.join(FOLDER, 'loopback-only.cjs')),
    };
    writeFiles(root, all, folder, options.packages);
    const start = (args, env) => startService([node, ...args], { ...env, ...options.env }, root);
    if (build) {
      service = start(build, serverEnvironment(node, root, 0));
      const timeout = sleep(START_TIMEOUT_MS, [], { ref: false });
      const [status] = await Promise.race([service.ended, timeout]);
      if (status !== 0) throw new Error(`${service.output()}\nThe build failed or timed out.`);
      await service.stop();
    }

    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const env = serverEnvironment(node, root, port);
    service = start((options.args ?? serve)(String(port)), env);
    await waitForAnswer(url, service);
    const edit = (file, text) => writeFiles(root, { [file]: text }, folder);
    return { url, port, root, node, env, pid: service.pid, output: service.output, edit, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
