import { stripVTControlCharacters } from 'node:util';
import { within } from '../base/async';
import { ToolError, ignore } from '../base/errors';
import { Emitter, type Disposable } from '../base/events';
import type { Logger } from '../base/log';
import type { Secrets } from '../base/secrets';
import type { Monitors } from '../monitors/monitors';
import type { RequestRecord } from '../protocol/monitor';
import type { ServerInfo, ServerRecord } from '../protocol/server';
import { Attachments, nameOf } from './attachments';
import { CLOCK_SLACK_MS, Correlation, type Tie } from './correlation';
import { Echoes } from './echoes';
import { maskEnvFiles, maskEnvironment } from './environment';
import { ServerLog, type NewRecord } from './log';
import { openInspector } from './node/inspector';
import { NodeServer } from './node/node-server';
import type { Occurrence } from './node/recorder';
import type { ServerThread } from './node/thread';
import type { ProbeEvent } from './probe/events';
import { isNode, workspaceListeners, type Listener } from './processes';
import { ValueTracing } from './value-tracing';

export interface ServerEnvironment {
  monitors: Monitors;
  secrets: Secrets;
  log: Logger;
  roots(): string[];
  settings(): { attachServers: boolean; allowServerCode: boolean };
}

/** Printed text that is being followed: a `run` command, a terminal or a log file. */
export interface OutputSource {
  name: string;
  kind: 'run' | 'terminal' | 'file';
  /** The ports that it is known to serve. It may be filled in later. */
  ports: number[];
  /** Called on `detach`, and when the engine stops. */
  stop(): void;
}

/** Dispose of it when the output ends. Its records stay. */
export interface Output extends Disposable {
  /** One line, or one whole stack trace as an `exception` with its `frames`. */
  write(entry: Omit<NewRecord, 'server'>): void;
}

const SYNC_TIMEOUT_MS = 3000;

/** The workspace's servers: the processes that are attached, the outputs that are followed, and their log. */
export class Servers {
  readonly log: ServerLog;
  /** A server was attached, detached or restarted, or an output began or ended. */
  readonly changed = new Emitter();
  /** Set by a host that asks its user before a process is first signalled. False refuses. */
  consent: ((servers: ServerInfo[]) => Promise<boolean>) | undefined;
  /** A report awaits these with its action's local requests, so that output that is still on its way can be read. */
  readonly flushers: ((requests: RequestRecord[]) => Promise<void>)[] = [];
  readonly tracing = new ValueTracing(() => this.threads());
  private readonly outputs = new Set<OutputSource>();
  private readonly processNames = new Set<string>();
  private readonly threadStarted = new Emitter<ServerThread>();
  private readonly correlation = new Correlation();
  private readonly echoes = new Echoes();
  private readonly attachments: Attachments;

  constructor(private readonly environment: ServerEnvironment) {
    this.log = new ServerLog(environment.monitors.counters, environment.secrets);
    this.attachments = new Attachments({
      connect: (listener, roots, refusal) => this.connect(listener, roots, refusal),
      automaticRoots: () => (environment.settings().attachServers ? environment.roots() : undefined),
      warn: (server, text) => this.log.add({ server, type: 'output', level: 'warn', text }),
    });
    this.attachments.changed.on(() => this.changed.emit());
    // A person who uses the browser makes no tool calls, so its activity is the occasion to look for new servers.
    environment.monitors.changed.on(() => this.attachments.scanIfDue());
  }

  /** Whether the user lets an expression change things in a server. */
  get allowsSideEffects(): boolean {
    return this.environment.settings().allowServerCode;
  }

  /** What is attached or followed. */
  current(): ServerInfo[] {
    const outputs = [...this.outputs].map(({ name, kind, ports }): ServerInfo => ({
      name,
      kind,
      ports,
      state: 'watching',
    }));
    return [...this.attachments.current(), ...outputs];
  }

  /** The same, with the workspace's other listening processes. */
  async list(roots: readonly string[] = this.environment.roots()): Promise<ServerInfo[]> {
    await this.attachments.ready();
    const listeners = await workspaceListeners(roots);
    return [...this.current(), ...this.attachments.others(listeners)];
  }

  /** Attaches to every listening Node process of the workspace, or to the one on `port`. */
  async attach(port?: number, roots: readonly string[] = this.environment.roots()): Promise<ServerInfo[]> {
    const { attachments } = this;
    const chosen = attachments.select(await workspaceListeners(roots), port);
    const wanted = attachments.others(chosen.filter(isNode));
    if (wanted.length && !this.environment.settings().attachServers && (await this.consent?.(wanted)) === false)
      throw new ToolError(
        'E_DENIED',
        'The user did not allow attaching to the server',
        'Ask the user what it printed.',
      );
    if (chosen.some(isNode)) await attachments.attach(chosen, roots, port === undefined);
    const left = attachments.others(chosen);
    const isChosen = ({ ports, pid }: ServerInfo) =>
      !port || ports.includes(port) || chosen.some((one) => one.pid === pid);
    const working = this.current().filter(isChosen);
    if (working.some(({ state }) => state === 'attached') || (working.length && !wanted.length))
      return [...working, ...left];
    if (left.length) {
      const reasons = left.map(({ name, problem }) => `${name}: ${problem?.replace(/\.?$/, '.')}`);
      throw new ToolError(
        wanted.length ? 'E_DRIVER_UNAVAILABLE' : 'E_UNSUPPORTED',
        'Nothing was attached',
        reasons.join('\n'),
      );
    }
    throw new ToolError(
      'E_NOT_FOUND',
      `No process of yours with its folder in the workspace listens${port ? ` on port ${port}` : ''}`,
      'Start the server there, then call again. For one in a container, watch its log file.',
    );
  }

  /** Lets go of everything, or of what has that port or name. Returns what it let go of. */
  async detach({ port, name }: { port?: number; name?: string } = {}): Promise<ServerInfo[]> {
    const matches = (one: { name: string; ports: number[] }) =>
      (port === undefined || one.ports.includes(port)) && (name === undefined || one.name === name);
    const released = this.current().filter(matches);
    for (const source of [...this.outputs].filter(matches)) {
      this.outputs.delete(source);
      source.stop();
    }
    await this.attachments.detach(matches, port === undefined && name === undefined);
    return released.map((info) => ({ ...info, state: 'detached' }));
  }

  addOutput(source: OutputSource): Output {
    this.outputs.add(source);
    this.changed.emit();
    return {
      write: (entry) => {
        if (this.outputs.has(source) && !this.echoes.has(entry.text, entry.time ?? Date.now()))
          this.log.add({ ...entry, server: source.name });
      },
      dispose: () => this.outputs.delete(source) && this.changed.emit(),
    };
  }

  threads(): ServerThread[] {
    return this.attachments.servers().flatMap(({ threads }) => [...threads]);
  }

  /** Calls back for each present and future thread of an attached server. */
  eachThread(listener: (thread: ServerThread) => void): Disposable {
    this.threads().forEach((thread) => listener(thread));
    return this.threadStarted.on(listener);
  }

  /** Before an action: attaches again to what has restarted, and stops muting exceptions. */
  async ready(): Promise<void> {
    await this.attachments.ready();
    const threads = this.threads();
    for (const thread of threads) thread.unmute();
    if (threads.length) await within(SYNC_TIMEOUT_MS, Promise.all(threads.map(async ({ prepared }) => prepared)));
  }

  /** Brings the log up to date. It never takes long, even if a server is busy. */
  async sync(requests: RequestRecord[] = []): Promise<void> {
    const threads = Promise.allSettled(this.threads().map((thread) => thread.sync()));
    await within(SYNC_TIMEOUT_MS, Promise.allSettled([threads, ...this.flushers.map((flush) => flush(requests))]));
  }

  /** A function that finds a record's request among these. */
  tiesAmong(requests: RequestRecord[]): (record: ServerRecord) => Tie | undefined {
    return this.correlation.among(requests, ({ server }) => !this.processNames.has(server));
  }

  /** What servers logged or threw for one of the browser's requests. Unmasked, oldest first. */
  recordsOf(request: RequestRecord): ServerRecord[] {
    const records = this.log.records().filter(({ time }) => time >= request.time - CLOCK_SLACK_MS);
    if (!records.length) return [];
    const tieOf = this.tiesAmong(this.environment.monitors.history(request.tabId)?.requests() ?? [request]);
    return records.filter((record) => tieOf(record)?.request.id === request.id);
  }

  async dispose(): Promise<void> {
    this.tracing.stop();
    await this.detach();
  }

  private async connect(listener: Listener, roots: readonly string[], refusal?: ToolError): Promise<NodeServer> {
    const { monitors, secrets, log } = this.environment;
    await maskEnvFiles(listener.cwd, secrets).catch(ignore);
    const inspector = await openInspector(listener, log, refusal);
    const name = nameOf({ ...listener, ports: listener.ports.filter((port) => port !== inspector.port) });
    this.processNames.add(name);
    const accept = (event: ProbeEvent): event is Occurrence => {
      if (event.type === 'environment') maskEnvironment(event.variables, secrets);
      else if (event.type === 'link') this.correlation.link(event.key, event.child);
      else if (event.type === 'upstream') this.attachments.followUpstream(event.port, roots);
      else {
        if ('text' in event && this.outputs.size) this.echoes.note(stripVTControlCharacters(event.text), event.time);
        return true;
      }
      return false;
    };
    const started = (thread: ServerThread) => this.threadStarted.emit(thread);
    return NodeServer.attach(
      listener.pid,
      inspector,
      { name, roots, workspace: monitors.sources.workspace, log: this.log, accept, started },
      log,
    );
  }
}
