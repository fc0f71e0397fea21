// What a host and its panels say to each other. The host owns the data; a panel asks for it.
import type { CallRecord } from './call';
import type { Capture, VideoFormat } from './capture';
import type { LiveFrame, LiveInput, LiveState, SelectMenu } from './live';
import type { MessageRecord, SourceFrame } from './monitor';
import type { MockInfo, NetworkConditions, NetworkRequests, RequestRow } from './network-panel';

export const PANELS = ['console', 'network', 'live', 'screenshots', 'activity'] as const;
export type PanelKind = (typeof PANELS)[number];

/** The maximum number of rows in a list. */
export const MAX_ROWS = 50_000;

/** What stands for a secret, as in `base/secrets`, which a panel cannot import. */
export const MASK = '[masked]';

/** The only commands that a panel can run. */
export const PANEL_COMMANDS = [
  'openUrl',
  'attachBrowser',
  'attachServer',
  'takeScreenshot',
  'pickElement',
  'why',
  'whyPicked',
  'resumePage',
] as const;

export type PanelCommand = (typeof PANEL_COMMANDS)[number];

/** What the host can do, so that a panel offers nothing else. */
export interface Abilities {
  /** Without a chat, a question for the agent is copied. */
  chat: boolean;
  commands: PanelCommand[];
}

export interface TabInfo {
  id: number;
  title: string;
  url: string;
  closed: boolean;
  /** Its latest page loads. Records with an id greater than `after` belong to that page. */
  pages: { after: number; url: string }[];
}

export interface BrowserState {
  state: 'closed' | 'starting' | 'connected';
  tabs: TabInfo[];
  /** The tab that was last worked in, by anyone. */
  followed?: number;
}

export interface Batch<Row> {
  /** Forget every earlier row first. */
  reset: boolean;
  /** New rows, and new versions of known ones. */
  rows: Row[];
  /** More are ready now. */
  more: boolean;
  /** How many older rows are no longer kept. */
  dropped?: number;
}

export interface MessageRow extends Pick<
  MessageRecord,
  'id' | 'time' | 'level' | 'text' | 'count' | 'context' | 'depth'
> {
  hasStack: boolean;
  /** There is more to it than `text`: the rest of the text, or objects. */
  hasMore: boolean;
  /** The name of the server that it came from. */
  server?: string;
}

/** A server's line among those of one request. */
export interface ServerEntry extends MessageRow {
  locals: ValueNode[];
  /** Only its time ties it to the request. */
  byTime: boolean;
}

/** A value in the page. One with a `handle` has properties to ask for. */
export interface ValueNode {
  name?: string;
  text: string;
  type: string;
  handle?: number;
}

export interface Evaluation {
  value: ValueNode;
  threw: boolean;
  /** The id of the newest record once the code had run. */
  after: number;
}

export const PANEL_EXPORT_FORMATS = ['har', 'html', 'json', 'csv'] as const;

export type CallRow = Omit<CallRecord, 'result'> & { outcome: string; running?: boolean };
export type CaptureRow = Omit<Capture, 'data' | 'video'> & { video?: VideoFormat };

export interface TraceRow {
  id: number;
  time: number;
  direction: 'command' | 'event';
  method: string;
  params: string;
}

type None = Record<string, never>;
type ById = { id: number };

/** A request for rows or frames is answered only when there is something new and the panel is visible. */
export interface Requests extends NetworkRequests {
  hello(params: None): { browser: BrowserState; strings: Record<string, string>; abilities: Abilities };
  command(params: { name: PanelCommand; tabId?: number }): void;
  copy(params: { text: string }): void;
  watch(params: { tabId?: number }): void;
  ask(params: ById): void;
  /** With `cause`, the stack of that error inside a message's error. */
  stack(params: { id: number; cause?: number }): SourceFrame[];
  /** Names a frame, never a path: the host decides which file that is. */
  openFrame(params: { id: number; index: number; cause?: number }): void;
  /** Saves these rows. Those up to `clearedThrough` were cleared from the panel. */
  exportRows(params: {
    ids: number[];
    clearedThrough: number;
    format: (typeof PANEL_EXPORT_FORMATS)[number];
    reveal: boolean;
  }): void;

  messageRows(params: None): Batch<MessageRow>;
  /** Whatever is logged from now on gets a new row, even a repeat. */
  endRepeats(params: None): void;
  messageDetail(params: ById): { text: string; values: ValueNode[] };
  properties(params: { handle: number }): ValueNode[];
  evaluate(params: { code: string }): Evaluation;
  /** Traces the values of the line that logged or threw a message. */
  whyMessage(params: ById): void;
  whyValue(params: { value: string }): void;

  requestRows(params: None): Batch<RequestRow>;
  /** `connected` says that some server is attached or read. */
  serverEntries(params: { id: number; reveal: boolean }): {
    entries: ServerEntry[];
    omitted: number;
    connected: boolean;
  };

  callRows(params: None): Batch<CallRow>;
  callDetail(params: ById): CallRecord;
  traceRows(params: None): Batch<TraceRow>;
  trace(params: { on: boolean }): void;

  captureRows(params: None): Batch<CaptureRow>;
  captureImage(params: ById): string;
  captureVideo(params: ById): string;
  saveCapture(params: ById): void;
  deleteCapture(params: ById): void;
  undoDeleteCapture(params: ById): void;

  frame(params: None): LiveFrame;
  resize(params: { width: number; height: number; scale: number; fit: boolean }): void;
  input(params: LiveInput): SelectMenu | undefined;
  choose(params: { index?: number }): void;
  copySelection(params: None): void;
  go(params: { url: string } | { action: 'back' | 'forward' | 'reload' }): void;
  takeOver(params: { on: boolean }): void;
  answerDialog(params: { accept: boolean; text?: string }): void;
}

export type Method = keyof Requests;
export type ParamsOf<M extends Method> = Parameters<Requests[M]>[0];
export type ResultOf<M extends Method> = ReturnType<Requests[M]>;

export interface Events {
  browser: BrowserState;
  live: LiveState;
  mocks: MockInfo[];
  conditions: NetworkConditions;
  /** The servers or their log changed. */
  servers: null;
}

export interface PanelRequest {
  id: string;
  method: Method;
  params: unknown;
}

export type HostMessage =
  | { id: string; result?: unknown; error?: string }
  | { [Name in keyof Events]: { event: Name; data: Events[Name] } }[keyof Events];
