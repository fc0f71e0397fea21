import { within } from '../../base/async';
import { ToolError, ignore } from '../../base/errors';
import { Disposables, Emitter } from '../../base/events';
import type { Secrets } from '../../base/secrets';
import { clip } from '../../base/text';
import type { Tab, TabTarget } from '../../browser/tab';
import { CdpError, type CdpSession } from '../../cdp/session';
import type { ServerThread } from '../../server/node/thread';
import type { Servers } from '../../server/servers';
import type { ParsedScript } from '../../sources/shared-debugger';
import { SourceText } from '../../sources/source-text';
import type { Sources } from '../../sources/sources';
import type { Breakpoint, Location } from './breakpoints';
import { filesLike, isServerComponent } from './loaded-files';
import { DebugPause, framesOf, isException, type PausedFrame } from './pause';
import { ServerAccess } from './server-access';
import { Step, type StepKind } from './step';
import { DebugTarget, type ExceptionMode, type PausedEvent, type TargetOwner } from './target';

export interface DebuggerServices {
  sources: Sources;
  servers: Servers;
  secrets: Secrets;
}

const DEBUGGED_TYPES = ['page', 'iframe', 'worker'];
const MAX_BREAKPOINTS = 100;
const CHILD_TIMEOUT_MS = 3000;

/** One tab's breakpoints and pauses, across its frames and workers. The browser's debugger is on only while it has any. */
export class TabDebugger {
  /** The page paused, resumed or closed. */
  readonly changed = new Emitter();
  breakpoints: Breakpoint[] = [];
  exceptions: ExceptionMode = 'none';
  /** Whether the caller may run code at an address. */
  mayDebug: (url: string) => boolean = () => false;
  private readonly targets = new Map<CdpSession, DebugTarget>();
  /** A worker and the page can be paused at once. The first is the one shown. */
  private readonly pauses = new Map<DebugTarget, DebugPause>();
  /** Pauses that are still being mapped. */
  private readonly examining = new Map<DebugTarget, { event: PausedEvent; done: Promise<void> }>();
  private readonly attachment = new Disposables();
  private isAttached = false;
  private step: Step | undefined;
  private users = 0;
  private lastId = 0;

  constructor(
    readonly tab: Tab,
    private readonly services: DebuggerServices,
  ) {}

  get pause(): DebugPause | undefined {
    return this.pauses.values().next().value;
  }

  /** Runs a call's work with the debugger on. A page that another debugger holds is then seen as paused. */
  async using<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    signal.throwIfAborted();
    this.users++;
    // The call's signal aborts however it ends, even if the page never answers.
    signal.addEventListener('abort', () => (this.users--, this.detachIfIdle()), { once: true });
    this.attach();
    await this.inEach((target) => target.ready);
    await Promise.all([...this.examining.values()].map(({ done }) => done));
    return work();
  }

  /** Adds a breakpoint or a logpoint, in place of one of its kind at that location. */
  async add(location: Location, what: Pick<Breakpoint, 'condition' | 'log'>): Promise<Breakpoint> {
    const { line, column } = location;
    // A dev server may serve a stylesheet as a script, whose lines are not the file's.
    if (/\.(css|s[ac]ss|less|styl)$/i.test(location.file))
      throw new ToolError(
        'E_INVALID_ARGS',
        `${clip(location.file, 200)} is a stylesheet, and runs no code`,
        "Call inspect to see an element's rules.",
      );
    const isAddress = /^[a-z][\w+.-]+:\/\//i.test(location.file);
    const found = isAddress ? undefined : await this.services.sources.workspace.locate(location.file, undefined, true);
    const [file, path] = [found?.file ?? location.file, found?.path ?? location.file];
    const same = this.breakpoints.find(
      (old) => old.file === file && old.line === line && old.column === column && !old.log === !what.log,
    );
    if (!same && this.breakpoints.length >= MAX_BREAKPOINTS)
      throw new ToolError('E_INVALID_ARGS', `A tab takes ${MAX_BREAKPOINTS} breakpoints`, 'Remove some first.');
    const count = found?.text.lines.length ?? Infinity;
    if (line > count) throw new ToolError('E_NOT_FOUND', `${path} ends at line ${count}`, 'Give a line with code.');

    const id = same?.id ?? ++this.lastId;
    const added: Breakpoint = { id, file, path, line, column, text: found?.text, hits: 0, ...what };
    await this.setBreakpoints([...this.breakpoints.filter((old) => old !== same), added]);
    if (added.bound || (found && !added.loaded)) return added;
    await this.setBreakpoints(this.breakpoints.filter((old) => old !== added));
    if (added.loaded) {
      const remedy = 'Give a line inside a function that the build keeps.';
      throw new ToolError('E_NOT_FOUND', `${path} has no code that runs at line ${line} or soon after`, remedy);
    }
    const nearest = await this.filesLike(file);
    const remedy = nearest.length ? `The nearest loaded files: ${nearest.join(', ')}.` : 'Check the path.';
    throw new ToolError('E_NOT_FOUND', `No one workspace file or loaded script is ${clip(file, 200)}`, remedy, {
      nearest,
    });
  }

  async setBreakpoints(breakpoints: Breakpoint[]): Promise<void> {
    this.breakpoints = breakpoints;
    await this.inEach((target) => target.update());
  }

  async pauseOnExceptions(mode: ExceptionMode): Promise<void> {
    this.exceptions = mode;
    await this.inEach((target) => target.update());
  }

  filesLike(file: string): Promise<string[]> {
    return filesLike(file, [...this.targets.values()]);
  }

  isServerComponent(file: string): Promise<boolean> {
    return isServerComponent(file, [...this.targets.values()]);
  }

  /** Lets the page run: freely, or for one step. */
  async proceed(pause: DebugPause, kind: StepKind | 'resume'): Promise<void> {
    this.step = kind === 'resume' ? undefined : new Step(kind, pause);
    await Promise.all(
      pause.event.callFrames.map(
        async ({ location }) => this.step && pause.target.script(location.scriptId)?.hideLibraries(),
      ),
    );
    const { server, session } = pause.target;
    if (server) server.thread.isStepping = this.step !== undefined;
    this.forget(pause.target);
    await session.send(this.step?.command ?? 'Debugger.resume').catch((error: unknown) => {
      if (!(error instanceof CdpError && error.reason.includes('while paused'))) throw error;
      if (server) server.thread.isStepping = false;
      this.step = undefined;
      this.detachIfIdle();
      if (kind === 'resume') return;
      throw new ToolError('E_NOT_FOUND', 'Another tab or debugger has ended the pause', 'Act on the page again.');
    });
  }

  /** The call that stepped has ended. If the step is still under way, it must not stop in some unrelated task. */
  abandonStep(): void {
    if (this.step) this.step.abandoned = true;
  }

  /** Removes everything, and lets the page run unless another debugger holds it. */
  stop(): void {
    this.breakpoints = [];
    this.exceptions = 'none';
    // V8 crashes if a breakpoint on a return statement is removed just as the code resumes from it.
    for (const target of this.targets.values()) target.clearAll();
    for (const { target, isOurs } of [...this.pauses.values()]) if (isOurs) target.session.post('Debugger.resume');
    this.detach();
  }

  private attach(): void {
    if (this.isAttached) return;
    this.isAttached = true;
    this.attachment.add(
      this.tab.eachTarget((target) => DEBUGGED_TYPES.includes(target.type) && this.adoptPage(target)),
      this.services.servers.eachThread((thread) => this.adoptServer(thread)),
    );
  }

  private adoptPage({ session, type, url }: TabTarget): void {
    const siteOf = ({ executionContextAuxData: context }: ParsedScript) =>
      type === 'worker'
        ? url
        : (this.tab.frames.get((context as { frameId?: string })?.frameId ?? '') ?? this.tab.frames.main).siteUrl;
    this.adopt(session, {
      sources: this.tab.state.sources,
      sharedDebugger: this.tab.state.session(session).debugger,
      mayDebug: (script) => this.mayDebug(siteOf(script)),
    });
  }

  private adoptServer(thread: ServerThread): void {
    const server = new ServerAccess(thread, this.services.servers, this.services.secrets);
    const target = this.adopt(thread.session, {
      server,
      sources: thread.scripts,
      sharedDebugger: thread.debugger,
      mayDebug: () => true,
    });
    // It may have restarted, or been attached after the breakpoints were set.
    if (this.breakpoints.length) thread.waitFor(target.update());
  }

  private adopt(
    session: CdpSession,
    place: Pick<TargetOwner, 'server' | 'sources' | 'sharedDebugger' | 'mayDebug'>,
  ): DebugTarget {
    const target: DebugTarget = new DebugTarget(session, {
      ...place,
      breakpoints: () => this.breakpoints,
      exceptions: () => this.exceptions,
      follow: (breakpoint) => this.follow(breakpoint),
      paused: (_target, event) => {
        // A server's exceptions are recorded and resumed by its thread, and another tab may have breakpoints there too.
        const isAnothers = event.hitBreakpoints?.length && !target.breakpointsHit(event).length;
        if (place.server && (isException(event) || (isAnothers && place.server.thread.hasOtherUsers))) return;
        const allowed = (frames: PausedFrame[]) => frames.every(({ script }) => place.mayDebug(script.parsed));
        const done = framesOf(target, event)
          .then((frames) => this.examine(target, event, allowed(frames) ? frames : undefined))
          .catch(() => session.post('Debugger.resume'));
        this.examining.set(target, { event, done });
      },
      resumed: () => this.forget(target),
    });
    this.targets.set(session, target);
    this.attachment.add(
      target,
      session.closed.on(() => {
        this.targets.delete(session);
        this.forget(target);
      }),
      session.on('Inspector.targetCrashed', () => this.forget(target)),
    );
    return target;
  }

  /** Decides whether a pause is one to show. There are no `frames` on a site that the caller may not debug. */
  private async examine(target: DebugTarget, event: PausedEvent, frames: PausedFrame[] | undefined): Promise<void> {
    const [top] = frames ?? [];
    const { server } = target;
    const reached = target.breakpointsHit(event);
    const hit = server && top ? await server.stopping(top, reached) : reached.filter(({ log }) => !log);
    const step = this.step?.from.target === target ? this.step : undefined;
    const isThrow = isException(event) && this.exceptions !== 'none';
    const { uncaught } = (event.data ?? {}) as { uncaught?: boolean };
    const inLibrary = !top || top.source.library || top.call !== event.callFrames[0];
    let next: Parameters<CdpSession['send']>[0] | undefined;
    if (!frames) next = 'Debugger.resume';
    else if (isThrow) next = inLibrary && !(uncaught && top) ? 'Debugger.resume' : undefined;
    else if (step && !hit.length) next = step.next(event, frames);
    else if (server && event.hitBreakpoints?.length && !hit.length) next = 'Debugger.resume';
    if (next && inLibrary) await top?.script.hideLibraries();
    // A waiting action checks for a pause only between its steps.
    await new Promise(setImmediate);
    if (this.examining.get(target)?.event !== event) return;
    this.examining.delete(target);
    if (step && (!next || next === 'Debugger.resume')) this.step = undefined;
    if (server) server.thread.isStepping = next !== undefined && next !== 'Debugger.resume';
    if (next) return target.session.post(next);

    for (const breakpoint of hit) breakpoint.hits++;
    let cause = 'by a debugger statement or another debugger';
    if (hit.length) cause = `at breakpoint ${hit.map(({ id }) => id).join(' and ')}`;
    else if (isException(event)) cause = `on ${uncaught ? 'an uncaught' : 'a caught'} exception`;
    else if (step) cause = 'after the step';
    if (server) cause = `on the server ${cause}`;
    this.pauses.set(
      target,
      new DebugPause(target, event, frames ?? [], cause, hit.length > 0 || isThrow || step !== undefined),
    );
    this.publish();
  }

  private async follow(breakpoint: Breakpoint): Promise<void> {
    const read = breakpoint.text && (await this.services.sources.workspace.read(breakpoint.file));
    if (!breakpoint.text || read === undefined) return;
    const text = new SourceText(read);
    const line = text.find(breakpoint.text, breakpoint.line) ?? breakpoint.line;
    if (text.similarity(breakpoint.text) < 1) Object.assign(breakpoint, { line, text });
  }

  /** A frame or a worker that is busy or has gone never holds up the page. */
  private async inEach(work: (target: DebugTarget) => Promise<unknown>): Promise<void> {
    const all = [...this.targets.values()].map((target) =>
      target.session === this.tab.session ? work(target) : within(CHILD_TIMEOUT_MS, work(target).catch(ignore)),
    );
    await Promise.all(all);
  }

  private forget(target: DebugTarget): void {
    this.examining.delete(target);
    if (this.pauses.delete(target)) this.publish();
    this.detachIfIdle();
  }

  private publish(): void {
    if (this.tab.pause !== this.pause) this.tab.update({ pause: this.pause });
    this.changed.emit();
  }

  private detachIfIdle(): void {
    const inUse = this.users || this.breakpoints.length || this.pauses.size || this.examining.size;
    if (!inUse && this.exceptions === 'none' && (this.step?.abandoned ?? true)) this.detach();
  }

  private detach(): void {
    this.isAttached = false;
    this.step = undefined;
    this.attachment.dispose();
    for (const held of [this.targets, this.pauses, this.examining]) held.clear();
    this.publish();
  }
}
