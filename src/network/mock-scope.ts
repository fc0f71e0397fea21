import type { Tab } from '../browser/tab';
import type { MockRule } from '../protocol/monitor';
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
  /** A tab that the user has taken over keeps the rules that it had then, until it is handed back. */
  private readonly frozen = new Map<Tab, { mocks: Mocks; bypassServiceWorker: boolean }>();

  constructor(
    nextRuleId: () => number,
    private readonly onChange: () => void,
    /** The user's own rules, which Take Over does not freeze. */
    private readonly isUsers = false,
  ) {
    this.mocks = new Mocks(nextRuleId, () => this.apply());
  }

  /** Applies the rules to a tab, from now until it closes. */
  addTab(tab: Tab): void {
    if (this.tabs.has(tab) || tab.isClosed) return;
    const pageOf = ({ resourceType, request, frameId }: PausedRequest) =>
      (resourceType === 'Document' ? request.url : tab.frames.get(frameId)?.siteUrl) ?? tab.url;
    const interception: Interception = {
      onRequest: (paused) => this.inForce(tab).mocks.answer(paused, pageOf(paused)),
      holdResponse: (paused) => this.inForce(tab).mocks.hold(paused, pageOf(paused)),
    };
    this.tabs.set(tab, { interception, sockets: new SocketMocks(tab, () => this.inForce(tab).mocks) });
    tab.session.closed.on(() => this.tabs.delete(tab) && this.frozen.delete(tab));
    if (!this.isUsers) this.freezeWhileHeld(tab);
    void this.applyTo(tab);
  }

  /** A tab that is taken over and has one of these rules in force. */
  heldTabUsing(test: (rule: MockRule) => boolean): Tab | undefined {
    return [...this.frozen].find(([, { mocks }]) => mocks.list().some(test))?.[0];
  }

  /** Removes a rule for the user: from tabs that are taken over too. */
  async remove(id: number): Promise<void> {
    await Promise.all([this, ...this.frozen.values()].map(({ mocks }) => mocks.remove((rule) => rule.id === id)));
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

  private inForce(tab: Tab): Pick<MockScope, 'mocks' | 'bypassServiceWorker'> {
    return this.frozen.get(tab) ?? this;
  }

  private freezeWhileHeld(tab: Tab): void {
    const { frozen, mocks } = this;
    const inherited = tab.opener && frozen.get(tab.opener);
    if (tab.takenOver)
      frozen.set(tab, inherited ?? { mocks: mocks.snapshot({ empty: true }), bypassServiceWorker: false });
    tab.changed.on(() => {
      if (tab.takenOver === frozen.has(tab)) return;
      if (tab.takenOver) frozen.set(tab, { mocks: mocks.snapshot(), bypassServiceWorker: this.bypassServiceWorker });
      else if (frozen.delete(tab)) void this.applyTo(tab);
    });
  }

  private async applyTo(tab: Tab): Promise<void> {
    const state = this.tabs.get(tab);
    if (!state) return;
    const interceptor = tab.state.interceptor;
    const { mocks, bypassServiceWorker } = this.inForce(tab);
    const patterns = [
      ...(state.interception.patterns = mocks.patterns()),
      ...(state.interception.heldPatterns = mocks.delayedPatterns()),
    ];
    const earlier = state.added;
    state.added = patterns.length ? interceptor.add(state.interception) : undefined;
    if (!state.added) earlier?.dispose();
    await Promise.all([
      state.added?.ready ?? (earlier && interceptor.refresh()),
      state.sockets.apply(),
      // A response from the memory cache would never reach the interceptor.
      interceptor.disableCache(this, patterns.length > 0),
      interceptor.bypassServiceWorkers(this, bypassServiceWorker),
    ]);
  }
}
