import { ToolError } from '../base/errors';
import { Disposables, Emitter } from '../base/events';
import type { Logger } from '../base/log';
import type { Secrets } from '../base/secrets';
import type { BrowserManager } from '../browser/manager';
import type { TabOwnership } from '../browser/ownership';
import type { Tab } from '../browser/tab';
import type {
  MockRule,
  MonitorChanges,
  MonitorRecord,
  RequestDetail,
  RequestRecord,
  SourceFrame,
} from '../protocol/monitor';
import { unmapped } from '../sources/code';
import { Sources } from '../sources/sources';
import { Bodies } from './bodies';
import { Counters, TabHistory } from './history';
import { learnFromHeaders } from './learn-secrets';
import type { Mocks } from '../network/mocks';
import { headersOf } from '../network/request-fields';
import { CallerScope } from './scope';
import type { MonitorName } from './settings';
import { TabMonitor } from './tab-monitor';

export interface MonitorEnvironment {
  browsers: BrowserManager;
  tabs: TabOwnership;
  secrets: Secrets;
  roots(): string[];
  debugMode(): boolean;
  log: Logger;
}

const CLOSED_TABS_KEPT = 5;
const DETAIL_TIMEOUT_MS = 3000;

/** Records what happens in every controlled tab, from its first line until well after it has closed. */
export class Monitors {
  /** Something was recorded, changed or cleared. It fires for every event, so read on a timer. */
  readonly changed = new Emitter();
  /** A mock or a block was added or removed. */
  readonly rulesChanged = new Emitter();
  readonly bodies = new Bodies();
  readonly sources: Sources;
  private readonly monitors = new Map<number, TabMonitor>();
  private readonly scopes = new Map<string, CallerScope>();
  private readonly counters = new Counters();
  private readonly listeners = new Disposables();
  private lastRuleId = 0;

  constructor(readonly environment: MonitorEnvironment) {
    const { browsers, tabs, log } = environment;
    this.sources = new Sources(
      () => environment.roots(),
      () => this.counters.id,
      log,
    );
    this.listeners.add(
      browsers.tabAttached.on((tab) => this.watch(tab)),
      tabs.claimed.on(({ callerId, tab }) => void this.claim(this.scope({ id: callerId }), tab)),
    );
  }

  /** A tab's records, unmasked. */
  history(tabId: number | undefined): TabHistory | undefined {
    return this.monitor(tabId)?.history;
  }

  monitor(tabId: number | undefined): TabMonitor | undefined {
    return tabId === undefined ? undefined : this.monitors.get(tabId);
  }

  /** A caller's capture settings and mocks. */
  scope({ id }: { id: string }): CallerScope {
    const scope =
      this.scopes.get(id) ??
      new CallerScope(
        () => ++this.lastRuleId,
        () => this.rulesChanged.emit(),
      );
    this.scopes.set(id, scope);
    return scope;
  }

  /** Puts a tab under a caller's settings and mocks. */
  async claim(scope: CallerScope, tab: Tab): Promise<void> {
    const { history, observers } = this.watch(tab);
    history.settings = scope.settings;
    scope.cover(tab);
    await observers.apply();
  }

  /** Brings a caller's tabs in line with its settings, after they have changed. */
  async reconfigure(scope: CallerScope): Promise<void> {
    const own = [...this.monitors.values()].filter(
      ({ history }) => history.settings === scope.settings && !history.closed,
    );
    await Promise.all([scope.apply(), ...own.map(({ observers }) => observers.apply())]);
  }

  /** Undoes what a caller that has disconnected set up. */
  release(caller: { id: string }): void {
    const scope = this.scopes.get(caller.id);
    if (!scope) return;
    this.scopes.delete(caller.id);
    scope.settings.reset();
    void scope.release().then(() => this.reconfigure(scope));
  }

  /** Mocks that hold in one tab, whoever works in it, and end with it. */
  mocksOf(tab: Tab): Mocks {
    const scope = this.scope({ id: `tab ${tab.id}` });
    scope.cover(tab);
    return scope.mocks;
  }

  /** Every caller's mocks and blocks. Masked. */
  rules(): MockRule[] {
    return this.environment.secrets.mask([...this.scopes.values()].flatMap(({ mocks }) => mocks.list()));
  }

  /** Removes a rule, whoever made it. */
  async removeRule(id: number): Promise<void> {
    await Promise.all([...this.scopes.values()].map(({ mocks }) => mocks.remove((rule) => rule.id === id)));
  }

  /** Adds headers to a tab's requests to one origin, in place of any added before. */
  async setOriginHeaders(
    tab: Tab,
    rule: { origin: string; headers: Record<string, string> } | undefined,
  ): Promise<void> {
    const monitor = this.watch(tab);
    monitor.originHeaders?.dispose();
    monitor.originHeaders = undefined;
    if (!rule) return;
    const { origin, headers } = rule;
    learnFromHeaders(this.environment.secrets, headersOf(headers));
    const added = (monitor.originHeaders = tab.state.interceptor.add({
      patterns: [`${origin}/*`],
      onRequest: ({ request }) => (request.url.startsWith(`${origin}/`) ? { headers } : undefined),
    }));
    await added.ready;
  }

  /** The tabs that have a history. */
  tabs(): { tabId: number; url: string; closed: boolean }[] {
    const { secrets } = this.environment;
    return this.select(undefined).map(({ tabId, url, closed }) => ({
      tabId,
      url: secrets.maskText(url),
      closed,
    }));
  }

  /** Masked copies of what is new or changed, in one tab or in all. Start with cursor 0. `limit` keeps the newest of each kind. */
  changes(cursor: number, { tabId, limit = Infinity }: { tabId?: number; limit?: number } = {}): MonitorChanges {
    const reset = cursor < this.counters.clearedAt;
    const histories = this.select(tabId);
    const read = <T extends MonitorRecord>(list: (history: TabHistory) => T[]) => {
      const fresh = histories.flatMap(list).filter((record) => reset || record.revision > cursor);
      return this.environment.secrets.mask(fresh.sort((a, b) => a.id - b.id).slice(-limit));
    };
    const dropped = (monitor: 'console' | 'network') => histories.reduce((sum, one) => sum + one.dropped(monitor), 0);
    return {
      cursor: this.counters.revision,
      reset,
      messages: read((history) => history.messages()),
      requests: read((history) => history.requests()),
      dropped: { messages: dropped('console'), requests: dropped('network') },
    };
  }

  /** The stack of a message, or the initiator of a request, in the user's sources. Masked. */
  async stack(id: number): Promise<SourceFrame[]> {
    const record = this.find((history) => history.message(id) ?? history.request(id));
    return record ? this.environment.secrets.mask(await this.resolve(record)) : [];
  }

  /** A request with its bodies and messages. Masked. */
  async requestDetail(id: number): Promise<RequestDetail> {
    return this.environment.secrets.mask(await this.detail(this.request(id)));
  }

  request(id: number): RequestRecord {
    const record = this.find((history) => history.request(id));
    if (record) return record;
    throw new ToolError('E_NOT_FOUND', `There is no request #${id}`, 'It may have been dropped. List them again.');
  }

  async detail(request: RequestRecord): Promise<RequestDetail> {
    const { bodies } = this;
    const [initiator, responseBody] = await Promise.all([
      this.resolve(request),
      bodies.response(request, DETAIL_TIMEOUT_MS),
    ]);
    return {
      request,
      initiator,
      requestBody: bodies.request(request),
      responseBody,
      messages: bodies.messages(request),
    };
  }

  /** A record's stack in the user's sources. What cannot be mapped within `ms` stays at its URL. */
  async resolve(record: MonitorRecord, ms = DETAIL_TIMEOUT_MS): Promise<SourceFrame[]> {
    return (await this.monitor(record.tabId)?.resolve(record, ms)) ?? record.stack.map(unmapped);
  }

  /** Empties one tab's records of a kind, or all tabs'. */
  clear(monitor: MonitorName, tabId?: number): void {
    for (const history of this.select(tabId)) {
      if (monitor === 'network') this.bodies.forget(history.requests());
      history.clear(monitor);
    }
    this.counters.clearedAt = ++this.counters.revision;
    this.changed.emit();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private select(tabId: number | undefined): TabHistory[] {
    return [...this.monitors.values()]
      .map(({ history }) => history)
      .filter((history) => tabId === undefined || history.tabId === tabId);
  }

  private find<T>(look: (history: TabHistory) => T | undefined): T | undefined {
    return this.select(undefined).map(look).find(Boolean);
  }

  private watch(tab: Tab): TabMonitor {
    const known = this.monitors.get(tab.id);
    if (known?.tab === tab) return known;
    const earlier = [...this.monitors.values()].find((monitor) => monitor.tab.targetId === tab.targetId);
    const history = earlier?.history ?? new TabHistory(tab.id, this.counters, () => this.changed.emit());
    if (earlier) {
      this.monitors.delete(history.tabId);
      history.reopenAs(tab.id);
      this.counters.clearedAt = ++this.counters.revision;
    }
    const shared = { bodies: this.bodies, secrets: this.environment.secrets };
    const monitor = new TabMonitor(tab, history, tab.state.sources, shared, earlier);
    this.monitors.set(tab.id, monitor);
    if (this.environment.debugMode()) void tab.state.interceptor.disableCache(this, true);
    tab.session.closed.on(() => this.noteClosed(monitor));
    return monitor;
  }

  private noteClosed(monitor: TabMonitor): void {
    monitor.history.closed = true;
    this.release({ id: `tab ${monitor.tab.id}` });
    // The order of the map says which closed last.
    this.monitors.delete(monitor.tab.id);
    this.monitors.set(monitor.tab.id, monitor);
    const closed = this.select(undefined).filter((history) => history.closed);
    for (const old of closed.slice(0, -CLOSED_TABS_KEPT)) {
      this.bodies.forget(old.requests());
      this.monitors.delete(old.tabId);
    }
    this.changed.emit();
  }
}
