import { ignore } from '../base/errors';
import { clip, truncate } from '../base/text';
import type { EventOf, CdpSession } from '../cdp/session';
import type { Headers, MessageRecord, RequestRecord } from '../protocol/monitor';
import type { PastRequest } from './backfill';
import type { TabHistory } from './history';
import { isApiCall, outcomeOf, round } from '../network/request-fields';

export const MAX_URL_LENGTH = 8000;
const MAX_TRACKED = { finished: 500, live: 5000 };
const SAME_REQUEST_MS = 1000;

/** One hop of a request, while the browser may still say more about it. */
export interface Hop {
  record: RequestRecord;
  session: CdpSession;
  /** On the browser's monotonic clock, in seconds. */
  started: number;
  listed: boolean;
  report?: MessageRecord;
  hiddenStatus?: number;
  /** Which headers are those that really went over the wire, with their cookies. */
  exact: { request?: boolean; response?: boolean };
}

/** What the browser has said under one of its ids. The exact headers come from another process, early or late. */
interface Exchange {
  hops: Hop[];
  earlyRequest?: Headers;
  earlyResponse?: EventOf<'Network.responseReceivedExtraInfo'>;
  mocked?: boolean;
}

/** One tab's requests under the browser's own ids. It puts them into the history, and reports each failure once. */
export class RequestLog {
  /** Called with each error that a request gives rise to. */
  reported: (error: MessageRecord) => void = ignore;
  private readonly exchanges = new Map<string, Exchange>();
  private pruneAt = 2 * MAX_TRACKED.finished;

  constructor(readonly history: TabHistory) {}

  hop(requestId: string): Hop | undefined {
    return this.exchanges.get(requestId)?.hops.at(-1);
  }

  exchange(requestId: string): Exchange {
    let exchange = this.exchanges.get(requestId);
    if (exchange) return exchange;
    if (this.exchanges.size >= this.pruneAt) this.prune();
    this.exchanges.set(requestId, (exchange = { hops: [] }));
    return exchange;
  }

  begin(session: CdpSession, requestId: string, started: number, fields: PastRequest): Hop {
    const record = this.newRecord(fields);
    const hop = { record, session, started, listed: false, exact: {} };
    this.exchange(requestId).hops.push(hop);
    this.save(hop, {});
    return hop;
  }

  end(hop: Hop, timestamp: number, change: Partial<RequestRecord>): void {
    const { timings } = hop.record;
    const durationMs = hop.started ? round(Math.max(0, timestamp - hop.started) * 1000) : undefined;
    if (timings && durationMs) {
      const before = [timings.blocked, timings.dns, timings.connect, timings.send, timings.wait];
      timings.receive = round(Math.max(0, durationMs - before.reduce((sum, ms) => sum + Math.max(0, ms), 0)));
    }
    this.save(hop, { state: 'done', durationMs, ...change });
  }

  change(requestId: string, change: Partial<RequestRecord>): void {
    const hop = this.hop(requestId);
    if (hop) this.save(hop, change);
  }

  save(hop: Hop, change: Partial<RequestRecord>): void {
    const { history } = this;
    const record = Object.assign(hop.record, change);
    const newlyFailed = !record.failed && isFailure(record);
    record.failed ||= newlyFailed;
    // One that was cleared or evicted comes back only to show its failure.
    const isHeld = hop.listed && (newlyFailed || history.request(record.id));
    if (isHeld || (!hop.listed && this.isWanted(record))) {
      hop.listed = true;
      history.saveRequest(record);
    }
    if (record.failed) this.report(hop, newlyFailed);
  }

  /** Ends the requests about which the browser will say no more. */
  abandon(isGone: (hop: Hop) => boolean): void {
    for (const { hops } of this.exchanges.values()) {
      const hop = hops.at(-1);
      if (!hop || hop.record.state === 'done' || !isGone(hop)) continue;
      this.save(hop, { state: 'done', partial: hop.record.state === 'pending' || hop.record.partial });
    }
  }

  /** The tab has a new document, which the browser asked for under this id. */
  notePage(requestId: string): void {
    const { history } = this;
    const hops = this.exchanges.get(requestId)?.hops ?? [];
    history.page++;
    history.pageStart = Math.min(history.mark(), hops[0]?.record.id ?? Infinity);
    for (const part of hops.flatMap(({ record, report }) => (report ? [record, report] : record))) {
      Object.assign(part, { page: history.page, pageUrl: history.url });
      history.touch(part);
    }
    // The browser does not always say what became of the last page's requests.
    this.abandon(
      ({ record }) =>
        record.id < history.pageStart && !record.context?.includes('worker') && record.resourceType !== 'ping',
    );
  }

  /** Adds requests that finished unseen. Their failures are not reported, since the browser replays its own notices. */
  backfill(past: PastRequest[]): void {
    const unmatched = this.history.requests();
    for (const fields of past) {
      const seen = unmatched.findIndex(
        ({ url, time }) => url === fields.url.split('#')[0] && Math.abs(time - fields.time) < SAME_REQUEST_MS,
      );
      if (seen >= 0) unmatched.splice(seen, 1);
      else {
        const record = this.newRecord(fields);
        record.failed = isFailure(record);
        if (this.isWanted(record)) this.history.saveRequest(record);
      }
    }
  }

  record(requestId: string): RequestRecord | undefined {
    return this.hop(requestId)?.record;
  }

  markMocked(requestId: string): void {
    this.exchange(requestId).mocked = true;
  }

  private newRecord(fields: PastRequest): RequestRecord {
    return {
      ...this.history.stamp(),
      state: 'pending',
      failed: false,
      stack: [],
      requestHeaders: {},
      responseHeaders: {},
      requestBytes: 0,
      responseBytes: 0,
      ...fields,
      url: truncate(fields.url, MAX_URL_LENGTH),
    };
  }

  private isWanted({ resourceType, failed, status }: RequestRecord): boolean {
    const { settings } = this.history;
    if (!settings.records('network') || settings.resourceTypes?.includes(resourceType) === false) return false;
    return settings.types.some((type) => type === 'request' || (type === 'failed' ? failed : status !== undefined));
  }

  private report(hop: Hop, isNew: boolean): void {
    const { record } = hop;
    const text = `${record.method} ${clip(record.url, 500)} ${outcomeOf(record)}`.trim();
    if (hop.report && hop.report.text !== text) this.history.updateMessage(hop.report, { text });
    // The browser's own notice of a policy violation names the directive, so it is the one to keep.
    if (!isNew || record.failure === 'blocked: csp') return;
    const isResource = !isApiCall(record) && record.resourceType !== 'document';
    hop.report = this.history.addMessage({
      type: record.failure?.startsWith('CORS') ? 'cors' : isResource ? 'resource' : 'network',
      level: 'error',
      text,
      time: record.time + (record.durationMs ?? 0),
      stack: record.stack,
      context: record.context,
      requestId: record.id,
    });
    if (hop.report?.count === 1) this.reported(hop.report);
  }

  /** Forgets all but the newest finished requests. A lasting socket outlives any number of them. */
  private prune(): void {
    const all = [...this.exchanges];
    const isLive = ({ hops }: Exchange) => (hops.at(-1)?.record.state ?? 'done') !== 'done';
    const finished = all.filter(([, exchange]) => !isLive(exchange)).slice(0, -MAX_TRACKED.finished);
    const live = all.filter(([, exchange]) => isLive(exchange)).slice(0, -MAX_TRACKED.live);
    for (const [requestId] of [...finished, ...live]) this.exchanges.delete(requestId);
    this.pruneAt = this.exchanges.size + MAX_TRACKED.finished;
  }
}

/** A preflight's failure is its request's, and the browser asks for a favicon of its own accord. */
function isFailure({ failure, status = 0, resourceType, url }: RequestRecord): boolean {
  if (!failure && status < 400) return false;
  return resourceType !== 'preflight' && !(resourceType === 'other' && url.endsWith('/favicon.ico'));
}
