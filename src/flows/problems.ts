import { clip, oneLine } from '../base/text';
import { reportsRequest, type TabHistory } from '../monitors/history';
import type { Monitors } from '../monitors/monitors';
import { outcomeOf } from '../network/request-fields';
import type { MessageRecord, RequestRecord } from '../protocol/monitor';
import { positionOf, topFrame } from '../sources/stack';
import type { Problem } from './format';

/** An error or a failed request, kept even if its history is cleared. */
export interface ObservedProblem extends Pick<Problem, 'kind' | 'message' | 'mocked'> {
  record: MessageRecord;
}

/** What has gone wrong in a tab since a mark. */
export function problemsSince(history: TabHistory, mark: number): ObservedProblem[] {
  return history.errors(mark).flatMap((record): ObservedProblem[] => {
    const request = reportsRequest(record) ? history.request(record.requestId ?? 0) : undefined;
    if (!request) return [{ kind: 'error', message: clip(oneLine(record.text), 300), record }];
    const name = requestName(request);
    // The browser asks for this by itself, and only sometimes.
    if (name.endsWith('/favicon.ico')) return [];
    return [
      {
        kind: 'request',
        message: `${name} ${outcomeOf(request)}`,
        mocked: request.servedBy === 'mock' || undefined,
        record,
      },
    ];
  });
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
  if (kind === 'error') return normalize(message.replace(/^Uncaught (\(in promise\) )?/, '').replace(/\?t=\d+/g, ''));
  const [method, address = '', ...outcome] = message.split(' ');
  return [method, normalize(address), ...outcome].join(' ');
}

export async function describeProblem(
  { kind, message, mocked, record }: ObservedProblem,
  monitors: Monitors,
): Promise<Problem> {
  const frame = topFrame(await monitors.resolve(record));
  return { kind, message, mocked, at: frame && positionOf(frame) };
}

/** The first problem with each signature. */
export function distinct<T extends Pick<Problem, 'kind' | 'message'>>(problems: T[]): T[] {
  const seen = new Set<string>();
  return problems.filter((problem) => !seen.has(signatureOf(problem)) && seen.add(signatureOf(problem)));
}
