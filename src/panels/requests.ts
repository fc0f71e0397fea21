import * as z from 'zod';
import { MAX_SHOWN_LENGTH } from '../protocol/console';
import { MAX_COMMENT_LENGTH, MOUSE_BUTTONS } from '../protocol/live';
import {
  BODY_ACTIONS,
  BODY_SIDES,
  COPY_FORMATS,
  MAX_SEARCH_BATCH,
  SEARCH_FIELDS,
  THROTTLING,
} from '../protocol/network-panel';
import {
  MAX_ROWS,
  PANEL_COMMANDS,
  PANEL_EXPORT_FORMATS,
  type Method,
  type ParamsOf,
  type ResultOf,
} from '../protocol/panels';

const MAX_TEXT_LENGTH = 2_000_000;

const none = z.strictObject({});
const id = z.int().min(0);
const byId = z.strictObject({ id });
const byHandle = z.strictObject({ handle: id, reveal: z.boolean().optional() });
const shownLength = id.max(MAX_SHOWN_LENGTH);
const toggle = z.strictObject({ on: z.boolean() });
const text = z.string().max(MAX_TEXT_LENGTH);
const name = z.string().max(64);
const side = z.int().min(1).max(10_000);
const modifiers = z.int().min(0).max(15);
const point = { x: z.number(), y: z.number(), modifiers };
const ofRequest = { id, reveal: z.boolean() };
const mockOrigin = { id: id.optional(), rule: id.optional() };
const draft = { method: name, url: text, headers: text, body: text.optional() };
const inTab = z.strictObject({ tabId: id });
const liveInput = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('mouse'),
    type: z.enum(['mousePressed', 'mouseReleased', 'mouseMoved']),
    button: z.enum(MOUSE_BUTTONS),
    buttons: z.int().min(0).max(63),
    clickCount: z.int().min(0),
    ...point,
  }),
  z.strictObject({ kind: z.literal('wheel'), deltaX: z.number(), deltaY: z.number(), ...point }),
  z.strictObject({
    kind: z.literal('key'),
    down: z.boolean(),
    key: name,
    code: name,
    keyCode: id,
    modifiers,
    isMac: z.boolean().optional(),
  }),
  z.strictObject({ kind: z.literal('text'), text }),
]);

/** A panel shows what pages wrote, so nothing that it sends is trusted. */
const SCHEMAS: { [M in Method]: z.ZodType<ParamsOf<M>> } = {
  hello: none,
  command: z.strictObject({ name: z.enum(PANEL_COMMANDS), tabId: id.optional() }),
  copy: z.strictObject({ text }),
  watch: z.strictObject({ tabId: id.optional() }),
  ask: byId,
  stack: z.strictObject({ id, cause: id.optional() }),
  openFrame: z.strictObject({ id, index: id, cause: id.optional() }),

  messageRows: none,
  endRepeats: none,
  messageContent: z.strictObject({ id, length: shownLength, reveal: z.boolean().optional() }),
  messageValues: z.strictObject({ id, reveal: z.boolean().optional() }),
  searchTexts: z.strictObject({ ids: z.array(id) }),
  copyMessages: z.strictObject({ ids: z.array(id), reveal: z.boolean().optional() }),
  properties: byHandle,
  readValue: byHandle.extend({ length: shownLength }),
  runGetter: byHandle,
  copyValue: byHandle,
  highlightValue: z.strictObject({ handle: id.optional() }),
  storeValue: z.strictObject({ handle: id }),
  evaluate: z.strictObject({ code: text, target: name.optional() }),
  previewCode: z.strictObject({ code: text, target: name.optional() }),
  completions: z.strictObject({ expression: text, target: name.optional() }),
  whyMessage: byId,
  whyValue: z.strictObject({ value: text }),

  requestRows: none,
  serverEntries: z.strictObject(ofRequest),
  requestDetail: z.strictObject(ofRequest),
  requestBody: z.strictObject({ ...ofRequest, side: z.enum(BODY_SIDES), whole: z.boolean() }),
  exportBody: z.strictObject({ ...ofRequest, side: z.enum(BODY_SIDES), action: z.enum(BODY_ACTIONS) }),
  streamMessages: z.strictObject({ ...ofRequest, after: id }),
  copyRequest: z.strictObject({ ...ofRequest, as: z.enum(COPY_FORMATS) }),
  searchRequests: z.strictObject({
    ids: z.array(id).max(MAX_SEARCH_BATCH),
    field: z.enum(SEARCH_FIELDS),
    text,
    isPattern: z.boolean(),
  }),
  resendDraft: byId,
  resend: z.strictObject({ id, edited: z.strictObject(draft).optional() }),
  block: z.strictObject({ id, wholeOrigin: z.boolean() }),
  mockDraft: z.strictObject(mockOrigin),
  mockMatches: z.strictObject({ ...mockOrigin, url: text, method: name }),
  mock: z.strictObject({
    ...mockOrigin,
    draft: z.strictObject({ ...draft, status: z.int().min(200).max(599), delay: z.int().min(0).max(120_000) }),
  }),
  removeMock: byId,
  setConditions: z.strictObject({ network: z.enum(THROTTLING).optional(), cache: z.boolean().optional() }),
  exportRows: z.strictObject({
    ids: z.array(id).max(MAX_ROWS),
    clearedThrough: id,
    format: z.enum(PANEL_EXPORT_FORMATS),
    reveal: z.boolean(),
  }),

  callRows: none,
  callDetail: byId,
  traceRows: none,
  trace: toggle,

  captureRows: none,
  captureImage: byId,
  captureVideo: byId,
  saveCapture: byId,
  deleteCapture: byId,
  undoDeleteCapture: byId,

  frame: none,
  resize: z.strictObject({ width: side, height: side, scale: z.number().min(0.1).max(8), fit: z.boolean() }),
  input: inTab.extend({ input: liveInput }),
  typing: inTab,
  choose: inTab.extend({ choice: z.union([id, name]) }),
  copySelection: inTab,
  go: z.union([
    z.strictObject({ tabId: id.optional(), url: text }),
    z.strictObject({ tabId: id.optional(), action: z.enum(['back', 'forward', 'reload']) }),
  ]),
  stopLoading: inTab,
  reopen: z.strictObject({ url: text.optional() }),
  showTab: inTab,
  dismissOffer: none,
  closeTab: inTab,
  takeOver: inTab.extend({ on: z.boolean() }),
  answerDialog: inTab.extend({ accept: z.boolean(), text: text.optional() }),
  signIn: inTab.extend({ origin: text, username: text, password: text }),
  devices: none,
  emulate: inTab.extend({
    device: name.optional(),
    color_scheme: name.optional(),
    network: name.optional(),
    reset: z.boolean().optional(),
  }),
  pick: inTab.extend({ purpose: z.enum(['chat', 'why']) }),
  commentPick: inTab.extend({ id, comment: z.string().max(MAX_COMMENT_LENGTH) }),
  removePick: inTab.extend({ id: id.optional() }),
  sendPicks: inTab,
  whyPick: inTab.extend({ id }),
};

export type Handlers = { [M in Method]?: (params: ParamsOf<M>) => ResultOf<M> | PromiseLike<ResultOf<M>> };

export const envelope = z.object({ id: name, method: name, params: z.unknown().optional() });

/** Checks a request, then runs it. */
export function handle(handlers: Handlers, method: string, params: unknown): unknown {
  const handler = Object.hasOwn(SCHEMAS, method) && handlers[method as Method];
  if (!handler) throw new Error(`This panel cannot ask for "${method}".`);
  const checked = SCHEMAS[method as Method].safeParse(params);
  if (!checked.success) throw new Error(`The request "${method}" is not valid: ${z.prettifyError(checked.error)}`);
  return handler(checked.data as never);
}
