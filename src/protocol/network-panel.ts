// What the Network panel and its backend say to each other.
import type { Body, RequestRecord, StreamMessage } from './monitor';

export interface RequestRow extends Pick<
  RequestRecord,
  | 'id'
  | 'time'
  | 'method'
  | 'url'
  | 'resourceType'
  | 'state'
  | 'idle'
  | 'status'
  | 'failed'
  | 'servedBy'
  | 'revalidated'
  | 'durationMs'
  | 'timings'
  | 'mimeType'
  | 'protocol'
  | 'priority'
  | 'remoteAddress'
  | 'transferBytes'
  | 'messageCount'
  | 'domContentLoadedMs'
  | 'loadMs'
  | 'parentId'
> {
  /** Only where `url` has a mask. The panel shows it once the person asks. */
  realUrl?: string;
  outcome: string;
  /** After decompression. */
  bytes: number;
  hasStack: boolean;
  /** It went to a server on this machine. */
  local: boolean;
  /** It is a frame's or a worker's. */
  nested: boolean;
}

export interface MockInfo {
  id: number;
  pattern: string;
  method?: string;
  /** What it answers with, such as `503`. Nothing when it blocks. */
  answer?: string;
  /** It has one fixed response. */
  editable: boolean;
}

/** The fields of the form that edits a request. They hold real values. */
export interface RequestDraft {
  method: string;
  url: string;
  /** One `name: value` a line. */
  headers: string;
  /** Missing for a body that stays as it is, such as a binary one. */
  body?: string;
}

/** `url` is a pattern, and an empty `method` stands for any. */
export interface MockDraft extends RequestDraft {
  status: number;
  delay: number;
}

/** What a mock starts from: a request, a rule that it then replaces, or nothing. */
export interface MockOrigin {
  id?: number;
  rule?: number;
}

export const THROTTLING = ['none', 'fast_4g', 'slow_4g', 'slow_3g', 'offline'] as const;

export interface NetworkConditions {
  network: (typeof THROTTLING)[number];
  cache: boolean;
}

export const COPY_FORMATS = ['url', 'curl', 'powershell', 'cmd', 'fetch', 'requestHeaders', 'responseHeaders'] as const;
export type CopyFormat = (typeof COPY_FORMATS)[number];

/** The filters that need more than a row holds. `anywhere` is the address, the headers and the bodies. */
export const SEARCH_FIELDS = [
  'anywhere',
  'body',
  'header',
  'has-request-header',
  'has-response-header',
  'cookie-name',
  'set-cookie-name',
] as const;
export type SearchField = (typeof SEARCH_FIELDS)[number];
export const MAX_SEARCH_BATCH = 100;

export const BODY_SIDES = ['request', 'response'] as const;
export type BodySide = (typeof BODY_SIDES)[number];

export const BODY_ACTIONS = ['copy', 'open', 'save'] as const;
export type BodyAction = (typeof BODY_ACTIONS)[number];

/** `id` is its position in its stream, from 1. */
export type StreamRow = StreamMessage & { id: number };

/** With `reveal`, secrets are not masked. */
type OfRequest = { id: number; reveal: boolean };
/** Whether what was handed over has a mask in it. */
type Handed = { masked: boolean };

export interface NetworkRequests {
  requestDetail(params: OfRequest): RequestRecord;
  /** Only its start, unless `whole`. Even then it is cut where a panel could not hold it. */
  requestBody(params: OfRequest & { side: BodySide; whole: boolean }): Body | undefined;
  /** Takes all of the body. */
  exportBody(params: OfRequest & { side: BodySide; action: BodyAction }): Handed;
  streamMessages(params: OfRequest & { after: number }): StreamRow[];
  copyRequest(params: OfRequest & { as: CopyFormat }): Handed;
  /** `unread` are those that did not match, and have a body that could not be read. */
  searchRequests(params: { ids: number[]; field: SearchField; text: string; isPattern: boolean }): {
    found: number[];
    unread: number[];
  };
  resendDraft(params: { id: number }): RequestDraft;
  resend(params: { id: number; edited?: RequestDraft }): void;
  block(params: { id: number; wholeOrigin: boolean }): void;
  mockDraft(params: MockOrigin): MockDraft;
  /** How many of the tab's requests the draft would have answered. */
  mockMatches(params: MockOrigin & Pick<MockDraft, 'url' | 'method'>): number;
  mock(params: MockOrigin & { draft: MockDraft }): void;
  removeMock(params: { id: number }): void;
  setConditions(params: Partial<NetworkConditions>): void;
}
