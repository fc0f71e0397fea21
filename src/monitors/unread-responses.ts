import type { Hop, RequestTracker } from '../network/request-tracker';
import type { Bodies } from './bodies';
import type { LogEntry, RequestLog } from './request-log';

const CHECK_INTERVAL_MS = 500;
/** After this many checks without data, a response counts as idle. */
const IDLE_CHECKS = 4;

interface OpenResponse {
  /** Of the headers or the last data, on the browser's monotonic clock. */
  timestamp: number;
  transferBytes: number;
  /** Since that time. */
  checks: number;
}

/**
 * Chrome reports the end of a `no-store` fetch only once the page has read its body, which may be never. But
 * `Network.getResponseBody` succeeds as soon as all of it has arrived, so a response that falls silent is asked for.
 */
export class UnreadResponses {
  private readonly open = new Map<Hop, OpenResponse>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    tracker: RequestTracker,
    private readonly log: RequestLog,
    private readonly bodies: Bodies,
  ) {
    tracker.responded.on(({ hop, event: { type, response, timestamp } }) => {
      if (type !== 'Fetch' || response.mimeType === 'text/event-stream') return;
      this.open.set(hop, { timestamp, transferBytes: response.encodedDataLength, checks: 0 });
      this.schedule();
    });
    tracker.dataReceived.on(({ hop, timestamp, transferBytes }) => {
      const response = this.open.get(hop);
      if (!response) return;
      Object.assign(response, { timestamp, transferBytes: response.transferBytes + transferBytes, checks: 0 });
      this.setIdle(hop, false);
    });
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => this.check(), CHECK_INTERVAL_MS).unref();
  }

  private check(): void {
    this.timer = undefined;
    for (const [hop, response] of this.open) {
      const entry = this.log.entry(hop);
      if (!entry || hop.state === 'done') {
        this.open.delete(hop);
        this.setIdle(hop, false);
        continue;
      }
      const checks = ++response.checks;
      // Data changes the record's size without announcing it, and a panel shows a stream as it grows.
      if (checks === 1) this.log.save(entry, {});
      // The interval doubles, since a stream may stay silent for hours.
      if (checks > 1 && Number.isInteger(Math.log2(checks))) void this.endIfComplete(hop, entry, response);
      if (checks === IDLE_CHECKS) this.setIdle(hop, true);
    }
    if (this.open.size) this.schedule();
  }

  private async endIfComplete(hop: Hop, entry: LogEntry, { timestamp, transferBytes }: OpenResponse): Promise<void> {
    const body = await this.bodies.fetch(entry.record);
    if (!body || entry.record.state === 'done') return;
    this.open.delete(hop);
    this.log.end(entry, timestamp, { transferBytes, idle: undefined });
    entry.endedAt = timestamp;
    if (!entry.record.responseBytes) entry.record.responseBytes = body.bytes.length;
    this.bodies.keepResponse(entry.record, body);
  }

  private setIdle(hop: Hop, idle: boolean): void {
    const entry = this.log.entry(hop);
    if (entry && Boolean(entry.record.idle) !== idle) this.log.save(entry, { idle: idle || undefined });
  }
}
