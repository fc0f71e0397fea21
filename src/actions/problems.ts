import { untilAborted } from '../base/async';
import { clip, oneLine } from '../base/text';
import type { Caller } from '../browser/ownership';
import type { Tab } from '../browser/tab';
import { isReloadChannel } from '../monitors/build-errors';
import { isPastBuildError } from '../monitors/build-records';
import { reportsRequest, type TabHistory } from '../monitors/history';
import { isApiCall, outcomeOf } from '../network/request-fields';
import { DEFAULT_MONITORS, type MonitorName } from '../monitors/settings';
import type { Level, MessageRecord, MessageType, RequestRecord } from '../protocol/monitor';
import { excerptOf, originOf, placeOf, type Place } from '../monitors/views';
import type { ActionServices } from './context';

interface ThrownError extends Place {
  id: number;
  type: MessageType;
  message: string;
  count?: number;
  context?: string;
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
  /** The page did not catch the failure. */
  uncaught?: boolean;
}

/** What went wrong in a tab during an action. These fields become part of the action's `effects`. */
export interface Problems {
  errors?: ThrownError[];
  failed_requests?: FailedRequest[];
  /** The other calls that the page made. */
  requests?: BriefRequest[];
  /** The other console entries. */
  console?: { id: number; level: Level; message: string; count?: number }[];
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
const DEV_TOOL_LOG = /^(\[(vite|HMR|webpack-dev-server)\] (conn|Waiting|Server started)|Download the (React|Vue) Dev)/i;

const DEV_TOOL_REQUEST = /\/__nextjs_|\/_next\/static\/development\/|\.hot-update\.json$/;

const several = (count: number) => (count > 1 ? count : undefined);
const some = <T>(items: T[]) => (items.length ? items : undefined);

function brief(record: RequestRecord): BriefRequest {
  const { id, method, url, status, servedBy } = record;
  return { id, method, url, status, outcome: outcomeOf(record), mocked: servedBy === 'mock' || undefined };
}

/** Leaves out an error that only repeats another, as when a framework logs an exception and throws it again. */
function withoutDuplicates(errors: MessageRecord[]): MessageRecord[] {
  const placeKey = ({ stack: [top] }: MessageRecord) => top && `${top.url}:${top.line}:${top.column}`;
  const thrown = new Map(errors.filter(({ type }) => type !== 'console').map((error) => [placeKey(error), error]));
  const builds = errors.flatMap(({ type, text }) =>
    type === 'build' ? ((/Error\b.{10,60}/.exec(text) ?? /.{20,60}/.exec(text))?.[0] ?? []) : [],
  );
  return errors.filter((error) => {
    if (error.type !== 'build' && builds.some((line) => error.text.includes(line))) return false;
    const twin = error.type === 'console' && error.stack.length > 0 && thrown.get(placeKey(error));
    return !twin || !error.text.includes(twin.text.replace(/^Uncaught (\(in promise\) )?/, ''));
  });
}

async function gather(services: ActionServices, history: TabHistory, since: number, ms: number): Promise<Problems> {
  const { monitors, secrets } = services;
  const mask = (text: string) => secrets.maskText(text);
  const messages = history.messages(since);
  const reports = messages.filter(reportsRequest);
  const failedIds = new Set(reports.map((report) => report.requestId));
  const thrown = messages.filter(
    (message) => message.level === 'error' && !reportsRequest(message) && !isPastBuildError(message),
  );
  const uncaught = new Set(thrown.map((error) => error.requestId));
  const failures = reports.flatMap((report) => {
    const request = history.request(report.requestId ?? 0);
    return request ? [{ report, request }] : [];
  });
  const errors = [
    // What was thrown comes before what was only logged.
    ...withoutDuplicates(thrown.filter((error) => !error.requestId || !failedIds.has(error.requestId))).sort(
      (a, b) => Number(a.type === 'console') - Number(b.type === 'console'),
    ),
    ...reports.filter((report) => !history.request(report.requestId ?? 0)),
  ];
  failures.sort((a, b) => Number(a.report.type === 'resource') - Number(b.report.type === 'resource'));
  const requests = history
    .requests(since)
    .filter((one) => !one.failed && (isApiCall(one) || (one.resourceType === 'document' && one.method === 'POST')))
    .filter((one) => !isReloadChannel(one.url) && !DEV_TOOL_REQUEST.test(one.url));
  const logs = messages
    .filter(({ level, text }) => level !== 'error' && level !== 'debug' && !DEV_TOOL_LOG.test(text))
    .sort((a, b) => Number(b.level === 'warn') - Number(a.level === 'warn'));
  const found = { errors, failed_requests: failures, requests, console: logs };
  if (Object.values(found).every((items) => items.length === 0)) return {};

  const describeError = async (record: MessageRecord): Promise<ThrownError> => {
    const place = placeOf(await monitors.resolve(record, ms), 'code');
    const { id, type, text, count, context } = record;
    return { id, type, message: clip(mask(text), 500), count: several(count), context, ...place };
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
      uncaught: uncaught.has(request.id) || undefined,
      ...placeOf(frames, 'code'),
    };
  };
  const [shownErrors, shownFailures] = await Promise.all([
    Promise.all(errors.slice(0, MAX_SHOWN.errors).map(describeError)),
    Promise.all(failures.slice(0, MAX_SHOWN.failed_requests).map(describeFailure)),
  ]);
  const omitted = Object.entries(MAX_SHOWN)
    .map(([kind, max]) => [kind, found[kind as keyof typeof MAX_SHOWN].length - max] as const)
    .filter(([, count]) => count > 0);
  const shownLogs = logs.slice(0, MAX_SHOWN.console).sort((a, b) => a.id - b.id);
  const problems: Problems = {
    errors: some(shownErrors),
    failed_requests: some(shownFailures),
    requests: some(requests.slice(0, MAX_SHOWN.requests).map(brief)),
    console: some(
      shownLogs.map(({ id, level, text, count }) => ({
        id,
        level,
        message: clip(oneLine(mask(text)), 160),
        count: several(count),
      })),
    ),
    omitted: omitted.length ? Object.fromEntries(omitted) : undefined,
    origin: originOf(history.url),
  };
  return Object.fromEntries(Object.entries(problems).filter(([, value]) => value));
}

export type ProblemWatch = (signal: AbortSignal) => Promise<Problems>;

/** Call it before an action. The function returned gathers what has gone wrong since, and never takes long. */
export function watchProblems(services: ActionServices, tab: Tab): ProblemWatch {
  const history = services.monitors.history(tab.id);
  const since = history?.mark() ?? 0;
  return async (signal) => {
    const off = DEFAULT_MONITORS.filter((name) => history && !history.settings.records(name));
    const gaps = off.length ? { not_recording: off } : {};
    if (!history || history.lastId === since) return gaps;
    if (!tab.dialog) await history.previewed();
    const ms = tab.dialog || tab.pause ? DETAIL_TIMEOUT_MS.blocked : DETAIL_TIMEOUT_MS.free;
    return { ...(await untilAborted(gather(services, history, since, ms), signal)), ...gaps };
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
