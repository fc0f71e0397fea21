import { ToolError } from '../base/errors';
import { Disposables, Emitter } from '../base/events';
import type { Logger } from '../base/log';
import type { Secrets } from '../base/secrets';
import type { BrowserManager } from '../browser/manager';
import type { Caller, TabOwnership } from '../browser/ownership';
import type { Tab } from '../browser/tab';
import type { MessageRecord, MonitorRecord, RequestDetail, RequestRecord, SourceFrame } from '../protocol/monitor';
import { unmapped } from '../sources/code';
import { Sources } from '../sources/sources';
import { Bodies } from './bodies';
import { Counters, TabHistory } from './history';
import { CaptureSettings } from './settings';
import { TabMonitor } from './tab-monitor';
import { placeOf, type CauseView } from './views';

export interface MonitorEnvironment {
  browsers: BrowserManager;
  tabs: TabOwnership;
  secrets: Secrets;
  roots(): string[];
  debugMode(): boolean;
  log: Logger;
}

const MAX_CLOSED_TABS = 5;
const DETAIL_TIMEOUT_MS = 3000;

/** Records what happens in every controlled tab, from its first line until well after it has closed. */
export class Monitors {
  /** Something was recorded, changed or cleared. It fires for every event, so read on a timer. */
  readonly changed = new Emitter();
  readonly bodies = new Bodies();
  readonly sources: Sources;
  readonly counters = new Counters();
  private readonly monitors = new Map<number, TabMonitor>();
  private readonly settings = new Map<string, CaptureSettings>();
  private readonly listeners = new Disposables();

  constructor(readonly environment: MonitorEnvironment) {
    const { browsers, tabs, log } = environment;
    this.sources = new Sources(
      () => environment.roots(),
      () => this.counters.id,
      log,
    );
    this.listeners.add(
      browsers.tabAttached.on((tab) => this.watch(tab)),
      tabs.claimed.on(({ callerId, tab }) => void this.claim(this.settingsOf({ id: callerId }), tab)),
    );
  }

  /** A tab's records, unmasked. */
  history(tabId: number | undefined): TabHistory | undefined {
    return this.monitor(tabId)?.history;
  }

  monitor(tabId: number | undefined): TabMonitor | undefined {
    return tabId === undefined ? undefined : this.monitors.get(tabId);
  }

  /** What is recorded in a caller's tabs. */
  settingsOf({ id }: { id: string }): CaptureSettings {
    const settings = this.settings.get(id) ?? new CaptureSettings();
    this.settings.set(id, settings);
    return settings;
  }

  /** Puts a tab under a caller's settings. */
  async claim(settings: CaptureSettings, tab: Tab): Promise<void> {
    const { history, observers } = this.watch(tab);
    history.settings = settings;
    await observers.apply();
  }

  /** Applies changed settings to the tabs that are under them. */
  async reconfigure(settings: CaptureSettings): Promise<void> {
    const own = [...this.monitors.values()].filter(({ history }) => history.settings === settings && !history.closed);
    await Promise.all(own.map(({ observers }) => observers.apply()));
  }

  /** Resets the settings of a caller that has disconnected. */
  release(caller: Caller): void {
    for (const history of this.select(undefined)) history.clearMarks.release(caller);
    const settings = this.settings.get(caller.id);
    if (!settings) return;
    this.settings.delete(caller.id);
    settings.reset();
    void this.reconfigure(settings);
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

  /** The errors inside an error, each at its own line. */
  async causes(record: MessageRecord, ms = DETAIL_TIMEOUT_MS): Promise<CauseView[] | undefined> {
    const views = record.causes?.map(async ({ label, depth, text, stack }) => {
      const place = placeOf(await this.resolve({ ...record, text, stack }, ms), 'code');
      return {
        label,
        depth: depth || undefined,
        message: this.environment.secrets.maskText(text),
        ...place,
        callers: undefined,
      };
    });
    return views && Promise.all(views);
  }

  /** A record's stack in the user's sources. What cannot be mapped within `ms` stays at its URL. */
  async resolve(record: MonitorRecord | MessageRecord, ms = DETAIL_TIMEOUT_MS): Promise<SourceFrame[]> {
    return (await this.monitor(record.tabId)?.resolve(record, ms)) ?? record.stack.map(unmapped);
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
    // The order of the map says which closed last.
    this.monitors.delete(monitor.tab.id);
    this.monitors.set(monitor.tab.id, monitor);
    const closed = this.select(undefined).filter((history) => history.closed);
    for (const old of closed.slice(0, -MAX_CLOSED_TABS)) {
      this.bodies.forget(old.requests());
      this.monitors.delete(old.tabId);
    }
    this.changed.emit();
  }
}
