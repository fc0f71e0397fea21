import { isUtf8 } from 'node:buffer';
import { MIMEType } from 'node:util';
import { within } from '../base/async';
import { BoundedBuffer } from '../base/bounded-buffer';
import { ignore } from '../base/errors';
import { RateLimiter } from '../base/rate-limiter';
import { MAX_BODY_SIZE, MAX_REQUEST_BODY_SIZE } from '../browser/network-limits';
import type { CdpSession } from '../cdp/session';
import type { Body, Headers, RequestRecord, StreamMessage } from '../protocol/monitor';

const MB = 1024 * 1024;
const MAX_MESSAGES = 500;
const MAX_MESSAGE_BYTES = MB;
const BURST = { perSecond: 20, pauseMs: 30, maxDelayMs: 1000 };

interface Received {
  bytes: Buffer;
  /** As the server sent them. Otherwise the browser has decoded the text, and they are UTF-8. */
  raw: boolean;
}

interface StoredBodies {
  id: number;
  request?: Buffer;
  omitted?: number;
  response?: Received;
  messages: StreamMessage[];
  messageBytes: number;
}

/** How to ask the browser for a body that we do not hold. */
interface BodyLocation {
  session: CdpSession;
  requestId: string;
  reading?: Promise<Received | undefined>;
}

// A small buffer is otherwise a view of a shared pool, which it would keep alive.
function bytesOf(text: string, base64: boolean): Buffer {
  const encoding = base64 ? 'base64' : 'utf8';
  const buffer = Buffer.allocUnsafeSlow(Buffer.byteLength(text, encoding));
  return buffer.subarray(0, buffer.write(text, encoding));
}

function isUnfinished({ state, responseHeaders }: RequestRecord, bytes: Buffer): boolean {
  return state !== 'done' && bytes.length !== Number(responseHeaders['content-length']);
}

/** The text of a body whose Content-Type names an encoding other than UTF-8. */
function legacyText(bytes: Buffer, { 'content-type': type = '' }: Headers): string | undefined {
  try {
    const { params, type: kind } = new MIMEType(type);
    const decoder = new TextDecoder(params.get('charset') ?? 'utf-8');
    return decoder.encoding === 'utf-8' || !['text', 'application'].includes(kind) ? undefined : decoder.decode(bytes);
  } catch {
    return undefined;
  }
}

/** `headers` are given for bytes as they were sent. */
function bodyOf(bytes: Buffer, cut = false, headers?: Headers): Body {
  const text = headers && legacyText(bytes, headers);
  if (text !== undefined && !text.includes('\0')) return { text, bytes: bytes.length, cut: cut || undefined };
  // A cut can fall inside a character.
  const whole = cut ? [0, 1, 2, 3].map((less) => bytes.subarray(0, bytes.length - less)).find(isUtf8) : undefined;
  const isText = (whole !== undefined || isUtf8(bytes)) && !bytes.includes(0);
  return {
    text: isText ? (whole ?? bytes).toString() : bytes.toString('base64'),
    base64: !isText || undefined,
    bytes: bytes.length,
    cut: cut || undefined,
  };
}

/** Bodies and stream messages of all tabs, within one budget. Those of failed requests have a budget of their own. */
export class Bodies {
  private readonly ordinary = new BoundedBuffer<StoredBodies>({ count: 5000, bytes: 16 * MB });
  private readonly ofFailures = new BoundedBuffer<StoredBodies>({ count: 1000, bytes: 8 * MB });
  private readonly remotes = new WeakMap<RequestRecord, BodyLocation>();
  private readonly lostRequests = new WeakSet<RequestRecord>();
  private readonly prefetches = new RateLimiter(BURST.perSecond);
  private burst: { records: RequestRecord[]; end: number; timer: NodeJS.Timeout } | undefined;

  /** Notes which CDP session can supply the response body. */
  locate(record: RequestRecord, session: CdpSession, requestId: string): void {
    this.remotes.set(record, { session, requestId });
  }

  keepRequest(record: RequestRecord, body: Buffer, omitted?: number): void {
    const kept = Buffer.allocUnsafeSlow(Math.min(body.length, MAX_REQUEST_BODY_SIZE));
    body.copy(kept);
    this.change(record, (held) => Object.assign(held, { request: kept, omitted }));
  }

  /** Notes that the browser could not supply the request's body, as with a Blob of a page that has gone. */
  loseRequest(record: RequestRecord): void {
    this.lostRequests.add(record);
  }

  /** A large one is left to the browser. */
  keepResponse(record: RequestRecord, received: Received): void {
    if (received.bytes.length <= MB) this.change(record, (held) => (held.response = received));
  }

  keepMessage(record: RequestRecord, message: StreamMessage): void {
    this.change(record, (held) => {
      held.messages.push(message);
      held.messageBytes += 100 + message.data.length;
      while (held.messages.length > MAX_MESSAGES || held.messageBytes > MAX_MESSAGE_BYTES) {
        held.messageBytes -= 100 + (held.messages.shift()?.data.length ?? 0);
      }
    });
  }

  messages(record: RequestRecord): StreamMessage[] {
    return [...(this.held(record)?.messages ?? [])];
  }

  /** The request's body, if all of it is held. */
  requestBytes(record: RequestRecord): Buffer | undefined {
    const bytes = this.held(record)?.request;
    return bytes?.length === record.requestBytes ? bytes : undefined;
  }

  request(record: RequestRecord): Body | undefined {
    const { request: bytes, omitted } = this.held(record) ?? {};
    if (bytes && omitted) return { ...bodyOf(bytes, false, record.requestHeaders), omitted };
    if (bytes) return bodyOf(bytes, bytes.length < record.requestBytes, record.requestHeaders);
    if (record.requestBytes > MAX_REQUEST_BODY_SIZE)
      return { absent: `it is larger than ${MAX_REQUEST_BODY_SIZE / MB} MB` };
    if (this.lostRequests.has(record)) return { absent: 'the browser let go of it before it could be read' };
    return record.requestBytes ? { absent: 'it was not kept' } : undefined;
  }

  /** The response's body, or why there is none. It waits for the browser for at most `ms`. */
  async response(record: RequestRecord, ms: number): Promise<Body | undefined> {
    const hasNone = record.redirectUrl || record.method === 'HEAD' || [101, 204, 205].includes(record.status ?? 101);
    if (hasNone || record.resourceType === 'preflight') return undefined;
    const held = this.held(record);
    const describe = ({ bytes, raw }: Received, cut = false) =>
      bodyOf(bytes, cut, raw ? record.responseHeaders : undefined);
    if (held?.response) return describe(held.response);
    const remote = this.remotes.get(record);
    if (!remote) return { absent: 'it was not captured' };
    if (record.responseBytes > MAX_BODY_SIZE) return { absent: `it is larger than ${MAX_BODY_SIZE / MB} MB` };
    const read = await within(
      ms,
      this.fetch(record).then(async (whole) => ({ body: whole ?? (await this.soFar(record, remote)) })),
    );
    // After a 304, the browser may give an empty body in place of the cached one.
    if (read?.body?.bytes.length === 0 && record.status === 304) return { absent: 'the server answered 304' };
    if (read?.body) return describe(read.body, isUnfinished(record, read.body.bytes));
    if (!read) return { absent: 'the page is not answering' };
    if (remote.session.closeReason) return { absent: 'its tab, frame or worker has closed' };
    if (record.idle) return { absent: 'the page is not reading it, or the server has paused' };
    return { absent: record.state === 'done' ? 'the browser no longer has it' : 'it has not all arrived' };
  }

  /** As `fetch`. Reading a body slows the page's next request, so in a burst of requests it waits for a pause. */
  prefetch(record: RequestRecord): void {
    if (record.failed || this.prefetches.take()) return void this.fetch(record);
    const now = performance.now();
    const burst = (this.burst ??= {
      records: [],
      end: now + BURST.maxDelayMs,
      timer: setTimeout(() => this.fetchBurst(), BURST.pauseMs).unref(),
    });
    burst.records.push(record);
    if (now < burst.end) burst.timer.refresh();
  }

  /** Copies the response body from the browser into our buffer. */
  fetch(record: RequestRecord): Promise<Received | undefined> {
    const remote = this.remotes.get(record);
    if (!remote) return Promise.resolve(undefined);
    return (remote.reading ??= remote.session
      .send('Network.getResponseBody', { requestId: remote.requestId })
      .then(({ body, base64Encoded }) => {
        // The browser may pass UTF-16 on as it is, since that can also be valid UTF-8.
        const received = { bytes: bytesOf(body, base64Encoded), raw: base64Encoded || body.includes('\0') };
        if (record.state === 'done') this.keepResponse(record, received);
        return received;
      }, ignore)
      .finally(() => (remote.reading = undefined)));
  }

  forget(records: RequestRecord[]): void {
    for (const { id } of records) for (const buffer of [this.ordinary, this.ofFailures]) buffer.delete(id);
  }

  private fetchBurst(): void {
    for (const record of this.burst?.records ?? []) if (!this.held(record)?.response) void this.fetch(record);
    this.burst = undefined;
  }

  /** What has arrived of a response that is still open. */
  private async soFar(record: RequestRecord, { session, requestId }: BodyLocation): Promise<Received | undefined> {
    if (record.state !== 'open') return undefined;
    const reply = await session.send('Network.streamResourceContent', { requestId }).catch(ignore);
    return reply?.bufferedData ? { bytes: bytesOf(reply.bufferedData, true), raw: true } : undefined;
  }

  private held({ id }: RequestRecord): StoredBodies | undefined {
    return this.ordinary.get(id) ?? this.ofFailures.get(id);
  }

  private change(record: RequestRecord, change: (held: StoredBodies) => void): void {
    const held = this.held(record) ?? { id: record.id, messages: [], messageBytes: 0 };
    change(held);
    const bytes = 300 + (held.request?.length ?? 0) + (held.response?.bytes.length ?? 0) + held.messageBytes;
    if (record.failed) this.ordinary.delete(record.id);
    (record.failed ? this.ofFailures : this.ordinary).put(held, bytes);
  }
}
