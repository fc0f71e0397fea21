import type { Point } from './content-script';
import type { StorageEntry } from './devtools';
import type { LiveInput } from './live';

/** What a document notes about its own past, so that the same state can be reached again in another tab. */

/** The global of the isolated world that holds it. */
export const JOURNAL = 'webDebugJournal';
/** The global of the page's own world that controls the stubs. */
export const STUBS = '__webDebugStubs';

/** How much of IndexedDB a document copies as it loads. */
export const MAX_STORE_ROWS = 2000;
export const MAX_DATABASE_MB = 2;

/** A CSS selector for the document, then one for each shadow root on the way to an element. */
export type ElementPath = string[];

/** The element that a pointer event hit, and where that element was in its viewport. */
export interface PointerTarget extends Point {
  path: ElementPath;
  /** The start of its text, which tells whether the element at that path is the same yet. */
  text: string;
}

export type FieldValue = string | boolean | string[];

/** Trusted input. A pointer event without a target continues a drag. */
export type JournalInput =
  | (Extract<LiveInput, { kind: 'mouse' | 'wheel' }> & { target?: PointerTarget })
  | Extract<LiveInput, { kind: 'key' }>
  /** What a field held after an edit. Keys do not account for a paste, autofill, an IME or a native menu. */
  | { kind: 'value'; path: ElementPath; value: FieldValue }
  | { kind: 'scroll'; path: ElementPath; left: number; top: number }
  | { kind: 'drop'; from: ElementPath; to: ElementPath }
  /** The browser's Back or Forward, within the document. */
  | { kind: 'traverse'; delta: number }
  | { kind: 'resize'; width: number; height: number };

export type TimedInput = JournalInput & { time: number };

export interface StoredDatabase<Rows = string> {
  name: string;
  version: number;
  stores: {
    name: string;
    keyPath: string | string[] | null;
    autoIncrement: boolean;
    indexes: { name: string; keyPath: string | string[]; unique: boolean; multiEntry: boolean }[];
    /** Keys and values. Missing if they were past a limit. */
    rows?: Rows;
  }[];
}

export type WebStorage = Record<'local' | 'session', StorageEntry[]>;

/** A document when its journal began. */
export interface DocumentStart extends WebStorage {
  url: string;
  time: number;
  /** The document had already run by then, so what was done in it before is unknown. */
  late: boolean;
  width: number;
  height: number;
  cookie: string;
  /** `history.state`, as JSON. */
  state?: string;
}

export interface DocumentJournal {
  start: DocumentStart;
  databases: StoredDatabase[];
  inputs: TimedInput[];
  /** Input past the limit was not noted. */
  overflowed: boolean;
  /** What differs between a browser with a window and one without. */
  browser: { userAgent: string; language: string; scale: number; dark: boolean; reducedMotion: boolean };
}

export interface RecordedDialog {
  type: string;
  message: string;
  accepted: boolean;
  text: string;
}

/** A WebSocket or an event stream, with what it received. */
export interface RecordedStream {
  url: string;
  opened: boolean;
  protocol: string;
  /** A message came in step `step`, after the page had sent `sent` messages in that step. */
  messages: { step: number; sent: number; data: string; binary?: boolean; event?: string }[];
}

export interface StubOptions {
  dialogs: RecordedDialog[];
  /** Without them, sockets are left as they are. */
  streams?: RecordedStream[];
}
