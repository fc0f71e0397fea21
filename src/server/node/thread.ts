import { randomUUID } from 'node:crypto';
import type { Protocol } from 'devtools-protocol';
import { ignore } from '../../base/errors';
import type { Disposable } from '../../base/events';
import type { CdpSession } from '../../cdp/session';
import { SharedDebugger } from '../../sources/shared-debugger';
import type { Workspace } from '../../sources/workspace';
import type { ServerLog } from '../log';
import { HEARTBEAT_MS, LIBRARY_PATTERNS, type ProbeEvent } from '../probe/events';
import { ExceptionPauses, isException } from './exception-pauses';
import { ProbeHandle } from './probe-handle';
import { Recorder, type Occurrence } from './recorder';
import { ServerScripts } from './scripts';

/** What a thread needs of its process. */
export interface ThreadHost {
  name: string;
  roots: readonly string[];
  workspace: Workspace;
  log: ServerLog;
  /** Sees each of the probe's events first. True if it is one to record. */
  accept(event: ProbeEvent): event is Occurrence;
  started(thread: ServerThread): void;
  /** The probe has given up on this engine, which was silent for too long. */
  abandoned(): void;
}

/** By default V8 keeps the source of every script that it has collected, which a dev server makes without end. */
const ENABLE = { maxScriptsCacheSize: 10_000_000 };

/** The main thread of an attached server, or one of its workers. */
export class ServerThread {
  readonly debugger: SharedDebugger;
  readonly scripts: ServerScripts;
  /** An engine opened the inspector, so that it closes with the probe. */
  ownsInspector = false;
  /** A step is under way, and is to go on after an exception. */
  isStepping = false;
  prepared: Promise<void> | undefined;
  private readonly binding = `__webDebug_${randomUUID().slice(0, 8)}`;
  private readonly recorder: Recorder;
  private readonly pauses: ExceptionPauses;
  private breakpointUsers = 0;
  private debuggers = 0;
  private mayStayPaused = false;

  static async start(session: CdpSession, host: ThreadHost): Promise<ServerThread> {
    const thread = new ServerThread(session, await ProbeHandle.install(session), host);
    await thread.join();
    return thread;
  }

  private constructor(
    readonly session: CdpSession,
    readonly probe: ProbeHandle,
    readonly host: ThreadHost,
  ) {
    this.debugger = new SharedDebugger(session, ENABLE);
    this.scripts = new ServerScripts(session, this.debugger, host.workspace, host.roots);
    this.recorder = new Recorder(this.scripts, probe, host.log, host.name);
    this.pauses = new ExceptionPauses({
      session,
      probe,
      scripts: this.scripts,
      emit: (event) => this.receive([event]),
    });
    session.on('Runtime.bindingCalled', ({ name, payload }) => {
      if (name === this.binding) this.receive(JSON.parse(payload) as ProbeEvent[]);
    });
    session.on('Debugger.paused', (event) => this.paused(event));
  }

  /** More than one tab's debugger has breakpoints here. */
  get hasOtherUsers(): boolean {
    return this.breakpointUsers > 1;
  }

  /** The next action waits for this, such as for breakpoints to be placed in a server that has just restarted. */
  waitFor(work: Promise<unknown>): void {
    this.prepared = Promise.allSettled([this.prepared, work]).then(ignore);
  }

  /** Brings the log up to date with all that the thread has done so far. */
  async sync(): Promise<void> {
    await this.beat();
    await this.recorder.idle();
  }

  /** Resolves once what has arrived is in the log. */
  recorded(): Promise<void> {
    return this.recorder.idle();
  }

  /** Looks at every exception again, however many there were a moment ago. */
  unmute(): void {
    this.pauses.reset();
  }

  /** Takes the probe out. Returns whether the inspector is about to close. */
  leave(): Promise<boolean> {
    return this.probe.call('leave', this.binding);
  }

  /** Breakpoints and `debugger` statements pause the thread only while somebody holds this, and sees to their pauses. */
  useBreakpoints(): Disposable {
    if (++this.breakpointUsers === 1) this.session.post('Debugger.setBreakpointsActive', { active: true });
    return { dispose: () => --this.breakpointUsers === 0 && this.releaseBreakpoints() };
  }

  /** As `useBreakpoints`, for a tab's debugger. The probe is told, so that no engine's trace resumes its pauses. */
  useDebugger(): Disposable {
    const count = (change: number) =>
      void this.probe.call('setDebugging', this.binding, (this.debuggers += change) > 0).catch(ignore);
    count(1);
    const breakpoints = this.useBreakpoints();
    return {
      dispose: () => {
        count(-1);
        breakpoints.dispose();
      },
    };
  }

  private async join(): Promise<void> {
    const { session, binding } = this;
    const heartbeat = setInterval(() => void this.beat(), HEARTBEAT_MS).unref();
    session.closed.on(() => {
      clearInterval(heartbeat);
      this.pauses.dispose();
    });
    // The Runtime domain stays off: with it, V8 would keep every logged object, and take a stack for every error.
    session.post('Runtime.addBinding', { name: binding });
    const joined = this.probe.call('join', binding);
    const { ready } = this.debugger.hold({ pauses: true });
    [this.ownsInspector] = await Promise.all([joined, ready, this.configure()]);
  }

  private configure(): Promise<unknown> {
    this.session.post('Debugger.setBreakpointsActive', { active: this.breakpointUsers > 0 });
    this.session.post('Debugger.setBlackboxPatterns', { patterns: LIBRARY_PATTERNS, skipAnonymous: true });
    return this.pauses.enable();
  }

  private releaseBreakpoints(): void {
    if (!this.mayStayPaused && !this.isStepping)
      return this.session.post('Debugger.setBreakpointsActive', { active: false });
    this.mayStayPaused = this.isStepping = false;
    // Unlike `resume`, this ends a step, and leaves alone a pause that another debugger holds.
    this.session.post('Debugger.disable');
    this.session.post('Debugger.enable', ENABLE);
    this.configure().catch(ignore);
  }

  private async beat(): Promise<void> {
    if ((await this.probe.heartbeat(this.binding).catch(ignore)) === false) this.host.abandoned();
  }

  private receive(events: ProbeEvent[]): void {
    this.recorder.add(events.filter((event) => this.host.accept(event)));
  }

  private paused(event: Protocol.Debugger.PausedEvent): void {
    const { session } = this;
    if (isException(event)) {
      const goOn = () => session.post(this.isStepping ? 'Debugger.stepOver' : 'Debugger.resume');
      void (async () => this.pauses.capture(event))().catch(ignore).then(goOn);
    } else if (this.breakpointUsers)
      this.mayStayPaused ||= event.reason !== 'instrumentation' && !event.hitBreakpoints?.length;
    // V8 waits for every session at another debugger's instrumentation breakpoint. Any other pause is that debugger's.
    else if (event.reason === 'instrumentation' || event.hitBreakpoints?.length) session.post('Debugger.resume');
  }
}
