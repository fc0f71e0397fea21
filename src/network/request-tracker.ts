import type { Protocol } from 'devtools-protocol';
import { Emitter } from '../base/events';
import type { Tab, TabTarget } from '../browser/tab';
import type { CdpSession, EventOf } from '../cdp/session';

type Headers = Protocol.Network.Headers;
type Response = Protocol.Network.Response;

const MAX_TRACKED = { finished: 500, live: 5000 };

/** One request and its response. Each redirect starts another hop under the same `requestId`. */
export interface Hop {
  readonly requestId: string;
  /** The session that made the request, or, once there is a response, the one that received it. */
  session: CdpSession;
  state: 'pending' | 'open' | 'done';
  /** The interceptor answered, not a server. */
  mocked?: boolean;
  /** The headers as the renderer reports them: without cookies, and filtered by CORS. */
  requestHeaders: Headers;
  responseHeaders?: Headers;
  /** What went over the wire. `responseExtra` alone has the status of a response that CORS hid from the page. */
  requestExtra?: { headers: Headers; associatedCookies?: Protocol.Network.AssociatedCookie[] };
  responseExtra?: {
    headers: Headers;
    statusCode: number;
    blockedCookies?: Protocol.Network.BlockedSetCookieWithReason[];
  };
  /** False once it is known that the hop never reached the network. */
  hasExtraInfo?: boolean;
}

/** Everything that has arrived under one `requestId`. */
interface RedirectChain {
  hops: Hop[];
  requestExtras: NonNullable<Hop['requestExtra']>[];
  responseExtras: NonNullable<Hop['responseExtra']>[];
  nextIsMocked?: boolean;
}

/**
 * Turns the Network events of a tab's sessions into hops. Waiting (`Traffic`) and recording (`NetworkCapture`) both
 * listen to it, and it runs whatever the monitors' settings are.
 *
 * The events of one `requestId` form three sequences. Each is in order, but they interleave in any way, because the
 * first comes from the renderer and the others from the network service:
 *
 * 1. `requestWillBeSent`, once more with `redirectResponse` for each redirect, then `responseReceived`, `dataReceived`
 *    and `loadingFinished`. `loadingFailed` can end it at any point. A response that CORS blocks has no
 *    `responseReceived`, and neither has a redirect.
 * 2. `requestWillBeSentExtraInfo`, for each hop that reaches the network.
 * 3. `responseReceivedExtraInfo`, for each hop that a server answers.
 *
 * So an ExtraInfo event can come before its `requestWillBeSent`, or after `loadingFinished` or `loadingFailed`. It does
 * not name its hop: the nth belongs to the nth hop that has any. A redirect by HSTS, a mock or a service worker has
 * none, which only the next hop's `redirectHasExtraInfo` reveals.
 *
 * Sequence 1 can also start in one session and end in another (frames and workers), start twice (in both), start at
 * `responseReceived` (the request is older than the session), or never end (see `abandon`).
 */
export class RequestTracker {
  readonly requested = new Emitter<{ hop: Hop; target: TabTarget; event: EventOf<'Network.requestWillBeSent'> }>();
  /** The hop has ended, and `requested` follows for the next one. */
  readonly redirected = new Emitter<{ hop: Hop; response: Response; url: string; timestamp: number }>();
  /** Without a `requested` before it, if the request is older than the session. */
  readonly responded = new Emitter<{ hop: Hop; target: TabTarget; event: EventOf<'Network.responseReceived'> }>();
  readonly servedFromCache = new Emitter<Hop>();
  readonly dataReceived = new Emitter<{ hop: Hop; bytes: number; transferBytes: number; timestamp: number }>();
  readonly finished = new Emitter<{ hop: Hop; session: CdpSession; event: EventOf<'Network.loadingFinished'> }>();
  readonly failed = new Emitter<{ hop: Hop; event: EventOf<'Network.loadingFailed'> }>();
  readonly abandoned = new Emitter<Hop>();
  /** `requestExtra` or `responseExtra` changed, possibly after the hop ended. */
  readonly extraInfoChanged = new Emitter<Hop>();
  readonly socketCreated = new Emitter<{ hop: Hop; target: TabTarget; event: EventOf<'Network.webSocketCreated'> }>();
  readonly socketRequested = new Emitter<{ hop: Hop; timestamp: number; wallTime: number }>();
  readonly socketOpened = new Emitter<{ hop: Hop; response: Protocol.Network.WebSocketResponse }>();
  readonly socketFailed = new Emitter<{ hop: Hop; message: string }>();
  readonly socketClosed = new Emitter<{ hop: Hop; timestamp: number }>();
  private chains = new Map<string, RedirectChain>();
  private pruneAt = 2 * MAX_TRACKED.finished;

  constructor(tab: Pick<Tab, 'eachTarget'>) {
    tab.eachTarget((target) => {
      this.watchRequests(target);
      this.watchSockets(target);
      target.session.closed.on(() => this.abandon((hop) => hop.session === target.session));
    });
  }

  /** The hops of a request, oldest first. */
  hops(requestId: string): readonly Hop[] {
    return this.chains.get(requestId)?.hops ?? [];
  }

  lastHop(requestId: string): Hop | undefined {
    return this.hops(requestId).at(-1);
  }

  /** The next response under this id is the interceptor's. */
  markMocked(requestId: string): void {
    this.chain(requestId).nextIsMocked = true;
  }

  /** Takes over the requests of the same page from before it was attached again. Call it before any event. */
  inherit(earlier: RequestTracker): void {
    this.chains = earlier.chains;
  }

  /** Ends hops for which Chrome may send no last event, as after a crash, a navigation or a detach. */
  abandon(isGone: (hop: Hop) => boolean): void {
    for (const { hops } of this.chains.values()) {
      const hop = hops.at(-1);
      if (!hop || hop.state === 'done' || !isGone(hop)) continue;
      hop.state = 'done';
      this.abandoned.emit(hop);
    }
  }

  private watchRequests(target: TabTarget): void {
    const { session } = target;
    session.on('Network.requestWillBeSent', (event) => this.onRequest(target, event));
    session.on('Network.responseReceived', (event) => this.onResponse(target, event));
    session.on('Network.requestWillBeSentExtraInfo', ({ requestId, headers, associatedCookies }) => {
      this.chain(requestId).requestExtras.push({ headers, associatedCookies });
      this.matchExtraInfo(requestId);
    });
    session.on('Network.responseReceivedExtraInfo', ({ requestId, headers, statusCode, blockedCookies }) => {
      this.chain(requestId).responseExtras.push({ headers, statusCode, blockedCookies });
      this.matchExtraInfo(requestId);
    });
    session.on('Network.requestServedFromCache', (event) =>
      this.update(event, {}, (hop) => this.servedFromCache.emit(hop)),
    );
    session.on('Network.dataReceived', ({ requestId, dataLength, encodedDataLength, timestamp }) => {
      const hop = this.lastHop(requestId);
      if (hop) this.dataReceived.emit({ hop, bytes: dataLength, transferBytes: encodedDataLength, timestamp });
    });
    session.on('Network.loadingFinished', (event) =>
      this.update(event, { state: 'done' }, (hop) => this.finished.emit({ hop, session, event })),
    );
    session.on('Network.loadingFailed', (event) =>
      this.update(event, { state: 'done' }, (hop) => this.failed.emit({ hop, event })),
    );
  }

  private watchSockets(target: TabTarget): void {
    const { session } = target;
    session.on('Network.webSocketCreated', (event) =>
      this.socketCreated.emit({ hop: this.addHop(event.requestId, session, {}), target, event }),
    );
    session.on('Network.webSocketWillSendHandshakeRequest', ({ request, timestamp, wallTime, ...event }) =>
      this.update(event, { requestHeaders: request.headers }, (hop) =>
        this.socketRequested.emit({ hop, timestamp, wallTime }),
      ),
    );
    session.on('Network.webSocketHandshakeResponseReceived', ({ response, ...event }) =>
      this.update(event, { state: 'open', responseHeaders: response.headers }, (hop) =>
        this.socketOpened.emit({ hop, response }),
      ),
    );
    session.on('Network.webSocketFrameError', (event) =>
      this.update(event, {}, (hop) => this.socketFailed.emit({ hop, message: event.errorMessage })),
    );
    session.on('Network.webSocketClosed', (event) =>
      this.update(event, { state: 'done' }, (hop) => this.socketClosed.emit({ hop, timestamp: event.timestamp })),
    );
  }

  private onRequest(target: TabTarget, event: EventOf<'Network.requestWillBeSent'>): void {
    const { requestId, request, redirectResponse: response, timestamp } = event;
    if (request.url.startsWith('data:')) return;
    const previous = this.lastHop(requestId);
    if (previous?.state === 'pending' && !response) return;
    if (previous && response) {
      this.setResponse(previous, 'done', response, event.redirectHasExtraInfo);
      this.redirected.emit({ hop: previous, response, url: request.url, timestamp });
    }
    this.requested.emit({ hop: this.addHop(requestId, target.session, request.headers), target, event });
    this.matchExtraInfo(requestId);
  }

  private onResponse(target: TabTarget, event: EventOf<'Network.responseReceived'>): void {
    const { requestId, response, type } = event;
    if (response.url.startsWith('data:')) return;
    // Chrome rereads its cache like this when it is asked for a page's sources.
    if (type === 'Other' && response.fromDiskCache && !this.lastHop(requestId)) return;
    const hop = this.lastHop(requestId) ?? this.addHop(requestId, target.session, {});
    hop.session = target.session;
    this.setResponse(hop, 'open', response, event.hasExtraInfo);
    this.responded.emit({ hop, target, event });
    this.matchExtraInfo(requestId);
  }

  private setResponse(hop: Hop, state: Hop['state'], { headers }: Response, hasExtraInfo: boolean): void {
    const chain = this.chain(hop.requestId);
    Object.assign(hop, { state, responseHeaders: headers, hasExtraInfo, mocked: chain.nextIsMocked });
    chain.nextIsMocked = false;
  }

  /** Changes the last hop of a request, if it has one, and announces that. */
  private update({ requestId }: { requestId: string }, change: Partial<Hop>, emit: (hop: Hop) => void): void {
    const hop = this.lastHop(requestId);
    if (hop) emit(Object.assign(hop, change));
  }

  /** Pairs hops and ExtraInfo events by position, afresh each time, so that the order of arrival cannot matter. */
  private matchExtraInfo(requestId: string): void {
    const { hops, requestExtras, responseExtras } = this.chain(requestId);
    let position = 0;
    for (const hop of hops) {
      const index = hop.hasExtraInfo === false && hop !== hops.at(-1) ? -1 : position++;
      const [requestExtra, responseExtra] = [requestExtras[index], responseExtras[index]];
      if (hop.requestExtra === requestExtra && hop.responseExtra === responseExtra) continue;
      this.extraInfoChanged.emit(Object.assign(hop, { requestExtra, responseExtra }));
    }
  }

  private addHop(requestId: string, session: CdpSession, requestHeaders: Headers): Hop {
    const hop: Hop = { requestId, session, state: 'pending', requestHeaders };
    this.chain(requestId).hops.push(hop);
    return hop;
  }

  private chain(requestId: string): RedirectChain {
    let chain = this.chains.get(requestId);
    if (chain) return chain;
    if (this.chains.size >= this.pruneAt) this.prune();
    this.chains.set(requestId, (chain = { hops: [], requestExtras: [], responseExtras: [] }));
    return chain;
  }

  /** Drops the oldest requests. Live ones have their own limit, so that finished ones never evict an open WebSocket. */
  private prune(): void {
    const all = [...this.chains];
    const isLive = ({ hops }: RedirectChain) => (hops.at(-1)?.state ?? 'done') !== 'done';
    const finished = all.filter(([, chain]) => !isLive(chain)).slice(0, -MAX_TRACKED.finished);
    const live = all.filter(([, chain]) => isLive(chain)).slice(0, -MAX_TRACKED.live);
    for (const [requestId] of [...finished, ...live]) this.chains.delete(requestId);
    this.pruneAt = this.chains.size + MAX_TRACKED.finished;
  }
}
