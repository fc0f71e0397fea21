import type { Caller } from '../../browser/ownership';
import type { Tab } from '../../browser/tab';
import { TabDebugger, type DebuggerServices } from './tab-debugger';

/** An agent in a chat never disconnects, so silence is the only sign that it has gone. */
export const UNATTENDED_MINUTES = 10;

/** A tab's debugger and who uses it. It never keeps a page paused that nobody looks at. */
export class Debugging {
  readonly debugger: TabDebugger;
  /** Who used it last. */
  callerId: string | undefined;
  private unattended: NodeJS.Timeout | undefined;
  private timedOut = false;

  constructor(tab: Tab, services: DebuggerServices) {
    this.debugger = new TabDebugger(tab, services);
    const giveUp = () => {
      this.timedOut = true;
      this.debugger.stop();
    };
    this.debugger.changed.on(() => {
      clearTimeout(this.unattended);
      this.unattended = this.debugger.pause && setTimeout(giveUp, UNATTENDED_MINUTES * 60_000).unref();
    });
  }

  /** Whether running code in the tab could pause it. */
  get isArmed(): boolean {
    return this.debugger.breakpoints.length > 0 || this.debugger.exceptions !== 'none';
  }

  /** `timedOut` is true once, after an unattended pause stopped the debugger. */
  use(caller: Caller): { debugger: TabDebugger; timedOut: boolean } {
    const { timedOut } = this;
    this.timedOut = false;
    if (!caller.person || !this.callerId) this.callerId = caller.id;
    this.keepAlive();
    return { debugger: this.debugger, timedOut };
  }

  /** Restarts the timeout of a pause. */
  keepAlive(): void {
    this.unattended?.refresh();
  }

  dispose(): void {
    this.debugger.stop();
  }
}
