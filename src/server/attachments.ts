import { SerialQueue, within } from '../base/async';
import { ToolError, ignore, toToolError } from '../base/errors';
import { Emitter } from '../base/events';
import type { ServerInfo } from '../protocol/server';
import { SignalError } from './node/inspector';
import type { NodeServer } from './node/node-server';
import { fileNameOf, isNode, platform, workspaceListeners, type Listener } from './processes';

/** A server that is attached, or that was and is expected back. */
interface Attachment {
  listener: Listener;
  roots: readonly string[];
  server: NodeServer | undefined;
  endedAt: number;
  /** A successor has stopped or stayed silent at the signal. */
  hasFailed?: boolean;
}

export interface AttachmentOwner {
  /** With a `refusal`, it must not signal the process. */
  connect(listener: Listener, roots: readonly string[], refusal?: ToolError): Promise<NodeServer>;
  /** The roots whose servers are attached unasked, if the user chose that. */
  automaticRoots(): readonly string[] | undefined;
  warn(name: string, text: string): void;
}

const RESTART_POLL_MS = { soon: 150, later: 2000 };
const MAX_PROBLEMS = 100;
const RESTART_SOON_MS = 15_000;
/** How long an action waits for a server that has just started. */
const READY_TIMEOUT_MS = 3000;
const IDLE_SCAN_INTERVAL_MS = 3000;
/** Outside Linux, even asking what listens starts a program. */
const MIN_SCAN_INTERVAL_MS = process.platform === 'linux' ? 0 : 2000;

/** `vite on 5173`, `server.js on 3000` */
export function nameOf({ command, executable, ports }: Listener): string {
  const script = /[^\s"]+\.[cm]?[jt]sx?(?="?( |$))/g;
  const program = isNode({ executable })
    ? (/\b(next|nuxt|vite|astro|webpack|nest)(?:-server|\.m?js)?(?="?( |$))/.exec(command)?.[1] ??
      command.match(script)?.at(-1))
    : undefined;
  return `${fileNameOf(program ?? executable)} on ${ports[0]}`;
}

const notNode = ({ executable }: Listener) =>
  `${fileNameOf(executable)} is not Node. Start it with "web-debug run -- COMMAND", or watch its log file`;

/** The same for each restart of a server. */
const commandKey = ({ cwd, command }: Listener) => `${cwd}\0${command}`;

function infoOf(listener: Listener, state: ServerInfo['state'], problem?: string): ServerInfo {
  const pid = state === 'restarting' ? undefined : listener.pid;
  return { name: nameOf(listener), kind: 'process', state, ports: listener.ports, pid, problem };
}

/** Which of the workspace's Node processes are attached. It follows their restarts, and the servers that they call. */
export class Attachments {
  readonly changed = new Emitter();
  private readonly entries = new Set<Attachment>();
  /** Why a process could not be attached. It is not signalled again unless somebody asks. */
  private readonly problems = new Map<number, string>();
  /** The commands that the signal may end. Their restarts are not signalled either. */
  private readonly refusals = new Map<string, SignalError>();
  private readonly changes = new SerialQueue();
  /** Set after attaching to all: servers that start there later are attached too. */
  private followedRoots: readonly string[] | undefined;
  /** Ports that were detached, which stay so. `all` also ends automatic attaching. */
  private readonly declined = new Set<number | 'all'>();
  private scanned = { fingerprint: '', at: -Infinity };
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly owner: AttachmentOwner) {}

  servers(): NodeServer[] {
    return [...this.entries].flatMap(({ server }) => server ?? []);
  }

  current(): ServerInfo[] {
    return [...this.entries].map(({ listener, server }) => ({
      ...infoOf(listener, server ? 'attached' : 'restarting'),
      shared: server?.isShared || undefined,
    }));
  }

  /** The listeners that are not attached. */
  others(listeners: Listener[]): ServerInfo[] {
    return listeners
      .filter(({ pid }) => !this.isAttached(pid))
      .map((one) => infoOf(one, 'detached', isNode(one) ? this.problems.get(one.pid) : notNode(one)));
  }

  /** The processes on a port, and their listening children, in which a dev server may run the app. */
  select(listeners: Listener[], port: number | undefined): Listener[] {
    if (port === undefined) return listeners;
    const owners = listeners.filter(({ ports }) => ports.includes(port)).map(({ pid }) => pid);
    return listeners.filter(({ pid, ancestors }) => [pid, ...ancestors].some((one) => owners.includes(one)));
  }

  /** Attaches to the Node processes among these. `others` then says why any is not attached. */
  attach(listeners: Listener[], roots: readonly string[], followsAll: boolean): Promise<void> {
    return this.changes.run(async () => {
      for (const listener of listeners) {
        this.problems.delete(listener.pid);
        this.refusals.delete(commandKey(listener));
        for (const port of listener.ports) this.declined.delete(port);
      }
      if (followsAll) {
        this.followedRoots = roots;
        this.declined.clear();
      }
      await this.connectAll(listeners, roots);
    });
  }

  detach(matches: (info: { name: string; ports: number[] }) => boolean, all: boolean): Promise<void> {
    return this.changes.run(async () => {
      if (all && this.owner.automaticRoots()) this.declined.add('all');
      if (all) this.followedRoots = undefined;
      const chosen = [...this.entries].filter(({ listener }) =>
        matches({ name: nameOf(listener), ports: listener.ports }),
      );
      for (const entry of chosen) {
        this.entries.delete(entry);
        for (const port of entry.listener.ports) this.declined.add(port);
      }
      await Promise.all(chosen.map(async ({ server }) => server?.detach()));
      this.schedule();
      this.changed.emit();
    });
  }

  /** Before an action: attaches to what has started or restarted since, if that takes only a moment. */
  async ready(): Promise<void> {
    const isDue = this.hasRestarting() || performance.now() - this.scanned.at >= MIN_SCAN_INTERVAL_MS;
    if (!this.entries.size && !this.rootsOfAll()) return;
    const scanning = isDue ? this.scan() : undefined;
    await within(READY_TIMEOUT_MS, Promise.all([scanning, ...this.servers().map((server) => server.ready())]));
  }

  /** Looks for new servers, where all are to be attached. It is cheap enough to call for every event. */
  scanIfDue(): void {
    if (performance.now() - this.scanned.at < IDLE_SCAN_INTERVAL_MS) return;
    this.scanned.at = performance.now();
    if (this.rootsOfAll()) void this.scan();
  }

  /** An attached server has called this local port, as a dev server's proxy calls the API. */
  followUpstream(port: number, roots: readonly string[]): void {
    const isKnown = () => [...this.entries].some(({ listener }) => listener.ports.includes(port));
    if (isKnown() || this.declined.has(port)) return;
    const follow = async () => {
      if (this.servers().length && !isKnown())
        await this.connectAll(this.select(await workspaceListeners(roots), port), roots);
    };
    this.changes.run(follow).catch(ignore);
  }

  private rootsOfAll(): readonly string[] | undefined {
    return this.followedRoots ?? (this.declined.has('all') ? undefined : this.owner.automaticRoots());
  }

  private hasRestarting(): boolean {
    return [...this.entries].some(({ server }) => !server);
  }

  private isAttached(pid: number): boolean {
    return this.servers().some((server) => server.pid === pid);
  }

  private scan(): Promise<void> {
    const work = async () => {
      const all = this.rootsOfAll();
      if (!all && !this.hasRestarting()) return;
      const fingerprint = `${await platform.fingerprint()} ${all?.join()}`;
      const isSame = fingerprint === this.scanned.fingerprint;
      this.scanned = { fingerprint, at: performance.now() };
      if (isSame) return;
      const roots = [...new Set([...(all ?? []), ...[...this.entries].flatMap((entry) => entry.roots)])];
      const found = await workspaceListeners(roots);
      const isWanted = (one: Listener) =>
        (all && !one.ports.some((port) => this.declined.has(port))) || this.predecessorOf(one);
      await this.connectAll(found.filter(isWanted), roots);
    };
    return this.changes.run(work).catch(ignore);
  }

  /** A restarted server has the same port, or where it picks one at random, the same folder and command. */
  private predecessorOf({ ports, cwd, command }: Listener): Attachment | undefined {
    return [...this.entries].find(
      ({ server, listener: old }) =>
        !server && (old.ports.some((port) => ports.includes(port)) || (old.cwd === cwd && old.command === command)),
    );
  }

  private async connectAll(listeners: Listener[], roots: readonly string[]): Promise<void> {
    const fresh = listeners.filter((one) => isNode(one) && !this.isAttached(one.pid) && !this.problems.has(one.pid));
    await Promise.all(fresh.map((listener) => this.connect(listener, roots)));
    this.schedule();
    if (fresh.length) this.changed.emit();
  }

  private async connect(listener: Listener, roots: readonly string[]): Promise<void> {
    const refusal = this.refusals.get(commandKey(listener));
    const result = await this.owner.connect(listener, roots, refusal).catch(toToolError);
    const earlier = this.predecessorOf(listener);
    if (result instanceof SignalError && result !== refusal) this.noteFailedSignal(listener, result, earlier);
    if (result instanceof ToolError) {
      // One that exited meanwhile is still expected back.
      if (earlier && (await platform.portsOf(listener.pid)).length) this.entries.delete(earlier);
      if (this.problems.size > MAX_PROBLEMS) this.problems.clear();
      return void this.problems.set(listener.pid, result.message.replace(/^\w+: /, ''));
    }
    if (earlier) this.entries.delete(earlier);
    const ports = listener.ports.filter((port) => port !== result.inspector.port);
    const entry: Attachment = { listener: { ...listener, ports }, roots, server: result, endedAt: 0 };
    this.entries.add(entry);
    if (result.session.closeReason) this.noteEnd(entry);
    else result.session.closed.on(() => this.noteEnd(entry));
  }

  private noteFailedSignal(listener: Listener, error: SignalError, earlier: Attachment | undefined): void {
    // A server that took the signal well before was probably restarted just then, and gets one more try.
    if (earlier && !earlier.hasFailed) return void (earlier.hasFailed = true);
    this.refusals.set(commandKey(listener), error);
    if (this.refusals.size > MAX_PROBLEMS) this.refusals.delete(this.refusals.keys().next().value ?? '');
    this.owner.warn(nameOf(listener), `Not attached. ${error.message.replace(/^\w+: /, '')}`);
  }

  private noteEnd(entry: Attachment): void {
    if (!this.entries.has(entry)) return;
    Object.assign(entry, { server: undefined, endedAt: performance.now() });
    this.scanned.fingerprint = '';
    this.owner.warn(nameOf(entry.listener), 'The process ended.');
    this.schedule();
    this.changed.emit();
  }

  private schedule(): void {
    clearTimeout(this.timer);
    if (!this.hasRestarting()) return;
    const isRecent = [...this.entries].some(
      ({ server, endedAt }) => !server && performance.now() - endedAt < RESTART_SOON_MS,
    );
    const poll = () => void this.scan().then(() => this.schedule());
    this.timer = setTimeout(poll, isRecent ? RESTART_POLL_MS.soon : RESTART_POLL_MS.later).unref();
  }
}
