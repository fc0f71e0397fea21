import type { Protocol } from 'devtools-protocol';
import { Emitter } from '../base/events';
import type { Tab } from '../browser/tab';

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
  heardAt?: number;
  endless?: boolean;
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
const DECORATION = new Set(['Image', 'Font', 'Other', 'TextTrack']);
const READ_BY_THE_PAGE = new Set(['Fetch', 'XHR']);
const DECORATION_MS = 300;
// Chrome never reports the end of a body that the page does not read, so silence after the headers has to count as the end.
const SILENCE_MS = { success: 250, failure: 60 };
const MAX_BODY_MS = 1000;
const POLL = { memoryMs: 10_000, apartMs: 25, outsideActions: 2, withinAction: 4 };
const MAX_KEPT = 500;

function signatureOf({ request, initiator }: Protocol.Network.RequestWillBeSentEvent): string {
  const callers =
    initiator.stack?.callFrames.map((frame) => `${frame.url}:${frame.lineNumber}:${frame.columnNumber}`) ?? [];
  return `${request.method} ${request.url.slice(0, 300).split('?')[0]} ${callers.slice(0, 8).join()}`;
}

function capSize(map: Map<string, unknown>): void {
  if (map.size > MAX_KEPT) map.delete(map.keys().next().value ?? '');
}

/** The requests of a tab, as far as waiting needs them: which are still out, and which are only the page's own polling. */
export class Traffic {
  readonly changed = new Emitter();
  /** The latest requests that were answered or failed. */
  readonly answered: Exchange[] = [];
  actionStartedAt = 0;
  lastStartedAt = 0;
  private acting = false;
  private readonly open = new Map<string, OpenExchange>();
  private readonly starts = new Map<string, { time: number; inAction: boolean }[]>();

  constructor(tab: Tab) {
    tab.eachTarget(({ session }) => {
      session.on('Network.requestWillBeSent', (event) => this.started(event));
      session.on('Network.responseReceived', ({ requestId, response }) => {
        const now = performance.now();
        this.answer(requestId, {
          status: response.status,
          answeredAt: now,
          heardAt: now,
          endless: response.mimeType === 'text/event-stream',
        });
      });
      session.on('Network.dataReceived', ({ requestId }) =>
        Object.assign(this.open.get(requestId) ?? {}, { heardAt: performance.now() }),
      );
      session.on('Network.loadingFinished', ({ requestId }) => this.ended(requestId));
      session.on('Network.loadingFailed', ({ requestId, errorText }) => {
        if (!this.open.get(requestId)?.answeredAt) this.answer(requestId, { failure: errorText });
        this.ended(requestId);
      });
    });
    // The requests of a document that has gone are never heard of again.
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
    return [...this.open.values()].filter((exchange) => {
      const { startedAt, type, answeredAt, heardAt = now, status = 0 } = exchange;
      if (startedAt < since || exchange.endless || this.isPolling(exchange.signature)) return false;
      if (DECORATION.has(type)) return now - startedAt < DECORATION_MS;
      if (answeredAt === undefined || !READ_BY_THE_PAGE.has(type)) return true;
      return (
        now - answeredAt < MAX_BODY_MS && now - heardAt < (status >= 400 ? SILENCE_MS.failure : SILENCE_MS.success)
      );
    });
  }

  private isPolling(signature: string): boolean {
    const starts = this.starts.get(signature) ?? [];
    const recent = starts.filter(({ time, inAction }) => !inAction && performance.now() - time < POLL.memoryMs);
    return (
      recent.length >= POLL.outsideActions ||
      starts.filter(({ time }) => time >= this.actionStartedAt).length >= POLL.withinAction
    );
  }

  private started(event: Protocol.Network.RequestWillBeSentEvent): void {
    const { requestId, request, type = 'Other', loaderId, frameId } = event;
    if (request.url.startsWith('data:') || request.url.endsWith('/favicon.ico')) return;
    const time = performance.now();
    const signature = signatureOf(event);
    const starts = this.starts.get(signature) ?? [];
    // A burst of requests is one step of the page's work, not a loop.
    if (READ_BY_THE_PAGE.has(type) && time - (starts.at(-1)?.time ?? -Infinity) >= POLL.apartMs) {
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
    });
    capSize(this.open);
    this.changed.emit();
  }

  private answer(id: string, outcome: Partial<OpenExchange>): void {
    const exchange = this.open.get(id);
    if (!exchange) return;
    Object.assign(exchange, outcome, { endless: exchange.endless || outcome.endless });
    if (this.answered.push(exchange) > MAX_KEPT) this.answered.shift();
    this.changed.emit();
  }

  private ended(id: string): void {
    if (this.open.delete(id)) this.changed.emit();
  }
}
