import type { Protocol } from 'devtools-protocol';
import { SerialQueue, within } from '../base/async';
import { ToolError, ignore } from '../base/errors';
import { Emitter, type Disposable } from '../base/events';
import type { Connection } from '../cdp/connection';
import type { CdpSession } from '../cdp/session';
import type { TabState } from '../runtime/tab-state';
import { FrameTree } from './frames';
import { NETWORK_LIMITS } from './network-limits';

/** The page itself, a cross-site frame or a worker, with its session. */
export interface TabTarget {
  session: CdpSession;
  /** `page`, `iframe`, `worker`, `shared_worker`, `service_worker` and so on. */
  type: string;
  url: string;
  targetId: string;
  /** For a shared worker: the session that all of its tabs share, of which `session` is a fork. */
  fetchSession?: CdpSession;
  /** The browser context, for a tab in an isolated `TabSet`. */
  contextId?: string;
}

export interface Dialog {
  type: Protocol.Page.DialogType;
  message: string;
  default_text?: string;
}

/** Where the debugger has stopped the page. */
export interface Pause {
  /** The stack, code and locals, as a result shows them. */
  describe(): Promise<string>;
}

export interface Download {
  name: string;
  url: string;
  state: 'inProgress' | 'completed' | 'canceled';
  path?: string;
  /** What is known of why it was `canceled`. */
  reason?: string;
}

export type Viewport = Protocol.Emulation.SetDeviceMetricsOverrideRequest;

const UNRESPONSIVE_MS = 250;
/** How long a page may take to answer again once its script is terminated. */
const RECOVERY_TIMEOUT_MS = 1500;

/** A page under our control: its sessions, frames, and whatever blocks it. */
export class Tab {
  readonly session: CdpSession;
  readonly frames: FrameTree;
  /** What the higher layers keep for this tab. */
  readonly state: TabState;
  /** Actions on this tab run one at a time. */
  readonly actions = new SerialQueue();
  /** Resolves once the frames are known. */
  readonly ready: Promise<void>;
  /** The dialog, pause, crash, title, emulation or takeover changed. */
  readonly changed = new Emitter();
  readonly startedDownload = new Emitter<Download>();
  title = '';
  dialog: Dialog | undefined;
  pause: Pause | undefined;
  crashed = false;
  /** The user is operating the page, so agents must not. Its popups inherit this. */
  takenOver: boolean;
  /** When the script that had to be terminated was our own reading of the page, on the `performance.now()` clock. */
  readStoppedAt = 0;
  /** A touch device is emulated, so pointer input is sent as touches. */
  hasTouch = false;
  /** A live view holds the session's one screencast. */
  streaming = false;
  /** The viewport override in force. Whoever changes it for a moment restores this. */
  viewport: Viewport | undefined;
  private dismissesDialogs = false;
  private readonly targets = new Set<TabTarget>();
  private readonly attachedTarget = new Emitter<TabTarget>();

  /** `createState` and `announce` run while a new page waits for the debugger, so that listeners miss no event. */
  constructor(
    readonly id: number,
    readonly connection: Connection,
    private readonly page: TabTarget,
    readonly opener: Tab | undefined,
    /** The viewport when nothing is emulated. A browser with a window has none. */
    readonly defaultViewport: Viewport | undefined,
    createState: (tab: Tab) => TabState,
    announce: (tab: Tab) => void,
  ) {
    this.session = page.session;
    this.takenOver = opener?.takenOver ?? false;
    this.frames = new FrameTree(page.targetId, page.session, opener?.frames.main.siteUrl);
    this.frames.main.url = page.url || 'about:blank';
    this.watchBlockers();
    // A hidden tab otherwise gets no animation frames, and slow timers and input.
    this.session.post('Emulation.setFocusEmulationEnabled', { enabled: true });
    // A prerendered page would replace this target when it is shown.
    this.session.post('Page.setPrerenderingAllowed', { isAllowed: false });
    if (defaultViewport) this.setViewport(defaultViewport).catch(ignore);
    this.state = createState(this);
    this.session.closed.on(() => this.state.dispose());
    announce(this);
    this.ready = this.adopt(page);
  }

  get targetId(): string {
    return this.page.targetId;
  }

  /** Its browser context, if it belongs to an isolated `TabSet`. */
  get contextId(): string | undefined {
    return this.page.contextId;
  }

  get url(): string {
    return this.frames.main.url;
  }

  get isClosed(): boolean {
    return this.session.closeReason !== undefined;
  }

  /**
   * Calls back for each present and future target. A new target waits until the callback has returned, so commands
   * posted in it apply from the first line. Page, Runtime and Network are enabled right after it.
   */
  eachTarget(listener: (target: TabTarget) => void): Disposable {
    this.targets.forEach((target) => listener(target));
    return this.attachedTarget.on(listener);
  }

  update(state: Partial<Pick<Tab, 'title' | 'dialog' | 'pause' | 'crashed' | 'takenOver'>>): void {
    Object.assign(this, state);
    this.changed.emit();
  }

  async setViewport(viewport: Viewport | undefined): Promise<void> {
    this.viewport = viewport;
    if (viewport) await this.session.send('Emulation.setDeviceMetricsOverride', viewport);
    else await this.session.send('Emulation.clearDeviceMetricsOverride');
  }

  /** Dismisses the open dialog, and those that the page opens next, until it has navigated or the result is disposed. */
  dismissDialogs(): Disposable {
    const dispose = () => {
      this.dismissesDialogs = false;
      watch.dispose();
    };
    const watch = this.frames.navigated.on(({ frame }) => frame.parent ?? dispose());
    this.dismissesDialogs = true;
    this.session.post('Page.handleJavaScriptDialog', { accept: false });
    this.update({ dialog: undefined });
    return { dispose };
  }

  /** Terminates scripts that block the page for `timeoutMs`, such as `while (true)`. Returns whether there was one. */
  async stopRunawayScripts(timeoutMs = 0): Promise<boolean> {
    // While a navigation is pending, Chrome holds commands back for the next document.
    const isBlockedOtherwise = () => this.dialog ?? this.pause ?? (this.crashed || this.frames.main.pending);
    if (isBlockedOtherwise()) return false;
    const sessions = new Set(this.frames.main.subtree().map((frame) => frame.session));
    const stopped = await Promise.all(
      [...sessions].map(async (session) => {
        const answer = session.send('Runtime.evaluate', { expression: '0' }).catch(() => true);
        if ((await within(Math.max(timeoutMs, UNRESPONSIVE_MS), answer)) || isBlockedOtherwise()) return false;
        session.post('Runtime.terminateExecution');
        return Boolean(await within(RECOVERY_TIMEOUT_MS, answer));
      }),
    );
    return stopped.includes(true);
  }

  /** Sets up a target and lets it run. Nothing is awaited first: a waiting worker answers no command. */
  adopt(target: TabTarget): Promise<void> {
    const { session, type } = target;
    this.targets.add(target);
    session.closed.on(() => this.targets.delete(target));
    let framesKnown = Promise.resolve();
    if (type === 'page' || type === 'iframe') {
      session.post('Page.enable');
      framesKnown = this.frames.follow(session).catch(ignore);
      session.post('Page.setLifecycleEventsEnabled', { enabled: true });
    }
    this.attachedTarget.emit(target);
    session.post('Runtime.enable');
    session.post('Network.enable', NETWORK_LIMITS);
    session.on('Target.attachedToTarget', ({ sessionId, targetInfo: { type, url, targetId } }) => {
      const child = this.connection.session(sessionId);
      if (!child) return;
      // A service worker is announced again for each frame that uses it.
      if ([...this.targets].some((known) => known.targetId === targetId && type !== 'iframe')) {
        child.post('Runtime.runIfWaitingForDebugger');
        session.post('Target.detachFromTarget', { sessionId });
      } else void this.adopt({ session: child, type, url, targetId });
    });
    if (type.endsWith('_worker')) {
      // A worker that was stopped starts again in the same session, and waits as it did the first time.
      session.on('Inspector.targetReloadedAfterCrash', () => session.post('Runtime.runIfWaitingForDebugger'));
      session.post('Inspector.enable');
    }
    session.post('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true });
    session.post('Runtime.runIfWaitingForDebugger');
    return framesKnown;
  }

  private watchBlockers(): void {
    const { session } = this;
    session.on('Page.javascriptDialogOpening', ({ type, message, defaultPrompt }) => {
      if (this.dismissesDialogs && type !== 'beforeunload')
        session.post('Page.handleJavaScriptDialog', { accept: false });
      else this.update({ dialog: { type, message, default_text: defaultPrompt || undefined } });
    });
    session.on('Page.javascriptDialogClosed', () => this.update({ dialog: undefined }));
    session.on('Inspector.targetCrashed', () => {
      this.update({ crashed: true, dialog: undefined, pause: undefined });
      session.failPending(crashError(this));
    });
    session.on('Inspector.targetReloadedAfterCrash', () => this.update({ crashed: false }));
    session.post('Inspector.enable');
  }
}

export function crashError(tab: Tab): ToolError {
  return new ToolError('E_SESSION_EXPIRED', `Tab ${tab.id} crashed`, 'Call navigate to load it again.');
}
