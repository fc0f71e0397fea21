import { untilAborted } from '../base/async';
import { clip, oneLine } from '../base/text';
import type { Caller } from '../browser/ownership';
import type { Tab } from '../browser/tab';
import { isReloadChannel } from '../monitors/build-errors';
import { isPastBuildError } from '../monitors/build-records';
import { withoutCauses } from '../monitors/error-details';
import { isDevToolRequest } from '../monitors/framework-text';
import { reportsRequest, type TabHistory } from '../monitors/history';
import { isApiCall, outcomeOf } from '../network/request-fields';
import { reasonsOf } from '../monitors/reasons';
import { DEFAULT_MONITORS, type MonitorName } from '../monitors/settings';
import type { CookieProblem, Level, MessageRecord, MessageType, RequestRecord } from '../protocol/monitor';
import { excerptOf, originOf, placeOf, type CauseView, type Place } from '../monitors/views';
import { isLibrary } from '../sources/names';
import type { ActionServices } from './context';
import { tellingLogs, withoutDuplicates } from './noise';
import { requestNotes, underWayAt, type RequestNotes } from './request-notes';

interface ThrownError extends Place {
  id: number;
  type: MessageType;
  message: string;
  count?: number;
  context?: string;
  causes?: CauseView[];
}

export interface BriefRequest {
  id: number;
  method: string;
  url: string;
  status?: number;
  /** The status, or the reason why there is none. */
  outcome: string;
  mocked?: boolean;
}

interface FailedRequest extends BriefRequest, Place {
  count?: number;
  body?: string;
  /** What the server sent that made the browser block it. */
  detail?: string;
  cookies?: CookieProblem[];
  /** The page did not catch the failure. */
  uncaught?: boolean;
}

/** What went wrong in a tab during an action. These fields become part of the action's `effects`. */
export interface Problems extends RequestNotes {
  errors?: ThrownError[];
  failed_requests?: FailedRequest[];
  /** The other calls that the page made. */
  requests?: BriefRequest[];
  /** The other console entries. A warning has its position, if that is the user's. */
  console?: ({ id: number; level: Level; message: string; count?: number } & Place)[];
  /** How many of each are left out. */
  omitted?: Partial<Record<'errors' | 'failed_requests' | 'requests' | 'console', number>>;
  /** The page's origin, which the text leaves out of addresses. */
  origin?: string;
  /** Monitors that are paused or stopped, so that what they would have seen is missing. */
  not_recording?: MonitorName[];
}

const MAX_SHOWN = { errors: 4, failed_requests: 4, requests: 3, console: 3 };
/** How long a result waits for source maps and bodies: less when the page may not answer at all. */
const DETAIL_TIMEOUT_MS = { free: 2000, blocked: 300 };

const several = (count: number) => (count > 1 ? count : undefined);
const some = <T>(items: T[]) => (items.length ? items : undefined);

function brief(record: RequestRecord): BriefRequest {
  const { id, method, url, status, servedBy } = record;
  return { id, method, url, status, outcome: outcomeOf(record), mocked: servedBy === 'mock' || undefined };
}

/** The newest record's id, and the time, when a watch began. */
interface Start {
  since: number;
  time: number;
}

async function gather(services: ActionServices, history: TabHistory, start: Start, ms: number): Promise<Problems> {
  const { monitors, secrets } = services;
  const { since } = start;
  const mask = (text: string) => secrets.maskText(text);
  const messages = history.messages(since);
  const reports = messages.filter(reportsRequest);
  const failedIds = new Set(reports.map((report) => report.requestId));
  const thrown = messages.filter(
    (message) => message.level === 'error' && !reportsRequest(message) && !isPastBuildError(message),
  );
  const uncaught = new Set(thrown.flatMap((error) => (error.type === 'console' ? [] : error.requestId)));
  const failures = reports.flatMap((report) => {
    const request = history.request(report.requestId ?? 0);
    return request && !isDevToolRequest(request) ? [{ report, request }] : [];
  });
  const errors = [
    // What was thrown comes before what was only logged.
    ...withoutDuplicates(thrown.filter((error) => !error.requestId || !failedIds.has(error.requestId))).sort(
      (a, b) => Number(a.type === 'console') - Number(b.type === 'console'),
    ),
    ...reports.filter((report) => !history.request(report.requestId ?? 0)),
  ];
  failures.sort((a, b) => Number(a.report.type === 'resource') - Number(b.report.type === 'resource'));
  const calls = history
    .requests(since)
    .filter((one) => !one.failed && (isApiCall(one) || one.resourceType === 'document'))
    .filter((one) => !isDevToolRequest(one) && !isReloadChannel(one.url));
  const earlier = calls.length ? underWayAt(history, since, start.time) : [];
  const { notes, repeated } = requestNotes(monitors, { calls, earlier }, ms);
  const requests = calls.filter((one) => !repeated.has(one) && (isApiCall(one) || one.method === 'POST'));
  const logs = tellingLogs(messages, errors);
  const found = { errors, failed_requests: failures, requests, console: logs };

  const describeError = async (record: MessageRecord): Promise<ThrownError> => {
    const [frames, causes] = await Promise.all([monitors.resolve(record, ms), monitors.causes(record, ms)]);
    const { id, type, text, count, context } = record;
    const message = clip(mask(causes ? withoutCauses(text) : text), 500);
    return { id, type, message, count: several(count), context, ...placeOf(frames, 'code'), causes };
  };
  const describeLog = async (record: MessageRecord) => {
    const { id, level, text, count } = record;
    const frames = level === 'warn' ? await monitors.resolve(record, ms) : [];
    // A library's warning needs the user's line. The user's own is found by its text.
    const isOwn = record.type === 'console' && !isLibrary(record.stack[0]?.url ?? '') && !frames[0]?.library;
    const place = !isOwn && frames.some((frame) => !frame.library) ? placeOf(frames, 'code') : undefined;
    return {
      id,
      level,
      message: clip(oneLine(mask(text)), place ? 240 : 160),
      count: several(count),
      ...place,
      callers: undefined,
    };
  };
  const describeFailure = async ({ report, request }: (typeof failures)[number]): Promise<FailedRequest> => {
    const hasBody = !request.failure && report.type !== 'resource';
    const [frames, body] = await Promise.all([
      monitors.resolve(report, ms),
      hasBody ? monitors.bodies.response(request, ms) : undefined,
    ]);
    return {
      ...brief(request),
      count: several(report.count),
      body: excerptOf(body, mask, 300),
      ...reasonsOf(request, history),
      uncaught: uncaught.has(request.id) || undefined,
      ...placeOf(frames, 'code'),
    };
  };
  const [noted, shownLogs, shownErrors, shownFailures] = await Promise.all([
    notes,
    Promise.all(
      logs
        .slice(0, MAX_SHOWN.console)
        .sort((a, b) => a.id - b.id)
        .map(describeLog),
    ),
    Promise.all(errors.slice(0, MAX_SHOWN.errors).map(describeError)),
    Promise.all(failures.slice(0, MAX_SHOWN.failed_requests).map(describeFailure)),
  ]);
  const omitted = Object.entries(MAX_SHOWN)
    .map(([kind, max]) => [kind, found[kind as keyof typeof MAX_SHOWN].length - max] as const)
    .filter(([, count]) => count > 0);
  const problems: Problems = {
    errors: some(shownErrors),
    failed_requests: some(shownFailures),
    requests: some(requests.slice(0, MAX_SHOWN.requests).map(brief)),
    ...noted,
    console: some(shownLogs),
    omitted: omitted.length ? Object.fromEntries(omitted) : undefined,
  };
  const present = Object.entries(problems).filter(([, value]) => value);
  const origin = originOf(history.url);
  return Object.fromEntries(present.length && origin ? [...present, ['origin', origin]] : present) as Problems;
}

export type ProblemWatch = (signal: AbortSignal) => Promise<Problems>;

/** Call it before an action. The function returned gathers what has gone wrong since, and never takes long. */
export function watchProblems(services: ActionServices, tab: Tab): ProblemWatch {
  const history = services.monitors.history(tab.id);
  const since = history?.mark() ?? 0;
  const start = { since, time: Date.now() };
  return async (signal) => {
    const off = DEFAULT_MONITORS.filter((name) => history && !history.settings.records(name));
    const gaps = off.length ? { not_recording: off } : {};
    if (!history || history.lastId === since) return gaps;
    if (!tab.dialog) await history.previewed();
    const ms = tab.dialog || tab.pause ? DETAIL_TIMEOUT_MS.blocked : DETAIL_TIMEOUT_MS.free;
    return { ...(await untilAborted(gather(services, history, start, ms), signal)), ...gaps };
  };
}

/** How much has gone wrong since the tab's page loaded, without what the caller has cleared. */
export function problemCounts(
  services: ActionServices,
  tab: Tab,
  caller?: Caller,
): { errors: number; failed_requests: number } {
  const history = services.monitors.history(tab.id);
  const errors =
    history?.errors(history.pageStart).filter(caller ? history.clearMarks.visibleTo(caller) : Boolean) ?? [];
  const failed = errors.filter(reportsRequest).length;
  return { errors: errors.length - failed, failed_requests: failed };
}
