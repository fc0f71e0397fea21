import { deferred, sleep, within, type Deferred } from '../../base/async';
import { Emitter } from '../../base/events';
import { clip } from '../../base/text';
import type { Tab } from '../../browser/tab';
import { callSource } from '../../cdp/injected';
import type { Bodies } from '../../monitors/bodies';
import type { Answer, Interception, PausedRequest } from '../../network/interceptor';
import { answerWith, isHeader, preflightAnswer } from '../../network/mocks';
import { inlineBody } from '../../network/request-fields';
import type { RequestRecord } from '../../protocol/monitor';
import type { PageRequest } from '../../protocol/trace';
import { SAFE_METHODS } from './guards';
import { shapeOf, withoutFragment, withoutIds } from './matching';
import { REQUEST_ID, debugMessages, needsSocket } from './next';
import { isAction, type Past } from './past';

interface Reply {
  record: RequestRecord;
  /** When it arrived. Infinity if it never did. */
  end: number;
  asked: boolean;
  delivered: Deferred<void>;
}

const DATA_TYPES = new Set(['fetch', 'xhr', 'document']);
const NOT_REPEATED_HEADERS = /^(content-(length|encoding)|transfer-encoding|connection|keep-alive|cache-control|etag)$/;
const MAX_DIFFERENCES = 3;
const BODY_TIMEOUT_MS = 3000;
const MAX_LATENCY_MS = 1500;
/** How long a reply waits for one that came before it, which the page may not ask for this time. */
const ORDER_TIMEOUT_MS = 3000;
/** Time for the page to handle a reply before the next one. */
const HANDLING_MS = 50;
const REFUSED: Answer = { fail: 'BlockedByClient' };

const pathOf = (url: string) => url.replace(/[?#].*/s, '');

/**
 * Answers a tab's requests from what another run of the page received, in the order in which that arrived. A request
 * that could change something never reaches a server: without a recorded reply it is refused. Code, styles and images
 * come from their servers.
 */
export class RecordedReplies implements Interception {
  /** The requests that could change something, and were not answered as they had been. */
  readonly differences = new Set<string>();
  private readonly replies: Reply[];
  private readonly served: { method: string; url: string; record?: RequestRecord }[] = [];
  private readonly stepChanged = new Emitter();
  private readonly ended = deferred();
  /** How many steps have begun, and how many have ended. */
  private progress = { begun: 0, ended: 0 };
  private hasLoaded = false;

  constructor(
    private readonly tab: Tab,
    private readonly past: Past,
    private readonly bodies: Bodies,
    /** In the user's own tab, cookies must stay as they are. */
    private readonly setsCookies: boolean,
  ) {
    this.replies = past.requests
      .filter(({ method, resourceType }) => method && (DATA_TYPES.has(resourceType) || !SAFE_METHODS.has(method)))
      .map((record) => {
        const isAnswered = record.status !== undefined || record.failure !== undefined;
        const end = isAnswered ? record.time + (record.durationMs ?? 0) : Infinity;
        return { record, end, asked: false, delivered: deferred() };
      });
  }

  /** The recorded request that stands for one that the page has made this time. */
  recordOf({ method, url, nth }: PageRequest): RequestRecord | undefined {
    return this.served.filter((one) => one.method === method && one.url === url)[nth]?.record;
  }

  setProgress(progress: { begun: number; ended: number }): void {
    this.progress = progress;
    this.stepChanged.emit();
  }

  /** Resolves once the page has had the replies to what it asked for between two times. */
  arrivedBetween(from: number, to: number): Promise<unknown> {
    const due = this.replies.filter(
      ({ record, end, asked }) => end <= to && (asked || (record.time >= from && record.resourceType !== 'document')),
    );
    return Promise.all(due.map(({ delivered }) => delivered.promise));
  }

  noteRefused(request: PausedRequest['request']): void {
    this.note(request, 'had no recorded reply, and was not sent');
  }

  /** Refuses what is still held. Chrome would send a paused request on once the interception ends. */
  end(): void {
    this.ended.resolve();
  }

  async onRequest(paused: PausedRequest): Promise<Answer | undefined> {
    const { request, resourceType, frameId } = paused;
    const preflight = preflightAnswer(paused);
    if (preflight) return preflight;
    const { method } = request;
    const isSafe = SAFE_METHODS.has(method);
    if (isSafe && !DATA_TYPES.has(resourceType.toLowerCase())) return undefined;
    const isLoad = resourceType === 'Document' && frameId === this.tab.frames.main.id && !this.hasLoaded;
    this.hasLoaded ||= isLoad;
    const reply = isLoad ? this.documentReply(request.url) : this.match(paused);
    if (resourceType !== 'Document') this.served.push({ method, url: request.url, record: reply?.record });
    if (!reply) {
      // The page that the user's tab is leaving may send a beacon. The rehearsal has checked the load itself.
      const mayBeLeaving = !this.setsCookies && !this.progress.begun && this.past.steps.some(isAction);
      if (!isSafe && !mayBeLeaving) this.noteRefused(request);
      return isSafe ? undefined : REFUSED;
    }
    reply.asked = true;
    const inTurn = Promise.all([this.answer(reply.record, paused), isLoad || this.turnOf(reply, paused)]);
    const answer = await Promise.race([inTurn.then(([given]) => given), this.ended.promise.then(() => REFUSED)]);
    setTimeout(() => reply.delivered.resolve(), HANDLING_MS);
    return answer;
  }

  private note({ method, url }: PausedRequest['request'], what: string): void {
    if (this.differences.size < MAX_DIFFERENCES) this.differences.add(`${method} ${clip(pathOf(url), 100)} ${what}`);
  }

  /** The page may have been the result of a form's POST, which is opened here with a GET. */
  private documentReply(url: string): Reply | undefined {
    return this.replies.find(
      ({ record }) => record.resourceType === 'document' && !record.redirectUrl && withoutFragment(record.url) === url,
    );
  }

  private match({ request }: PausedRequest): Reply | undefined {
    const body = inlineBody(request);
    const alike = this.replies.filter(({ record }) => record.method === request.method);
    const unused = alike.filter(({ asked }) => !asked);
    // Steps follow faster than they did, so a page that polls has skipped some of its earlier requests.
    const since = this.past.steps[this.progress.begun - 1]?.start ?? 0;
    const candidates = [...unused.filter(({ record }) => record.time >= since), ...unused];
    const by = (key: (url: string) => string) =>
      candidates.filter(({ record }) => key(withoutFragment(record.url)) === key(withoutFragment(request.url)));
    const isSafe = SAFE_METHODS.has(request.method);
    const earlier = alike.filter(({ record }) => withoutFragment(record.url) === withoutFragment(request.url));
    // The ids in an address that was recorded are not generated anew, so no other address stands for it.
    const same = by(earlier.length ? String : isSafe ? shapeOf : withoutIds);
    if (!same.length) return isSafe ? earlier.findLast(({ end }) => end < Infinity) : undefined;
    // A file's content is not in the paused request, and so cannot be compared.
    if (!body) return same[0];
    const bodyOf = ({ record }: Reply) => this.bodies.requestBytes(record);
    const exact = same.find((reply) => bodyOf(reply)?.equals(body));
    if (exact) return exact;
    const shape = withoutIds(body.toString());
    const similar =
      same.find((reply) => withoutIds(bodyOf(reply)?.toString() ?? '') === shape) ??
      same.find((reply) => reply.record.requestBytes > 0 && !bodyOf(reply));
    if (!similar) this.note(request, 'had another body this time, and got the reply to the recorded one');
    return similar ?? same[0];
  }

  /** Waits for the steps that began, and the replies that arrived, while the recorded request was in flight. */
  private async turnOf({ record, end }: Reply, { networkId = '' }: PausedRequest): Promise<void> {
    const { steps } = this.past;
    const { traffic } = this.tab.state;
    const overtaking = steps.findLastIndex(({ start }) => start > record.time && start < end);
    const step = steps[overtaking];
    // A step must not wait for a reply that waits for a later step.
    if (step || end === Infinity) traffic.held.add(networkId);
    if (end === Infinity) return this.ended.promise;
    if (step) await this.reached(() => this.progress.begun > overtaking);
    const latency = sleep(Math.min(end - (step?.start ?? record.time), MAX_LATENCY_MS));
    await (step && end > step.end ? this.reached(() => this.progress.ended > overtaking) : latency);
    const earlier = this.replies.filter((other) => other.end < end && other.end > record.time);
    await within(ORDER_TIMEOUT_MS, Promise.all(earlier.map(({ delivered }) => delivered.promise)));
    traffic.held.delete(networkId);
  }

  private async reached(condition: () => boolean): Promise<void> {
    const met = deferred();
    const watch = this.stepChanged.on(() => condition() && met.resolve());
    if (!condition()) await met.promise;
    watch.dispose();
  }

  /** Undefined leaves a request that only reads to its server. */
  private async answer(record: RequestRecord, { request, resourceType }: PausedRequest): Promise<Answer | undefined> {
    if (record.failure) return { fail: 'Failed' };
    const isSafe = SAFE_METHODS.has(record.method);
    const body = await this.bodies.response(record, BODY_TIMEOUT_MS);
    if (isSafe && (body?.absent ?? needsSocket(record, body?.text))) return undefined;
    // Nothing reads the reply to a beacon.
    if (body?.absent && resourceType !== 'Ping' && record.responseHeaders['content-length'] !== '0') {
      this.note(request, `failed and was not sent, since the body of its reply is missing (${body.absent})`);
      return REFUSED;
    }
    const nextId = request.headers[REQUEST_ID];
    if (nextId) {
      const expression = callSource('stubs.fromNext', [debugMessages(record, nextId, this.past.requests, this.bodies)]);
      this.tab.session.post('Runtime.evaluate', { expression, silent: true });
    }
    const kept = Object.entries({
      ...(record.mimeType && { 'content-type': record.mimeType }),
      ...record.responseHeaders,
    })
      .filter(([name]) => !NOT_REPEATED_HEADERS.test(name) && (this.setsCookies || name !== 'set-cookie'))
      .map(([name, value]): [string, string[]] => [
        name,
        // The browser hands text over decoded.
        (name === 'content-type' && !body?.base64 ? value.replace(/charset=[^;]*/i, 'charset=utf-8') : value)
          .split('\n')
          .filter((line) => isHeader(name, line)),
      ]);
    const response = {
      status: record.status === 304 ? 200 : record.status,
      headers: Object.fromEntries(kept),
      body: Buffer.from(body?.text ?? '', body?.base64 ? 'base64' : 'utf8'),
    };
    return answerWith(response, request.headers.Origin, resourceType);
  }
}
