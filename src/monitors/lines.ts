import { clip } from '../base/text';
import { staleNote } from '../sources/staleness';
import { cookieLines } from './cookies';
import { withoutCauses } from './error-details';
import type { CauseView, MessageView, ObservationView, Place, RequestView } from './views';

const MAX_URL_LENGTH = 200;

/** Page text, with its later lines indented so that none can pass for an entry. */
export function indented(text: string, max = Infinity): string {
  return clip(text.trim(), max).replace(/(?:\r\n?|[\n\u2028\u2029])+/g, '\n    ');
}

/** An address of the page's own origin is shown as its path. */
export function shortUrl(url: string, origin: string): string {
  return clip(origin && url.startsWith(`${origin}/`) ? url.slice(origin.length) : url, MAX_URL_LENGTH);
}

export function sizeText(bytes: number): string {
  if (bytes < 1000) return `${bytes}B`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)}kB` : `${(bytes / 1e6).toFixed(1)}MB`;
}

export const repeats = (count = 1) => (count > 1 ? ` (×${count})` : '');

export function placeLines({ location, code, callers, stack, stale_source, searched }: Place, origin = ''): string[] {
  if (!location) return [];
  return [
    `  at ${shortUrl(location, origin)}${code ? `  ${code}` : ''}`,
    ...(searched ? ['  (found by searching your code: the stack is all libraries)'] : []),
    ...(callers ? [`  from ${callers.map((caller) => shortUrl(caller, origin)).join(' < ')}`] : []),
    ...(stale_source ? [`  ${staleNote(stale_source)}`] : []),
    ...(stack && stack.length > 1 ? ['  stack:', ...stack.map((frame) => `    ${frame}`)] : []),
  ];
}

export function causeLines(causes: CauseView[] = [], origin = ''): string[] {
  return causes.flatMap(({ label, depth = 0, message, ...place }) => {
    const margin = '  '.repeat(Math.max(1, depth));
    return [`${label}: ${indented(message)}`, ...placeLines(place, origin)].map((line) => margin + line);
  });
}

/** Why a request failed, beyond its outcome. */
export function reasonLines({ detail, cookies }: Pick<MessageView, 'detail' | 'cookies'>): string[] {
  return [...(detail ? [detail] : []), ...cookieLines(cookies)].map((line) => `  ${indented(line)}`);
}

/** A console entry. Its position is left out where it is that of the entry above. */
export function logLine(entry: MessageView, origin: string, above?: MessageView): string {
  const { id, level, context, message, count, location } = entry;
  const place = location && location !== above?.location ? ` @ ${shortUrl(location, origin)}` : '';
  const label = `${level === 'log' ? '' : `${level}: `}${context ? `[${context}] ` : ''}`;
  return `#${id} ${label}${indented(message, 500)}${repeats(count)}${place}`;
}

export function errorLines(entry: Omit<MessageView, 'type'> & { type: string }, origin: string, max = 600): string {
  const { id, type, context, message, count, body, request_id } = entry;
  const own = entry.causes ? withoutCauses(message) : message;
  const text = origin ? own.replace(` ${origin}/`, ' /') : own;
  return [
    `#${id} ${type}: ${context ? `[${context}] ` : ''}${indented(text, max)}${repeats(count)}${request_id ? ` (request #${request_id})` : ''}`,
    ...(body ? [`  body: ${body}`] : []),
    ...reasonLines(entry),
    ...placeLines(entry, origin),
    ...causeLines(entry.causes, origin),
  ].join('\n');
}

export function requestLine(entry: RequestView, origin: string): string {
  const { id, method = '?', url, outcome, redirect_url, resource_type, size, duration_ms, message_count } = entry;
  const isStream = resource_type === 'websocket' || entry.mime_type === 'text/event-stream';
  const notes = [
    entry.served_by && `from ${entry.served_by}`,
    entry.context,
    message_count && `${message_count} message${message_count === 1 ? '' : 's'}`,
    isStream && entry.state === 'open' && 'open',
    entry.partial && 'partial',
    entry.cookies?.some(({ problem }) => problem === 'rejected') && 'cookie rejected',
  ].filter(Boolean);
  return [
    `#${id} ${method} ${shortUrl(url, origin)} ${outcome}`,
    redirect_url && `→ ${shortUrl(redirect_url, origin)}`,
    resource_type,
    size && sizeText(size),
    duration_ms !== undefined && `${Math.round(duration_ms)}ms`,
    notes.length && `(${notes.join(', ')})`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function observationLine(
  { id, kind, target, detail, ms, bytes, score }: ObservationView,
  origin: string,
): string {
  return [
    `#${id} ${kind}`,
    target && shortUrl(target, origin),
    ms !== undefined && `${ms}ms`,
    bytes && sizeText(bytes),
    score?.toFixed(3),
    detail && `(${detail})`,
  ]
    .filter(Boolean)
    .join(' ');
}
