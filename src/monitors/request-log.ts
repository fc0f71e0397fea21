import { ignore } from '../base/errors';
import { clip, truncate } from '../base/text';
import type { Hop } from '../network/request-tracker';
import type { MessageRecord, RequestRecord } from '../protocol/monitor';
import type { PastRequest } from './backfill';
import type { TabHistory } from './history';
import { isApiCall, outcomeOf, round } from '../network/request-fields';

export const MAX_URL_LENGTH = 8000;
const MAX_PAGE_LOADS = 100;
const SAME_REQUEST_MS = 1000;

/** The record of one hop, and what is needed to keep it up to date. */
export interface LogEntry {
  record: RequestRecord;
  /** On the browser's monotonic clock, in seconds. */
  started: number;
  /** Set when the response was complete before the browser said so. */
  endedAt?: number;
  /** It has been added to the history. */
  listed: boolean;
  /** It started while its page was being replaced, as from a `pagehide` listener. */
  whileLeaving?: boolean;
  /** It has a body that the browser has yet to be asked for. */
  bodyUnread?: boolean;
  /** The error message for its failure. */
  report?: MessageRecord;
}

/** Puts one tab's requests into its history, as far as the settings want them, and reports each failure once. */
export class RequestLog {
  /** Called with each error that a request gives rise to. */
  reported: (error: MessageRecord) => void = ignore;
  /** An entry lives as long as the tracker keeps its hop. */
  private readonly entries = new WeakMap<Hop, LogEntry>();

  constructor(readonly history: TabHistory) {}

  entry(hop: Hop | undefined): LogEntry | undefined {
    return hop && this.entries.get(hop);
  }

  begin(hop: Hop, started: number, fields: PastRequest): LogEntry {
    const entry = { record: this.newRecord(fields), started, listed: false };
    this.entries.set(hop, entry);
    this.save(entry, {});
    return entry;
  }

  end(entry: LogEntry, timestamp: number, change: Partial<RequestRecord>): void {
    const { timings } = entry.record;
    const durationMs = entry.started
      ? round(Math.max(0, (entry.endedAt ?? timestamp) - entry.started) * 1000)
      : undefined;
    if (timings && durationMs) {
      const before = [timings.blocked, timings.dns, timings.connect, timings.send, timings.wait];
      timings.receive = round(Math.max(0, durationMs - before.reduce((sum, ms) => sum + Math.max(0, ms), 0)));
    }
    this.save(entry, { state: 'done', durationMs, ...change });
  }

  save(entry: LogEntry, change: Partial<RequestRecord>): void {
    const { history } = this;
    const record = Object.assign(entry.record, change);
    const newlyFailed = !record.failed && isFailure(record);
    record.failed ||= newlyFailed;
    // One that was evicted comes back only to show its failure.
    const isInHistory = entry.listed && (newlyFailed || history.request(record.id));
    if (isInHistory || (!entry.listed && this.isWanted(record))) {
      entry.listed = true;
      history.saveRequest(record);
    }
    if (record.failed) this.report(entry, newlyFailed);
  }

  /** Starts a new page in the history. `documentHops` loaded its document, and so move to that page. */
  startPage(documentHops: readonly Hop[]): void {
    const { history } = this;
    const entries = documentHops.flatMap((hop) => this.entry(hop) ?? []);
    history.page++;
    history.pageStart = Math.min(history.mark(), entries[0]?.record.id ?? Infinity);
    // The request for the document is the page's first record.
    const after = history.pageStart - (entries[0]?.record.id === history.pageStart ? 1 : 0);
    if (history.url !== 'about:blank')
      history.loads = [...history.loads, { after, url: truncate(history.url, MAX_URL_LENGTH) }].slice(-MAX_PAGE_LOADS);
    for (const part of entries.flatMap(({ record, report }) => (report ? [record, report] : record))) {
      Object.assign(part, { page: history.page, pageUrl: history.url });
      history.touch(part);
    }
  }

  /** Whether a request ended with an earlier page. Those of workers, and beacons, outlive their page. */
  isFromEarlierPage(hop: Hop): boolean {
    const record = this.entry(hop)?.record;
    if (!record) return false;
    return record.id < this.history.pageStart && !record.context?.includes('worker') && record.resourceType !== 'ping';
  }

  /** Adds requests from before the tab was attached. Chrome replays its notices of failures, so none is reported. */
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

  private report(entry: LogEntry, isNew: boolean): void {
    const { record } = entry;
    const text = `${record.method} ${clip(record.url, 500)} ${outcomeOf(record)}`.trim();
    if (entry.report && entry.report.text !== text) this.history.updateMessage(entry.report, { text });
    // The browser's own notice of a policy violation names the directive, so it is the one to keep.
    if (!isNew || record.failure === 'blocked: csp') return;
    const isResource = !isApiCall(record) && record.resourceType !== 'document';
    entry.report = this.history.addMessage({
      type: record.failure?.startsWith('CORS') ? 'cors' : isResource ? 'resource' : 'network',
      level: 'error',
      text,
      time: record.time + (record.durationMs ?? 0),
      stack: record.stack,
      context: record.context,
      requestId: record.id,
    });
    if (entry.report?.count === 1) this.reported(entry.report);
  }
}

/** A failed CORS preflight is reported with its request, and a favicon is requested by the browser, not the page. */
function isFailure({ failure, status = 0, resourceType, url }: RequestRecord): boolean {
  if (!failure && status < 400) return false;
  return resourceType !== 'preflight' && !(resourceType === 'other' && url.endsWith('/favicon.ico'));
}
