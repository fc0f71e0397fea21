import type { Protocol } from 'devtools-protocol';
import { Emitter } from '../base/events';
import type { Tab } from '../browser/tab';
import type { RequestTracker } from './request-tracker';

export interface Exchange {
  method: string;
  url: string;
  startedAt: number;
  status?: number;
  failure?: string;
}

interface OpenExchange extends Exchange {
  type: string;
  loaderId: string;
  frameId?: string;
  /** The same for requests that one piece of code makes again and again. */
  signature: string;
  answeredAt?: number;
  lastDataAt?: number;
  endless?: boolean;
  /** It is made like a poll, but came during an action and out of turn. */
  outOfTurn?: boolean;
}

const NEVER_AWAITED = new Set([
  'EventSource',
  'WebSocket',
  'Ping',
  'Prefetch',
  'Media',
  'Manifest',
  'CSPViolationReport',
  'Preflight',
]);
/** No script waits for these, so they are awaited only briefly. */
const PASSIVE_TYPES = new Set(['Image', 'Font', 'Other', 'TextTrack']);
const FETCH_TYPES = new Set(['Fetch', 'XHR']);
const BLOCKING_TYPES = new Set(['Document', 'Script', 'Stylesheet']);
const PASSIVE_TIMEOUT_MS = 300;
// Chrome never reports the end of a body that the page does not read, so silence after the headers has to count as the end.
const BODY_IDLE_MS = { success: 250, failure: 60 };
const BODY_TIMEOUT_MS = 1000;
const POLL = {
  windowMs: 10_000,
  minIntervalMs: 25,
  outsideActions: 2,
  withinAction: 4,
  jitterMs: 40,
  jitterShare: 0.05,
};
// A request that has been out for longer is more likely a long poll.
const MAX_LOADING_MS = 60_000;
const MAX_REQUESTS = 500;

function signatureOf({ request, initiator }: Protocol.Network.RequestWillBeSentEvent): string {
  const callers =
    initiator.stack?.callFrames.map((frame) => `${frame.url}:${frame.lineNumber}:${frame.columnNumber}`) ?? [];
  return `${request.method} ${request.url.slice(0, 300).split('?')[0]} ${callers.slice(0, 8).join()}`;
}

function capSize(map: Map<string, unknown>): void {
  if (map.size > MAX_REQUESTS) map.delete(map.keys().next().value ?? '');
}

/** Decides which of a tab's requests are worth waiting for: those in flight, other than streams and polling. */
export class Traffic {
  readonly changed = new Emitter();
  /** The latest requests that were answered or failed. */
  readonly answered: OpenExchange[] = [];
  /** The browser's ids of requests that are kept paused on purpose, which no action waits for. */
  readonly held = new Set<string>();
  actionStartedAt = 0;
  lastStartedAt = 0;
  private acting = false;
  private readonly open = new Map<string, OpenExchange>();
  private readonly starts = new Map<string, { time: number; inAction: boolean }[]>();

  constructor(tab: Pick<Tab, 'frames'>, tracker: RequestTracker) {
    tracker.requested.on(({ event }) => this.started(event));
    tracker.responded.on(({ event: { requestId, response } }) => {
      const now = performance.now();
      this.answer(requestId, {
        status: response.status,
        answeredAt: now,
        lastDataAt: now,
        endless: response.mimeType === 'text/event-stream',
      });
    });
    tracker.dataReceived.on(({ hop }) =>
      Object.assign(this.open.get(hop.requestId) ?? {}, { lastDataAt: performance.now() }),
    );
    tracker.finished.on(({ hop }) => this.ended(hop.requestId));
    tracker.failed.on(({ event: { requestId, errorText } }) => {
      if (!this.open.get(requestId)?.answeredAt) this.answer(requestId, { failure: errorText });
      this.ended(requestId);
    });
    // Chrome sends no more events for the requests of a replaced document.
    tab.frames.navigated.on(({ frame, newDocument }) => {
      for (const [id, { loaderId, frameId }] of newDocument ? this.open : []) {
        if ((!frame.parent || frameId === frame.id) && loaderId !== frame.document.loaderId) this.open.delete(id);
      }
    });
  }

  beginAction(): void {
    this.actionStartedAt = performance.now();
    this.acting = true;
  }

  endAction(): void {
    this.acting = false;
  }

  /** Requests begun since a time that are worth waiting for. */
  awaited(since: number): Exchange[] {
    const now = performance.now();
    return [...this.open]
      .flatMap(([id, exchange]) => (this.held.has(id) ? [] : exchange))
      .filter((exchange) => {
        const { startedAt, type, answeredAt, lastDataAt = now, status = 0 } = exchange;
        if (startedAt < since || exchange.endless || this.isPolling(exchange.signature, exchange.outOfTurn))
          return false;
        if (PASSIVE_TYPES.has(type)) return now - startedAt < PASSIVE_TIMEOUT_MS;
        if (answeredAt === undefined || !FETCH_TYPES.has(type)) return true;
        return (
          now - answeredAt < BODY_TIMEOUT_MS &&
          now - lastDataAt < (status >= 400 ? BODY_IDLE_MS.failure : BODY_IDLE_MS.success)
        );
      });
  }

  /** The address of some code or data that the page is waiting for. */
  loading(): string | undefined {
    const now = performance.now();
    return [...this.open.values()].find((exchange) => {
      const { type, endless, lastDataAt = now } = exchange;
      const isNeeded = FETCH_TYPES.has(type) ? now - lastDataAt < BODY_TIMEOUT_MS : BLOCKING_TYPES.has(type);
      return (
        isNeeded &&
        now - exchange.startedAt < MAX_LOADING_MS &&
        !endless &&
        !this.isPolling(exchange.signature, exchange.outOfTurn)
      );
    })?.url;
  }

  /**
   * A Save button and an autosave, or Refresh and a poll, make the same request. It is the poll only if it keeps the
   * poll's rhythm, or follows its last answer at once. Two writes make no rhythm yet.
   */
  private isOutOfTurn(signature: string, method: string, time: number): boolean {
    const starts = this.starts.get(signature) ?? [];
    if (
      !this.acting ||
      starts.length < POLL.outsideActions ||
      starts.some((start) => start.time >= this.actionStartedAt)
    )
      return false;
    const times = [...starts.map((start) => start.time), time].slice(method === 'GET' ? -3 : -4);
    const [first = 0, ...gaps] = times.slice(1).map((at, index) => at - (times[index] ?? 0));
    const tolerance = Math.max(POLL.jitterMs, first * POLL.jitterShare);
    const keepsRhythm =
      gaps.length >= (method === 'GET' ? 1 : 2) && gaps.every((gap) => Math.abs(gap - first) <= tolerance);
    const last = this.answered.findLast((exchange) => exchange.signature === signature);
    return !keepsRhythm && time - (last?.lastDataAt ?? -Infinity) > POLL.jitterMs;
  }

  private isPolling(signature: string, outOfTurn = false): boolean {
    const starts = this.starts.get(signature) ?? [];
    const recent = starts.filter(({ time, inAction }) => !inAction && performance.now() - time < POLL.windowMs);
    return (
      (recent.length >= POLL.outsideActions && !outOfTurn) ||
      starts.filter(({ time }) => time >= this.actionStartedAt).length >= POLL.withinAction
    );
  }

  private started(event: Protocol.Network.RequestWillBeSentEvent): void {
    const { requestId, request, type = 'Other', loaderId, frameId } = event;
    if (request.url.endsWith('/favicon.ico')) return;
    const time = performance.now();
    const signature = signatureOf(event);
    const starts = this.starts.get(signature) ?? [];
    const outOfTurn = this.isOutOfTurn(signature, request.method, time);
    // A burst of requests is one step of the page's work, not a loop.
    if (FETCH_TYPES.has(type) && time - (starts.at(-1)?.time ?? -Infinity) >= POLL.minIntervalMs) {
      this.starts.delete(signature);
      this.starts.set(signature, [...starts.slice(-2 * POLL.withinAction), { time, inAction: this.acting }]);
      capSize(this.starts);
    }
    const endless = NEVER_AWAITED.has(type);
    if (!endless && !this.isPolling(signature)) this.lastStartedAt = time;
    this.open.set(requestId, {
      method: request.method,
      url: request.url,
      startedAt: time,
      type,
      loaderId,
      frameId,
      signature,
      endless,
      outOfTurn,
    });
    capSize(this.open);
    this.changed.emit();
  }

  private answer(id: string, outcome: Partial<OpenExchange>): void {
    const exchange = this.open.get(id);
    if (!exchange) return;
    Object.assign(exchange, outcome, { endless: exchange.endless || outcome.endless });
    if (this.answered.push(exchange) > MAX_REQUESTS) this.answered.shift();
    this.changed.emit();
  }

  private ended(id: string): void {
    if (this.open.delete(id)) this.changed.emit();
  }
}
