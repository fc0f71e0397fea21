import type { Disposable } from '../base/events';
import type { Tab } from '../browser/tab';

const CHECK_MS = 250;
/** How long a navigation may stand still: when the page was not answering before it, and when it was. */
const STALL_MS = { frozen: 1500, answering: 4000 };

/**
 * Gets a navigation past the page that it leaves. A page of the same site has to commit in the old page's thread, which
 * an endless loop never frees, whether it was running already or starts in a `beforeunload` or `pagehide` listener.
 */
export class LeavingWatchdog implements Disposable {
  /** The page was not answering, and a script of it was terminated. */
  stoppedScript = false;
  private answered = false;
  private terminations = 0;
  private stalledSince = performance.now();
  private readonly timer = setInterval(() => this.check(), CHECK_MS).unref();

  /** Make it just before the navigation starts. From then on, Chrome holds back all commands but a few. */
  constructor(private readonly tab: Tab) {
    const answered = () => (this.answered = true);
    tab.session.send('Runtime.evaluate', { expression: '0' }).then(answered, answered);
  }

  /** The page, and not the server, is what the navigation waits for. */
  get isFrozen(): boolean {
    return !this.answered && !this.waitsForServer();
  }

  /** A termination is on its way. If the next page commits first, it stops whatever script runs there. */
  get isTerminating(): boolean {
    return this.terminations > 0;
  }

  dispose(): void {
    clearInterval(this.timer);
  }

  private waitsForServer(): boolean {
    const { frames, state } = this.tab;
    return state.requests.lastHop(frames.main.pending?.loaderId ?? '')?.state === 'pending';
  }

  private check(): void {
    const { tab, answered } = this;
    const now = performance.now();
    if (this.waitsForServer() || tab.dialog || tab.pause || tab.crashed) this.stalledSince = now;
    if (now - this.stalledSince < (answered && !this.stoppedScript ? STALL_MS.answering : STALL_MS.frozen)) return;
    this.stalledSince = now;
    const onReply = () => {
      this.terminations--;
      this.stoppedScript ||= !answered;
    };
    this.terminations++;
    // Through the companion, Chrome refuses it.
    tab.session.send('Runtime.terminateExecution', undefined, { onReply }).catch(() => this.terminations--);
  }
}
