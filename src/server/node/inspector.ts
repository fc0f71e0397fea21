import http from 'node:http';
import { json } from 'node:stream/consumers';
import { SerialQueue, sleep, within } from '../../base/async';
import { ToolError, ignore, messageOf } from '../../base/errors';
import type { Logger } from '../../base/log';
import { Connection } from '../../cdp/connection';
import { openSocket } from '../../cdp/transport';
import { DEFAULT_INSPECTOR_PORT, INSPECTOR_PORTS } from '../probe/events';
import { fileNameOf, isNode, listeners, platform, type Listener } from '../processes';
import { ProbeHandle } from './probe-handle';

/** A connection to a process's inspector. */
export interface Inspector {
  connection: Connection;
  port: number;
}

const POLL_MS = 20;
const PROBE_TIMEOUT_MS = 1500;
const CONNECT_TIMEOUT_MS = 5000;
/** How long the inspector gets to open after each signal. A second one is sent in case the port was taken for a moment. */
const OPEN_TIMEOUTS_MS = [1500, 5000];
/** Another engine holds the default port only while it attaches. */
const PORT_RELEASE_TIMEOUT_MS = 2000;
const OWN_PORT_REMEDY = 'Start the server with NODE_OPTIONS=--inspect-port=0, so that it picks a free port';

export const DETACHED = new ToolError('E_SESSION_EXPIRED', 'The server is no longer attached', 'Call server attach.');
/** Every signal opens the same port. */
const signals = new SerialQueue();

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
  const connection = await Connection.open(await openSocket(found.url, { timeout: CONNECT_TIMEOUT_MS }), log);
  // The port could be forwarded to another process.
  const reply = connection.root.send('Runtime.evaluate', { expression: 'process.pid' }).catch(ignore);
  const answer = await within(CONNECT_TIMEOUT_MS, reply);
  if (answer?.result.value === pid) return { connection, port: found.port };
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
  const free = INSPECTOR_PORTS.filter((port) => !all.some(({ ports }) => ports.includes(port)));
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

async function openBySignal(listener: Listener, log: Logger): Promise<Inspector> {
  const { pid, ports } = listener;
  for (const ms of OPEN_TIMEOUTS_MS) {
    const free = await signal(listener);
    const first = await waitForInspector(pid, ports, ms, log);
    if (!first) {
      await requireFreePort(listener);
      continue;
    }
    try {
      await (await ProbeHandle.install(first.connection.root)).call('moveInspector', free).catch(ignore);
    } finally {
      first.connection.close(DETACHED);
    }
    const moved = await waitForInspector(pid, [...ports, first.port], CONNECT_TIMEOUT_MS, log);
    if (moved) return moved;
    throw new ToolError('E_TIMEOUT', 'It is too busy to be attached', 'Attach again when it answers requests.');
  }
  const problem = `Its inspector did not open. Another user's program may have port ${DEFAULT_INSPECTOR_PORT}, or the server handles SIGUSR1 itself`;
  throw new ToolError('E_DRIVER_UNAVAILABLE', problem, 'Start it with --inspect=0, then attach again.');
}

/** Connects to a Node process's inspector, and opens that first if need be. Only the process's own ports are contacted. */
export async function openInspector(listener: Listener, log: Logger): Promise<Inspector> {
  const { pid } = listener;
  const ports = await platform.portsOf(pid);
  const open = ports.length > 1 ? await connect(pid, ports, log) : undefined;
  return open ?? signals.run(() => openBySignal({ ...listener, ports }, log));
}
