import type { MessageDisplay } from './console';

/** A position in code as the browser ran it. Lines and columns count from 1. */
export interface StackFrame {
  url: string;
  line: number;
  column: number;
  name?: string;
  scriptId?: string;
  /** The line as a build tool saw it, which may be in a compiler's output. */
  code?: string;
  /** It is no caller: React links its work to where the element was created. */
  owner?: true;
}

/** A position in the code as it was written. Lines and columns count from 1. */
export interface SourceFrame {
  /** Relative to the workspace when `file` is set; otherwise the source map's name for it, or a URL. */
  path: string;
  /** The absolute path, when it is a workspace file. */
  file?: string;
  line: number;
  /** 0 if the runtime printed none. */
  column: number;
  /** The function. */
  name?: string;
  /** The line of code. */
  code?: string;
  /** The file is newer than the code that ran. With `unknown`, the text that was built is lost, so `line` may be off. */
  stale?: 'edited' | 'unknown';
  /** It is not from a stack: it is the one line that has the request's address. */
  searched?: boolean;
  /** It belongs to a dependency or a bundler's runtime. */
  library: boolean;
}

export const LEVELS = ['error', 'warn', 'info', 'log', 'debug'] as const;
export type Level = (typeof LEVELS)[number];

/** `console` is a call by the page, and `browser` a notice from the browser. The others are always errors. */
export const MESSAGE_TYPES = [
  'javascript',
  'promise',
  'console',
  'network',
  'resource',
  'cors',
  'csp',
  'build',
  'crash',
  'browser',
] as const;
export type MessageType = (typeof MESSAGE_TYPES)[number];

export interface MonitorRecord {
  /** Unique across all kinds of record and all tabs. */
  id: number;
  /** Grows whenever the record changes. */
  revision: number;
  tabId: number;
  /** Unix time in milliseconds. */
  time: number;
  /** Counts the pages that its tab has loaded. */
  page: number;
  /** The address of the tab at that time. */
  pageUrl: string;
  /** Where it came from, when that is not the page itself: `worker sync.js`. */
  context?: string;
  /** Where it was logged, thrown or requested. */
  stack: StackFrame[];
}

/** A console entry or an error. The errors are the messages of level `error`. */
export interface MessageRecord extends MonitorRecord {
  type: MessageType;
  level: Level;
  text: string;
  /** How many times it was repeated. */
  count: number;
  /** How many console groups it is inside. */
  depth?: number;
  /** The failed request that it reports, or that caused it. */
  requestId?: number;
  /** The errors inside it. `text` ends with a line for each. */
  causes?: Cause[];
  /** For the Console panel only. */
  display?: MessageDisplay;
}

/** An error's `cause`, or one of an AggregateError's `errors`. */
export interface Cause {
  /** `Caused by` or `Error 1 of 2` */
  label: string;
  /** How many AggregateErrors it is inside. */
  depth: number;
  text: string;
  stack: StackFrame[];
}

/** The request that an HTTP client's error is about. `status` is 0 without a response. */
export interface FailedCall {
  /** The error's name. */
  name: string;
  status: number;
  url: string;
  reason?: string;
}

/** What the page tells about a thrown or logged error. */
export interface ErrorDetails {
  call?: FailedCall;
  causes: (Omit<Cause, 'stack'> & { stack?: string; call?: FailedCall })[];
  /** How many causes are left out. */
  omitted: number;
}

/** A cookie that a request did not carry, or that the browser did not store. */
export interface CookieProblem {
  name: string;
  problem: 'rejected' | 'not sent';
  reason: string;
  /** Scripts cannot read it, as is usual for a session's cookie. */
  http_only?: boolean;
}

export type Headers = Record<string, string>;

/** Milliseconds spent in each phase, as HAR counts them: -1 where a phase did not apply. */
export type Timings = Record<'blocked' | 'dns' | 'connect' | 'ssl' | 'send' | 'wait' | 'receive', number>;

/** One request, or one hop of a redirect. */
export interface RequestRecord extends MonitorRecord {
  /** Empty when only the response was seen. */
  method: string;
  url: string;
  /** In lower case: `document`, `script`, `fetch`, `xhr`, `websocket` and so on. */
  resourceType: string;
  /** `open` has its headers, and its body or messages may still be coming. */
  state: 'pending' | 'open' | 'done';
  status?: number;
  statusText?: string;
  mimeType?: string;
  protocol?: string;
  remoteAddress?: string;
  /** As the browser first ranked it: `VeryLow` to `VeryHigh`. */
  priority?: string;
  /** Why there is no usable response: CORS, a block, DNS and so on. */
  failure?: string;
  /** It has a `failure`, or a status of 400 or more. */
  failed: boolean;
  /** The page or the user cancelled it, which is not a failure. */
  cancelled?: boolean;
  /** The browser sent it after its page had gone, as it does a beacon, so the response may be unknown. */
  sent?: boolean;
  /** It began before we were watching, or we stopped before it ended. */
  partial?: boolean;
  /** Its body is incomplete and nothing more is coming for now: the page is not reading it, or the server has paused. */
  idle?: boolean;
  servedBy?: 'cache' | 'service worker' | 'mock';
  /** The server answered 304, and the page got the cached response with its 200. */
  revalidated?: boolean;
  redirectUrl?: string;
  /** The request that redirected to it, or whose CORS preflight it is. */
  parentId?: number;
  cookies?: CookieProblem[];
  requestHeaders: Headers;
  responseHeaders: Headers;
  requestBytes: number;
  /** After decompression. */
  responseBytes: number;
  transferBytes?: number;
  durationMs?: number;
  timings?: Timings;
  /** For a document: from its request to these events. */
  domContentLoadedMs?: number;
  loadMs?: number;
  /** WebSocket or event-stream messages so far. */
  messageCount?: number;
}

export interface Body {
  /** Missing when `absent` says why. */
  text?: string;
  /** `text` is the Base64 of a binary body. */
  base64?: boolean;
  bytes?: number;
  /** `text` is only the start. */
  cut?: boolean;
  /** The size of the files in a form, which the browser reads from disk and does not report. Their parts are empty. */
  omitted?: number;
  absent?: string;
}

export interface StreamMessage {
  time: number;
  direction: 'sent' | 'received';
  /** Base64 when `binary`. Cut if very long. */
  data: string;
  binary?: boolean;
  /** The length of `data` before it was cut. */
  fullLength?: number;
  /** An event stream's name for it. */
  event?: string;
  /** A mock made it up. */
  mocked?: boolean;
}

export interface RequestDetail {
  request: RequestRecord;
  initiator: SourceFrame[];
  requestBody?: Body;
  responseBody?: Body;
  /** The newest of them. */
  messages: StreamMessage[];
}

export interface MockRule {
  id: number;
  action: 'mock' | 'block' | 'delay';
  /** It stands in for the server of a WebSocket. */
  socket?: boolean;
  /** A glob, or `re:` and a regular expression. */
  url: string;
  method?: string;
  status?: number;
  delay?: number;
  /** The name of the HAR file that it answers from, and how many responses that has. */
  har?: string;
  entries?: number;
  /** Responses that the HAR file holds without their body. */
  skipped?: number;
  /** How many requests it has answered. */
  hits: number;
  /** How many it left alone, because the user has not approved acting in their page. */
  refused?: number;
}

/** What the performance, resources and elements monitors saw in the page. */
export interface Observation {
  monitor: 'performance' | 'resources' | 'elements';
  /** Unix time in milliseconds. */
  time: number;
  /** A metric, a resource's type, or a kind of change. */
  kind: string;
  /** An element or an address. */
  target?: string;
  detail?: string;
  ms?: number;
  bytes?: number;
  score?: number;
}

export type ObservationRecord = Observation & MonitorRecord;

/** Which of those monitors are on. */
export interface ObserverOptions {
  /** The function through which the page's observer sends its JSON. */
  binding: string;
  performance: boolean;
  resources: boolean;
  /** The selector to watch. */
  elements?: string;
}

/** A logged object's members, each with its name if it has one. */
export interface ObjectParts {
  parts: [name: string | null, text: string][];
  more: boolean;
}
