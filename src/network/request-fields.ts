import type { Protocol } from 'devtools-protocol';
import { truncate } from '../base/text';
import type { Headers, RequestRecord, Timings } from '../protocol/monitor';

const MAX_HEADER_LENGTH = 8000;

export const round = (ms: number) => Math.round(ms * 10) / 10;

/** With names in lower case, and without the pseudo-headers of HTTP/2. */
export function headersOf(headers: Protocol.Network.Headers): Headers {
  const entries = Object.entries(headers).filter(([name]) => !name.startsWith(':'));
  return Object.fromEntries(
    entries.map(([name, value]) => [name.toLowerCase(), truncate(String(value), MAX_HEADER_LENGTH)]),
  );
}

/** The phases up to the response's headers. `started` is on the browser's monotonic clock, in seconds. */
function timingsOf(timing: Protocol.Network.ResourceTiming, started: number): Timings {
  const span = (from: number, to: number) => (from < 0 ? -1 : round(Math.max(0, to - from)));
  const firstStep = [timing.dnsStart, timing.connectStart, timing.sendStart].find((start) => start >= 0) ?? 0;
  return {
    blocked: round(Math.max(0, (timing.requestTime - started) * 1000 + firstStep)),
    dns: span(timing.dnsStart, timing.dnsEnd),
    connect: span(timing.connectStart, timing.connectEnd),
    ssl: span(timing.sslStart, timing.sslEnd),
    send: Math.max(0, span(timing.sendStart, timing.sendEnd)),
    wait: span(Math.max(0, timing.sendEnd), timing.receiveHeadersEnd),
    receive: 0,
  };
}

export function responseFields(response: Protocol.Network.Response, started: number): Partial<RequestRecord> {
  const { status, statusText, mimeType, protocol, remoteIPAddress, timing } = response;
  return {
    status,
    statusText,
    mimeType,
    protocol,
    remoteAddress: remoteIPAddress || undefined,
    timings: timing && timingsOf(timing, started),
    ...((response.fromDiskCache || response.fromPrefetchCache) && { servedBy: 'cache' }),
    ...(response.fromServiceWorker && { servedBy: 'service worker' }),
  };
}

/** The body, when the event holds all of it. */
export function inlineBody({ postDataEntries }: Protocol.Network.Request): Buffer | undefined {
  if (!postDataEntries?.length || postDataEntries.some((entry) => entry.bytes === undefined)) return undefined;
  return Buffer.concat(postDataEntries.map((entry) => Buffer.from(entry.bytes ?? '', 'base64')));
}

/** Requests that a page's code makes, as opposed to the resources that it loads. */
export function isApiCall({ resourceType }: RequestRecord): boolean {
  return ['fetch', 'xhr', 'websocket', 'eventsource', 'ping'].includes(resourceType);
}

/** `500 Internal Server Error`, or why there is no status to show. */
export function outcomeOf({
  failure,
  status,
  statusText,
  cancelled,
  sent,
  state,
}: Omit<RequestRecord, 'stack' | 'revision'>): string {
  if (failure) return status && status >= 400 ? `${status}, ${failure}` : failure;
  if (status) return status >= 400 && statusText ? `${status} ${statusText}` : String(status);
  if (sent) return 'sent';
  return cancelled ? 'cancelled' : state === 'done' ? 'unknown' : 'pending';
}
