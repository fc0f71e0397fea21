import type { Tab } from '../browser/tab';
import { Interceptor, type Interception, type PausedRequest } from './interceptor';
import { Mocks } from './mocks';
import { SocketMocks } from './socket-mocks';

/** One caller's mocks, and the tabs that they apply to. */
export class MockScope {
  readonly mocks: Mocks;
  /** Service workers answer before any mock can, unless they are bypassed. */
  bypassServiceWorker = false;
  private readonly tabs = new Map<
    Tab,
    { interception: Interception; sockets: SocketMocks; added?: ReturnType<Interceptor['add']> }
  >();

  constructor(
    nextRuleId: () => number,
    private readonly onChange: () => void,
  ) {
    this.mocks = new Mocks(nextRuleId, () => this.apply());
  }

  /** Applies the rules to a tab, from now until it closes. */
  addTab(tab: Tab): void {
    if (this.tabs.has(tab) || tab.isClosed) return;
    const pageOf = ({ resourceType, request, frameId }: PausedRequest) =>
      (resourceType === 'Document' ? request.url : tab.frames.get(frameId)?.siteUrl) ?? tab.url;
    const interception: Interception = {
      onRequest: (paused) => this.mocks.answer(paused, pageOf(paused)),
      holdResponse: (paused) => this.mocks.hold(paused, pageOf(paused)),
    };
    this.tabs.set(tab, { interception, sockets: new SocketMocks(tab, this.mocks) });
    tab.session.closed.on(() => this.tabs.delete(tab));
    void this.applyTo(tab);
  }

  /** Puts the rules in force. Without any, nothing is intercepted. */
  async apply(): Promise<void> {
    await Promise.all([...this.tabs.keys()].map((tab) => this.applyTo(tab)));
    this.onChange();
  }

  async release(): Promise<void> {
    this.bypassServiceWorker = false;
    await this.mocks.remove();
  }

  private async applyTo(tab: Tab): Promise<void> {
    const state = this.tabs.get(tab);
    if (!state) return;
    const interceptor = tab.state.interceptor;
    const patterns = [
      ...(state.interception.patterns = this.mocks.patterns()),
      ...(state.interception.heldPatterns = this.mocks.delayedPatterns()),
    ];
    const earlier = state.added;
    state.added = patterns.length ? interceptor.add(state.interception) : undefined;
    if (!state.added) earlier?.dispose();
    await Promise.all([
      state.added?.ready ?? (earlier && interceptor.refresh()),
      state.sockets.apply(),
      // A response from the memory cache would never reach the interceptor.
      interceptor.disableCache(this, patterns.length > 0),
      interceptor.bypassServiceWorkers(this, this.bypassServiceWorker),
    ]);
  }
}
