import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors';
import { RateLimiter } from '../base/rate-limiter';
import { headersOf } from '../network/request-fields';
import type { Hop, RequestTracker } from '../network/request-tracker';
import type { CookieProblem, RequestRecord } from '../protocol/monitor';
import {
  isDeletion,
  parseCookieLine,
  rejectedCookies,
  unsentCookie,
  withheldCookies,
  type CookieLine,
} from './cookies';
import { isDenied } from './reasons';
import type { LogEntry, RequestLog } from './request-log';
import { originOf } from './views';

const MAX_PROBLEMS = 10;
const MAX_LOOKUPS_PER_SECOND = 20;
const MAX_REMEMBERED = 200;

function withoutCredentials({ resourceType }: RequestRecord, isSameOrigin: boolean): string {
  if (resourceType === 'xhr') return 'the XMLHttpRequest has no withCredentials';
  return isSameOrigin ? "the fetch has credentials: 'omit'" : "the fetch has no credentials: 'include'";
}

/** Notes on each request which cookies it did not carry, which of its response's were not stored, and why. */
export class CookieCapture {
  private readonly lookups = new RateLimiter(MAX_LOOKUPS_PER_SECOND);
  /** For each cookie's name, the newest record id at the time when a response last set it. */
  private readonly setAt = new Map<string, number>();

  constructor(
    tracker: RequestTracker,
    private readonly log: RequestLog,
  ) {
    tracker.extraInfoChanged.on((hop) => {
      const entry = log.entry(hop);
      if (entry) this.onExtraInfo(entry, hop);
    });
  }

  private onExtraInfo(entry: LogEntry, { requestExtra, responseExtra, session }: Hop): void {
    const { record } = entry;
    const { associatedCookies: associated = [] } = requestExtra ?? {};
    const { blockedCookies: blocked = [], statusCode } = responseExtra ?? {};
    const header = (headers: Protocol.Network.Headers = {}, name: string) => headersOf(headers)[name];
    const isCall = record.resourceType === 'fetch' || record.resourceType === 'xhr';
    if (!isCall && record.resourceType !== 'document' && !associated.length && !blocked.length) return;

    const site = header(requestExtra?.headers, 'sec-fetch-site');
    const isCrossSite = site === 'cross-site';
    const problems = [...rejectedCookies(blocked, isCrossSite), ...withheldCookies(associated, isCrossSite)];
    if (problems.length || record.cookies) this.save(entry, problems);
    const set = (header(responseExtra?.headers, 'set-cookie')?.split('\n') ?? []).map(parseCookieLine);
    const setMeanwhile = (name: string) => (this.setAt.get(name) ?? 0) >= record.id;

    // Chrome lists no cookies at all for a request without credentials, so only the cookie store shows what it lacked.
    const isSameOrigin = site ? site === 'same-origin' : originOf(record.url) === originOf(record.pageUrl);
    const mayLackCredentials = isCall && requestExtra && responseExtra && !associated.length && !blocked.length;
    if (mayLackCredentials && (!isSameOrigin || isDenied({ status: statusCode })) && this.lookups.take()) {
      const reason = withoutCredentials(record, isSameOrigin);
      const offered = set.filter((line) => !isDeletion(line) && !line.attributes.has('partitioned'));
      const pathOf = ({ attributes }: CookieLine) => attributes.get('path') ?? '';
      const paths = offered.map(pathOf).filter((path) => path.startsWith('/'));
      const urls = [record.url, ...paths.map((path) => originOf(record.url) + path)];
      const lookup = session.send('Network.getCookies', { urls }).then(({ cookies }) => {
        const { pathname } = new URL(record.url);
        const isOffered = (name: string) => set.some((line) => line.name === name);
        const unsent = cookies.filter(
          ({ name, path, partitionKey }) =>
            pathname.startsWith(path) && !partitionKey && !isOffered(name) && !setMeanwhile(name),
        );
        const ignored = offered.filter(({ name }) => !cookies.some((one) => one.name === name) && !setMeanwhile(name));
        this.save(entry, [
          ...ignored.map(({ name }) => ({ name, problem: 'rejected' as const, reason })),
          ...unsent.map((cookie) => unsentCookie(cookie, reason)),
        ]);
      });
      this.log.history.completeWith(lookup.catch(ignore).then(() => this.noteSet(set)));
    } else this.noteSet(set);
  }

  private noteSet(lines: CookieLine[]): void {
    if (this.setAt.size > MAX_REMEMBERED) this.setAt.clear();
    for (const { name } of lines) this.setAt.set(name, this.log.history.lastId);
  }

  private save(entry: LogEntry, problems: CookieProblem[]): void {
    this.log.save(entry, { cookies: problems.length ? problems.slice(0, MAX_PROBLEMS) : undefined });
  }
}
