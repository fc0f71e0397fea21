import { ToolError, ignore } from '../base/errors';
import type { Disposable } from '../base/events';
import type { Tab } from '../browser/tab';
import { FIND_TIMEOUT_MS } from '../page/locate';
import type { PageContext } from '../tools/definition';
import type { Flow } from './format';

/** The tabs of one run, by the names that its steps have for them. */
export class ReplayTabs implements Disposable {
  private readonly named = new Map<string | undefined, Tab>();
  private popups = 0;
  private readonly watch: Disposable;

  constructor(private readonly context: PageContext) {
    this.named.set(undefined, context.op.tab);
    this.watch = context.services.browsers.tabAttached.on((tab) => {
      if (tab.opener && this.all().includes(tab.opener)) this.named.set(`popup ${++this.popups}`, tab);
    });
  }

  /** The closed ones too. */
  all(): Tab[] {
    return [...this.named.values()];
  }

  open(): Tab[] {
    return this.all().filter((tab) => !tab.isClosed);
  }

  find(name: string | undefined): Tab | undefined {
    const tab = this.named.get(name);
    return tab?.isClosed ? undefined : tab;
  }

  /** Closes what the last replay left open, and the page's popups, since `window.open` reuses one of the same name. */
  async closeEarlier({ steps, expect = [] }: Flow): Promise<void> {
    const { services, caller, op } = this.context;
    const { replayTabs } = services.flows.recordingOf(op.tab, caller);
    const usesPopups = [...steps, ...expect].some(({ tab }) => tab?.startsWith('popup'));
    const earlier = services.tabs
      .openedBy(caller)
      .filter(
        ({ id, tab }) =>
          tab !== op.tab && !tab?.takenOver && (replayTabs.includes(id) || (usesPopups && tab?.opener === op.tab)),
      );
    await Promise.all(earlier.map(({ id }) => services.tabs.close(id).catch(ignore)));
  }

  /** Waits for a popup, and opens a tab of the flow's own. */
  async get(name: string | undefined): Promise<Tab> {
    const { services, caller, op } = this.context;
    if (name?.startsWith('popup'))
      await op.until(() => this.named.has(name), [services.browsers.tabAttached], FIND_TIMEOUT_MS);
    else if (!this.named.has(name)) {
      const current = services.tabs.currentId(caller);
      this.named.set(name, await services.tabs.open(caller));
      if (current !== undefined) await services.tabs.select(caller, current).catch(ignore);
    }
    const tab = this.find(name);
    if (tab) return tab;
    const problem = `${name ?? 'its tab'} ${this.named.has(name) ? 'has closed' : 'did not open'}`;
    throw new ToolError('E_NO_TAB', problem, 'Check the step before.');
  }

  /** The tabs stay open, to be looked at. */
  dispose(): void {
    const { services, caller, op } = this.context;
    this.watch.dispose();
    services.flows.recordingOf(op.tab, caller).replayTabs = this.open().flatMap((tab) =>
      tab === op.tab ? [] : tab.id,
    );
  }
}
