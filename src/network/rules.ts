import { Emitter, type Disposable } from '../base/events';
import type { Secrets } from '../base/secrets';
import type { TabOwnership } from '../browser/ownership';
import type { Tab } from '../browser/tab';
import type { MockRule } from '../protocol/monitor';
import { learnFromHeaders } from './learn-secrets';
import { MockScope } from './mock-scope';
import type { Mocks } from './mocks';
import { headersOf } from './request-fields';

/** The rules that change requests in one runtime: every caller's mocks and blocks, and each tab's extra headers. */
export class NetworkRules implements Disposable {
  /** A mock or a block was added or removed. */
  readonly changed = new Emitter();
  private readonly scopes = new Map<string, MockScope>();
  private readonly onClaimed: Disposable;
  private lastRuleId = 0;

  constructor(
    tabs: TabOwnership,
    private readonly secrets: Secrets,
  ) {
    this.onClaimed = tabs.claimed.on(({ callerId, tab }) => this.scope({ id: callerId }).addTab(tab));
  }

  /** A caller's mocks and blocks. */
  scope({ id }: { id: string }, isUsers = false): MockScope {
    const scope =
      this.scopes.get(id) ??
      new MockScope(
        () => ++this.lastRuleId,
        () => this.changed.emit(),
        isUsers,
      );
    this.scopes.set(id, scope);
    return scope;
  }

  /** Removes the rules of a caller that has disconnected. */
  release({ id }: { id: string }): void {
    const scope = this.scopes.get(id);
    this.scopes.delete(id);
    void scope?.release();
  }

  /** Mocks that apply to one tab, whoever works in it, until it closes. */
  mocksOf(tab: Tab): Mocks {
    const owner = { id: `tab ${tab.id}` };
    if (!this.scopes.has(owner.id)) tab.session.closed.on(() => this.release(owner));
    const scope = this.scope(owner, true);
    scope.addTab(tab);
    return scope.mocks;
  }

  /** A caller's rules, and those of the tab itself. Unmasked. */
  rulesFor(callerId: string | undefined, tab: Tab): MockRule[] {
    return [callerId, `tab ${tab.id}`].flatMap((id) => this.scopes.get(id ?? '')?.mocks.list() ?? []);
  }

  /** Every caller's mocks and blocks. Masked. */
  list(): MockRule[] {
    return this.secrets.mask([...this.scopes.values()].flatMap(({ mocks }) => mocks.list()));
  }

  /** The mocks that a rule is among. */
  ownerOf(id: number): Mocks | undefined {
    return [...this.scopes.values()].find(({ mocks }) => mocks.list().some((rule) => rule.id === id))?.mocks;
  }

  /** Removes a rule, whoever made it. */
  async remove(id: number): Promise<void> {
    await Promise.all([...this.scopes.values()].map((scope) => scope.remove(id)));
  }

  /** Adds headers to a tab's requests to one origin, in place of any added before. */
  async setOriginHeaders(
    tab: Tab,
    rule: { origin: string; headers: Record<string, string> } | undefined,
  ): Promise<void> {
    tab.state.originHeaders?.dispose();
    tab.state.originHeaders = undefined;
    if (!rule) return;
    const { origin, headers } = rule;
    learnFromHeaders(this.secrets, headersOf(headers));
    const added = tab.state.interceptor.add({
      patterns: [`${origin}/*`],
      onRequest: ({ request }) => (request.url.startsWith(`${origin}/`) ? { headers } : undefined),
    });
    tab.state.originHeaders = added;
    await added.ready;
  }

  dispose(): void {
    this.onClaimed.dispose();
  }
}
