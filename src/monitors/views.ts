import { clip, oneLine } from '../base/text';
import { isoTime } from './export/report';
import { outcomeOf } from '../network/request-fields';
import type {
  Body,
  CookieProblem,
  MessageRecord,
  ObservationRecord,
  RequestRecord,
  SourceFrame,
} from '../protocol/monitor';
import { foldedStack, positionOf, topFrame } from '../sources/stack';

/** Where something happened, as results give it. */
export interface Place {
  /** `src/cart.ts:42:7` */
  location?: string;
  code?: string;
  /** The user's own frames that led there. */
  callers?: string[];
  /** Every frame, with those of libraries folded. */
  stack?: string[];
  /** A file among these that is newer than the code that ran. */
  stale_source?: string;
  /** No stack leads there: it is the one line that has the request's address. */
  searched?: boolean;
}

export interface CauseView extends Place {
  label: string;
  /** How many AggregateErrors it is inside. */
  depth?: number;
  message: string;
}

export type Depth = 'position' | 'code' | 'stack';

const MAX_CALLERS = 2;

export function placeOf(frames: SourceFrame[], depth: Depth): Place {
  const top = topFrame(frames);
  if (!top) return {};
  const location = positionOf(top);
  if (depth === 'position') return { location };
  const stale_source = frames.find((frame) => frame.stale)?.path;
  const { searched } = top;
  if (depth === 'stack') return { location, stale_source, searched, code: top.code, stack: foldedStack(frames) };
  // An async stack repeats its lines in a loop, and the part of a Turbopack chunk that has no mapping is its runtime.
  const own = frames.filter((frame) => !frame.library && !frame.path.includes('/_next/static/chunks/'));
  const callers = own
    .filter((frame, at) => frame !== top && own.findIndex((one) => positionOf(one) === positionOf(frame)) === at)
    .slice(0, MAX_CALLERS);
  return {
    location,
    stale_source,
    searched,
    code: top.library ? undefined : top.code,
    callers: callers.length ? callers.map(positionOf) : undefined,
  };
}

/** Lists show no times as text, and formatting them is much of their cost. */
export function messageView(record: MessageRecord, place: Place, timed = true) {
  const { id, time, level, type, text, count, context, requestId } = record;
  return {
    id,
    time: timed ? isoTime(time) : undefined,
    level,
    type,
    message: text,
    count,
    context,
    request_id: requestId,
    ...place,
  };
}
export type MessageView = ReturnType<typeof messageView> & {
  body?: string;
  detail?: string;
  cookies?: CookieProblem[];
  causes?: CauseView[];
};

export function requestView(record: RequestRecord, timed = true) {
  return {
    id: record.id,
    time: timed ? isoTime(record.time) : undefined,
    method: record.method || undefined,
    url: record.url,
    resource_type: record.resourceType,
    state: record.state,
    status: record.status,
    outcome: outcomeOf(record),
    failed: record.failed,
    mime_type: record.mimeType,
    size: record.responseBytes,
    duration_ms: record.durationMs,
    redirect_url: record.redirectUrl,
    served_by: record.servedBy,
    revalidated: record.revalidated,
    message_count: record.messageCount,
    partial: record.partial,
    cookies: record.cookies,
    context: record.context,
  };
}
export type RequestView = ReturnType<typeof requestView>;

export function observationView({ id, time, kind, target, detail, ms, bytes, score }: ObservationRecord) {
  return { id, time: isoTime(time), kind, target, detail, ms, bytes, score };
}
export type ObservationView = ReturnType<typeof observationView>;

const HTML_ESCAPES: Record<string, string> = {
  '&amp;': '&',
  '&lt;': '<',
  '&gt;': '>',
  '&quot;': '"',
  '&#39;': "'",
  '&#x27;': "'",
};

/** The start of a body on one line. An error page is reduced to its words. */
export function excerptOf(body: Body | undefined, mask: (text: string) => string, max: number): string | undefined {
  if (!body?.text || body.base64) return undefined;
  let text = body.text.slice(0, 20_000);
  if (/^\s*<(!doctype|html)/i.test(text)) {
    text = text.replace(/<(style|script)\b[^]*?(<\/\1>|$)|<[^<>]*>|&nbsp;/gi, ' ');
    text = text.replace(/&[#\w]+;/g, (entity) => HTML_ESCAPES[entity] ?? entity);
  }
  return clip(oneLine(mask(text)), max) || undefined;
}

export function originOf(url: string): string {
  return /^https?:\/\/[^/]+/.exec(url)?.[0] ?? '';
}
