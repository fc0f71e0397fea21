import { ignore } from '../../base/errors';
import type { Caller, TabOwnership } from '../../browser/ownership';

/** The callers that have started a recording, which covers the tabs that they open or select later. */
export class RecordingCallers {
  private readonly ids = new Set<string>();

  constructor(tabs: TabOwnership) {
    tabs.claimed.on(
      ({ callerId, tab }) => this.ids.has(callerId) && void tab.state.tracer.start(callerId).catch(ignore),
    );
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
