import type { Level, SourceFrame } from './monitor';

/** A request as a server received it. */
export interface ServerRequest {
  /** Also sent in a response header, which is how the browser's record of the request is found. */
  key: string;
  method: string;
  /** The path and query. */
  url: string;
  /** Unix time in milliseconds. */
  time: number;
}

/** Something that a server logged, printed or threw. */
export interface ServerRecord {
  /** In the same series as the records of tabs. */
  id: number;
  /** Grows whenever the record changes. */
  revision: number;
  /** Unix time in milliseconds. */
  time: number;
  /** The `name` of the process or output that it came from. */
  server: string;
  /** `output` is printed text, and `outgoing` is a request of the server's own that failed. */
  type: 'console' | 'output' | 'exception' | 'outgoing';
  level: Level;
  text: string;
  /** How many times it was repeated. */
  count: number;
  /** Innermost first, in the user's sources. */
  frames: SourceFrame[];
  /** The variables of the user's innermost function, as they were at the throw. */
  locals?: { name: string; value: string }[];
  /** The user's own code caught the exception. */
  handled?: boolean;
  /** The request that was being served. Only an attached process can tell. */
  request?: ServerRequest;
}

/** A listening process of the workspace, or an output that is being followed. */
export interface ServerInfo {
  name: string;
  kind: 'process' | 'run' | 'terminal' | 'file';
  /** `restarting` was attached, has exited, and will be attached again when it listens. */
  state: 'attached' | 'detached' | 'restarting' | 'watching';
  ports: number[];
  pid?: number;
  /** Its inspector was open already, so another debugger may be attached too. */
  shared?: boolean;
  /** Why it cannot be attached. */
  problem?: string;
}
