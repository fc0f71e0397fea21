import http from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { SerialQueue, sleep, within } from '../../base/async';
import { ToolError, ignore, messageOf } from '../../base/errors';
import type { Logger } from '../../base/log';
import { Connection } from '../../cdp/connection';
import { openSocket } from '../../cdp/transport';
import { DEFAULT_INSPECTOR_PORT, INSPECTOR_PORTS } from '../probe/events';
import { fileNameOf, isNode, listeners, platform, type Listener } from '../processes';
import { withGracefulClose, type InspectorTransport } from './graceful-close';
import { ProbeHandle } from './probe-handle';
import { withSignalLock } from './signal-lock';

/** A connection to a process's inspector. */
export interface Inspector {
  connection: Connection;
  transport: InspectorTransport;
  port: number;
  /** Resolves once the socket has closed, which is a moment after the connection. */
  disconnected: Promise<unknown>;
}

const POLL_MS = 20;
const PROBE_TIMEOUT_MS = 1500;
const CONNECT_TIMEOUT_MS = 5000;
/** How long the inspector gets to open after each signal. A second one is sent in case the port was taken for a moment. */
const OPEN_TIMEOUTS_MS = [1500, 5000];
/** Another engine holds the default port only while it attaches. */
const PORT_RELEASE_TIMEOUT_MS = 2000;
/** After a failed attach. Outside Linux, each look at a process's ports starts a program. */
const LATE_POLL_MS = process.platform === 'linux' ? 200 : 2000;
const LATE_TIMEOUT_MS = 30 * 60_000;
/** A port that opens meanwhile may be the app's own. */
const MAX_QUESTIONS_PER_PORT = 3;
const OWN_PORT_REMEDY = 'Start the server with NODE_OPTIONS=--inspect-port=0, so that it picks a free port';

export const DETACHED = new ToolError('E_SESSION_EXPIRED', 'The server is no longer attached', 'Call server attach.');
/** Every signal opens the same port. */
const signals = new SerialQueue();
/** The latest signal to each process whose inspector no probe has taken over. If one opens there, it is not the user's. */
const signalled = new Map<number, symbol>();

/** The signal was sent and opened no inspector, so it may have done something else. */
export class SignalError extends ToolError {
  constructor(problem: string) {
    const remedy = 'Start it with --inspect=0, which needs no signal. Only server attach signals this command again.';
    super('E_DRIVER_UNAVAILABLE', problem, remedy);
  }
}

const freePorts = (all: Listener[]) => INSPECTOR_PORTS.filter((port) => !all.some(({ ports }) => ports.includes(port)));

/**
 * The inspector's WebSocket address, if that is what listens on the port. The request has no Host header: the
 * inspector accepts that, while Node's HTTP server refuses it before the app sees it.
 */
async function socketUrl(port: number): Promise<string | undefined> {
  const options = { host: '127.0.0.1', port, path: '/json/list', setHost: false, agent: false };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) =>
    http.get({ ...options, signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) }, resolve).on('error', reject),
  );
  if (response.statusCode !== 200 || !(Number(response.headers['content-length']) < 65_536))
    return void response.destroy();
  const [target] = (await json(response)) as { id?: string; type?: string }[];
  return target?.type === 'node' && /^[\da-f-]{36}$/.test(target.id ?? '')
    ? `ws://127.0.0.1:${port}/${target.id}`
    : undefined;
}

/** Connects to the inspector among `ports`, which the system has just listed as this process's own. */
async function connect(pid: number, ports: number[], log: Logger): Promise<Inspector | undefined> {
  const asked = ports.map(async (port) => {
    const url = await socketUrl(port);
    if (!url) throw new Error('It is not the inspector');
    return { port, url };
  });
  const found = await Promise.any(asked).catch(ignore);
  if (!found) return undefined;
  const socket = await openSocket(found.url, { timeout: CONNECT_TIMEOUT_MS });
  const disconnected = new Promise((resolve) => socket.closed.on(resolve));
  const transport = withGracefulClose(socket);
  const connection = await Connection.open(transport, log);
  // The port could be forwarded to another process.
  const reply = connection.root.send('Runtime.evaluate', { expression: 'process.pid' }).catch(ignore);
  const answer = await within(CONNECT_TIMEOUT_MS, reply);
  if (answer?.result.value === pid) return { connection, transport, port: found.port, disconnected };
  connection.close(DETACHED);
  const problem = answer ? `The inspector on port ${found.port} is another process's` : 'It does not answer';
  throw new ToolError('E_DRIVER_UNAVAILABLE', problem, 'Restart the server, then attach again.');
}

async function waitForInspector(pid: number, known: number[], ms: number, log: Logger): Promise<Inspector | undefined> {
  for (const end = performance.now() + ms; performance.now() < end; await sleep(POLL_MS)) {
    const ports = await platform.portsOf(pid);
    if (!ports.length) throw new ToolError('E_NOT_FOUND', 'It has stopped listening', 'Start it, then attach again.');
    const inspector = await connect(
      pid,
      ports.filter((port) => !known.includes(port)),
      log,
    );
    if (inspector) return inspector;
  }
  return undefined;
}

/** Throws if another process keeps the port that the signal makes Node open. */
async function requireFreePort({ pid, command }: Listener): Promise<void> {
  const port = Number(/--(?:inspect|debug)-port[= ](?:\S+:)?(\d+)/.exec(command)?.[1] ?? DEFAULT_INSPECTOR_PORT);
  for (const end = performance.now() + PORT_RELEASE_TIMEOUT_MS; ; await sleep(10 * POLL_MS)) {
    const holder = (await listeners()).find((other) => other.pid !== pid && other.ports.includes(port));
    if (!holder) return;
    if (performance.now() < end) continue;
    const problem = `Its inspector needs port ${port}, which ${fileNameOf(holder.executable)} (pid ${holder.pid}) has`;
    throw new ToolError('E_DRIVER_UNAVAILABLE', problem, `${OWN_PORT_REMEDY}, or stop that program.`);
  }
}

/** Returns the ports that the inspector can be moved to. Node prints a line for each taken one that it tries. */
async function signal(listener: Listener): Promise<number[]> {
  // Listed again, because the signal would end another program that has the same id by now.
  const all = await listeners();
  const now = all.find(({ pid, cwd }) => pid === listener.pid && cwd === listener.cwd);
  const free = freePorts(all);
  try {
    if (!now || !isNode(now)) throw new Error('it has exited');
    if (!free.length) throw new Error(`${INSPECTOR_PORTS.length} servers are attached already`);
    await platform.openInspector(now);
    return free;
  } catch (error) {
    throw new ToolError(
      'E_DENIED',
      `It was not signalled: ${messageOf(error)}`,
      'Start it with --inspect=0, then attach again.',
    );
  }
}

/** Has the probe take over an inspector that our signal opened. Unless an engine then joins, the probe closes it. */
async function move({ connection, transport }: Inspector, free: number[]): Promise<void> {
  try {
    await (await ProbeHandle.install(connection.root)).call('moveInspector', free).then(transport.expectClose, ignore);
  } finally {
    connection.close(DETACHED);
  }
}

async function moveAndConnect(pid: number, first: Inspector, free: number[], log: Logger): Promise<Inspector> {
  const known = (await platform.portsOf(pid)).filter((port) => !free.includes(port));
  await move(first, free);
  signalled.delete(pid);
  const moved = await waitForInspector(pid, known, CONNECT_TIMEOUT_MS, log);
  if (moved) return moved;
  throw new ToolError('E_TIMEOUT', 'It is too busy to be attached', 'Attach again when it answers requests.');
}

/** A process that is blocked, as in `execSync`, acts on the signal only afterwards, when no attach is waiting any more. */
async function watchForLateInspector({ pid, ports }: Listener, log: Logger): Promise<void> {
  const watch = signalled.get(pid);
  const isWatched = () => watch !== undefined && signalled.get(pid) === watch;
  const questions = new Map<number, number>();
  const takeOver = async (fresh: number[]) => {
    const inspector = isWatched() ? await connect(pid, fresh, log) : undefined;
    if (!inspector) return fresh.forEach((port) => questions.set(port, (questions.get(port) ?? 0) + 1));
    // Another engine may have moved it already.
    if (INSPECTOR_PORTS.includes(inspector.port)) inspector.connection.close(DETACHED);
    else await move(inspector, freePorts(await listeners()));
    signalled.delete(pid);
  };
  for (const end = performance.now() + LATE_TIMEOUT_MS; isWatched() && performance.now() < end;) {
    await delay(LATE_POLL_MS, undefined, { ref: false });
    const now = await platform.portsOf(pid);
    if (!now.length) break;
    const fresh = now.filter((port) => !ports.includes(port) && (questions.get(port) ?? 0) < MAX_QUESTIONS_PER_PORT);
    if (fresh.length) await signals.run(() => takeOver(fresh)).catch(ignore);
  }
  if (isWatched()) signalled.delete(pid);
}

async function openBySignal(listener: Listener, log: Logger): Promise<Inspector> {
  const { pid, ports } = listener;
  const explainExit = async (error: unknown): Promise<never> => {
    if (!signalled.has(pid) || (await platform.portsOf(pid)).length) throw error;
    throw new SignalError('It stopped when it was sent SIGUSR1, so it may handle that signal itself');
  };
  const attempt = async (ms: number) => {
    const free = await signal(listener).catch(explainExit);
    signalled.set(pid, Symbol());
    const first = await waitForInspector(pid, ports, ms, log).catch(explainExit);
    return first && moveAndConnect(pid, first, free, log);
  };
  for (const ms of OPEN_TIMEOUTS_MS) {
    const inspector = await withSignalLock(() => attempt(ms));
    if (inspector) return inspector;
    await requireFreePort(listener);
  }
  throw new SignalError(
    `Its inspector did not open. It may be busy or handle SIGUSR1 itself, or another user's program has port ${DEFAULT_INSPECTOR_PORT}`,
  );
}

/**
 * Connects to a Node process's inspector, and opens that first if need be. Only the process's own ports are contacted.
 * A `refusal` is thrown instead of sending the signal.
 */
export async function openInspector(listener: Listener, log: Logger, refusal?: ToolError): Promise<Inspector> {
  const { pid } = listener;
  const find = async () => {
    const ports = await platform.portsOf(pid);
    return { ports, open: ports.length > 1 ? await connect(pid, ports, log) : undefined };
  };
  const found = signalled.has(pid) ? undefined : await find();
  if (found?.open) return found.open;
  return signals.run(async () => {
    const { ports, open } = found ?? (await find());
    if (open && INSPECTOR_PORTS.includes(open.port)) {
      signalled.delete(pid);
      return open;
    }
    if (open) return moveAndConnect(pid, open, freePorts(await listeners()), log);
    if (refusal) throw refusal;
    const earlier = signalled.get(pid);
    return openBySignal({ ...listener, ports }, log).catch((error: unknown) => {
      if (signalled.get(pid) !== earlier) watchForLateInspector({ ...listener, ports }, log).catch(ignore);
      throw error;
    });
  });
}
