import { ToolError } from '../../base/errors';
import { estimateTokens, plural } from '../../base/text';
import { consoleFilter, errorFilter, requestFilter, timeFilter, type Filters } from '../../monitors/filters';
import { reportsRequest, type TabHistory } from '../../monitors/history';
import { reasonsOf } from '../../monitors/reasons';
import { isObserved, type MonitorName } from '../../monitors/settings';
import type { MessageRecord, MonitorRecord, Observation, RequestRecord } from '../../protocol/monitor';
import type { Budget, ToolContext } from '../definition';
import { errorLines, logLine, observationLine, requestLine } from '../../monitors/lines';
import {
  excerptOf,
  messageView,
  observationView,
  placeOf,
  requestView,
  type MessageView,
  type ObservationView,
  type Place,
  type RequestView,
} from '../../monitors/views';

export interface Selection {
  filters?: Filters;
  since?: number;
  before?: number;
  limit?: number;
}

export interface Listing<Entry = MessageView | RequestView | ObservationView> {
  entries: Entry[];
  /** How many match, shown or not. */
  total: number;
  /** How many there are without the filters. */
  recorded: number;
  dropped: number;
  state: string;
}

const NOUNS = {
  console: ['console entry', 'console entries'],
  errors: ['error'],
  network: ['request'],
  performance: ['performance entry', 'performance entries'],
  resources: ['resource'],
  elements: ['element change'],
} as const;
const BODY_TIMEOUT_MS = 500;
export const HEADER_BUDGET = { chars: 400, tokens: 130 };

/** The history that a call means. There is none before the caller's first page. */
export function historyFor({ services, caller, sites }: ToolContext, tabId?: number): TabHistory | undefined {
  const history = services.monitors.history(tabId ?? services.tabs.currentId(caller));
  if (history) {
    if (!history.closed) sites.checkRead(history.url);
    return history;
  }
  if (tabId === undefined) return undefined;
  services.tabs.resolve(caller, tabId);
  throw new ToolError('E_NO_TAB', `Tab ${tabId} has no history`, 'Call tabs to see what is open.');
}

/** Leaves out what was recorded on pages that the caller may not read. */
export function readable<T extends MonitorRecord>(records: T[], { sites, services }: ToolContext): T[] {
  const answers = new Map<string, boolean>();
  const mayRead = (url: string) => answers.get(url) ?? answers.set(url, sites.mayRead(url)).get(url);
  // A frame's document, and what a frame logs, belong to the frame's own site.
  const ownSite = (record: MonitorRecord & Partial<RequestRecord>) =>
    record.resourceType === 'document' ? record.url : record.context === 'frame' ? record.stack.at(-1)?.url : undefined;
  const isConfined = services.settings().allowSites.length > 0;
  return records.filter((record) => {
    const own = isConfined ? ownSite(record) : undefined;
    return mayRead(record.pageUrl) && (!own?.startsWith('http') || mayRead(own));
  });
}

/** The records of each list that a selection matches. A bad filter is refused even when there is nothing to filter. */
export function matchingRecords(history: TabHistory | undefined, selection: Selection, context: ToolContext) {
  const { filters = {}, since, before = Infinity } = selection;
  const mask = <T>(value: T) => context.services.secrets.mask(value);
  const tests = {
    console: consoleFilter(filters, mask),
    errors: errorFilter(filters, mask),
    network: requestFilter(filters, mask),
  };
  const isVisible = history?.clearMarks.visibleTo(context.caller);
  const pick = <T extends MonitorRecord>(records: T[] = [], test: (record: T) => boolean) =>
    readable(records, context).filter((record) => record.id < before && isVisible?.(record) && test(record));
  return {
    console: () => pick(history?.consoleInOrder(since), tests.console),
    errors: () => pick(history?.errors(since), tests.errors),
    network: () => pick(history?.requests(since), tests.network),
    observed: (monitor: Observation['monitor']) => pick(history?.observations(monitor, since), timeFilter(filters)),
  };
}

/** The newest records that could fit, so that no more are resolved and masked than may be shown. */
export function newest<T>(records: T[], limit: number, budget: Budget, leastChars: (record: T) => number): T[] {
  let start = records.length;
  let [chars, tokens] = [budget.chars, budget.tokens];
  while (start > 0 && records.length - start < limit && chars > 0 && tokens > 0) {
    const least = leastChars(records[--start] as T);
    chars -= least;
    tokens -= 3 + least / 6;
  }
  return records.slice(start);
}

export async function describeError(record: MessageRecord, context: ToolContext, depth: 'code' | 'stack') {
  const { monitors, secrets } = context.services;
  const history = monitors.history(record.tabId);
  const request = reportsRequest(record) ? history?.request(record.requestId ?? 0) : undefined;
  const [frames, causes, body] = await Promise.all([
    monitors.resolve(record),
    monitors.causes(record),
    request && record.type === 'network' && !request.failure
      ? monitors.bodies.response(request, BODY_TIMEOUT_MS)
      : undefined,
  ]);
  const excerpt = excerptOf(body, (text) => secrets.maskText(text), depth === 'code' ? 200 : 2000);
  return {
    ...messageView(record, placeOf(frames, depth)),
    body: excerpt,
    causes,
    ...(request && history && reasonsOf(request, history)),
  };
}

const isFromSameCall = (a: MessageRecord, b: MessageRecord) =>
  a.page === b.page &&
  a.context === b.context &&
  a.stack.length === b.stack.length &&
  a.stack.every(({ scriptId, url, line, column }, at) => {
    const other = b.stack[at];
    return line === other?.line && column === other.column && scriptId === other.scriptId && url === other.url;
  });

/** Most entries come from a few lines of code, and each of those is resolved once. */
async function describeLogs(records: MessageRecord[], { services, json }: ToolContext): Promise<MessageView[]> {
  const origins = new Map<string, { record: MessageRecord; place?: Place }>();
  let last: { record: MessageRecord; place?: Place } | undefined;
  const originOf = (record: MessageRecord) => {
    if (last && isFromSameCall(last.record, record)) return last;
    const key = record.stack.reduce(
      (key, { scriptId, url, line, column }) => `${key} ${scriptId ?? url}:${line}:${column}`,
      `${record.page} ${record.context}`,
    );
    last = origins.get(key) ?? { record };
    origins.set(key, last);
    return last;
  };
  const own = records.map(originOf);
  await Promise.all(
    [...origins.values()].map(
      async (one) => (one.place = placeOf(await services.monitors.resolve(one.record), 'position')),
    ),
  );
  return records.map((record, index) => messageView(record, own[index]?.place ?? {}, json));
}

export async function list(
  name: MonitorName,
  history: TabHistory | undefined,
  selection: Selection,
  context: ToolContext,
): Promise<Listing> {
  const { limit = Infinity } = selection;
  const matching = matchingRecords(history, selection, context);
  if (name === 'console' || name === 'errors') await history?.previewed();
  const counts = {
    recorded: history?.size(name, context.caller) ?? 0,
    dropped: history?.dropped(name, context.caller) ?? 0,
    state: history?.settings.states[name] ?? 'running',
  };
  history?.mark();
  if (name === 'network') {
    const records = matching.network();
    return {
      entries: newest(records, limit, context.budget, () => 30).map((record) => requestView(record, context.json)),
      total: records.length,
      ...counts,
    };
  }
  if (isObserved(name)) {
    const records = matching.observed(name);
    return {
      entries: newest(records, limit, context.budget, () => 12).map(observationView),
      total: records.length,
      ...counts,
    };
  }
  const records = matching[name]();
  const shown = newest(records, limit, context.budget, ({ text }) => 5 + Math.min(text.length, 500));
  const entries = await (name === 'errors'
    ? Promise.all(shown.map((record) => describeError(record, context, 'code')))
    : describeLogs(shown, context));
  return { entries, total: records.length, ...counts };
}

function entryText(name: MonitorName, entries: Listing['entries'], index: number, origin: string, isFirst = false) {
  if (name === 'network') return requestLine(entries[index] as RequestView, origin);
  if (isObserved(name)) return observationLine(entries[index] as ObservationView, origin);
  const entry = entries[index] as MessageView;
  if (name === 'errors') return errorLines(entry, origin);
  return logLine(entry, origin, isFirst ? undefined : (entries[index - 1] as MessageView | undefined));
}

/** The newest lines that fit, under a line that counts them and says how to get the rest. */
export function renderListing(name: MonitorName, listing: Listing, origin: string, budget: Budget): string {
  const { entries, total, recorded, dropped, state } = listing;
  const shown: string[] = [];
  for (let index = entries.length - 1, chars = budget.chars - HEADER_BUDGET.chars; index >= 0; index--) {
    const text = entryText(name, entries, index, origin);
    chars -= text.length + 1;
    if (shown.length && chars < 0) break;
    shown.push(text);
  }
  // Counting the whole text once is several times faster than counting each line.
  let tokens = budget.tokens - HEADER_BUDGET.tokens;
  if (tokens < Infinity) tokens -= estimateTokens(shown.join('\n')) + 1;
  while (tokens < 0 && shown.length > 1) tokens += estimateTokens(shown.pop() ?? '') + 1;
  const first = entries.length - shown.length;
  if (shown.length) shown[shown.length - 1] = entryText(name, entries, first, origin, true);
  const [noun, nouns = `${noun}s`] = NOUNS[name];
  const heading = [
    total ? plural(total, noun, nouns) : `No ${nouns}`,
    recorded > total && (total ? ` of ${recorded}` : ` match, of ${recorded}`),
    total > 0 && origin && name === 'network' && ` (paths are on ${origin})`,
    '.',
    total > shown.length && ` The newest ${shown.length} follow; before=${entries[first]?.id} gets earlier ones.`,
    dropped > 0 && ` ${dropped} older ones were dropped.`,
    state !== 'running' && ` This monitor is ${state}.`,
  ];
  return [heading.filter(Boolean).join(''), ...shown.reverse()].join('\n');
}
