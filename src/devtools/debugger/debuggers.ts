import type { Caller } from '../../browser/ownership';
import type { Tab } from '../../browser/tab';
import type { Monitors } from '../../monitors/monitors';
import type { Emitter } from '../../base/events';
import type { Operation } from '../../page/operation';
import { TabDebugger } from './tab-debugger';

/** An agent in a chat never disconnects, so silence is the only sign that it has gone. */
export const UNATTENDED_MINUTES = 10;

interface Entry {
  debugger: TabDebugger;
  /** Who used it last. */
  callerId?: string;
  unattended?: NodeJS.Timeout;
  timedOut?: boolean;
}

/** Every tab's debugger. None outlives its caller, or keeps a page paused that nobody looks at. */
export class Debuggers {
  private readonly entries = new Map<Tab, Entry>();

  constructor(
    private readonly engine: {
      monitors: Monitors;
      calls: { callerLeft: Emitter<Caller>; completed: Pick<Emitter<{ op?: Operation }>, 'on'> };
    },
  ) {
    engine.calls.callerLeft.on(({ id }) => {
      for (const entry of this.entries.values()) if (entry.callerId === id) entry.debugger.stop();
    });
    engine.calls.completed.on(({ op }) => op && this.entries.get(op.tab)?.unattended?.refresh());
  }

  /** `timedOut` is true once, after the debugger was stopped for want of attention. */
  use(tab: Tab, caller: Caller): { debugger: TabDebugger; timedOut: boolean } {
    const entry = this.entries.get(tab) ?? this.create(tab);
    const { timedOut = false } = entry;
    entry.timedOut = false;
    if (!caller.person || !entry.callerId) entry.callerId = caller.id;
    entry.unattended?.refresh();
    return { debugger: entry.debugger, timedOut };
  }

  /** Whether running code in the tab could pause it. */
  isArmed(tab: Tab): boolean {
    const { breakpoints = [], exceptions = 'none' } = this.entries.get(tab)?.debugger ?? {};
    return breakpoints.length > 0 || exceptions !== 'none';
  }

  dispose(): void {
    for (const entry of this.entries.values()) entry.debugger.stop();
  }

  private create(tab: Tab): Entry {
    const entry: Entry = { debugger: new TabDebugger(tab, this.engine.monitors.sources) };
    const giveUp = () => {
      entry.timedOut = true;
      entry.debugger.stop();
    };
    entry.debugger.changed.on(() => {
      clearTimeout(entry.unattended);
      entry.unattended = entry.debugger.pause && setTimeout(giveUp, UNATTENDED_MINUTES * 60_000).unref();
    });
    tab.session.closed.on(() => {
      entry.debugger.stop();
      this.entries.delete(tab);
    });
    this.entries.set(tab, entry);
    return entry;
  }
}
