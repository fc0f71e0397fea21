import type { StackFrame } from '../../protocol/monitor';
import { callSites, frameOf, urlOf } from './call-sites';
import { isOwnScript, type Emit, type ExceptionEvent, type Variable } from './events';
import { dataOf, errorTitle, valueText, variablesOf } from './format';
import { currentRequest, type Undo } from './requests';

/** The paused stack, as the engine has it from the debugger. */
export interface PausedStack {
  frames: StackFrame[];
  /** For each scope object that is passed along: its frame, and whether it is outside that frame's function. */
  scopes: { frame: number; isOuter: boolean }[];
}

const MAX_MESSAGE_LENGTH = 4000;
const MAX_VALUE_LENGTH = 200;
const MAX_CAUSES = 3;
const MAX_HANDLERS = 100;
const STACK_DEPTH = 100;

const ids = new WeakMap<object, number>();
let lastId = 0;
const handlers = new Map<number, unknown>();

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isError = (value: unknown): value is Error => isObject(value) && 'stack' in value && 'message' in value;

function idOf(thrown: unknown): number {
  if (!isObject(thrown)) return ++lastId;
  if (!ids.has(thrown)) ids.set(thrown, ++lastId);
  return ids.get(thrown) ?? 0;
}

function messageOf(thrown: unknown, depth = 0): string {
  if (!isError(thrown)) return valueText(thrown, MAX_VALUE_LENGTH);
  const title = errorTitle(thrown).slice(0, MAX_MESSAGE_LENGTH);
  const cause = dataOf(thrown, 'cause') ?? (dataOf(thrown, 'errors') as unknown[] | undefined)?.[0];
  return isError(cause) && depth < MAX_CAUSES ? `${title}\nCaused by ${messageOf(cause, depth + 1)}` : title;
}

/** Frameworks throw in order to redirect, to suspend and to leave static rendering. None of that is an error. */
function isControlFlow(thrown: object): boolean {
  const [digest, status, message] = ['digest', 'status', 'message'].map((name) => dataOf(thrown, name));
  return (
    typeof dataOf(thrown, 'then') === 'function' ||
    (typeof status === 'number' && status >= 300 && status < 400) ||
    (typeof digest === 'string' &&
      /^(NEXT_(REDIRECT|PRERENDER)|DYNAMIC_SERVER|BAILOUT_TO|HANGING_PROMISE)/.test(digest)) ||
    (typeof message === 'string' && message.startsWith('Suspense Exception'))
  );
}

/** A thrown `Response`, or Next.js's `notFound()`. */
const isDeliberate = (thrown: object) => 'bodyUsed' in thrown || /^NEXT_/.test(String(dataOf(thrown, 'digest')));

/** Describes an exception while the thread is paused at it, or as it ends the process. */
export function describeException(
  thrown: unknown,
  paused: PausedStack = { frames: [], scopes: [] },
  scopeObjects: object[] = [],
): ExceptionEvent | undefined {
  if (isObject(thrown) && isControlFlow(thrown)) return undefined;
  const awaiting = callSites(STACK_DEPTH).filter((site) => site.isAsync() && isOwnScript(urlOf(site)));
  const scopes: ExceptionEvent['scopes'] = [];
  paused.scopes.forEach(({ frame, isOuter }, at) => {
    const variables: Variable[] = variablesOf(scopeObjects[at] ?? {}, MAX_VALUE_LENGTH);
    (scopes[frame] ??= { locals: [], outer: [] })[isOuter ? 'outer' : 'locals'].push(...variables);
  });
  const stack = [...paused.frames, ...awaiting.map(frameOf)];
  return {
    type: 'exception',
    time: Date.now(),
    errorId: idOf(thrown),
    text: messageOf(thrown),
    stack,
    scopes,
    trace: !stack.length && isError(thrown) ? String(thrown.stack).slice(0, 4 * MAX_MESSAGE_LENGTH) : undefined,
    deliberate: isObject(thrown) && isDeliberate(thrown),
    request: currentRequest(),
  };
}

/** The function that a `caught` event is about. */
export const rejectionHandler = (handlerId: number): unknown => handlers.get(handlerId);

/**
 * Tells when a `catch` callback gets an exception that was recorded. The stack at the throw has only the callers that
 * `await`, so it cannot show that one will. `then` is left alone: replacing it slows every promise.
 */
export function trackCatches(emit: Emit): Undo {
  const original = Promise.prototype.catch;
  const observed = (handler: (reason: unknown) => unknown) => (reason: unknown) => {
    const errorId = isObject(reason) ? ids.get(reason) : undefined;
    if (errorId) {
      if (handlers.size >= MAX_HANDLERS) handlers.delete(handlers.keys().next().value ?? 0);
      handlers.set(++lastId, handler);
      emit({ type: 'caught', errorId, handlerId: lastId });
    }
    return handler(reason);
  };
  const patched = function (this: Promise<unknown>, handler: (reason: unknown) => unknown) {
    return original.call(this, typeof handler === 'function' ? observed(handler) : handler);
  } as typeof original;
  // A frozen prototype refuses, which only leaves those exceptions looking unhandled.
  Reflect.set(Promise.prototype, 'catch', patched);
  return () => void (Promise.prototype.catch === patched && Reflect.set(Promise.prototype, 'catch', original));
}
