import { sleep, within } from '../../base/async';
import { ignore } from '../../base/errors';
import { Emitter } from '../../base/events';
import type { Logger } from '../../base/log';
import { Connection } from '../../cdp/connection';
import type { CdpSession } from '../../cdp/session';
import type { Transport } from '../../cdp/transport';
import type { ProbeEvent } from '../probe/events';
import { platform } from '../processes';
import { DETACHED, type Inspector } from './inspector';
import type { Occurrence } from './recorder';
import { ServerThread, type ThreadHost } from './thread';

/** The domains that only Node has, which the protocol's types leave out. */
interface NodeSession {
  post(method: `Node${string}`, params: object): void;
  send(method: `Node${string}`, params: object): Promise<unknown>;
  on(event: `Node${string}`, listener: (params: { sessionId: string; message: string }) => void): void;
}

const MAX_WORKERS = 16;
const WORKER_START_TIMEOUT_MS = 3000;
/** How long an exiting process is held, so that the exception that ended it can still be mapped. */
const EXIT_DELAY_MS = 1000;
const LEAVE_TIMEOUT_MS = 2000;

/** One attached Node process, with its worker threads. Nuxt, for one, runs the user's handlers in a worker. */
export class NodeServer {
  readonly threads = new Set<ServerThread>();
  readonly session: CdpSession;
  private readonly workers = new Map<string, Transport>();
  private readonly starting = new Set<Promise<unknown>>();
  private main: ServerThread | undefined;

  static async attach(
    pid: number,
    inspector: Inspector,
    host: Omit<ThreadHost, 'abandoned'>,
    log: Logger,
  ): Promise<NodeServer> {
    const server = new NodeServer(pid, inspector, host, log);
    try {
      await server.start();
      return server;
    } catch (error) {
      await server.detach();
      throw error;
    }
  }

  private constructor(
    readonly pid: number,
    readonly inspector: Inspector,
    private readonly host: Omit<ThreadHost, 'abandoned'>,
    private readonly log: Logger,
  ) {
    this.session = inspector.connection.root;
  }

  /** The inspector was open already, so another debugger may be using it. */
  get isShared(): boolean {
    return this.main?.ownsInspector === false;
  }

  /** Waits for workers that have just started, as after an edit. */
  async ready(): Promise<void> {
    if (this.starting.size) await within(WORKER_START_TIMEOUT_MS, Promise.all(this.starting));
  }

  async detach(): Promise<void> {
    const { connection, transport, port, disconnected } = this.inspector;
    const leaving = [...this.threads].map((thread) => thread.leave().catch(ignore));
    // This resumes, so that the probe can close the inspector. V8 aborts if a step follows it.
    this.session.post('Debugger.disable');
    transport.stopSending();
    const closes = (await within(LEAVE_TIMEOUT_MS, Promise.all(leaving)))?.includes(true);
    if (closes) transport.expectClose();
    connection.close(DETACHED);
    const end = performance.now() + LEAVE_TIMEOUT_MS;
    await within(LEAVE_TIMEOUT_MS, disconnected);
    while (closes && performance.now() < end && (await platform.portsOf(this.pid)).includes(port)) await sleep(10);
  }

  private async start(): Promise<void> {
    const { session } = this;
    const node = session as unknown as NodeSession;
    // A process that wants to exit waits until its debuggers have gone.
    node.on('NodeRuntime.waitingForDisconnect', () => {
      const recorded = Promise.all([...this.threads].map((thread) => thread.recorded()));
      void within(EXIT_DELAY_MS, recorded).then(() => this.inspector.connection.close(DETACHED));
    });
    node.post('NodeRuntime.notifyWhenWaitingForDisconnect', { enabled: true });
    node.on('NodeWorker.attachedToWorker', ({ sessionId }) => this.addWorker(node, sessionId));
    node.on('NodeWorker.receivedMessageFromWorker', ({ sessionId, message }) =>
      this.workers.get(sessionId)?.received.emit(message),
    );
    node.on('NodeWorker.detachedFromWorker', ({ sessionId }) => this.workers.get(sessionId)?.closed.emit(DETACHED));
    session.closed.on(() => [...this.workers.values()].forEach((worker) => worker.closed.emit(DETACHED)));
    this.main = await this.addThread(session);
    // A worker that waited for us would wait for ever if we died first.
    await node.send('NodeWorker.enable', { waitForDebuggerOnStart: false });
    await this.ready();
  }

  private async addThread(session: CdpSession): Promise<ServerThread> {
    const thread = await ServerThread.start(session, {
      ...this.host,
      // A worker's own probe has reported what it prints, with the request and the line.
      accept: (event: ProbeEvent): event is Occurrence =>
        !(event.type === 'output' && event.relayed && this.threads.size > 1) && this.host.accept(event),
      abandoned: () => this.inspector.connection.close(DETACHED),
    });
    if (session.closeReason) throw session.closeReason;
    this.threads.add(thread);
    session.closed.on(() => this.threads.delete(thread));
    this.host.started(thread);
    return thread;
  }

  private addWorker(node: NodeSession, sessionId: string): void {
    if (this.workers.size >= MAX_WORKERS) return node.post('NodeWorker.detach', { sessionId });
    const transport: Transport = {
      received: new Emitter(),
      closed: new Emitter(),
      send: (message) => node.post('NodeWorker.sendMessageToWorker', { sessionId, message }),
      close: () => this.workers.delete(sessionId),
    };
    this.workers.set(sessionId, transport);
    const starting: Promise<unknown> = Connection.open(transport, this.log)
      .then(({ root }) => this.addThread(root))
      .catch(() => node.post('NodeWorker.detach', { sessionId }))
      .finally(() => this.starting.delete(starting));
    this.starting.add(starting);
  }
}
