import { clip, plural } from '../base/text';
import { causeLines, indented, placeLines, reasonLines, repeats, shortUrl } from '../monitors/lines';
import type { BriefRequest, Problems } from './problems';
import { noteLines } from './request-notes';
import type { ServerEffects } from './server-effects';
import { serverLinesOf } from './server-lines';

/** An error page mostly repeats the server's exception. */
const MAX_EXPLAINED_BODY_LENGTH = 100;

/** Lines for an action's result. None if nothing went wrong. */
export function renderProblems(problems: Problems & ServerEffects): string[] {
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
        ...causeLines(error.causes, origin),
      ];
    }),
    ...more(omitted.errors, 'error', 'page_errors'),
    ...failed_requests.flatMap((request) => {
      const onServer = serverLinesOf(request.id, problems);
      return [
        `Failed request ${requestText(request)}${repeats(request.count)}${request.uncaught ? ' (not caught)' : ''}`,
        ...(request.body
          ? [`  body: ${onServer.length ? clip(request.body, MAX_EXPLAINED_BODY_LENGTH) : request.body}`]
          : []),
        ...reasonLines(request),
        ...onServer,
        ...placeLines(request, origin).map((line) => (onServer.length ? line.replace(/^ {2}at /, '  sent at ') : line)),
      ];
    }),
    ...more(omitted.failed_requests, 'failed request', 'page_errors'),
    ...noteLines(problems, origin),
    ...(requests.length
      ? [`Requests: ${requests.map(requestText).join(', ')}${omitted.requests ? `, and ${omitted.requests} more` : ''}`]
      : []),
    ...logs.flatMap((log) => [`console.${log.level}: ${log.message}${repeats(log.count)}`, ...placeLines(log, origin)]),
    ...more(omitted.console, 'console line', 'page_log'),
    ...(problems.not_recording
      ? [`Not recorded, since page_monitor has them off: ${problems.not_recording.join(', ')}.`]
      : []),
  ];
}

export function renderUnreported(problems: Problems | undefined): string[] {
  return problems ? ['Since the last report:', ...renderProblems(problems)] : [];
}
