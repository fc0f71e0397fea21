import { isLocal } from '../sources/names';
import type { RequestRecord } from '../protocol/monitor';
import type { ServerRecord, ServerRequest } from '../protocol/server';
import { REQUEST_HEADER } from './probe/events';

/** The browser's request that a server record belongs to. */
export interface Tie {
  request: RequestRecord;
  /** Printed text names no request, so only its time speaks for this one. */
  byTime?: true;
}

const MAX_LINKS = 5000;
export const CLOCK_SLACK_MS = 50;
/** Some servers print a stack trace after they have answered, and a log file is read a little later still. */
const PRINT_DELAY_MS = { error: 400, other: 150 };
const STATIC_TYPES = new Set([
  'script',
  'stylesheet',
  'image',
  'font',
  'media',
  'manifest',
  'websocket',
  'eventsource',
]);

/** Whether a server on this machine got the request. */
export const reachedLocalServer = ({ url, servedBy }: RequestRecord) =>
  url.startsWith('http') && isLocal(url) && !servedBy;

/** One key for each attached server that the response passed through. */
export const keysOf = ({ responseHeaders }: RequestRecord) => responseHeaders[REQUEST_HEADER]?.split(/\n|, /) ?? [];

export function wasOpenAt(
  { time: start, durationMs = 0, state }: RequestRecord,
  time: number,
  delay = CLOCK_SLACK_MS,
): boolean {
  return time >= start - CLOCK_SLACK_MS && (state !== 'done' || time <= start + durationMs + delay);
}

const only = <T>(items: T[]) => (items.length === 1 ? items[0] : undefined);
const pathOf = (url: string) => url.replace(/^https?:\/\/[^/]+|#.*/g, '');

/** Ties what servers record to the browser's requests. */
export class Correlation {
  /** For a request between two attached servers: the request that the first was serving. */
  private readonly parents = new Map<string, string>();

  link(key: string, child: string): void {
    this.parents.set(child, key);
    if (this.parents.size > MAX_LINKS) this.parents.delete(this.parents.keys().next().value ?? '');
  }

  /** A function that finds a record's request among these. `isPrinted` tells the records of followed outputs. */
  among(
    requests: RequestRecord[],
    isPrinted: (record: ServerRecord) => boolean,
  ): (record: ServerRecord) => Tie | undefined {
    const local = requests.filter(reachedLocalServer);
    const byKey = new Map(local.flatMap((request) => keysOf(request).map((key) => [key, request])));
    const keyless = local.filter((request) => !keysOf(request).length);
    return (record) => {
      if (!record.request) return isPrinted(record) ? byText(record, local) : undefined;
      let key: string | undefined = record.request.key;
      for (let hops = 0; key && !byKey.has(key) && hops < 10; hops++) key = this.parents.get(key);
      const request = byKey.get(key ?? '') ?? unanswered(record.request, keyless);
      return request && { request };
    };
  }
}

/** A request has no key while it waits, or if its server died. */
function unanswered({ method, url, time }: ServerRequest, requests: RequestRecord[]): RequestRecord | undefined {
  return only(
    requests.filter((one) => one.method === method && wasOpenAt(one, time) && pathOf(one.url).startsWith(url)),
  );
}

function byText({ time, text, level }: ServerRecord, requests: RequestRecord[]): Tie | undefined {
  const delay = PRINT_DELAY_MS[level === 'error' ? 'error' : 'other'];
  const open = requests.filter(
    (one) => wasOpenAt(one, time, delay) && (one.failed || !STATIC_TYPES.has(one.resourceType)),
  );
  if (!open.length) return undefined;
  const paths = new Set(text.match(/(?<![\w./])\/[^\s"'?,)\]]*/g));
  const named = open.filter(({ url }) => paths.has(pathOf(url).replace(/\?.*/s, '')));
  // Flask's and Django's words for the request that failed.
  if (!named.length && /(Exception on|Internal Server Error:) \//.test(text)) return undefined;
  const candidates = named.length ? named : open;
  const broken = level === 'error' ? candidates.filter(({ status = 500 }) => status >= 500) : [];
  const request = only(broken.length ? broken : candidates);
  return request && { request, byTime: named.length === 1 ? undefined : true };
}
