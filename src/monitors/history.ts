import { within } from '../base/async';
import { BoundedBuffer } from '../base/bounded-buffer';
import type { Caller } from '../browser/ownership';
import type {
  MessageRecord,
  MonitorRecord,
  Observation,
  ObservationRecord,
  RequestRecord,
  StackFrame,
} from '../protocol/monitor';
import { isLibrary } from '../sources/names';
import { ClearMarks } from './clear-marks';
import { Runs, displayBytes } from './runs';
import { CaptureSettings, type MonitorName } from './settings';

const MB = 1024 * 1024;
const PREVIEW_TIMEOUT_MS = 500;
const RECORD_BYTES = 300;
/** With more runs than this, an agent's list has each message once, with its whole count. */
const MAX_LISTED_RUNS = 20;

export type NewMessage = Pick<
  MessageRecord,
  'type' | 'level' | 'text' | 'time' | 'stack' | 'context' | 'requestId' | 'depth' | 'causes' | 'display'
>;

/** Numbers records and their changes, across all tabs. */
export class Counters {
  id = 0;
  revision = 0;
  /** The id of the newest line of any server. */
  serverId = 0;
}

const stackBytes = (stack: StackFrame[]) => stack.reduce((sum, frame) => sum + 120 + frame.url.length, 0);
const byId = (a: MonitorRecord, b: MonitorRecord) => a.id - b.id;
export const reportsRequest = ({ type }: Pick<MessageRecord, 'type'>) =>
  type === 'network' || type === 'resource' || type === 'cors';

function requestBytes({ url, stack, requestHeaders, responseHeaders }: RequestRecord): number {
  let bytes = 3 * RECORD_BYTES + url.length + stackBytes(stack);
  for (const headers of [requestHeaders, responseHeaders]) {
    for (const name in headers) bytes += 60 + (headers[name]?.length ?? 0);
  }
  return bytes;
}

function after<T extends MonitorRecord>(id: number, ...buffers: BoundedBuffer<T>[]): T[] {
  const parts = buffers.filter((buffer) => buffer.size).map((buffer) => buffer.all());
  const all = ([] as T[]).concat(...parts);
  return (id ? all.filter((record) => record.id > id) : all).sort(byId);
}

/** What one tab has recorded. Each kind has a buffer of its own, so that a flood of one never evicts another. */
export class TabHistory {
  url = 'about:blank';
  closed = false;
  settings = new CaptureSettings();
  /** Records after this id belong to the page that is loaded now. */
  pageStart = 0;
  /** How many pages the tab has loaded. */
  page = 0;
  /** The latest page loads, each with the id of the last record before it. */
  loads: { after: number; url: string }[] = [];
  /** Logged objects that are still being read. */
  readonly previews = new Set<Promise<unknown>>();
  /** Other details that are on their way, such as the status of a response that CORS hid. */
  private readonly completions = new Set<Promise<unknown>>();
  /** The id of its newest record. */
  lastId = 0;
  readonly clearMarks = new ClearMarks();
  private readonly logs = new BoundedBuffer<MessageRecord>({ count: 5000, bytes: 6 * MB });
  private readonly loggedErrors = new BoundedBuffer<MessageRecord>({ count: 1000, bytes: 3 * MB });
  private readonly thrown = new BoundedBuffer<MessageRecord>({ count: 1000, bytes: 3 * MB });
  private readonly failures = new BoundedBuffer<MessageRecord>({ count: 1000, bytes: 3 * MB });
  private readonly goodRequests = new BoundedBuffer<RequestRecord>({ count: 3000, bytes: 12 * MB });
  private readonly failedRequests = new BoundedBuffer<RequestRecord>({ count: 1000, bytes: 4 * MB });
  private readonly observed = {
    performance: new BoundedBuffer<ObservationRecord>({ count: 1000, bytes: MB }),
    resources: new BoundedBuffer<ObservationRecord>({ count: 2000, bytes: 2 * MB }),
    elements: new BoundedBuffer<ObservationRecord>({ count: 2000, bytes: 2 * MB }),
  };
  /** Recent errors, whose `count` a repeat increments. */
  private readonly repeatable = new Map<string, MessageRecord>();
  private lastLog: { key: string; record: MessageRecord } | undefined;
  private readonly runs = new Runs(
    () => this.stamp().id,
    () => ++this.counters.revision,
  );

  constructor(
    public tabId: number,
    private readonly counters: Counters,
    private readonly announce: () => void,
  ) {}

  /** The fields that every new record starts with. */
  stamp(): Pick<MonitorRecord, 'id' | 'revision' | 'tabId' | 'page' | 'pageUrl'> {
    this.lastId = ++this.counters.id;
    return { id: this.lastId, revision: 0, tabId: this.tabId, page: this.page, pageUrl: this.url };
  }

  /** The newest id. Whatever happens from now on gets a greater one, even a repeat. */
  mark(): number {
    this.repeatable.clear();
    this.lastLog = undefined;
    return this.lastId;
  }

  /** Records a message, or increments the `count` of an equal one. `distinct` is for text that may yet change. */
  addMessage(message: NewMessage, distinct = false): MessageRecord | undefined {
    const isError = message.level === 'error';
    const { settings } = this;
    const wanted = (isError && settings.records('errors')) || (settings.records('console') && !reportsRequest(message));
    // The page is not at fault when our interception of file choosers rejects its picker.
    if (!wanted || (isError && message.text.includes('Page.setInterceptFileChooserDialog'))) return undefined;
    const { url, line, column } = message.stack.find((frame) => !isLibrary(frame.url)) ?? message.stack[0] ?? {};
    const key = `${message.type} ${message.level} ${message.context} ${message.depth} ${url}:${line}:${column} ${message.text}`;
    const equal = isError ? this.repeatable.get(key) : this.lastLog?.key === key ? this.lastLog.record : undefined;
    if (equal && !distinct && this.bufferOf(equal).get(equal.id)) {
      this.runs.repeat(equal, message, this.counters.serverId > this.runs.newestId);
      this.touch(equal);
      return equal;
    }
    // Every field by name, so that all records share one shape and stay small.
    const { id, revision, tabId, page, pageUrl } = this.stamp();
    const { type, level, text, time, stack, context, requestId, depth, display } = message;
    const record = {
      id,
      revision,
      tabId,
      page,
      pageUrl,
      type,
      level,
      text,
      time,
      stack,
      context,
      requestId,
      depth,
      causes: undefined,
      display,
      count: 1,
    };
    if (this.repeatable.size >= 200) this.repeatable.clear();
    if (isError && !distinct) this.repeatable.set(key, record);
    this.lastLog = isError || distinct ? undefined : { key, record };
    this.runs.start(record);
    this.saveMessage(record);
    return record;
  }

  updateMessage(record: MessageRecord, change: Partial<NewMessage>): void {
    if (!this.bufferOf(record).get(record.id)) return;
    this.saveMessage(Object.assign(record, change));
    this.runs.touch(record);
  }

  /** The id of the run of repeats that the newest message is in. */
  get lastRunId(): number {
    return this.runs.newestId;
  }

  removeMessage(record: MessageRecord, runId: number): void {
    this.runs.withdraw(record, runId);
    if (record.count <= 0) this.bufferOf(record).delete(record.id);
    this.touch(record);
  }

  addObservation(seen: Observation): void {
    if (!this.settings.records(seen.monitor)) return;
    const bytes = RECORD_BYTES + 2 * ((seen.target?.length ?? 0) + (seen.detail?.length ?? 0));
    this.observed[seen.monitor].put({ ...seen, ...this.stamp(), stack: [] }, bytes);
  }

  observations(monitor: Observation['monitor'], since = 0): ObservationRecord[] {
    return after(since, this.observed[monitor]);
  }

  /** Has results wait a moment for a detail of a record. The promise must settle, and not reject. */
  completeWith(detail: Promise<unknown>): void {
    const pending = detail.finally(() => this.completions.delete(pending));
    this.completions.add(pending);
  }

  /** Waits a moment for logged objects to be read, and for other late details. One detail may lead to another. */
  async previewed(): Promise<void> {
    const end = performance.now() + PREVIEW_TIMEOUT_MS;
    for (let round = 0; round < 2 && (this.completions.size || (this.previews.size && !round)); round++)
      await within(end - performance.now(), Promise.all([...this.previews, ...this.completions]));
  }

  /** The page was attached again, under a new tab id. */
  reopenAs(tabId: number): void {
    Object.assign(this, { tabId, closed: false });
    const observed = Object.values(this.observed).flatMap((buffer) => buffer.all());
    for (const record of [...this.messages(), ...this.requests(), ...observed]) record.tabId = tabId;
  }

  /** Adds a request, or notes that it has changed. */
  saveRequest(record: RequestRecord): void {
    if (record.failed) this.goodRequests.delete(record.id);
    (record.failed ? this.failedRequests : this.goodRequests).put(record, requestBytes(record));
    this.touch(record);
  }

  touch(record: MonitorRecord): void {
    record.revision = ++this.counters.revision;
    this.announce();
  }

  /** What a console shows: everything but the failed requests. */
  console(since = 0): MessageRecord[] {
    return after(since, this.logs, this.loggedErrors, this.thrown);
  }

  /** As `console`, with a repeat that came after other messages in its own place, while that keeps the list short. */
  consoleInOrder(since = 0): MessageRecord[] {
    const records = this.console(since);
    if (!this.runs.size) return records;
    const listed = new Set(records);
    const runs = this.runs.list(records, (_run, of) => listed.has(of)).filter(({ count }) => count > 0);
    const total = (list: MessageRecord[]) => list.reduce((sum, { count }) => sum + count, 0);
    // The totals differ once a run has been evicted.
    return runs.length <= records.length + MAX_LISTED_RUNS && total(runs) === total(records) ? runs : records;
  }

  /** Every run of repeats that has changed since a revision, in order. A withdrawn one has a count of 0. */
  timeline(revision: number): MessageRecord[] {
    const isFresh = (run: { revision: number }) => run.revision > revision;
    const buffers = [this.logs, this.loggedErrors, this.thrown, this.failures];
    return this.runs.list(
      buffers.flatMap((buffer) => buffer.all().filter(isFresh)),
      isFresh,
    );
  }

  errors(since = 0): MessageRecord[] {
    return after(since, this.loggedErrors, this.thrown, this.failures);
  }

  messages(since = 0): MessageRecord[] {
    return after(since, this.logs, this.loggedErrors, this.thrown, this.failures);
  }

  requests(since = 0): RequestRecord[] {
    return after(since, this.goodRequests, this.failedRequests);
  }

  message(id: number): MessageRecord | undefined {
    const record = this.logs.get(id) ?? this.loggedErrors.get(id) ?? this.thrown.get(id) ?? this.failures.get(id);
    return record ?? this.runs.get(id);
  }

  request(id: number): RequestRecord | undefined {
    return this.goodRequests.get(id) ?? this.failedRequests.get(id);
  }

  /** With a caller, only since it cleared that list. */
  dropped(monitor: MonitorName, caller?: Caller): number {
    const marks = Object.values(caller ? this.clearMarks.of(caller) : {});
    const cleared = (buffer: object) => Math.max(0, ...marks.map(({ recorded }) => recorded.get(buffer) ?? 0));
    return this.buffersOf(monitor).reduce((sum, buffer) => sum + Math.max(0, buffer.dropped - cleared(buffer)), 0);
  }

  /** With a caller, only what it has not cleared. */
  size(monitor: MonitorName, caller?: Caller): number {
    const buffers: Pick<BoundedBuffer<MonitorRecord>, 'size' | 'all'>[] = this.buffersOf(monitor);
    if (!caller || !this.clearMarks.has(caller)) return buffers.reduce((sum, buffer) => sum + buffer.size, 0);
    return buffers.flatMap((buffer) => buffer.all()).filter(this.clearMarks.visibleTo(caller)).length;
  }

  /** Empties a list for one caller, and returns how many entries it had. */
  clear(monitor: MonitorName, caller: Caller): number {
    const cleared = this.size(monitor, caller);
    const recorded = new Map(this.buffersOf(monitor).map((buffer) => [buffer, buffer.dropped + buffer.size]));
    this.clearMarks.set(caller, monitor, { id: this.mark(), revision: this.counters.revision, recorded });
    return cleared;
  }

  private buffersOf(monitor: MonitorName) {
    if (monitor === 'network') return [this.goodRequests, this.failedRequests];
    if (monitor !== 'console' && monitor !== 'errors') return [this.observed[monitor]];
    return [monitor === 'console' ? this.logs : this.failures, this.loggedErrors, this.thrown];
  }

  private bufferOf(record: MessageRecord): BoundedBuffer<MessageRecord> {
    if (record.level !== 'error') return this.logs;
    if (reportsRequest(record)) return this.failures;
    return record.type === 'console' || record.type === 'browser' ? this.loggedErrors : this.thrown;
  }

  private saveMessage(record: MessageRecord): void {
    const parts = [record, ...(record.causes ?? [])];
    const bytes = parts.reduce((sum, { text, stack }) => sum + RECORD_BYTES + 2 * text.length + stackBytes(stack), 0);
    this.bufferOf(record).put(record, bytes + displayBytes(record.display));
    this.touch(record);
  }
}
