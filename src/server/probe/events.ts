import type { StackFrame } from '../../protocol/monitor';
import type { ServerRequest } from '../../protocol/server';

/** What the probe, our script in a Node server, shares with the engine. */

/** The global that holds the probe. Engines that agree on it share one probe, so change it with the contract. */
export const PROBE_GLOBAL = '__webDebugProbe1';
/** The response header that carries a request's key. */
export const REQUEST_HEADER = 'x-web-debug-request';
/** The request header that marks a request which `trace` repeats. */
export const TRACE_HEADER = 'x-web-debug-trace';
/**
 * Where the inspector is moved to. Browsers refuse these ports (the Fetch standard's "bad ports"), so no page, and no
 * agent through a page, can read the inspector's address or connect to it.
 */
export const INSPECTOR_PORTS = [
  6665, 6666, 6667, 6668, 6669, 6697, 6566, 10080, 1719, 1720, 1723, 3659, 4045, 5060, 5061,
];
export const DEFAULT_INSPECTOR_PORT = 9229;
export const HEARTBEAT_MS = 1000;
/** Scripts that are never the user's. Turbopack names a chunk of dependencies `node_modules_….js`. */
export const LIBRARY_PATTERNS = [
  '^node:',
  'node_modules',
  '[/\\\\]\\.yarn[/\\\\]',
  'turbopack.{1,3}_runtime',
  '^(about|rsc)://React/',
];
const LIBRARY = new RegExp(LIBRARY_PATTERNS.join('|'));

export const isOwnScript = (url: string) => url !== '' && !LIBRARY.test(url);

export type Variable = [name: string, value: string];

interface Occurrence {
  time: number;
  text: string;
  /** Only the frames in the user's scripts. */
  stack: StackFrame[];
  request?: ServerRequest;
}

export interface OutputEvent extends Occurrence {
  type: 'output';
  isStderr: boolean;
  /** A worker thread wrote it, and this thread only passed it on. */
  relayed?: boolean;
}

export interface ExceptionEvent extends Occurrence {
  type: 'exception';
  /** Stays the same when the error is thrown again. */
  errorId: number;
  /** The variables of the first frames of `stack`. */
  scopes: { locals: Variable[]; outer: Variable[] }[];
  /** The error's own `stack`, where none of the user's code was running. */
  trace?: string;
  /** It reached the top of the process. */
  fatal?: boolean;
  /** A framework's way to give an answer, such as `notFound()`. */
  deliberate?: boolean;
}

export type ProbeEvent =
  | OutputEvent
  | ExceptionEvent
  | (Occurrence & { type: 'outgoing' })
  /** A promise's `catch` callback got the exception. */
  | { type: 'caught'; errorId: number; handlerId: number }
  /** Serving the request `key` took a request to another attached server, which gave it the key `child`. */
  | { type: 'link'; key: string; child: string }
  /** The server made a request to this loopback port. */
  | { type: 'upstream'; port: number }
  | { type: 'environment'; variables: Variable[] }
  | { type: 'dropped'; count: number };

export type Emit = (event: ProbeEvent) => void;
