import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { sleep, within } from '../base/async';
import { ToolError, invalidArgs, messageOf } from '../base/errors';
import { writeFileAtomic } from '../base/files';
import { isAlive } from '../base/process';
import { assetPath, stateFolder } from '../base/product';
import { lines } from '../base/text';
import { newToken, tokenFile, userToken } from '../base/token';
import type { Runtime } from '../runtime/runtime';
import { DEFAULT_PORT, type Invocation } from './flags';
import {
  chosenServer,
  control,
  recordFile,
  runningServers,
  serverUrl,
  serversFolder,
  type ServerRecord,
} from './servers';

const START_TIMEOUT_MS = 30_000;
const STOP_TIMEOUT_MS = 15_000;
const MAX_LOG_BYTES = 1024 * 1024;
const NOT_RUNNING = 'No server is running.';

// Starting or stopping a background server needs no engine in this process.
const engine = () => import('./engine');

/** What a background server tells the command that started it. */
interface Report {
  text: string;
  failed?: boolean;
}

/** The flags as typed, without the command. */
function typedFlags(action: string): string[] {
  const args = process.argv.slice(2);
  for (const word of ['serve', action]) if (args.includes(word)) args.splice(args.indexOf(word), 1);
  return args.filter((arg) => arg !== '--foreground');
}

async function serveHere(runtime: Runtime, { port = DEFAULT_PORT, followRoots }: Invocation, args: string[]) {
  const token = runtime.config.noAuth ? undefined : await userToken(runtime.home);
  const key = newToken();
  const { StandaloneServer } = await import('../mcp/standalone');
  const server = new StandaloneServer(runtime, { port, token, key, followRoots });
  await server.listen();
  const record: ServerRecord = { version: 1, pid: process.pid, port: server.port, key, args, cwd: process.cwd() };
  await writeFileAtomic(recordFile(server.port), JSON.stringify(record), 0o600);
  process.on('exit', () => fs.rmSync(recordFile(server.port), { force: true }));
  const source = process.env.WEB_DEBUG_TOKEN?.trim() ? 'WEB_DEBUG_TOKEN' : tokenFile(runtime.home);
  const text = lines(
    `Serving MCP at ${serverUrl(server.port)}/mcp (process ${process.pid}).`,
    token ? `Send "Authorization: Bearer <token>". The token is in ${source}.` : 'No token is asked for.',
  );
  console.log(text);
  if (process.connected) process.send?.({ text } satisfies Report);
  await new Promise<void>((resolve) => server.stopRequested.on(resolve));
}

async function serveInBackground(args: string[], cwd: string): Promise<void> {
  fs.mkdirSync(serversFolder(), { recursive: true });
  const logFile = path.join(stateFolder(), 'server.log');
  const isLarge = (fs.statSync(logFile, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES;
  const log = fs.openSync(logFile, isLarge ? 'w' : 'a', 0o600);
  const child = spawn(process.execPath, [assetPath('cli.js'), 'serve', 'start', '--foreground', ...args], {
    cwd,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', log, log, 'ipc'],
  });
  const reported = new Promise<Report | undefined>((resolve) => {
    child.once('message', resolve).once('disconnect', () => resolve(undefined));
    child.once('error', (error) =>
      resolve({ text: `The server did not start in ${cwd}: ${error.message}`, failed: true }),
    );
  });
  const report = await within(START_TIMEOUT_MS, reported);
  if (report && !report.failed) return console.log(`${report.text}\nIts log is ${logFile}.`);
  child.kill();
  throw new Error(report?.text ?? `The server did not start. See ${logFile}.`);
}

async function start(invocation: Invocation, args: string[], cwd = process.cwd()): Promise<void> {
  const { port = DEFAULT_PORT, foreground, config } = invocation;
  try {
    const [running] = port ? await runningServers(port) : [];
    if (running)
      throw invalidArgs(
        `A server is already running on port ${port} (process ${running.pid})`,
        'Use serve restart, or another --port.',
      );
    if (foreground) await (await engine()).withRuntime(config, (runtime) => serveHere(runtime, invocation, args));
    else await serveInBackground(args, cwd);
  } catch (error) {
    if (process.connected)
      await new Promise((resolve) =>
        process.send?.({ text: messageOf(error), failed: true } satisfies Report, resolve),
      );
    throw error;
  }
}

/** The server is asked to end itself. No signal is sent, so no other process can be hit. */
async function stop(server: ServerRecord): Promise<void> {
  await control(server, 'DELETE');
  const answers = () =>
    control(server, 'GET').then(
      (reply) => reply.ok,
      () => false,
    );
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  while ((fs.existsSync(recordFile(server.port)) && isAlive(server.pid)) || (await answers())) {
    if (Date.now() > deadline)
      throw new ToolError(
        'E_TIMEOUT',
        `The server (process ${server.pid}) is still closing`,
        'Check with serve status.',
      );
    await sleep(25);
  }
  console.log(`Stopped the server on port ${server.port}.`);
}

export const serve = {
  start: (invocation) => start(invocation, typedFlags('start')),

  async stop({ port }) {
    const server = await chosenServer(port);
    if (server) await stop(server);
    else console.log(NOT_RUNNING);
  },

  /** On the same port, and with the same flags unless it is given new ones. */
  async restart(invocation) {
    const server = await chosenServer(invocation.port);
    const typed = typedFlags('restart');
    if (!server) return start(invocation, typed);
    await stop(server);
    const asBefore = !invocation.foreground && /^(--port[= ]\d+)?$/.test(typed.join(' '));
    const args = [...(asBefore ? server.args : typed), `--port=${server.port}`];
    await start({ ...invocation, port: server.port }, args, asBefore ? server.cwd : undefined);
  },

  async status({ port }) {
    const servers = await runningServers(port);
    for (const { port, pid, browser } of servers)
      console.log(`Running at ${serverUrl(port)} (process ${pid}). The browser is ${browser}.`);
    if (servers.length) return;
    console.log(NOT_RUNNING);
    process.exitCode = 1;
  },

  'list-tools': async ({ config }) =>
    (await engine()).withRuntime(config, async ({ dispatcher }) => {
      const tools = dispatcher.tools();
      const width = Math.max(0, ...tools.map(({ name }) => name.length));
      for (const { name, description } of tools) console.log(`${name.padEnd(width)}  ${description}`);
    }),
} satisfies Record<string, (invocation: Invocation) => Promise<void>>;
