import { clip, oneLine } from '../base/text';
import { isReloadChannel } from '../monitors/build-errors';
import { isPastBuildError } from '../monitors/build-records';
import { isDevToolRequest } from '../monitors/framework-text';
import { reportsRequest, type TabHistory } from '../monitors/history';
import type { Monitors } from '../monitors/monitors';
import { repetitions } from '../monitors/request-patterns';
import { outcomeOf } from '../network/request-fields';
import type { MonitorRecord, RequestRecord, SourceFrame } from '../protocol/monitor';
import type { Servers } from '../server/servers';
import { positionOf, topFrame } from '../sources/stack';
import { requestPattern, textPattern, type Expectation } from './expectations';
import type { Problem } from './format';
import type { PageText } from './pages';

/** Something that went wrong, kept even if its history is cleared. */
export interface ObservedProblem extends Pick<Problem, 'kind' | 'message' | 'mocked' | 'silent'> {
  time: number;
  tabId: number;
  /** What has its stack, or the frames themselves. */
  origin?: MonitorRecord | SourceFrame[];
  request?: RequestRecord;
}

const MAX_MESSAGE_LENGTH = 300;
/** In a loop each request follows the end of the last at once, which neither polling nor a burst does. */
const LOOP = { maxGapMs: 100, maxDurationMs: 1000, minFollowing: 4, floodCount: 30 };
const SMALL_PAGE_LINES = 6;
const STATUS_TEXT =
  'Internal (?:Server )?Error|Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out|(?:Page )?Not Found|This page could not be found';
/** What frameworks and servers show in the place of a page. */
const ERROR_PAGE = new RegExp(
  `^(?:(?:Error |HTTP )?(?:404|5\\d\\d)\\W{1,3}(?:${STATUS_TEXT})\\b|Internal Server Error\\W?$|Application error: a \\w+-side exception|Unexpected Application Error|This page couldn.t load|Something went wrong\\W?$)`,
  'i',
);

const isDevTraffic = (request: RequestRecord) => isReloadChannel(request.url) || isDevToolRequest(request);
const messageFrom = (text: string) => clip(oneLine(text), MAX_MESSAGE_LENGTH);

/** Whether a rule or the emulated network made the request fail, and not the app. */
const wasInduced = ({ servedBy, failure = '' }: RequestRecord): boolean =>
  servedBy === 'mock' || /^(blocked by a rule|offline)/.test(failure);

/** Whether the flow asks for it: by an expectation, or, if it `induces` failures, by its own rules and emulation. */
export function isIntended(
  { kind, message, request }: ObservedProblem,
  { expect = [], induces }: { expect?: Expectation[]; induces: boolean },
): boolean {
  if (request && induces && wasInduced(request)) return true;
  return expect.some((one) => {
    if (one.not || one.count === 0) return false;
    if (kind === 'page') return one.text !== undefined && textPattern(one.text)(message);
    return (
      request &&
      one.request &&
      one.status !== undefined &&
      one.status === request.status &&
      requestPattern(one.request)(request)
    );
  });
}

/** The errors and failed requests of a tab since a mark. */
export function problemsSince(history: TabHistory, mark: number): ObservedProblem[] {
  return history.errors(mark).flatMap((record): ObservedProblem[] => {
    const common = { time: record.time, tabId: history.tabId, origin: record };
    const request = reportsRequest(record) ? history.request(record.requestId ?? 0) : undefined;
    if (!request)
      return isPastBuildError(record) ? [] : [{ ...common, kind: 'error', message: messageFrom(record.text) }];
    const name = requestName(request);
    // The browser asks for this by itself, and only sometimes.
    if (name.endsWith('/favicon.ico') || isDevTraffic(request)) return [];
    const mocked = request.servedBy === 'mock' || undefined;
    return [{ ...common, kind: 'request', message: `${name} ${outcomeOf(request)}`, mocked, request }];
  });
}

/** What attached or followed servers threw or logged as errors for these requests, and their crashes, since a time. */
export function serverProblems(
  servers: Servers,
  requests: RequestRecord[],
  tabId: number,
  since: number,
): ObservedProblem[] {
  const errors = servers.log
    .records()
    .filter(({ level, time, handled }) => level === 'error' && time >= since && !handled);
  const tieOf = errors.length ? servers.tiesAmong(requests) : undefined;
  return errors.flatMap((record): ObservedProblem[] => {
    const request = tieOf?.(record)?.request;
    if (!request && (record.request || record.type !== 'exception')) return [];
    const message = messageFrom(record.text.split('\n')[0] ?? '');
    const silent = !request?.failed || undefined;
    return [
      { kind: 'server', message, silent, time: record.time, tabId: request?.tabId ?? tabId, origin: record.frames },
    ];
  });
}

/** The loops among the requests of one step. */
export function requestLoops(requests: RequestRecord[], { bodies }: Monitors): ObservedProblem[] {
  return repetitions(requests, (one) => bodies.request(one)?.text).flatMap(({ requests: same, first, last }) => {
    const following = same.filter(({ time }, at) => {
      const { time: sent = NaN, durationMs = NaN } = same[at - 1] ?? {};
      return (
        durationMs < LOOP.maxDurationMs && time > sent + durationMs / 2 && time - sent - durationMs < LOOP.maxGapMs
      );
    });
    const floods = same.length >= LOOP.floodCount && last.time - first.time < same.length * LOOP.maxGapMs;
    if ((following.length < LOOP.minFollowing && !floods) || isDevTraffic(first)) return [];
    return { kind: 'loop' as const, message: requestName(first), time: first.time, tabId: first.tabId, origin: last };
  });
}

/** The words by which a page shows that it is an error page, whatever its HTTP status. */
export function errorPageText(page: PageText): string | undefined {
  const parts = page.map((line) => /^(heading |alert )?"(.*)"( h\d)?$/.exec(line));
  for (const [at, part] of parts.entries()) {
    if (!part || (part[1] !== 'heading ' && page.length > SMALL_PAGE_LINES)) continue;
    const text = /^\d{3}$/.test(part[2] ?? '') ? `${part[2]} ${parts[at + 1]?.[2]}` : (part[2] ?? '');
    if (ERROR_PAGE.test(text)) return clip(text, 120);
  }
  return undefined;
}

/** `POST /api/orders` */
export function requestName({ method, url, pageUrl }: RequestRecord): string {
  const origin = URL.canParse(pageUrl) ? new URL(pageUrl).origin : '';
  const address = url.startsWith(`${origin}/`) ? url.slice(origin.length) : url;
  return clip(`${method} ${address.replace(/[?#].*/s, '')}`, 250);
}

/** What stays the same about a problem from run to run: not its line, nor ids, times and hashes. A status does count. */
export function signatureOf({ kind, message }: Pick<Problem, 'kind' | 'message'>): string {
  const normalize = (text: string) =>
    text.replace(/[\da-f]{8}[\da-f-]{8,}|(?<=-)[\w-]{8}(?=\.(?:js|css)\b)|\d+/gi, '#');
  if (kind !== 'request')
    return `${kind} ${normalize(message.replace(/^Uncaught (\(in promise\) )?/, '').replace(/\?t=\d+/g, ''))}`;
  const [method, address = '', ...outcome] = message.split(' ');
  return [method, normalize(address), ...outcome].join(' ');
}

/** The problem as a flow holds it, and the user's line that it came from. */
export async function describeProblem(
  { kind, message, mocked, silent, origin = [] }: ObservedProblem,
  monitors: Monitors,
): Promise<{ problem: Problem; frame?: SourceFrame }> {
  const frame = topFrame(Array.isArray(origin) ? origin : await monitors.resolve(origin));
  return { problem: { kind, message, mocked, silent, at: frame && positionOf(frame) }, frame };
}

export function problemText({ kind, message, mocked }: Problem): string {
  const label = {
    error: '',
    request: 'failed request ',
    server: 'server error ',
    loop: 'request loop ',
    page: 'error page ',
    step: 'failed step: ',
  }[kind];
  return `${label}${kind === 'page' ? JSON.stringify(message) : message}${mocked ? ' from a mock' : ''}`;
}

/** The first problem with each signature. */
export function distinct<T extends Pick<Problem, 'kind' | 'message'>>(problems: T[]): T[] {
  const seen = new Set<string>();
  return problems.filter((problem) => !seen.has(signatureOf(problem)) && seen.add(signatureOf(problem)));
}
