import { within } from '../base/async';
import { ignore } from '../base/errors';
import type { Secrets } from '../base/secrets';
import type { Tab } from '../browser/tab';
import { isApiCall } from '../network/request-fields';
import type { MessageRecord, MonitorRecord, SourceFrame, StackFrame } from '../protocol/monitor';
import { isLibrary, isLoadable, isLocal } from '../sources/names';
import type { TabSources } from '../sources/tab-sources';
import { AddressSearch } from './address-search';
import { pastRequests } from './backfill';
import type { Bodies } from './bodies';
import { recordBuildErrors } from './build-records';
import { withComponentFrame } from './component-frames';
import { ConsoleCapture } from './console-capture';
import { CookieCapture } from './cookie-capture';
import { isDevToolRequest } from './framework-text';
import type { TabHistory } from './history';
import { watchIssues } from './issues';
import { NetworkCapture, contextOf } from './network-capture';
import { Observers } from './observers';
import { RateLimiter } from '../base/rate-limiter';
import { ReplayCursor } from './replay';
import { RequestLog } from './request-log';

const MAX_CURSORS = 500;

/** Records one tab. When its page is attached again, a new monitor carries on from the `earlier` one. */
export class TabMonitor {
  readonly observers: Observers;
  private readonly requests: RequestLog;
  private readonly cursors: Map<string, Record<'runtime' | 'log', ReplayCursor>>;
  private readonly resolved: WeakMap<StackFrame[], SourceFrame[]>;
  private readonly earlierSources: { until: number; sources: TabSources } | undefined;
  private readonly addresses = new AddressSearch();
  private readonly earlyMapping = new RateLimiter(50);

  constructor(
    readonly tab: Tab,
    readonly history: TabHistory,
    private readonly sources: TabSources,
    shared: { bodies: Bodies; secrets: Secrets },
    earlier?: TabMonitor,
  ) {
    const recorded = (record: MessageRecord) => this.mapEarly(record);
    const requests = (this.requests = earlier?.requests ?? new RequestLog(history));
    const tracker = tab.state.requests;
    if (earlier) tracker.inherit(earlier.tab.state.requests);
    const network = new NetworkCapture(
      tracker,
      requests,
      shared.bodies,
      shared.secrets,
      () => tab.frames.main.pending !== undefined,
    );
    new CookieCapture(tracker, requests);
    requests.reported = recorded;
    this.cursors = earlier?.cursors ?? new Map();
    this.resolved = earlier?.resolved ?? new WeakMap();
    this.earlierSources = earlier && { until: history.lastId, sources: earlier.sources };
    this.observers = new Observers(tab, history);
    history.url = tab.url;

    const sink = { history, recorded, requestId: (id: string) => requests.entry(tracker.lastHop(id))?.record.id };
    tab.eachTarget((target) => {
      const context = contextOf(target);
      network.watch(target);
      new ConsoleCapture(target.session, context, sink, this.cursorsOf(target.targetId));
      if (!context?.includes('worker'))
        watchIssues(target.session, !earlier, (issue) => history.addMessage({ ...issue, context }));
    });
    recordBuildErrors(tab.state.build, history, recorded);
    tab.state.interceptor.answered.on((requestId) => tracker.markMocked(requestId));
    tab.frames.navigated.on(({ frame, newDocument }) => {
      if (frame.parent) return;
      history.url = frame.url;
      if (!newDocument) return;
      // A document's request has its loader's id.
      requests.startPage(tracker.hops(frame.document.loaderId));
      tracker.abandon((hop) => requests.isFromEarlierPage(hop));
    });
    tab.session.on('Inspector.targetCrashed', () => {
      history.addMessage({ type: 'crash', level: 'error', text: 'The page crashed', time: Date.now(), stack: [] });
      tracker.abandon(() => true);
    });
    if (isLoadable(tab.url) && !tab.opener) {
      // Asked only once Network is on, so that no request falls between the two.
      void Promise.resolve()
        .then(async () => requests.backfill(await pastRequests(tab.session)))
        .catch(ignore);
    }
  }

  /** A record's stack in the user's sources. What cannot be mapped within `ms` stays at its URL. */
  async resolve(record: MonitorRecord | MessageRecord, ms: number): Promise<SourceFrame[]> {
    const { id, stack } = record;
    const known = this.resolved.get(stack);
    if (known || !stack[0]) return known ?? [];
    const sources = this.earlierSources && id <= this.earlierSources.until ? this.earlierSources.sources : this.sources;
    const deadline = performance.now() + ms;
    const isBuild = 'type' in record && record.type === 'build';
    const { frames: all, complete } = isBuild
      ? await sources.written(stack[0], ms)
      : await sources.resolve(stack, { moment: id, ms });
    // An element's owners matter only when none of the user's code was running.
    const called = all.filter((_, at) => !stack[at]?.owner);
    const mapped = called.some((frame) => !frame.library) ? called : all;
    const frames = complete
      ? await within(deadline - performance.now(), this.withUsersFrame(record, mapped, sources))
      : undefined;
    if (frames) this.resolved.set(stack, frames);
    return frames ?? mapped;
  }

  /** Puts the user's line first where a stack lacks it, and something else tells which it is. */
  private async withUsersFrame(record: MonitorRecord | MessageRecord, frames: SourceFrame[], sources: TabSources) {
    const message = 'level' in record ? record : undefined;
    const request = this.history.request(message ? (message.requestId ?? 0) : record.id);
    if (!request) {
      const isWarning = message?.level === 'error' || message?.level === 'warn';
      return isWarning ? withComponentFrame(message.text, frames, sources, record.id) : frames;
    }
    const lacksCaller = isApiCall(request) && !isDevToolRequest(request) && frames.every((frame) => frame.library);
    if (!lacksCaller || !isLocal(request.pageUrl)) return frames;
    // A production build shows only now that it calls through a library.
    this.tab.state.asyncStacks.enable();
    const found = await this.addresses.frameOf(request, sources);
    return found ? [found, ...frames] : frames;
  }

  /** The next build replaces a local source map, so what may be asked about later is read while it still fits. */
  private mapEarly(record: MessageRecord): void {
    const [top] = record.stack;
    if (!top || !isLocal(this.history.url)) return;
    if (record.level === 'error') {
      if (this.earlyMapping.take()) this.resolve(record, 30_000).catch(ignore);
    } else if (!isLibrary(top.url) && this.earlyMapping.take()) {
      void this.sources.code(top.url, { moment: record.id, scriptId: top.scriptId });
    }
  }

  private cursorsOf(targetId: string) {
    const cursors = this.cursors.get(targetId) ?? { runtime: new ReplayCursor(), log: new ReplayCursor() };
    this.cursors.set(targetId, cursors);
    const [, oldestChild] = this.cursors.keys();
    if (this.cursors.size > MAX_CURSORS && oldestChild) this.cursors.delete(oldestChild);
    return cursors;
  }
}
