import { within } from '../base/async';
import { clip, oneLine } from '../base/text';
import type { Tab } from '../browser/tab';
import type { RequestRecord } from '../protocol/monitor';
import { isLibrary, isLocal } from '../sources/names';
import { staleNote } from '../sources/staleness';

const SOURCES_TIMEOUT_MS = 10_000;

/** Finds out whether a run uses the code that is on disk. */
export class Freshness {
  /** Why it does not. */
  readonly reasons = new Set<string>();
  timedOut = false;
  private readonly checked = new Set<string>();

  /** Call it while the page that made the requests is still open: its scripts go with it. */
  async check(tabs: Tab[], requests: RequestRecord[]): Promise<void> {
    for (const tab of tabs) {
      const { build, sources } = tab.state;
      await build.settle(tabs.map((other) => other.state.build));
      const [error] = build.errors;
      if (error) this.reasons.add(`the build is broken (${clip(oneLine(error.text), 120)})`);
      if (tab.dialog ?? tab.pause) continue;
      const urls = requests
        .filter(
          ({ tabId, resourceType, state, failed }) =>
            tabId === tab.id && /^(script|stylesheet)$/.test(resourceType) && state === 'done' && !failed,
        )
        .map(({ url }) => url)
        .filter((url) => isLocal(url) && !isLibrary(url) && !this.checked.has(url) && this.checked.add(url));
      const checks = urls.map(async (url) => {
        const stale = await (await sources.code(url)).staleSource();
        if (stale && !this.reasons.size) this.reasons.add(staleNote(stale).replace(/\.$/, ''));
      });
      if (!(await within(SOURCES_TIMEOUT_MS, Promise.allSettled(checks)))) this.timedOut = true;
    }
  }
}
