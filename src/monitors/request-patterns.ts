import type { RequestRecord } from '../protocol/monitor';
import { isLibrary } from '../sources/names';

export interface Repetition {
  /** Oldest first. */
  requests: RequestRecord[];
  first: RequestRecord;
  last: RequestRecord;
}

export interface Overtaking {
  /** Sent first, and answered last. */
  stale: RequestRecord;
  newer: RequestRecord;
}

/** A request's body, if it has one and it was kept. */
type BodyOf = (request: RequestRecord) => string | undefined;

const MIN_REPEATS = 5;
/** Requests closer than this are one batch, whose order does not matter. */
const MIN_GAP_MS = 20;
const CALLER_FRAMES = 3;
const CACHE_BUSTER = /([?&]\w+=)(?:\d{10,13}|0\.\d{8,})(?=&|$)/g;
const ID_SEGMENT = /\/(?:\d+|[\da-f-]{16,})(?=\/|$)/gi;

const isCall = ({ resourceType }: RequestRecord) => resourceType === 'fetch' || resourceType === 'xhr';
export const endOf = ({ time, durationMs = 0 }: RequestRecord) => time + durationMs;

function grouped(requests: RequestRecord[], keyOf: (request: RequestRecord) => string): RequestRecord[][] {
  const groups = new Map<string, RequestRecord[]>();
  for (const request of requests) {
    const key = `${request.page} ${request.context} ${request.method} ${keyOf(request)}`;
    const group = groups.get(key);
    if (group) group.push(request);
    else groups.set(key, [request]);
  }
  return [...groups.values()];
}

/** What a request asks for. A body that was not kept may differ from every other. */
function contentOf(request: RequestRecord, bodyOf: BodyOf): string {
  const body = request.requestBytes ? (bodyOf(request) ?? request.id) : '';
  return `${request.url.replace(CACHE_BUSTER, '$1')} ${body}`;
}

/** The calls that were made again and again with the same address and body, the most frequent first. */
export function repetitions(requests: RequestRecord[], bodyOf: BodyOf): Repetition[] {
  return grouped(requests.filter(isCall), (request) => contentOf(request, bodyOf))
    .sort((a, b) => b.length - a.length)
    .flatMap((group) => {
      const [first, last] = [group[0], group.at(-1)];
      return first && last && group.length >= MIN_REPEATS ? { requests: group, first, last } : [];
    });
}

function callerOf({ stack, url }: RequestRecord): string {
  const own = stack.filter((frame) => !isLibrary(frame.url)).slice(0, CALLER_FRAMES);
  const endpoint = url.replace(/[?#].*/s, '').replace(ID_SEGMENT, '/*');
  return `${endpoint} ${own.map((frame) => `${frame.url}:${frame.line}:${frame.column}`).join()}`;
}

/** Where one piece of code asked one endpoint for different things, and the last reply is not to the last request. */
export function overtakings(requests: RequestRecord[], bodyOf: BodyOf): Overtaking[] {
  const answered = requests.filter((one) => isCall(one) && one.status !== undefined && !one.failed && !one.redirectUrl);
  return grouped(answered, callerOf).flatMap((group) => {
    const newer = group.reduce((a, b) => (b.id > a.id ? b : a));
    const stale = group.reduce((a, b) => (endOf(b) >= endOf(a) ? b : a));
    // Typing can be faster than a batch, but each request extends the one before.
    const isTyping = newer.url !== stale.url && newer.url.startsWith(stale.url) && /=[^&\d]+$/.test(stale.url);
    const isSuccessor = isTyping || newer.time - stale.time >= MIN_GAP_MS;
    return stale !== newer && isSuccessor && contentOf(stale, bodyOf) !== contentOf(newer, bodyOf)
      ? { stale, newer }
      : [];
  });
}
