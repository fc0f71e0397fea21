import { deferred, sleep, untilAborted, within } from '../base/async';
import { ToolError } from '../base/errors';
import { Disposables, type Disposable } from '../base/events';
import { clip, quote } from '../base/text';
import type { Frame } from '../browser/frames';
import type { Dialog, Tab } from '../browser/tab';
import { CdpError, type Command, type Params, type Reply, type CdpSession } from '../cdp/session';

/** Which sites a call may touch. The checks throw `E_DENIED`. */
export interface SiteAccess {
  /** Only some sites are allowed. */
  readonly confined: boolean;
  mayRead(url: string): boolean;
  mayAct(url: string): boolean;
  checkRead(url: string): void;
  checkAct(url: string): void;
}

export interface OperationLimits {
  signal: AbortSignal;
  /** On the `performance.now()` clock. */
  deadline: number;
  sites: SiteAccess;
  /** Whether an action waits for what it started. By default it does. */
  settles?: boolean;
}

const OWN_SCRIPT_GRACE_MS = 60_000;

interface Subscribable {
  on(listener: () => void): Disposable;
}

export function dialogError({ type, message }: Dialog): ToolError {
  const problem = `A dialog blocks the page: ${type} ${quote(message, 200)}`;
  return new ToolError('E_DIALOG_OPEN', problem, 'Call handle_dialog to accept or dismiss it.');
}

export function pausedError(): ToolError {
  return new ToolError('E_PAUSED', 'The page is paused in the debugger', 'Call debug with action=resume, or step.');
}

/**
 * One call's work on one tab. Whatever it waits for ends when the call does, or when a dialog or a breakpoint
 * withholds the page's answers; and once the call has ended it sends nothing more.
 */
export class Operation {
  readonly signal: AbortSignal;
  readonly sites: SiteAccess;
  /** Input has been sent, so if the tab closes, that is an effect to report. */
  mayCloseTab = false;
  private explanation: (() => ToolError) | undefined;

  constructor(
    readonly tab: Tab,
    private readonly limits: OperationLimits,
  ) {
    this.signal = limits.signal;
    this.sites = limits.sites;
  }

  /** Set while waiting for something in particular, so that a timeout can say what never came. */
  set explainTimeout(explain: (() => ToolError) | undefined) {
    this.explanation = explain;
  }

  get explainTimeout(): (() => ToolError) | undefined {
    const url = this.tab.frames.main.pending?.url;
    const problem = `The tab is waiting for ${clip(url ?? '', 300)}, and answers nothing until that loads`;
    return (
      this.explanation ??
      (url ? () => new ToolError('E_TIMEOUT', problem, 'Check the server, or navigate elsewhere.') : undefined)
    );
  }

  get settles(): boolean {
    return this.limits.settles ?? true;
  }

  remaining(): number {
    return Math.max(0, this.limits.deadline - performance.now());
  }

  /** For brief work that must be done even though the call has ended. */
  afterCall(ms = 2000): Operation {
    return new Operation(this.tab, {
      signal: AbortSignal.timeout(ms),
      deadline: performance.now() + ms,
      sites: this.sites,
    });
  }

  /** The frames whose content this call may see, parents first. */
  readableFrames(): Frame[] {
    return this.tab.frames.main.subtree().filter((frame) => this.sites.mayRead(frame.siteUrl));
  }

  async wait<T>(promise: Promise<T>): Promise<T> {
    const { tab } = this;
    const blocked = deferred<never>();
    const earlierPause = tab.pause;
    const check = () => {
      if (tab.dialog) blocked.reject(dialogError(tab.dialog));
      else if (tab.pause && tab.pause !== earlierPause) blocked.reject(pausedError());
    };
    check();
    const watch = tab.changed.on(check);
    try {
      return await untilAborted(Promise.race([promise, blocked.promise]), this.signal);
    } finally {
      watch.dispose();
    }
  }

  async send<C extends Command>(
    method: C,
    params?: Params<C>,
    session: CdpSession = this.tab.session,
    { isOwnScript = false } = {},
  ): Promise<Reply<C>> {
    this.signal.throwIfAborted();
    // Chrome would queue the command, and run it unexpectedly once the dialog has closed.
    if (this.tab.dialog) throw dialogError(this.tab.dialog);
    try {
      // A slow read can outlive its call, and be what a later call's timeout stops.
      const timeout = this.remaining() + (isOwnScript ? OWN_SCRIPT_GRACE_MS : 1000);
      const reply = session.send(method, params, { timeout });
      if (isOwnScript)
        reply.catch(
          (error: unknown) => /terminated/.test(String(error)) && (this.tab.readStoppedAt = performance.now()),
        );
      return await this.wait(reply);
    } catch (error) {
      // For a moment after a document commits, Chrome rejects commands without running them.
      if (!(error instanceof CdpError && error.reason === 'Not attached to an active page')) throw error;
      await this.sleep(10);
      return this.send(method, params, session, { isOwnScript });
    }
  }

  sleep(ms: number): Promise<void> {
    return this.wait(sleep(ms, this.signal));
  }

  /** Waits until the condition holds, checking on each event. False once `ms` have passed. */
  async until(condition: () => unknown, events: Subscribable[], ms = this.remaining() + 1000): Promise<boolean> {
    if (condition()) return true;
    const met = deferred<true>();
    const watches = new Disposables();
    watches.add(...events.map((event) => event.on(() => condition() && met.resolve(true))));
    try {
      return (await within(ms, this.wait(met.promise))) ?? false;
    } finally {
      watches.dispose();
    }
  }
}
