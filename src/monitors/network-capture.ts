import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors';
import type { Secrets } from '../base/secrets';
import { clip } from '../base/text';
import type { EventOf, Session } from '../cdp/session';
import type { Headers, MessageRecord, RequestRecord, StreamMessage } from '../protocol/monitor';
import type { PastRequest } from './backfill';
import { BROWSER_BUFFER, type Bodies } from './bodies';
import { buildErrorsIn, isReloadChannel } from './build-errors';
import { failureReason } from './failures';
import { keep, type TabHistory } from './history';
import { learnFromHeaders } from './learn-secrets';
import { headersOf, initiatorStack, inlineBody, isApiCall, outcomeOf, responseFields, round } from './request-fields';
import { watchStreams } from './streams';

const MOST_TRACKED = 4000;
const LONGEST_URL = 8000;
const LONGEST_STREAM_MESSAGE = 16_000;
const SAME_REQUEST_MS = 1000;
const LARGEST_EARLY_BODY = 1024 * 1024;

/** One hop of a request, while the browser may still say more about it. */
interface Hop {
  record: RequestRecord;
  session: Session;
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

/** Records the requests of one tab. A request can begin in one of its sessions and end in another. */
export class NetworkCapture {
  /** Called with each error that a request gives rise to. */
  reported: (error: MessageRecord) => void = ignore;
  private readonly exchanges = new Map<string, Exchange>();

  constructor(
    private readonly history: TabHistory,
    private readonly bodies: Bodies,
    private readonly secrets: Secrets,
  ) {}

  /** The tab has a new document, which the browser asked for under this id. */
  notePage(requestId: string): void {
    const { history } = this;
    const hops = this.exchanges.get(requestId)?.hops ?? [];
    history.page++;
    history.pageStart = Math.min(history.mark(), hops[0]?.record.id ?? Infinity);
    for (const { record, report } of hops) for (const part of [record, report]) if (part) part.page = history.page;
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

  watch(session: Session, context: string | undefined): void {
    session.on('Network.requestWillBeSent', (event) => this.onRequest(session, context, event));
    session.on('Network.responseReceived', (event) => this.onResponse(session, context, event));
    session.on('Network.requestWillBeSentExtraInfo', (event) => this.onExactRequest(event));
    session.on('Network.responseReceivedExtraInfo', (event) => this.onExactResponse(event));
    session.on('Network.requestServedFromCache', ({ requestId }) => this.change(requestId, { servedBy: 'cache' }));
    session.on('Network.dataReceived', ({ requestId, dataLength }) => {
      const record = this.record(requestId);
      if (record) record.responseBytes += dataLength;
    });
    session.on('Network.loadingFinished', (event) => this.onFinished(session, event));
    session.on('Network.loadingFailed', (event) => this.onFailed(event));
    watchStreams(session, (requestId, message) => this.onMessage(requestId, message));
    this.watchSockets(session, context);
    session.closed.on(() => this.abandon((hop) => hop.session === session));
    // Network.configureDurableMessages would also keep bodies, but it loses the start of every open stream.
    session.post('Network.enable', { ...BROWSER_BUFFER, enableDurableMessages: true });
  }

  /** Ends the requests about which the browser will say no more. */
  abandon(isGone: (hop: Hop) => boolean): void {
    for (const { hops } of this.exchanges.values()) {
      const hop = hops.at(-1);
      if (!hop || hop.record.state === 'done' || !isGone(hop)) continue;
      this.save(hop, { state: 'done', partial: hop.record.state === 'pending' || hop.record.partial });
    }
  }

  private watchSockets(session: Session, context: string | undefined): void {
    session.on('Network.webSocketCreated', ({ requestId, url, initiator }) => {
      const fields = { method: 'GET', url, resourceType: 'websocket', time: Date.now(), context };
      this.begin(session, requestId, 0, { ...fields, stack: initiatorStack(initiator) });
    });
    session.on('Network.webSocketWillSendHandshakeRequest', ({ requestId, request, timestamp }) => {
      const hop = this.hop(requestId);
      if (hop) hop.started = timestamp;
      this.change(requestId, { requestHeaders: this.headers(request.headers) });
    });
    session.on(
      'Network.webSocketHandshakeResponseReceived',
      ({ requestId, response: { status, statusText, headers } }) =>
        this.change(requestId, { state: 'open', status, statusText, responseHeaders: this.headers(headers) }),
    );
    session.on('Network.webSocketFrameError', ({ requestId, errorMessage }) =>
      this.change(requestId, { failure: errorMessage || 'the connection failed' }),
    );
    session.on('Network.webSocketClosed', ({ requestId, timestamp }) => {
      const hop = this.hop(requestId);
      if (hop) this.end(hop, timestamp, {});
    });
  }

  private onRequest(session: Session, context: string | undefined, event: EventOf<'Network.requestWillBeSent'>): void {
    const { requestId, request, redirectResponse, timestamp, type = 'Other' } = event;
    if (/^(data|chrome[\w-]*):/.test(request.url)) return;
    const previous = this.hop(requestId);
    if (previous && !redirectResponse && previous.record.state === 'pending') return;
    if (previous && redirectResponse) {
      this.respond(previous, requestId, redirectResponse);
      this.end(previous, timestamp, { redirectUrl: keep(request.url, LONGEST_URL) });
    }
    const exchange = this.exchange(requestId);
    const body = inlineBody(request);
    const hop = this.begin(session, requestId, timestamp, {
      method: request.method,
      url: request.url,
      resourceType: event.initiator.type === 'preflight' ? 'preflight' : type.toLowerCase(),
      time: event.wallTime * 1000,
      context,
      stack: initiatorStack(event.initiator),
      requestHeaders: exchange.earlyRequest ?? this.headers(request.headers),
      requestBytes: body?.length ?? 0,
    });
    hop.exact.request = exchange.earlyRequest !== undefined;
    exchange.earlyRequest = undefined;
    if (body) this.secrets.noticeIn(body.toString('utf8', 0, 10_000));
    if (!request.hasPostData || !this.history.settings.captureBody) return;
    if (body) return this.bodies.keepRequest(hop.record, body);
    session.send('Network.getRequestPostData', { requestId }).then(({ postData, base64Encoded }) => {
      const bytes = Buffer.from(postData, base64Encoded ? 'base64' : 'utf8');
      hop.record.requestBytes = bytes.length;
      this.bodies.keepRequest(hop.record, bytes);
    }, ignore);
  }

  private onResponse(session: Session, context: string | undefined, event: EventOf<'Network.responseReceived'>): void {
    const { requestId, response, timestamp, type } = event;
    if (/^(data|chrome[\w-]*):/.test(response.url)) return;
    // The browser rereads its cache like this when it is asked for a page's sources.
    if (type === 'Other' && response.fromDiskCache && !this.hop(requestId)) return;
    const seenLate = { method: '', url: response.url, resourceType: type.toLowerCase(), time: Date.now(), context };
    const started = response.timing?.requestTime ?? timestamp;
    const hop = this.hop(requestId) ?? this.begin(session, requestId, started, { ...seenLate, partial: true });
    hop.session = session;
    if (this.history.settings.captureBody) this.bodies.locate(hop.record, session, requestId);
    this.respond(hop, requestId, response);
    hop.record.partial = !hop.record.method || undefined;
    this.save(hop, { state: 'open', durationMs: round(Math.max(0, timestamp - hop.started) * 1000) });
  }

  private respond(hop: Hop, requestId: string, response: Protocol.Network.Response): void {
    const exchange = this.exchange(requestId);
    Object.assign(hop.record, responseFields(response, hop.started), exchange.mocked && { servedBy: 'mock' });
    exchange.mocked = false;
    if (!hop.exact.response) hop.record.responseHeaders = this.headers(response.headers);
    const early = exchange.earlyResponse;
    exchange.earlyResponse = undefined;
    if (early) this.onExactResponse(early);
  }

  private onExactRequest({ requestId, headers }: EventOf<'Network.requestWillBeSentExtraInfo'>): void {
    const exchange = this.exchange(requestId);
    const hop = exchange.hops.find(({ exact, record }) => !exact.request && !record.servedBy);
    if (!hop) return void (exchange.earlyRequest = this.headers(headers));
    hop.exact.request = true;
    this.save(hop, { requestHeaders: this.headers(headers) });
  }

  private onExactResponse(event: EventOf<'Network.responseReceivedExtraInfo'>): void {
    const exchange = this.exchange(event.requestId);
    const hop = exchange.hops.find(({ exact, record }) => !exact.response && !record.servedBy);
    if (!hop) return void (exchange.earlyResponse = event);
    hop.exact.response = true;
    hop.record.responseHeaders = { ...hop.record.responseHeaders, ...this.headers(event.headers) };
    // Only this event has the status of a response that CORS kept from the page.
    hop.hiddenStatus = event.statusCode;
    this.save(hop, hop.record.failure ? { status: hop.record.status ?? event.statusCode } : {});
  }

  private onFinished(
    session: Session,
    { requestId, timestamp, encodedDataLength }: EventOf<'Network.loadingFinished'>,
  ) {
    const hop = this.hop(requestId);
    if (!hop) return;
    const { record } = hop;
    this.end(hop, timestamp, { transferBytes: encodedDataLength });
    if (!this.history.settings.captureBody) return;
    if (session !== hop.session) this.bodies.locate(record, session, requestId);
    // These outlast their tab. The browser holds the rest until they are asked for.
    const matters = record.failed || (isApiCall(record) && hop.listed);
    if (matters && record.responseBytes <= LARGEST_EARLY_BODY) void this.bodies.fetch(record);
  }

  private onFailed(event: EventOf<'Network.loadingFailed'>): void {
    const hop = this.hop(event.requestId);
    if (!hop) return;
    const { status } = hop.record;
    const gaveUp = event.canceled && !event.blockedReason && !event.corsErrorStatus;
    if (gaveUp || event.errorText === 'net::ERR_HTTP_RESPONSE_CODE_FAILURE') {
      this.end(hop, event.timestamp, { cancelled: status === undefined || undefined });
    } else this.end(hop, event.timestamp, { failure: failureReason(event), status: status ?? hop.hiddenStatus });
  }

  private onMessage(requestId: string, message: Omit<StreamMessage, 'time'>): void {
    const hop = this.hop(requestId);
    if (hop && message.direction === 'received' && isReloadChannel(hop.record.url)) {
      for (const { text, at } of buildErrorsIn(message.data)) {
        const error = { type: 'build', level: 'error', text: keep(text, LONGEST_STREAM_MESSAGE) } as const;
        const record = this.history.addMessage({ ...error, time: Date.now(), stack: at ? [at] : [] });
        if (record) this.reported(record);
      }
    }
    if (!hop?.listed || !this.history.settings.records('network')) return;
    hop.record.messageCount = (hop.record.messageCount ?? 0) + 1;
    this.history.touch(hop.record);
    if (!this.history.settings.captureBody) return;
    this.bodies.keepMessage(hop.record, {
      ...message,
      time: Date.now(),
      data: keep(message.data, LONGEST_STREAM_MESSAGE),
    });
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
      url: keep(fields.url, LONGEST_URL),
    };
  }

  private begin(session: Session, requestId: string, started: number, fields: PastRequest): Hop {
    const record = this.newRecord(fields);
    this.secrets.noticeIn(record.url);
    const hop = { record, session, started, listed: false, exact: {} };
    this.exchange(requestId).hops.push(hop);
    this.save(hop, {});
    return hop;
  }

  private end(hop: Hop, timestamp: number, change: Partial<RequestRecord>): void {
    const { timings } = hop.record;
    const durationMs = hop.started ? round(Math.max(0, timestamp - hop.started) * 1000) : undefined;
    if (timings && durationMs) {
      const before = [timings.blocked, timings.dns, timings.connect, timings.send, timings.wait];
      timings.receive = round(Math.max(0, durationMs - before.reduce((sum, ms) => sum + Math.max(0, ms), 0)));
    }
    this.save(hop, { state: 'done', durationMs, ...change });
  }

  private change(requestId: string, change: Partial<RequestRecord>): void {
    const hop = this.hop(requestId);
    if (hop) this.save(hop, change);
  }

  private save(hop: Hop, change: Partial<RequestRecord>): void {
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

  private headers(headers: Protocol.Network.Headers): Headers {
    const read = headersOf(headers);
    learnFromHeaders(this.secrets, read);
    return this.history.settings.captureHeaders ? read : {};
  }

  private hop(requestId: string): Hop | undefined {
    return this.exchanges.get(requestId)?.hops.at(-1);
  }

  private exchange(requestId: string): Exchange {
    let exchange = this.exchanges.get(requestId);
    if (exchange) return exchange;
    if (this.exchanges.size >= MOST_TRACKED) this.prune();
    this.exchanges.set(requestId, (exchange = { hops: [] }));
    return exchange;
  }

  /** Forgets the older half, finished requests first, so that a lasting socket outlives any number of them. */
  private prune(): void {
    const isLive = ({ hops }: Exchange) => Number((hops.at(-1)?.record.state ?? 'done') !== 'done');
    const order = [...this.exchanges].sort((a, b) => isLive(a[1]) - isLive(b[1]));
    for (const [requestId] of order.slice(0, MOST_TRACKED / 2)) this.exchanges.delete(requestId);
  }
}

/** A preflight's failure is its request's, and the browser asks for a favicon of its own accord. */
function isFailure({ failure, status = 0, resourceType, url }: RequestRecord): boolean {
  if (!failure && status < 400) return false;
  return resourceType !== 'preflight' && !(resourceType === 'other' && url.endsWith('/favicon.ico'));
}
