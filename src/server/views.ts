import { isoTime } from '../monitors/export/report';
import { indented, placeLines, repeats } from '../monitors/lines';
import { placeOf, type Depth } from '../monitors/views';
import type { ServerRecord } from '../protocol/server';

const MAX_BRIEF_LOCALS = 6;

/** A record as results give it. */
export function serverView(record: ServerRecord, depth: Depth) {
  const { id, time, server, type, level, text, count, frames, locals, handled, request } = record;
  const shown = depth === 'stack' ? locals : locals?.slice(0, MAX_BRIEF_LOCALS);
  return {
    id,
    time: isoTime(time),
    server,
    type,
    level,
    message: text,
    count: count > 1 ? count : undefined,
    handled,
    request: request && `${request.method} ${request.url}`,
    ...placeOf(frames, level === 'error' || depth === 'stack' ? depth : 'position'),
    locals: shown?.length ? Object.fromEntries(shown.map(({ name, value }) => [name, value])) : undefined,
  };
}
export type ServerView = ReturnType<typeof serverView>;

/** The message after `label`, and for an error its line, its variables and its callers. */
export function serverLines(label: string, view: ServerView, max = 500): string[] {
  const { level, message, count, handled, location, locals = {}, stack } = view;
  const first = `${label}${indented(message, max)}${repeats(count)}${handled ? ' (caught)' : ''}`;
  if (level !== 'error' && !stack) return [`${first}${location ? ` @ ${location}` : ''}`];
  const [at, ...callers] = placeLines(view);
  const values = Object.entries(locals).map(([name, value]) => `  ${name}: ${indented(value)}`);
  return [first, ...(at ? [at] : []), ...values, ...callers];
}

export function serverLabel({ type, level }: ServerView): string {
  if (type === 'outgoing') return "Server's own request";
  if (type === 'exception') return 'Server error';
  return level === 'log' ? 'Server log' : `Server log (${level})`;
}
