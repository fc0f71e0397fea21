import { untilAborted } from '../base/async';
import { clip, oneLine, plural } from '../base/text';
import type { Tab } from '../browser/tab';
import { isReloadChannel } from '../monitors/build-errors';
import { reportsRequest, type TabHistory } from '../monitors/history';
import { isApiCall, outcomeOf } from '../network/request-fields';
import { DEFAULT_MONITORS, type MonitorName } from '../monitors/settings';
import type { Level, MessageRecord, MessageType, RequestRecord } from '../protocol/monitor';
import type { Services } from '../tools/definition';
import { indented, placeLines, repeats, shortUrl } from '../monitors/lines';
import { excerptOf, originOf, placeOf, type Place } from '../monitors/views';

interface ThrownError extends Place {
  id: number;
  type: MessageType;
  message: string;
  count?: number;
  context?: string;
}

interface BriefRequest {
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
const TOOL_CHATTER = /^(\[(vite|HMR|webpack-dev-server)\] (conn|Waiting|Server started)|Download the (React|Vue) Dev)/i;

const TOOL_REQUEST = /\/__nextjs_|\/_next\/static\/development\/|\.hot-update\.json$/;

const several = (count: number) => (count > 1 ? count : undefined);
const some = <T>(items: T[]) => (items.length ? items : undefined);

function brief(record: RequestRecord): BriefRequest {
  const { id, method, url, status, servedBy } = record;
  return { id, method, url, status, outcome: outcomeOf(record), mocked: servedBy === 'mock' || undefined };
}

/** Leaves out an error that only repeats another, as when a framework logs an exception and throws it again. */
function withoutEchoes(errors: MessageRecord[]): MessageRecord[] {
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

async function gather(services: Services, history: TabHistory, since: number, ms: number): Promise<Problems> {
  const { monitors, secrets } = services;
  const mask = (text: string) => secrets.maskText(text);
  const messages = history.messages(since);
  const reports = messages.filter(reportsRequest);
  const failedIds = new Set(reports.map((report) => report.requestId));
  const thrown = messages.filter((message) => message.level === 'error' && !reportsRequest(message));
  const uncaught = new Set(thrown.map((error) => error.requestId));
  const failures = reports.flatMap((report) => {
    const request = history.request(report.requestId ?? 0);
    return request ? [{ report, request }] : [];
  });
  const errors = [
    // What was thrown comes before what was only logged.
    ...withoutEchoes(thrown.filter((error) => !error.requestId || !failedIds.has(error.requestId))).sort(
      (a, b) => Number(a.type === 'console') - Number(b.type === 'console'),
    ),
    ...reports.filter((report) => !history.request(report.requestId ?? 0)),
  ];
  failures.sort((a, b) => Number(a.report.type === 'resource') - Number(b.report.type === 'resource'));
  const requests = history
    .requests(since)
    .filter((one) => !one.failed && (isApiCall(one) || (one.resourceType === 'document' && one.method === 'POST')))
    .filter((one) => !isReloadChannel(one.url) && !TOOL_REQUEST.test(one.url));
  const logs = messages
    .filter(({ level, text }) => level !== 'error' && level !== 'debug' && !TOOL_CHATTER.test(text))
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
    .map(([kind, most]) => [kind, found[kind as keyof typeof MAX_SHOWN].length - most] as const)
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
export function watchProblems(services: Services, tab: Tab): ProblemWatch {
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

/** Lines for an action's result. None if nothing went wrong. */
export function renderProblems(problems: Problems): string[] {
  const { errors = [], failed_requests = [], requests = [], console: logs = [], omitted = {}, origin = '' } = problems;
  const requestText = ({ id, method, url, outcome, mocked }: BriefRequest) =>
    `#${id} ${method} ${shortUrl(url, origin)} ${outcome}${mocked ? ' (mock)' : ''}`;
  const more = (count: number | undefined, noun: string, tool: string) =>
    count ? [`${plural(count, `more ${noun}`)}: see ${tool}`] : [];
  return [
    ...errors.flatMap((error) => {
      const label = error.type === 'console' ? 'console.error' : error.type === 'build' ? 'Build error' : 'Error';
      const context = error.context ? `[${error.context}] ` : '';
      return [
        `${label} #${error.id}: ${context}${indented(error.message)}${repeats(error.count)}`,
        ...placeLines(error, origin),
      ];
    }),
    ...more(omitted.errors, 'error', 'page_errors'),
    ...failed_requests.flatMap((request) => [
      `Failed request ${requestText(request)}${repeats(request.count)}${request.uncaught ? ' (not caught)' : ''}`,
      ...(request.body ? [`  body: ${request.body}`] : []),
      ...placeLines(request, origin),
    ]),
    ...more(omitted.failed_requests, 'failed request', 'page_errors'),
    ...(requests.length
      ? [`Requests: ${requests.map(requestText).join(', ')}${omitted.requests ? `, and ${omitted.requests} more` : ''}`]
      : []),
    ...logs.map(({ level, message, count }) => `console.${level}: ${message}${repeats(count)}`),
    ...more(omitted.console, 'console line', 'page_log'),
    ...(problems.not_recording
      ? [`Not recorded, since page_monitor has them off: ${problems.not_recording.join(', ')}.`]
      : []),
  ];
}

/** How much has gone wrong since the tab's page loaded. */
export function problemCounts(services: Services, tab: Tab): { errors: number; failed_requests: number } {
  const history = services.monitors.history(tab.id);
  const errors = history?.errors(history.pageStart) ?? [];
  const failed = errors.filter(reportsRequest).length;
  return { errors: errors.length - failed, failed_requests: failed };
}
