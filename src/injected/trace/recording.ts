import type { PageRequest } from '../../protocol/trace';

/** One call of a traced function. The top level of every script shares one. */
export interface Frame {
  site: number;
  seq: number;
  /** The values of the variables that its parameters declare. */
  args: unknown[];
  /** The call in which the function was made, and whose variables it sees. */
  parent: Frame | undefined;
  /** The traced function that was running, directly or through a library. */
  caller: Frame | undefined;
  /** Who runs when it returns. After an `await` that is no longer its caller. */
  resumes: Frame | undefined;
  /** The DOM event being dispatched, for a call that no traced function made. */
  event: string | undefined;
  /** The `seq` of its latest `await`. */
  waitedAt: number;
  exitSite: number;
  exitSeq: number;
  result: unknown;
}

/** Values in the order that they were computed. When it is full, the oldest make room. */
export interface Ring {
  capacity: number;
  /** How many have ever been added. */
  added: number;
  seqs: number[];
  sites: number[];
  frames: Frame[];
  values: unknown[];
}

export interface InputRecord {
  type: string;
  target: EventTarget | null;
  /** What the field held, for an event that changes one. */
  value?: unknown;
  seq: number;
  time: number;
}

export interface RequestRecord {
  request: PageRequest;
  seq: number;
  frame: Frame | undefined;
}

/** Data that came into the page: a parsed value, or the text of a response or a storage entry. */
export interface Received {
  value: unknown;
  seq: number;
  /** What it was parsed from. */
  text?: string;
  request?: RequestRecord;
  storage?: { area: string; key: string };
}

/** A change to a node. `site` is set if a traced statement was running. */
export interface Mutation {
  seq: number;
  site?: number;
}

/** Stands for a value that was too large to keep. */
export const TOO_LARGE = Symbol.for('web-debug.too-large');

/** Everything that the recorder has seen in one document. `seq` numbers it all in order. */
export interface Recording {
  seq: number;
  stopped: boolean;
  top: Frame;
  current: Frame | undefined;
  /** The page's load and its top-level code, which stay in use for as long as the page lives. */
  startup: Ring;
  main: Ring;
  /** The passes of hot code after its first thousand, so that a long loop cannot push out everything else. */
  overflow: Ring;
  /** How often each site has run since the last input or response. */
  passes: Int32Array;
  /** How many values `main` had taken by then. */
  mainAtReset: number;
  /** Two for each site: the `seq` at which a test was first false and first true, or a function first called. */
  firsts: Int32Array;
  scripts: Map<number, { id: number; count: number; table: string }>;
  /** When each task that ran traced code began. */
  tasks: { seq: number; time: number }[];
  inputs: InputRecord[];
  requests: RequestRecord[];
  received: Received[];
  /** The latest change to each node, by attribute name, `#content` or `#added`. */
  mutations: WeakMap<Node, Map<string, Mutation>>;
  /** Lets a reactive object be read without running its traps. */
  proxyTargets: WeakMap<object, object>;
  /** The native JSON.parse. */
  parseJson: (text: string) => unknown;
}

const ring = (capacity: number): Ring => ({ capacity, added: 0, seqs: [], sites: [], frames: [], values: [] });

export function newFrame(site: number, seq: number, args: unknown[], parent?: Frame, caller?: Frame): Frame {
  return {
    site,
    seq,
    args,
    parent,
    caller,
    resumes: caller,
    event: undefined,
    waitedAt: 0,
    exitSite: -1,
    exitSeq: 0,
    result: undefined,
  };
}

export function newRecording(): Recording {
  return {
    seq: 0,
    stopped: false,
    top: newFrame(-1, 0, []),
    current: undefined,
    startup: ring(150_000),
    main: ring(410_000),
    overflow: ring(40_000),
    passes: new Int32Array(0),
    mainAtReset: 0,
    firsts: new Int32Array(0),
    scripts: new Map(),
    tasks: [],
    inputs: [],
    requests: [],
    received: [],
    mutations: new WeakMap(),
    proxyTargets: new WeakMap(),
    parseJson: JSON.parse,
  };
}

/** An input or a response starts new work, whose first passes are worth keeping. */
export function resetPasses(recording: Recording): void {
  recording.passes.fill(0);
  recording.mainAtReset = recording.main.added;
}

/** Adds to a list that keeps between `limit` and twice as many of its newest items. */
export function keep<T>(list: T[], item: T, limit: number): void {
  list[list.length] = item;
  if (list.length > 2 * limit) list.splice(0, limit);
}
