/** What a recording answers. Values are previews, and positions are in the sources of a rewritten script. */

/** Follows the preview of an object that no longer holds what it held at the time. */
export const CHANGED_SINCE = ' (changed since)';

export interface SitePosition {
  script: number;
  /** An index into the script's source map, or -1 without one. */
  source: number;
  line: number;
  column: number;
  /** Words that the line should have, the most telling first. */
  words?: string[];
  /** The element or component whose opening tag it should be. */
  tag?: string;
}

export interface Operand extends SitePosition {
  /** As the running code has it, which may be minified. */
  name: string;
  value: string;
}

/** A request as the page saw it. `nth` counts from 0 among the document's requests with that method and URL. */
export interface PageRequest {
  method: string;
  url: string;
  nth: number;
}

/** JSON that the page parsed. Where its request is unknown, the host finds it by the text. */
export interface ParsedJson {
  request?: PageRequest;
  text?: { start: string; length: number };
}

/** Where a trail ends. */
export type ValueOrigin = { value: string; inferred?: boolean } & (
  | ({ kind: 'response'; path: string } & ParsedJson)
  | { kind: 'storage'; area: string; key: string; path: string }
  | { kind: 'input' | 'url' | 'browser'; name: string }
  | { kind: 'literal' }
  | { kind: 'library'; name: string }
  | { kind: 'left_out' | 'unknown' }
);

/** Something about a line that is often the fault. */
export type Finding =
  | { kind: 'concatenation' | 'not_a_number' | 'mixed_comparison' }
  | { kind: 'missing_property'; key: string; keys: string[] }
  | {
      kind: 'stale';
      cause: 'closure' | 'dependencies' | 'initial' | 'copy';
      was: string;
      now: string;
      changedAt?: SitePosition;
      /** The list of dependencies that lacks it. */
      listAt?: SitePosition;
    }
  | { kind: 'race'; overwritten: string; older?: ParsedJson; newer?: ParsedJson }
  | { kind: 'dropped'; count: number; of: number; example?: string };

/** One line of the user's source, at one pass. */
export interface Pass {
  at: SitePosition;
  value: string;
  operands: Operand[];
}

export interface TrailHop extends Pass {
  /** The index of the hop that uses this one's value, or -1. */
  parent: number;
  /** From 0 to 1: how likely it is to matter. */
  score: number;
  /** `pass` only hands the value on, and `condition` decided whether a line ran. */
  role: 'compute' | 'condition' | 'pass';
  /** It was found by equal values, not by following the code. */
  inferred?: boolean;
  origins: ValueOrigin[];
  findings: Finding[];
}

export interface UserInput {
  type: string;
  target: string;

  handler?: SitePosition;
}

export interface RecordingGaps {
  /** Values that the recording had no room for. */
  leftOut: number;
}

export interface Trail extends RecordingGaps {
  /** How the subject was tied to the code. */
  found: 'element' | 'library_element' | 'value' | 'computed' | 'other' | 'absent' | 'nothing';
  writtenAt?: SitePosition;
  /** The start of the element's text. */
  text?: string;
  hops: TrailHop[];
  lastChange?: UserInput | 'load';
}

export interface TracedCall {
  at: SitePosition;
  name: string;
  /** The index of the call that made this one, or -1. */
  parent: number;
  score: number;
  /** How many times its caller called it. The details are those of one of them. */
  count: number;
  parameters: Operand[];
  /** The DOM event that it handled. */
  event?: string;
  outcome: 'returned' | 'ended' | 'threw' | 'waiting';
  result?: string;
  /** The `return` or `throw` that ended it, or the last thing that it did. */
  exit?: SitePosition;
  /** The tests that it passed through, in order. */
  branches: (Pass & { score: number; ended?: boolean })[];
  /** What it changed or handed to a library, and the line that computed its result. */
  effects: (Pass & { score: number })[];
  requests: PageRequest[];
}

/** A component emitted an event for which its parent gave no listener. */
export interface UnheardEvent {
  event: string;
  /** Where the component is used. */
  at: SitePosition;
  /** The listeners that it is given there. */
  listeners: SitePosition[];
}

export interface CallTrace extends RecordingGaps {
  input?: UserInput;
  calls: TracedCall[];
  /** One of them ran in answer to a DOM event. */
  handled: boolean;
  /** How many calls there were, with those not listed. */
  total: number;
  renders: { at: SitePosition; name: string; count: number; isFirst: boolean }[];
  /** Where the element that got the input is written. */
  writtenAt?: SitePosition;
  /** Where the values came from that made a function throw, or a handler return early. */
  guard: TrailHop[];
  unheard?: UnheardEvent;
}

export interface LinePasses extends RecordingGaps {
  /** The newest, oldest first. */
  passes: Pass[];
  count: number;
  /** For a line that never ran: the test that last kept it from running. */
  guard?: Pass;
  /** The line has code that is traced. */
  traced: boolean;
}

/** A source file inside a rewritten script. */
export type ScriptSource = Pick<SitePosition, 'script' | 'source'>;

/** When the engine's last action began and ended, in milliseconds since 1970. */
export interface ActionTimes {
  start: number;
  end: number;
  /** A later script that changed nothing. It is the last action only if it sent the page an event. */
  read?: ActionTimes;
}
