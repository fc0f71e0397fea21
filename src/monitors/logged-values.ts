import type { Protocol } from 'devtools-protocol';
import { copyOf, head } from '../base/text';
import { Handle, callScript } from '../cdp/injected';
import type { CdpSession } from '../cdp/session';
import type { Cause, RequestRecord, StackFrame } from '../protocol/monitor';
import { framesOf, parseStack, shortened } from '../sources/stack';
import { MAX_MESSAGE_LENGTH, deepText, isShallow, valueText } from './console-text';
import { callText, causesOf, endsInLibraries, hasOwnFrame, mayHaveDetails, requestOf } from './error-details';
import { hasComponentStack } from './framework-text';
import type { TabHistory } from './history';

type Value = Protocol.Runtime.RemoteObject;

/** A logged value's text, and what else reading it has shown. */
export interface Reading {
  text: string;
  causes?: Cause[];
  /** The request that an HTTP client's error is about. */
  request?: RequestRecord;
  /** Where an error was made, if only its whole stack reaches the user's code. */
  stack?: StackFrame[];
}

/** Where an error was made, which says more than where it was caught and logged, or thrown again. */
export function stackOfError(error: Value | undefined, known: StackFrame[]): StackFrame[] | undefined {
  if (error?.subtype !== 'error') return undefined;
  const { frames } = parseStack(head(error.description ?? '', 4 * MAX_MESSAGE_LENGTH));
  const [top] = frames;
  // The browser's own stack is longer, and names each script exactly.
  if (!top || (known[0]?.url === top.url && known[0].line === top.line && known[0].column === top.column)) return;
  const scripts = new Map(known.map((frame) => [frame.url, frame]));
  // A substring would keep the whole description in memory, so known strings or copies are used.
  const own = frames.map(({ url, line, column, name }) => ({
    url: scripts.get(url)?.url ?? copyOf(url),
    line,
    column,
    name: name && copyOf(name),
    scriptId: scripts.get(url)?.scriptId,
  }));
  // An error keeps only ten frames, which may all be a library's.
  return hasOwnFrame(own) ? own : shortened([...own, ...known]);
}

/** The components that a React warning names, unless the user's code was running when it was logged. */
export function stackOfComponents(
  args: Value[],
  trace: Protocol.Runtime.StackTrace | undefined,
): StackFrame[] | undefined {
  const [first, last] = [args[0]?.value, args.at(-1)?.value] as unknown[];
  if (typeof first !== 'string' || typeof last !== 'string' || !hasComponentStack(first)) return undefined;
  if (hasOwnFrame(framesOf({ callFrames: trace?.callFrames ?? [] }))) return undefined;
  const { frames } = parseStack(head(last, 4 * MAX_MESSAGE_LENGTH));
  return hasOwnFrame(frames)
    ? frames.map((frame) => ({ ...frame, url: copyOf(frame.url), name: undefined }))
    : undefined;
}

/** V8 keeps a longer stack for the inspector than it gives to `error.stack`. */
async function wholeStack(session: CdpSession, { objectId = '' }: Value): Promise<StackFrame[] | undefined> {
  const { exceptionDetails } = await session.send('Runtime.getExceptionDetails', { errorObjectId: objectId });
  const frames = framesOf(exceptionDetails?.stackTrace);
  return hasOwnFrame(frames) ? frames : undefined;
}

/** Reads from the page what the browser did not send along with a value. It never rejects. */
export async function readValue(session: CdpSession, value: Value, history: TabHistory): Promise<Reading> {
  const object = new Handle(value.objectId);
  try {
    const [members, details, stack] = await Promise.all([
      isShallow(value) ? callScript(session, object, 'preview.partsOf', [object]) : undefined,
      mayHaveDetails(value) ? callScript(session, object, 'error-details.detailsOf', [object]) : undefined,
      endsInLibraries(value) ? wholeStack(session, value) : undefined,
    ]);
    const request = details?.call && requestOf(details.call, history);
    if (details?.call) return { text: callText(details.call, request), request };
    const brief = valueText(value);
    const hasCause = details?.causes.some(({ depth }) => depth === 0);
    const isShown = (name: string | null, text: string) =>
      name === 'cause' ? hasCause : (name === 'name' || name === 'message') && brief.includes(text.slice(1, -1));
    const parts = members?.parts.filter((part) => value.subtype !== 'error' || !isShown(...part)) ?? [];
    const text = members ? deepText(value, { ...members, parts }) : brief;
    return { text, stack, causes: details && causesOf(details, history) };
  } catch {
    return { text: valueText(value) };
  }
}
