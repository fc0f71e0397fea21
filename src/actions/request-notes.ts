import { clip } from '../base/text';
import { cookieLines } from '../monitors/cookies';
import type { TabHistory } from '../monitors/history';
import { indented, placeLines, shortUrl } from '../monitors/lines';
import type { Monitors } from '../monitors/monitors';
import { tellingCookies } from '../monitors/reasons';
import { endOf, overtakings, repetitions } from '../monitors/request-patterns';
import { placeOf, type Place } from '../monitors/views';
import type { CookieProblem, RequestRecord } from '../protocol/monitor';

interface NamedRequest {
  id: number;
  method: string;
  url: string;
}

/** What is wrong with requests that succeeded. */
export interface RequestNotes {
  /** Calls that were made again and again. `id` is the last one's. */
  repeated_requests?: (NamedRequest & Place & { count: number; ms: number })[];
  /** `stale` was sent before `newer`, and answered `ms` after it. */
  out_of_order?: (Place & { stale: NamedRequest; newer: NamedRequest; ms: number })[];
  cookies?: (NamedRequest & { problems: CookieProblem[] })[];
}

const MAX_NOTES = 2;
const MAX_BODY_LENGTH = 2000;

const named = ({ id, method, url }: RequestRecord): NamedRequest => ({ id, method, url });
const some = <T>(items: T[]) => (items.length ? items : undefined);

/**
 * `calls` are the successful ones to report on, and `earlier` those of the same page before them, which one of `calls`
 * may have overtaken. `repeated` are the calls that the notes sum up.
 */
export function requestNotes(
  monitors: Monitors,
  { calls, earlier }: Record<'calls' | 'earlier', RequestRecord[]>,
  ms: number,
): { notes: Promise<RequestNotes>; repeated: Set<RequestRecord> } {
  const bodyOf = (request: RequestRecord) =>
    request.requestBytes <= MAX_BODY_LENGTH ? monitors.bodies.request(request)?.text : undefined;
  const placeFor = async (request: RequestRecord) => placeOf(await monitors.resolve(request, ms), 'code');
  const loops = repetitions(calls, bodyOf).slice(0, MAX_NOTES);
  const races = overtakings([...earlier, ...calls], bodyOf).filter(({ newer }) => calls.includes(newer));
  const told = new Set<string>();
  const cookies = calls.flatMap((request) => {
    const problems = tellingCookies(request)?.filter((one) => !told.has(JSON.stringify(one))) ?? [];
    for (const problem of problems) told.add(JSON.stringify(problem));
    return problems.length ? { ...named(request), problems } : [];
  });
  const notes = Promise.all([
    Promise.all(
      loops.map(async ({ requests, first, last }) => ({
        ...named(last),
        count: requests.length,
        ms: Math.round(last.time - first.time),
        ...(await placeFor(last)),
      })),
    ),
    Promise.all(
      races.slice(0, MAX_NOTES).map(async ({ stale, newer }) => ({
        stale: named(stale),
        newer: named(newer),
        ms: Math.round(endOf(stale) - endOf(newer)),
        ...(await placeFor(stale)),
      })),
    ),
  ]).then(([repeated, overtaken]) => ({
    repeated_requests: some(repeated),
    out_of_order: some(overtaken),
    cookies: some(cookies.slice(0, MAX_NOTES)),
  }));
  return { notes, repeated: new Set(loops.flatMap(({ requests }) => requests)) };
}

/** The requests of the present page up to a mark that were still under way at `time`. */
export function underWayAt(history: TabHistory, mark: number, time: number): RequestRecord[] {
  return history.requests(history.pageStart).filter((one) => one.id <= mark && endOf(one) >= time);
}

export function noteLines(notes: RequestNotes, origin: string): string[] {
  const { repeated_requests: loops = [], out_of_order: races = [], cookies = [] } = notes;
  const name = ({ id, method, url }: NamedRequest) => `#${id} ${method} ${clip(shortUrl(url, origin), 120)}`;
  return [
    ...cookies.flatMap((request) =>
      cookieLines(request.problems).map((line) => `${indented(line)} (${name(request)})`),
    ),
    ...loops.flatMap((loop) => [
      `Repeated request ${name(loop)}: sent ${loop.count} times in ${loop.ms} ms`,
      ...placeLines(loop, origin),
    ]),
    ...races.flatMap((race) => [
      `Replies out of order: ${name(race.stale)} was sent before ${name(race.newer)}, and answered ${race.ms} ms after it`,
      ...placeLines(race, origin),
    ]),
  ];
}
