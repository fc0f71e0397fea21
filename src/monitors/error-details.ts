import type { Protocol } from 'devtools-protocol';
import { clip, copyOf, head } from '../base/text';
import { isApiCall, outcomeOf } from '../network/request-fields';
import type { Cause, ErrorDetails, FailedCall, RequestRecord, StackFrame } from '../protocol/monitor';
import { isLibrary } from '../sources/names';
import { parseStack, shortened } from '../sources/stack';
import { condensed } from './framework-text';
import type { TabHistory } from './history';

const MAX_CAUSE_LENGTH = 500;
const MAX_CAUSE_FRAMES = 10;
const MAX_DESCRIPTION_LENGTH = 40_000;
const CAUSES_START = /\n(?:Caused by|Error 1 of \d+): /;

export const hasOwnFrame = (stack: StackFrame[]) => stack.some((frame) => !isLibrary(frame.url));

/** Whether a value may have causes, or be an HTTP client's error. Angular's does not extend Error. */
export function mayHaveDetails({ subtype, className = '', preview }: Protocol.Runtime.RemoteObject): boolean {
  if (subtype !== 'error') return className.endsWith('HttpErrorResponse');
  return preview?.properties.some(({ name }) => name !== 'stack' && name !== 'message') ?? false;
}

/** Whether an error's own stack, which ends after ten frames, is all libraries'. */
export function endsInLibraries({ subtype, objectId, description = '' }: Protocol.Runtime.RemoteObject): boolean {
  const frames = subtype === 'error' && objectId ? parseStack(head(description, MAX_DESCRIPTION_LENGTH)).frames : [];
  return frames.length > 0 && !hasOwnFrame(frames);
}

/** The newest request that fits what an HTTP client says about it. A client may leave out the origin and the query. */
export function requestOf({ url, status }: FailedCall, history: TabHistory): RequestRecord | undefined {
  if (!url || !URL.canParse(url, history.url)) return undefined;
  const address = new URL(url, history.url).href;
  return history
    .requests(history.pageStart)
    .findLast(
      (one) =>
        isApiCall(one) &&
        (one.url === address || one.url.startsWith(`${address}?`)) &&
        (status ? one.status === status : Boolean(one.failure ?? one.cancelled)),
    );
}

/** `AxiosError: 500 Internal Server Error from GET https://shop.example/api/orders` */
export function callText({ name, status, url, reason }: FailedCall, request: RequestRecord | undefined): string {
  const outcome = request && !request.cancelled ? outcomeOf(request) : status || (reason ?? 'no response');
  return `${clip(name, 60)}: ${clip(String(outcome), 200)} from ${request ? `${request.method} ` : ''}${clip(request?.url ?? url, 500)}`;
}

export function causesOf({ causes, omitted }: ErrorDetails, history: TabHistory): Cause[] {
  const known = causes.map(({ label, depth, text, stack = '', call }): Cause => {
    const request = call && requestOf(call, history);
    const { frames } = parseStack(stack);
    // A substring would keep the whole stack text in memory.
    const own = shortened(frames, MAX_CAUSE_FRAMES).map((one) => ({
      ...one,
      url: copyOf(one.url),
      name: one.name && copyOf(one.name),
    }));
    return {
      label,
      depth,
      text: call ? callText(call, request) : clip(condensed(text), MAX_CAUSE_LENGTH),
      stack: request && !hasOwnFrame(own) ? request.stack : own,
    };
  });
  return omitted ? [...known, { label: 'Not shown', depth: 0, text: `${omitted} more`, stack: [] }] : known;
}

/** Causes are part of a record's text, so that filters, panels and exports have them. */
export const causesText = (causes: Cause[]) => causes.map(({ label, text }) => `\n${label}: ${text}`).join('');

export const withoutCauses = (text: string) => text.split(CAUSES_START, 1)[0] ?? text;
