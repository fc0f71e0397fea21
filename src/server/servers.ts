import { ToolError } from '../base/errors';
import { Emitter, type Disposable } from '../base/events';
import type { Logger } from '../base/log';
import type { Secrets } from '../base/secrets';
import type { Monitors } from '../monitors/monitors';
import type { RequestRecord } from '../protocol/monitor';
import type { ServerInfo, ServerRecord } from '../protocol/server';
import { ServerLog, type NewRecord } from './log';

export interface ServerEnvironment {
  monitors: Monitors;
  secrets: Secrets;
  log: Logger;
  roots(): string[];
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

/** The workspace's servers: the processes that are attached, the outputs that are followed, and their log. */
export class Servers {
  readonly log: ServerLog;
  /** A server was attached, detached or restarted, or an output began or ended. */
  readonly changed = new Emitter();
  /** Set by a host that asks its user before a process is first signalled. False refuses. */
  consent: ((servers: ServerInfo[]) => Promise<boolean>) | undefined;
  /** A report awaits these with its action's local requests, so that output that is still on its way can be read. */
  readonly flushers: ((requests: RequestRecord[]) => Promise<void>)[] = [];
  private readonly outputs = new Set<OutputSource>();

  constructor({ monitors, secrets }: ServerEnvironment) {
    this.log = new ServerLog(monitors.counters, secrets);
  }

  /** What is attached or followed. */
  current(): ServerInfo[] {
    return [...this.outputs].map(({ name, kind, ports }) => ({ name, kind, ports, state: 'watching' }));
  }

  /** The same, with the workspace's other listening processes. */
  list(): Promise<ServerInfo[]> {
    return Promise.resolve(this.current());
  }

  /** Attaches to every listening Node process of the workspace, or to the one on `port`. */
  attach(port?: number): Promise<ServerInfo[]> {
    const problem = `No Node server of the workspace was found${port ? ` on port ${port}` : ''}`;
    return Promise.reject(new ToolError('E_NOT_FOUND', problem, 'Start it, then call again.'));
  }

  /** Lets go of everything, or of what has that port or name. Returns what it let go of. */
  detach({ port, name }: { port?: number; name?: string } = {}): Promise<ServerInfo[]> {
    const chosen = (one: { name: string; ports: number[] }) =>
      (port === undefined || one.ports.includes(port)) && (name === undefined || one.name === name);
    const released = this.current().filter(chosen);
    for (const source of [...this.outputs].filter(chosen)) {
      this.outputs.delete(source);
      source.stop();
    }
    this.changed.emit();
    return Promise.resolve(released);
  }

  addOutput(source: OutputSource): Output {
    this.outputs.add(source);
    this.changed.emit();
    return {
      write: (entry) => void (this.outputs.has(source) && this.log.add({ ...entry, server: source.name })),
      dispose: () => this.outputs.delete(source) && this.changed.emit(),
    };
  }

  /** What servers logged or threw for one of the browser's requests. Unmasked, oldest first. */
  recordsOf({ time, durationMs = Infinity }: RequestRecord): ServerRecord[] {
    return this.log.records().filter((record) => record.time >= time && record.time <= time + durationMs + 100);
  }

  async dispose(): Promise<void> {
    await this.detach();
  }
}
