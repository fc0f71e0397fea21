import type { InternalsAnswer, Origin, Reading } from '../../protocol/components';

export type Callable = (...args: never[]) => unknown;

interface Internals {
  /** Innermost first, without the global one. */
  scopes: { description: string; object: Record<string, unknown> }[];
  target?: object;
  handler?: object;
  privates: [name: string, value: unknown][];
}

const MAX_QUESTIONS = { origins: 1000, internals: 60 };

const proxies = new WeakMap<object, boolean>();
const internals = new WeakMap<object, Internals>();
const libraryOrigins = new WeakMap<object, Origin>();
/** The user's files move under edits, so these last for one read only. */
const ownOrigins = new Map<object, Origin>();
const wanted = { origins: new Set<Callable>(), internals: new Set<object>() };
let carrier: MediaQueryList | undefined;

export const isObject = (value: unknown): value is object =>
  typeof value === 'function' || (typeof value === 'object' && value !== null);

export const sourceText = (value: unknown): string =>
  typeof value === 'function' ? Function.prototype.toString.call(value) : '';

type CallSite = { getTypeName(): string | null };
const errors = Error as { stackTraceLimit?: number; prepareStackTrace?: (error: Error, sites: CallSite[]) => unknown };
const receiverType = (_error: Error, [site]: CallSite[]) => site?.getTypeName();

function captureStack(this: object): unknown {
  return new Error().stack;
}

/** V8 names a stack frame's receiver `Proxy` without running a trap. No other test for a proxy does that. */
export function isProxy(value: object): boolean {
  let known = proxies.get(value);
  if (known !== undefined) return known;
  const { stackTraceLimit, prepareStackTrace } = errors;
  try {
    errors.stackTraceLimit = 1;
    errors.prepareStackTrace = receiverType;
    known = captureStack.call(value) === 'Proxy';
  } finally {
    errors.stackTraceLimit = stackTraceLimit;
    if (prepareStackTrace) errors.prepareStackTrace = prepareStackTrace;
    else delete errors.prepareStackTrace;
  }
  proxies.set(value, known);
  return known;
}

/** Undefined until the host has answered. Scopes are a copy, made when it was first asked. */
export function internalsOf(value: object): Internals | undefined {
  const known = internals.get(value);
  if (!known && wanted.internals.size < MAX_QUESTIONS.internals) wanted.internals.add(value);
  return known;
}

/** Undefined until the host has answered. */
export function originOf(code: Callable): Origin | undefined {
  const known = libraryOrigins.get(code) ?? ownOrigins.get(code);
  if (!known && wanted.origins.size < MAX_QUESTIONS.origins) wanted.origins.add(code);
  return known;
}

export const isOwn = (code: Callable | undefined): boolean => !!code && originOf(code)?.library === false;

/** Wraps a read, so that the host learns what it missed. */
export function reading<A extends unknown[], T>(read: (...args: A) => T): (...args: A) => Reading<T> {
  return (...args) => {
    wanted.origins.clear();
    wanted.internals.clear();
    const value = read(...args);
    return { value, missing: { origins: wanted.origins.size, internals: wanted.internals.size } };
  };
}

/**
 * An event target that has the functions as listeners, so that one command gives all their locations. Libraries wrap
 * `addEventListener`, but not this older method.
 */
export function originQuestions(): object {
  carrier = matchMedia('not all');
  for (const code of wanted.origins) carrier.addListener(code as () => void);
  return carrier;
}

export function answerOrigins(answers: Origin[]): void {
  [...wanted.origins].forEach((code, at) => {
    const origin = answers[at] ?? { library: true };
    carrier?.removeListener(code as () => void);
    (origin.library && origin.at ? libraryOrigins : ownOrigins).set(code, origin);
  });
}

export const internalsQuestions = (): object[] => [...wanted.internals];

export function answerInternals(answers: InternalsAnswer[], ...objects: object[]): void {
  [...wanted.internals].forEach((value, at) => {
    const { scopes = -1, target = -1, handler = -1, privates = [] } = answers[at] ?? {};
    internals.set(value, {
      scopes: Array.from((objects[scopes] ?? []) as Internals['scopes']).filter((one) => one.description !== 'Global'),
      target: objects[target],
      handler: objects[handler],
      privates: privates.map(([name, index]) => [name, objects[index]]),
    });
  });
}

export function forgetOrigins(): void {
  ownOrigins.clear();
}
