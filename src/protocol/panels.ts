// What a host and its panels say to each other. The host owns the data; a panel asks for it.
import type { CallRecord } from './call';
import type { Capture, VideoFormat } from './capture';
import type { Evaluation, MessageContent, MessageDisplay, PromptTarget, RichText, ValueNode } from './console';
import type { FieldPopup, LiveFrame, LiveInput, LiveState } from './live';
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
  takenOver: boolean;
  /** The tab that it is a popup of. */
  opener?: number;
  /** Its latest page loads. Records with an id greater than `after` belong to that page. */
  pages: { after: number; url: string }[];
}

export interface BrowserState {
  state: 'closed' | 'starting' | 'connected';
  tabs: TabInfo[];
  /** The tab that was last worked in, by anyone. */
  followed?: number;
  /** A tab that opened, or that an agent went to, while another stayed in view. */
  offered?: number;
  /** The user's own pages in an attached browser, which can be adopted. */
  uncontrolled?: { id: number; title: string }[];
  /** Why the browser has gone, until there is one again. */
  lost?: string;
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

export interface MessageRow
  extends
    Pick<MessageRecord, 'id' | 'time' | 'level' | 'count' | 'context' | 'depth'>,
    RichText,
    Pick<MessageDisplay, 'parent' | 'call'> {
  hasStack: boolean;
  /** There is more to it than `text`: the rest of the text, or objects. */
  hasMore: boolean;
  /** It has a table, or errors inside it. */
  has?: 'table' | 'causes';
  /** The name of the server that it came from. */
  server?: string;
}

/** A server's line among those of one request. */
export interface ServerEntry extends MessageRow {
  locals: ValueNode[];
  /** Only its time ties it to the request. */
  byTime: boolean;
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
type ByHandle = { handle: number; reveal?: boolean };
type InTab = { tabId: number };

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
  messageContent(params: { id: number; length: number; reveal?: boolean }): MessageContent;
  messageValues(params: { id: number; reveal?: boolean }): ValueNode[];
  /** What the filter searches beyond a row's text. It answers for the first of the ids, as many as it can at once. */
  searchTexts(params: { ids: number[] }): { id: number; source: string; whole?: string }[];
  copyMessages(params: { ids: number[]; reveal?: boolean }): void;
  properties(params: ByHandle): ValueNode[];
  /** The same value again, with its secrets or with more of its text. */
  readValue(params: ByHandle & { length: number }): ValueNode;
  runGetter(params: ByHandle): ValueNode;
  copyValue(params: ByHandle): void;
  /** Marks an element in the page. Without a handle, ends the mark. */
  highlightValue(params: { handle?: number }): void;
  /** Makes it a global variable of its page, and returns the name. */
  storeValue(params: { handle: number }): string;
  /** Without a `target`, these run in the top frame. */
  evaluate(params: { code: string; target?: string }): Evaluation;
  previewCode(params: { code: string; target?: string }): ValueNode | undefined;
  completions(params: { expression: string; target?: string }): string[];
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

  frame(params: None): LiveFrame & InTab;
  resize(params: { width: number; height: number; scale: number; fit: boolean }): void;
  /** `tabId` is that of the picture on screen. Input for any other than the watched tab is dropped. */
  input(params: InTab & { input: LiveInput }): FieldPopup | undefined;
  /** The user is typing in one of the panel's own fields. */
  typing(params: InTab): void;
  choose(params: InTab & { choice: number | string }): void;
  copySelection(params: InTab): void;
  go(params: Partial<InTab> & ({ url: string } | { action: 'back' | 'forward' | 'reload' })): void;
  stopLoading(params: InTab): void;
  /** Opens the last page again. `url` is the one from before the host restarted. */
  reopen(params: { url?: string }): void;
  showTab(params: InTab): void;
  dismissOffer(params: None): void;
  closeTab(params: InTab): void;
  takeOver(params: InTab & { on: boolean }): void;
  answerDialog(params: InTab & { accept: boolean; text?: string }): void;
  signIn(params: InTab & { origin: string; username: string; password: string }): void;
  devices(params: None): { name: string; width: number; height: number }[];
  emulate(params: InTab & { device?: string; color_scheme?: string; network?: string; reset?: boolean }): void;
  /** Starts picking, or stops. */
  pick(params: InTab & { purpose: 'chat' | 'why' }): void;
  commentPick(params: InTab & ById & { comment: string }): void;
  /** Without an id, all of them. */
  removePick(params: InTab & Partial<ById>): void;
  sendPicks(params: InTab): void;
  whyPick(params: InTab & ById): void;
}

export type Method = keyof Requests;
export type ParamsOf<M extends Method> = Parameters<Requests[M]>[0];
export type ResultOf<M extends Method> = ReturnType<Requests[M]>;

export interface Events {
  browser: BrowserState;
  promptTargets: PromptTarget[];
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
