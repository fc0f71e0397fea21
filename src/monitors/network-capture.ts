import type { Protocol } from 'devtools-protocol';
import { deferred, within, type Deferred } from '../base/async';
import type { Secrets } from '../base/secrets';
import { truncate } from '../base/text';
import { MAX_REQUEST_BODY_SIZE } from '../browser/network-limits';
import type { TabTarget } from '../browser/tab';
import type { CdpSession, EventOf } from '../cdp/session';
import { learnFromHeaders } from '../network/learn-secrets';
import { headersOf, inlineBody, isApiCall, responseFields, round } from '../network/request-fields';
import type { Hop, RequestTracker } from '../network/request-tracker';
import type { Headers, RequestRecord, StreamMessage } from '../protocol/monitor';
import { initiatorStack } from '../sources/stack';
import type { Bodies } from './bodies';
import { failureReason, hidesResponse } from './failures';
import { watchMockedSockets } from './mocked-sockets';
import { MAX_URL_LENGTH, type LogEntry, type RequestLog } from './request-log';
import { watchStreams } from './streams';
import { UnreadResponses } from './unread-responses';

const MAX_STREAM_MESSAGE_LENGTH = 16_000;
const MAX_PREFETCHED_BODY_SIZE = 1024 * 1024;
const EXTRA_INFO_TIMEOUT_MS = 400;
const LOAD_EVENTS: Record<string, keyof RequestRecord> = { DOMContentLoaded: 'domContentLoadedMs', load: 'loadMs' };
const BROWSER_URL = /^chrome[\w-]*:/;

/** How records name a frame or a worker. The page itself has no name. */
export function contextOf({ type, url }: TabTarget): string | undefined {
  if (type === 'page') return undefined;
  if (type === 'iframe') return 'frame';
  const name = URL.canParse(url) ? new URL(url).pathname.split('/').at(-1)?.slice(0, 60) : '';
  return `${type.replace('_', ' ')} ${name}`.trim();
}

/** A page that is being left reports its last requests as cancelled, although the browser goes on to deliver them. */
function deliveryOf({ record, whileLeaving }: LogEntry, hop: Hop): Partial<RequestRecord> {
  const wentOut = record.resourceType === 'ping' || (whileLeaving && isApiCall(record) && hop.requestExtra);
  if (!wentOut || !(record.cancelled ?? record.sent)) return {};
  return { cancelled: undefined, sent: true, status: hop.responseExtra?.statusCode };
}

const wasRevalidated = ({ status }: RequestRecord, { responseExtra }: Hop) =>
  (status === 200 && responseExtra?.statusCode === 304) || undefined;

/** Records the requests that a tab's tracker reports, with their headers, bodies and stream messages. */
export class NetworkCapture {
  private readonly awaitingExtraInfo = new WeakMap<Hop, Deferred<void>>();

  constructor(
    private readonly tracker: RequestTracker,
    private readonly log: RequestLog,
    private readonly bodies: Bodies,
    private readonly secrets: Secrets,
    /** Whether the page is being replaced. */
    private readonly isLeaving: () => boolean,
  ) {
    tracker.requested.on(({ hop, target, event }) => this.onRequest(hop, target, event));
    tracker.responded.on(({ hop, target, event }) => this.onResponse(hop, target, event));
    tracker.redirected.on(({ hop, response, url, timestamp }) =>
      this.withEntry(hop, (entry) => {
        this.setResponse(entry, hop, response);
        log.end(entry, timestamp, {
          redirectUrl: truncate(url, MAX_URL_LENGTH),
          transferBytes: response.encodedDataLength,
        });
      }),
    );
    tracker.extraInfoChanged.on((hop) => this.withEntry(hop, (entry) => this.onExtraInfo(entry, hop)));
    tracker.servedFromCache.on((hop) => this.withEntry(hop, (entry) => log.save(entry, { servedBy: 'cache' })));
    tracker.dataReceived.on(({ hop, bytes }) => this.withEntry(hop, ({ record }) => (record.responseBytes += bytes)));
    tracker.finished.on(({ hop, session, event }) =>
      this.withEntry(hop, (entry) => this.onFinished(entry, hop, session, event)),
    );
    tracker.failed.on(({ hop, event }) => this.withEntry(hop, (entry) => this.onFailed(entry, hop, event)));
    tracker.abandoned.on((hop) =>
      this.withEntry(hop, (entry) =>
        log.save(entry, { state: 'done', partial: entry.record.state === 'pending' || entry.record.partial }),
      ),
    );
    this.recordSockets();
    new UnreadResponses(tracker, log, bodies);
  }

  /** Reads a target's stream messages, and when its documents finish loading. */
  watch(target: TabTarget): void {
    const { session } = target;
    watchMockedSockets(session, this.log, contextOf(target), (entry, message) => this.onMessage(entry, message));
    session.on('Page.lifecycleEvent', ({ name, loaderId, timestamp }) => {
      const field = LOAD_EVENTS[name];
      if (!field) return;
      // A document's request has its loader's id.
      this.withEntry(this.tracker.lastHop(loaderId), (entry) =>
        this.log.save(entry, { [field]: round((timestamp - entry.started) * 1000) }),
      );
    });
    watchStreams(session, ({ requestId, timestamp }, message) =>
      this.withEntry(this.tracker.lastHop(requestId), (entry) => {
        // Events arrive in bunches, so only the browser's clock tells when each message came.
        const time = entry.started ? Math.round(entry.record.time + (timestamp - entry.started) * 1000) : undefined;
        this.onMessage(entry, message, time);
      }),
    );
  }

  private withEntry(hop: Hop | undefined, use: (entry: LogEntry) => void): void {
    const entry = this.log.entry(hop);
    if (entry) use(entry);
  }

  private recordSockets(): void {
    const { tracker, log } = this;
    tracker.socketCreated.on(({ hop, target, event: { url, initiator } }) => {
      const fields = { method: 'GET', url, resourceType: 'websocket', time: Date.now(), context: contextOf(target) };
      log.begin(hop, 0, { ...fields, stack: initiatorStack(initiator) });
    });
    tracker.socketRequested.on(({ hop, timestamp, wallTime }) =>
      this.withEntry(hop, (entry) => {
        entry.started = timestamp;
        log.save(entry, { time: wallTime * 1000, requestHeaders: this.requestHeaders(hop) });
      }),
    );
    tracker.socketOpened.on(({ hop, response: { status, statusText } }) =>
      this.withEntry(hop, (entry) =>
        log.save(entry, { state: 'open', status, statusText, responseHeaders: this.responseHeaders(hop) }),
      ),
    );
    tracker.socketFailed.on(({ hop, message }) =>
      this.withEntry(hop, (entry) => log.save(entry, { failure: message || 'the connection failed' })),
    );
    tracker.socketClosed.on(({ hop, timestamp }) => this.withEntry(hop, (entry) => log.end(entry, timestamp, {})));
  }

  private onRequest(hop: Hop, target: TabTarget, event: EventOf<'Network.requestWillBeSent'>): void {
    const { request, timestamp, type = 'Other' } = event;
    if (BROWSER_URL.test(request.url)) return;
    const body = inlineBody(request);
    const parent = this.tracker.hops(hop.requestId).at(-2) ?? this.tracker.lastHop(event.initiator.requestId ?? '');
    const entry = this.log.begin(hop, timestamp, {
      method: request.method,
      url: request.url,
      resourceType: event.initiator.type === 'preflight' ? 'preflight' : type.toLowerCase(),
      parentId: this.log.entry(parent)?.record.id,
      priority: request.initialPriority,
      time: event.wallTime * 1000,
      context: contextOf(target),
      stack: initiatorStack(event.initiator),
      requestHeaders: this.requestHeaders(hop),
      requestBytes: body?.length ?? 0,
    });
    const { record } = entry;
    entry.whileLeaving = this.isLeaving();
    this.secrets.noticeIn(record.url);
    if (body) this.secrets.noticeIn(body.toString('utf8', 0, 10_000));
    if (!request.hasPostData || !this.log.history.settings.captureBody) return;
    if (body) return this.bodies.keepRequest(record, body);
    entry.bodyUnread = true;
  }

  /** A Blob, a file or a large body is not in the event. It is asked for once its size is known, or the request has ended. */
  private readRequestBody(entry: LogEntry, { session, requestId, requestExtra }: Hop): void {
    const { record } = entry;
    const length = Number(headersOf(requestExtra?.headers ?? {})['content-length'] ?? 0);
    record.requestBytes ||= length;
    if (!entry.bodyUnread || (!requestExtra && record.state !== 'done')) return;
    entry.bodyUnread = false;
    if (length > MAX_REQUEST_BODY_SIZE) return;
    session.send('Network.getRequestPostData', { requestId }).then(
      ({ postData, base64Encoded }) => {
        const bytes = Buffer.from(postData, base64Encoded ? 'base64' : 'utf8');
        if (!bytes.length && length) return this.bodies.loseRequest(record);
        record.requestBytes = Math.max(bytes.length, length);
        this.bodies.keepRequest(record, bytes, record.requestBytes - bytes.length);
      },
      () => this.bodies.loseRequest(record),
    );
  }

  private onResponse(hop: Hop, target: TabTarget, event: EventOf<'Network.responseReceived'>): void {
    const { requestId, response, timestamp, type } = event;
    if (BROWSER_URL.test(response.url)) return;
    const entry =
      this.log.entry(hop) ??
      this.log.begin(hop, response.timing?.requestTime ?? timestamp, {
        method: '',
        url: response.url,
        resourceType: type.toLowerCase(),
        time: Date.now(),
        context: contextOf(target),
        partial: true,
      });
    if (this.log.history.settings.captureBody) this.bodies.locate(entry.record, hop.session, requestId);
    this.setResponse(entry, hop, response);
    if (event.hasExtraInfo && entry.record.method && (isApiCall(entry.record) || type === 'Document'))
      this.expectExtraInfo(hop);
    entry.record.partial = !entry.record.method || undefined;
    this.log.save(entry, { state: 'open', durationMs: round(Math.max(0, timestamp - entry.started) * 1000) });
  }

  private setResponse({ record, started }: LogEntry, hop: Hop, response: Protocol.Network.Response): void {
    Object.assign(record, responseFields(response, started), hop.mocked && { servedBy: 'mock' });
    record.responseHeaders = this.responseHeaders(hop);
    record.revalidated = wasRevalidated(record, hop);
  }

  /** It comes from another process, and so may be late. Only it has the cookies, and what CORS hid from the page. */
  private expectExtraInfo(hop: Hop): void {
    if (hop.responseExtra || hop.mocked) return;
    const arrival = deferred();
    this.awaitingExtraInfo.set(hop, arrival);
    this.log.history.completeWith(within(EXTRA_INFO_TIMEOUT_MS, arrival.promise));
  }

  private onExtraInfo(entry: LogEntry, hop: Hop): void {
    if (hop.responseExtra) this.awaitingExtraInfo.get(hop)?.resolve();
    this.readRequestBody(entry, hop);
    const { failure, status } = entry.record;
    this.log.save(entry, {
      requestHeaders: this.requestHeaders(hop),
      responseHeaders: this.responseHeaders(hop),
      revalidated: wasRevalidated(entry.record, hop),
      ...(failure && { status: status ?? hop.responseExtra?.statusCode }),
      ...deliveryOf(entry, hop),
    });
  }

  private onFinished(entry: LogEntry, hop: Hop, session: CdpSession, event: EventOf<'Network.loadingFinished'>): void {
    const { record } = entry;
    this.log.end(entry, event.timestamp, { transferBytes: event.encodedDataLength });
    this.readRequestBody(entry, hop);
    if (!this.log.history.settings.captureBody) return;
    if (session !== hop.session) this.bodies.locate(record, session, hop.requestId);
    // These bodies are fetched now, to be readable after the tab closes. The rest stay in the browser until asked for.
    const matters = record.failed || (isApiCall(record) && entry.listed);
    if (matters && record.responseBytes <= MAX_PREFETCHED_BODY_SIZE) this.bodies.prefetch(record);
  }

  private onFailed(entry: LogEntry, hop: Hop, event: EventOf<'Network.loadingFailed'>): void {
    const { status } = entry.record;
    if (hidesResponse(event)) this.expectExtraInfo(hop);
    const cancelled = event.canceled && !event.blockedReason && !event.corsErrorStatus;
    const outcome =
      cancelled || event.errorText === 'net::ERR_HTTP_RESPONSE_CODE_FAILURE'
        ? { cancelled: status === undefined || undefined }
        : { failure: failureReason(event), status: status ?? hop.responseExtra?.statusCode };
    Object.assign(entry.record, outcome);
    this.log.end(entry, event.timestamp, deliveryOf(entry, hop));
    this.readRequestBody(entry, hop);
  }

  private onMessage(
    { record, listed }: Pick<LogEntry, 'record' | 'listed'>,
    message: Omit<StreamMessage, 'time'>,
    time = Date.now(),
  ): void {
    const { history } = this.log;
    if (!listed || !history.settings.records('network')) return;
    record.messageCount = (record.messageCount ?? 0) + 1;
    history.touch(record);
    if (!history.settings.captureBody) return;
    const data = truncate(message.data, MAX_STREAM_MESSAGE_LENGTH);
    this.bodies.keepMessage(record, {
      ...message,
      time,
      data,
      ...(data !== message.data && { fullLength: message.data.length }),
    });
  }

  private requestHeaders({ requestExtra, requestHeaders }: Hop): Headers {
    return this.headers(requestExtra?.headers ?? requestHeaders);
  }

  private responseHeaders({ responseExtra, responseHeaders }: Hop): Headers {
    return this.headers({ ...responseHeaders, ...responseExtra?.headers });
  }

  private headers(headers: Protocol.Network.Headers): Headers {
    const read = headersOf(headers);
    learnFromHeaders(this.secrets, read);
    return this.log.history.settings.captureHeaders ? read : {};
  }
}
