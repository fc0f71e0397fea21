import { ToolError } from '../base/errors';
import { Disposables, Emitter } from '../base/events';
import type { Logger } from '../base/log';
import type { Secrets } from '../base/secrets';
import type { BrowserManager } from '../browser/manager';
import type { TabOwnership } from '../browser/ownership';
import type { Tab, TabTarget } from '../browser/tab';
import type { MonitorChanges, MonitorRecord, RequestDetail, RequestRecord, SourceFrame } from '../protocol/monitor';
import { unmapped } from '../sources/sources';
import { Bodies } from './bodies';
import { ConsoleCapture } from './console-capture';
import { Counters, TabHistory } from './history';
import { NetworkCapture } from './network-capture';
import { ReplayMark } from './replay';

export interface MonitorEnvironment {
  browsers: BrowserManager;
  tabs: TabOwnership;
  secrets: Secrets;
  roots(): string[];
  debugMode(): boolean;
  log: Logger;
}

const CLOSED_TABS_KEPT = 5;
const PATIENCE_MS = 3000;

function contextOf({ type, url }: TabTarget): string | undefined {
  if (type === 'page') return undefined;
  const name =
    type === 'iframe' ? (URL.canParse(url) ? new URL(url).host : '') : /[^/?#]*(?=$|[?#])/.exec(url.slice(0, 500))?.[0];
  return `${type === 'iframe' ? 'frame' : type.replace('_', ' ')} ${name ?? ''}`.trim();
}

/** Records what happens in every controlled tab, from its first line until well after it has closed. */
export class Monitors {
  /** Something was recorded, changed or cleared. It fires for every event, so read on a timer. */
  readonly changed = new Emitter();
  readonly bodies = new Bodies();
  private readonly histories = new Map<number, TabHistory>();
  private readonly counters = new Counters();
  private readonly listeners = new Disposables();
  private clearedAt = 0;

  constructor(readonly environment: MonitorEnvironment) {
    this.listeners.add(environment.browsers.tabAttached.on((tab) => this.watch(tab)));
  }

  /** A tab's records, unmasked. */
  history(tabId: number | undefined): TabHistory | undefined {
    return tabId === undefined ? undefined : this.histories.get(tabId);
  }

  /** The tabs that have a history. */
  tabs(): { tabId: number; url: string; closed: boolean }[] {
    const { secrets } = this.environment;
    return [...this.histories.values()].map(({ tabId, url, closed }) => ({
      tabId,
      url: secrets.maskText(url),
      closed,
    }));
  }

  /** Masked copies of what is new or changed, in one tab or in all. Start with cursor 0. `limit` keeps the newest of each kind. */
  changes(cursor: number, { tabId, limit = Infinity }: { tabId?: number; limit?: number } = {}): MonitorChanges {
    const reset = cursor < this.clearedAt;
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
    const [initiator, responseBody] = await Promise.all([this.resolve(request), bodies.response(request, PATIENCE_MS)]);
    return {
      request,
      initiator,
      requestBody: bodies.request(request),
      responseBody,
      messages: bodies.messages(request),
    };
  }

  /** A record's stack in the user's sources. What cannot be mapped within `ms` stays at its URL. */
  resolve(record: MonitorRecord, _ms = PATIENCE_MS): Promise<SourceFrame[]> {
    return Promise.resolve(record.stack.map(unmapped));
  }

  /** Empties one tab's records of a kind, or all tabs'. */
  clear(monitor: 'console' | 'errors' | 'network', tabId?: number): void {
    for (const history of this.select(tabId)) {
      if (monitor === 'network') this.bodies.forget(history.requests());
      history.clear(monitor);
    }
    this.clearedAt = ++this.counters.revision;
    this.changed.emit();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private select(tabId: number | undefined): TabHistory[] {
    return [...this.histories.values()].filter((history) => tabId === undefined || history.tabId === tabId);
  }

  private find<T>(look: (history: TabHistory) => T | undefined): T | undefined {
    return this.select(undefined).map(look).find(Boolean);
  }

  private watch(tab: Tab): void {
    const history = new TabHistory(tab.id, this.counters, () => this.changed.emit());
    this.histories.set(tab.id, history);
    history.url = tab.url;
    const network = new NetworkCapture(history, this.bodies, () => {});
    const sink = { history, requestId: (id: string) => network.record(id)?.id, recorded: () => {} };
    tab.eachTarget((target) => {
      const context = contextOf(target);
      network.watch(target.session, context);
      new ConsoleCapture(target.session, context, sink, { runtime: new ReplayMark(), log: new ReplayMark() });
    });
    tab.frames.navigated.on(({ frame, newDocument }) => {
      if (frame.parent) return;
      history.url = frame.url;
      if (newDocument)
        history.pageStart = Math.min(history.mark(), network.firstId(frame.document.loaderId) ?? Infinity);
    });
    tab.session.closed.on(() => {
      history.closed = true;
      const closed = this.select(undefined).filter((other) => other.closed && other !== history);
      for (const old of closed.slice(0, 1 - CLOSED_TABS_KEPT)) {
        this.bodies.forget(old.requests());
        this.histories.delete(old.tabId);
      }
      this.changed.emit();
    });
  }
}
