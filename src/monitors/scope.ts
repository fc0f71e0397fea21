import type { Tab } from '../browser/tab';
import { Interceptor, type Interception } from '../network/interceptor';
import { Mocks } from '../network/mocks';
import { CaptureSettings } from './settings';

/** What one caller has set up: what is recorded and what is mocked, in its present and future tabs. */
export class CallerScope {
  readonly settings = new CaptureSettings();
  readonly mocks: Mocks;
  /** Service workers answer before any mock can, unless they are bypassed. */
  bypassServiceWorker = false;
  private readonly tabs = new Map<Tab, { interception: Interception; added?: ReturnType<Interceptor['add']> }>();

  constructor(
    nextRuleId: () => number,
    private readonly announce: () => void,
  ) {
    this.mocks = new Mocks(nextRuleId, () => this.apply());
  }

  /** Makes the rules hold in a tab. */
  cover(tab: Tab): void {
    if (this.tabs.has(tab) || tab.isClosed) return;
    const interception: Interception = {
      onRequest: (paused) => {
        const pageUrl =
          paused.resourceType === 'Document' ? paused.request.url : tab.frames.get(paused.frameId)?.siteUrl;
        return this.mocks.answer(paused, pageUrl ?? tab.url);
      },
    };
    this.tabs.set(tab, { interception });
    tab.session.closed.on(() => this.tabs.delete(tab));
    void this.applyTo(tab);
  }

  /** Puts the rules in force. Without any, nothing is intercepted. */
  async apply(): Promise<void> {
    await Promise.all([...this.tabs.keys()].map((tab) => this.applyTo(tab)));
    this.announce();
  }

  async release(): Promise<void> {
    this.bypassServiceWorker = false;
    await this.mocks.remove();
  }

  private async applyTo(tab: Tab): Promise<void> {
    const held = this.tabs.get(tab);
    if (!held) return;
    const interceptor = tab.state.interceptor;
    const patterns = (held.interception.patterns = this.mocks.patterns());
    const earlier = held.added;
    held.added = patterns.length ? interceptor.add(held.interception) : undefined;
    if (!held.added) earlier?.dispose();
    await Promise.all([
      held.added?.ready ?? (earlier && interceptor.refresh()),
      // What the page has in memory would never reach the interceptor.
      interceptor.disableCache(this, patterns.length > 0),
      interceptor.bypassServiceWorkers(this, this.bypassServiceWorker),
    ]);
  }
}
