import { ignore } from '../../base/errors';
import type { Caller, TabOwnership } from '../../browser/ownership';
import { afterHandBack } from '../../browser/takeover';

/** The callers that have started a recording, which covers the tabs that they open or select later. */
export class RecordingCallers {
  private readonly ids = new Set<string>();

  constructor(tabs: TabOwnership) {
    tabs.claimed.on(({ callerId, tab }) => {
      const start = () =>
        this.ids.has(callerId) && !tab.isClosed && void tab.state.tracer.start(callerId).catch(ignore);
      // The popup of a tab that is being recorded is recorded too, whoever operates it.
      if (tab.opener?.state.tracer.isOn) start();
      else if (this.ids.has(callerId)) afterHandBack(tab, start);
    });
  }

  add({ id }: Caller): void {
    this.ids.add(id);
  }

  /** Returns whether the caller was recording. Without one, it forgets them all. */
  delete(caller?: Caller): boolean {
    const had = caller ? this.ids.delete(caller.id) : this.ids.size > 0;
    if (!caller) this.ids.clear();
    return had;
  }

  get any(): boolean {
    return this.ids.size > 0;
  }
}
