import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors';
import type { Secrets } from '../base/secrets';
import { truncate } from '../base/text';
import type { EventOf, CdpSession } from '../cdp/session';
import type { Headers, StreamMessage } from '../protocol/monitor';
import { initiatorStack } from '../sources/stack';
import { BROWSER_BUFFER, type Bodies } from './bodies';
import { buildErrorsIn, isReloadChannel } from './build-errors';
import { failureReason } from './failures';
import { learnFromHeaders } from '../network/learn-secrets';
import { headersOf, inlineBody, isApiCall, responseFields, round } from '../network/request-fields';
import { MAX_URL_LENGTH, type Hop, type RequestLog } from './request-log';
import { watchStreams } from './streams';

const MAX_STREAM_MESSAGE_LENGTH = 16_000;
const MAX_EARLY_BODY_SIZE = 1024 * 1024;

/** Follows the network events of one tab. A request can begin in one of its sessions and end in another. */
export class NetworkCapture {
  constructor(
    private readonly log: RequestLog,
    private readonly bodies: Bodies,
    private readonly secrets: Secrets,
  ) {}

  watch(session: CdpSession, context: string | undefined): void {
    session.on('Network.requestWillBeSent', (event) => this.onRequest(session, context, event));
    session.on('Network.responseReceived', (event) => this.onResponse(session, context, event));
    session.on('Network.requestWillBeSentExtraInfo', (event) => this.onExactRequest(event));
    session.on('Network.responseReceivedExtraInfo', (event) => this.onExactResponse(event));
    session.on('Network.requestServedFromCache', ({ requestId }) => this.log.change(requestId, { servedBy: 'cache' }));
    session.on('Network.dataReceived', ({ requestId, dataLength }) => {
      const record = this.log.record(requestId);
      if (record) record.responseBytes += dataLength;
    });
    session.on('Network.loadingFinished', (event) => this.onFinished(session, event));
    session.on('Network.loadingFailed', (event) => this.onFailed(event));
    watchStreams(session, (requestId, message) => this.onMessage(requestId, message));
    this.watchSockets(session, context);
    session.closed.on(() => this.log.abandon((hop) => hop.session === session));
    // Network.configureDurableMessages would also keep bodies, but it loses the start of every open stream.
    session.post('Network.enable', { ...BROWSER_BUFFER, enableDurableMessages: true });
  }

  private watchSockets(session: CdpSession, context: string | undefined): void {
    session.on('Network.webSocketCreated', ({ requestId, url, initiator }) => {
      const fields = { method: 'GET', url, resourceType: 'websocket', time: Date.now(), context };
      this.log.begin(session, requestId, 0, { ...fields, stack: initiatorStack(initiator) });
    });
    session.on('Network.webSocketWillSendHandshakeRequest', ({ requestId, request, timestamp }) => {
      const hop = this.log.hop(requestId);
      if (hop) hop.started = timestamp;
      this.log.change(requestId, { requestHeaders: this.headers(request.headers) });
    });
    session.on(
      'Network.webSocketHandshakeResponseReceived',
      ({ requestId, response: { status, statusText, headers } }) =>
        this.log.change(requestId, { state: 'open', status, statusText, responseHeaders: this.headers(headers) }),
    );
    session.on('Network.webSocketFrameError', ({ requestId, errorMessage }) =>
      this.log.change(requestId, { failure: errorMessage || 'the connection failed' }),
    );
    session.on('Network.webSocketClosed', ({ requestId, timestamp }) => {
      const hop = this.log.hop(requestId);
      if (hop) this.log.end(hop, timestamp, {});
    });
  }

  private onRequest(
    session: CdpSession,
    context: string | undefined,
    event: EventOf<'Network.requestWillBeSent'>,
  ): void {
    const { requestId, request, redirectResponse, timestamp, type = 'Other' } = event;
    if (/^(data|chrome[\w-]*):/.test(request.url)) return;
    const previous = this.log.hop(requestId);
    if (previous && !redirectResponse && previous.record.state === 'pending') return;
    if (previous && redirectResponse) {
      this.respond(previous, requestId, redirectResponse);
      this.log.end(previous, timestamp, { redirectUrl: truncate(request.url, MAX_URL_LENGTH) });
    }
    const exchange = this.log.exchange(requestId);
    const body = inlineBody(request);
    const hop = this.log.begin(session, requestId, timestamp, {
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
    this.secrets.noticeIn(hop.record.url);
    if (body) this.secrets.noticeIn(body.toString('utf8', 0, 10_000));
    if (!request.hasPostData || !this.log.history.settings.captureBody) return;
    if (body) return this.bodies.keepRequest(hop.record, body);
    session.send('Network.getRequestPostData', { requestId }).then(({ postData, base64Encoded }) => {
      const bytes = Buffer.from(postData, base64Encoded ? 'base64' : 'utf8');
      hop.record.requestBytes = bytes.length;
      this.bodies.keepRequest(hop.record, bytes);
    }, ignore);
  }

  private onResponse(
    session: CdpSession,
    context: string | undefined,
    event: EventOf<'Network.responseReceived'>,
  ): void {
    const { requestId, response, timestamp, type } = event;
    if (/^(data|chrome[\w-]*):/.test(response.url)) return;
    // The browser rereads its cache like this when it is asked for a page's sources.
    if (type === 'Other' && response.fromDiskCache && !this.log.hop(requestId)) return;
    const seenLate = { method: '', url: response.url, resourceType: type.toLowerCase(), time: Date.now(), context };
    const started = response.timing?.requestTime ?? timestamp;
    const hop = this.log.hop(requestId) ?? this.log.begin(session, requestId, started, { ...seenLate, partial: true });
    hop.session = session;
    if (this.log.history.settings.captureBody) this.bodies.locate(hop.record, session, requestId);
    this.respond(hop, requestId, response);
    hop.record.partial = !hop.record.method || undefined;
    this.log.save(hop, { state: 'open', durationMs: round(Math.max(0, timestamp - hop.started) * 1000) });
  }

  private respond(hop: Hop, requestId: string, response: Protocol.Network.Response): void {
    const exchange = this.log.exchange(requestId);
    Object.assign(hop.record, responseFields(response, hop.started), exchange.mocked && { servedBy: 'mock' });
    exchange.mocked = false;
    if (!hop.exact.response) hop.record.responseHeaders = this.headers(response.headers);
    const early = exchange.earlyResponse;
    exchange.earlyResponse = undefined;
    if (early) this.onExactResponse(early);
  }

  private onExactRequest({ requestId, headers }: EventOf<'Network.requestWillBeSentExtraInfo'>): void {
    const exchange = this.log.exchange(requestId);
    const hop = exchange.hops.find(({ exact, record }) => !exact.request && !record.servedBy);
    if (!hop) return void (exchange.earlyRequest = this.headers(headers));
    hop.exact.request = true;
    this.log.save(hop, { requestHeaders: this.headers(headers) });
  }

  private onExactResponse(event: EventOf<'Network.responseReceivedExtraInfo'>): void {
    const exchange = this.log.exchange(event.requestId);
    const hop = exchange.hops.find(({ exact, record }) => !exact.response && !record.servedBy);
    if (!hop) return void (exchange.earlyResponse = event);
    hop.exact.response = true;
    hop.record.responseHeaders = { ...hop.record.responseHeaders, ...this.headers(event.headers) };
    // Only this event has the status of a response that CORS kept from the page.
    hop.hiddenStatus = event.statusCode;
    this.log.save(hop, hop.record.failure ? { status: hop.record.status ?? event.statusCode } : {});
  }

  private onFinished(
    session: CdpSession,
    { requestId, timestamp, encodedDataLength }: EventOf<'Network.loadingFinished'>,
  ) {
    const hop = this.log.hop(requestId);
    if (!hop) return;
    const { record } = hop;
    this.log.end(hop, timestamp, { transferBytes: encodedDataLength });
    if (!this.log.history.settings.captureBody) return;
    if (session !== hop.session) this.bodies.locate(record, session, requestId);
    // These outlast their tab. The browser holds the rest until they are asked for.
    const matters = record.failed || (isApiCall(record) && hop.listed);
    if (matters && record.responseBytes <= MAX_EARLY_BODY_SIZE) void this.bodies.fetch(record);
  }

  private onFailed(event: EventOf<'Network.loadingFailed'>): void {
    const hop = this.log.hop(event.requestId);
    if (!hop) return;
    const { status } = hop.record;
    const gaveUp = event.canceled && !event.blockedReason && !event.corsErrorStatus;
    if (gaveUp || event.errorText === 'net::ERR_HTTP_RESPONSE_CODE_FAILURE') {
      this.log.end(hop, event.timestamp, { cancelled: status === undefined || undefined });
    } else this.log.end(hop, event.timestamp, { failure: failureReason(event), status: status ?? hop.hiddenStatus });
  }

  private onMessage(requestId: string, message: Omit<StreamMessage, 'time'>): void {
    const hop = this.log.hop(requestId);
    if (hop && message.direction === 'received' && isReloadChannel(hop.record.url)) {
      for (const { text, at } of buildErrorsIn(message.data)) {
        const error = { type: 'build', level: 'error', text: truncate(text, MAX_STREAM_MESSAGE_LENGTH) } as const;
        const record = this.log.history.addMessage({ ...error, time: Date.now(), stack: at ? [at] : [] });
        if (record) this.log.reported(record);
      }
    }
    if (!hop?.listed || !this.log.history.settings.records('network')) return;
    hop.record.messageCount = (hop.record.messageCount ?? 0) + 1;
    this.log.history.touch(hop.record);
    if (!this.log.history.settings.captureBody) return;
    this.bodies.keepMessage(hop.record, {
      ...message,
      time: Date.now(),
      data: truncate(message.data, MAX_STREAM_MESSAGE_LENGTH),
    });
  }

  private headers(headers: Protocol.Network.Headers): Headers {
    const read = headersOf(headers);
    learnFromHeaders(this.secrets, read);
    return this.log.history.settings.captureHeaders ? read : {};
  }
}
