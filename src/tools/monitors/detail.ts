import { ToolError } from '../../base/errors';
import { lines } from '../../base/text';
import { isoTime } from '../../monitors/export/report';
import { blockedDetail } from '../../monitors/failures';
import type { TabHistory } from '../../monitors/history';
import type { Body, Headers } from '../../protocol/monitor';
import { serverLabel, serverLines, serverView } from '../../server/views';
import type { ToolContext } from '../definition';
import { errorLines, indented, placeLines, reasonLines, requestLine, sizeText } from '../../monitors/lines';
import { describeError, readable } from './listing';
import { placeOf, requestView } from '../../monitors/views';

const MAX_SERVER_ENTRIES = 20;

/** One entry in full. Messages and requests share one series of ids, so any tool can show either. */
export async function entryDetail(id: number, history: TabHistory | undefined, context: ToolContext) {
  await history?.previewed();
  const [message] = readable([history?.message(id) ?? []].flat(), context);
  if (message) return { message: await describeError(message, context, 'stack') };
  const [record] = readable([history?.request(id) ?? []].flat(), context);
  if (!record) {
    const remedy = 'It may have been dropped, or belong to another tab. List the entries again.';
    throw new ToolError('E_NOT_FOUND', `There is no entry #${id} in this tab`, remedy);
  }
  const { initiator, requestBody, responseBody, messages } = await context.services.monitors.detail(record);
  await context.services.servers.sync([record]);
  const onServer = context.services.servers.recordsOf(record).slice(-MAX_SERVER_ENTRIES);
  const request = {
    ...requestView(record),
    detail: history && blockedDetail(record, () => history.requests()),
    protocol: record.protocol,
    remote_address: record.remoteAddress,
    timings: record.timings,
    initiator: placeOf(initiator, 'stack'),
    server: onServer.length ? onServer.map((entry) => serverView(entry, 'code')) : undefined,
    request_headers: record.requestHeaders,
    request_body: requestBody,
    response_headers: record.responseHeaders,
    response_body: responseBody,
    messages: messages.length ? messages.map((one) => ({ ...one, time: isoTime(one.time) })) : undefined,
  };
  return { request };
}

export type EntryDetail = Awaited<ReturnType<typeof entryDetail>>;

// The browser sends these with every request, and they explain nothing.
const ROUTINE_HEADER = /^(sec-ch-ua|sec-fetch-|accept-(encoding|language)$|connection$|host$|keep-alive$|user-agent$)/;

function headerLines(title: string, headers: Headers): string | false {
  const shown = Object.entries(headers).filter(([name]) => !ROUTINE_HEADER.test(name));
  return shown.length > 0 && lines(`${title}:`, ...shown.map(([name, value]) => `  ${name}: ${indented(value)}`));
}

function bodyLines(title: string, body: Body | undefined): string | undefined {
  if (!body) return undefined;
  if (body.text === undefined) return `${title}: not available, because ${body.absent}.`;
  const notes = [
    sizeText(body.bytes ?? 0),
    body.base64 && 'binary, as Base64',
    body.cut && 'only the start',
    body.omitted && `without ${sizeText(body.omitted)} of files, which were sent but are not recorded`,
  ];
  return lines(`${title} (${notes.filter(Boolean).join(', ')}):`, body.text);
}

export function renderDetail({ message, request }: EntryDetail): string {
  if (message) {
    const type = message.type === 'console' ? `console.${message.level}` : message.type;
    return `${errorLines({ ...message, type }, '', Infinity)}\n  time: ${message.time}`;
  }
  const { timings = {}, messages = [], message_count = 0 } = request;
  const phases = Object.entries<number>(timings).filter(([, ms]) => ms > 0);
  return lines(
    requestLine(request, ''),
    request.url.length > 200 && `URL: ${request.url}`,
    ...reasonLines(request),
    request.revalidated && 'The server answered 304, so the page got the cached response.',
    ...placeLines(request.initiator),
    ...(request.server ?? []).flatMap((entry) => serverLines(`${serverLabel(entry)} #${entry.id}: `, entry)),
    `Started ${request.time}${phases.map(([phase, ms]) => `, ${phase} ${ms}ms`).join('')}`,
    headerLines('Request headers', request.request_headers),
    bodyLines('Request body', request.request_body),
    headerLines('Response headers', request.response_headers),
    messages.length > 0 && (message_count > messages.length ? `The last ${messages.length} messages:` : 'Messages:'),
    ...messages.map(({ time, direction, event, binary, data }) => {
      const kind = binary ? ' (binary, as Base64)' : event && event !== 'message' ? ` (${event})` : '';
      return `  ${time.slice(11, 23)} ${direction}${kind}: ${indented(data)}`;
    }),
    messages.length === 0 && bodyLines('Response body', request.response_body),
  );
}
