import { RE2JS } from 're2js';
import type { Monitors } from '../monitors/monitors';
import type { RequestRecord } from '../protocol/monitor';
import { BODY_SIDES, type SearchField } from '../protocol/network-panel';
import type { ParamsOf, ResultOf } from '../protocol/panels';
import { headerLines } from './copy-request';
import { readBody } from './network-bodies';

const PARALLEL_READS = 8;
/** For the whole batch: a page that is paused would time out on every body. */
const SEARCH_TIMEOUT_MS = 5000;
const BINARY_RESOURCES = new Set(['image', 'font', 'media']);

const cookieNames = (pairs: string[] = []) => pairs.map((pair) => pair.split('=', 1)[0]?.trim() ?? '');

/** These must equal the filter's value. */
const NAMES: Partial<Record<SearchField, (record: RequestRecord) => string[]>> = {
  'has-request-header': ({ requestHeaders }) => Object.keys(requestHeaders),
  'has-response-header': ({ responseHeaders }) => Object.keys(responseHeaders),
  'cookie-name': ({ requestHeaders }) => cookieNames(requestHeaders.cookie?.split(';')),
  'set-cookie-name': ({ responseHeaders }) => cookieNames(responseHeaders['set-cookie']?.split('\n')),
};

/** Searches the real values, since the person may look for a secret. Only ids come back. */
export async function searchRequests(
  monitors: Monitors,
  records: RequestRecord[],
  { field, text, isPattern }: Omit<ParamsOf<'searchRequests'>, 'ids'>,
): Promise<ResultOf<'searchRequests'>> {
  const pattern = isPattern ? RE2JS.compile(text, RE2JS.CASE_INSENSITIVE) : undefined;
  const lower = text.toLowerCase();
  const isIn = (content: string) => pattern?.test(content) ?? content.toLowerCase().includes(lower);
  const deadline = performance.now() + SEARCH_TIMEOUT_MS;

  async function search(record: RequestRecord): Promise<'found' | 'unread' | undefined> {
    const names = NAMES[field]?.(record);
    if (names) return names.some((name) => pattern?.test(name) ?? name.toLowerCase() === lower) ? 'found' : undefined;
    const headers = [record.requestHeaders, record.responseHeaders].map((all) => headerLines(Object.entries(all)));
    if (field !== 'body' && [...headers, ...(field === 'anywhere' ? [record.url] : [])].some(isIn)) return 'found';
    if (field === 'header' || BINARY_RESOURCES.has(record.resourceType)) return undefined;
    if (monitors.bodies.messages(record).some(({ data, binary }) => !binary && isIn(data))) return 'found';
    let isUnread = false;
    for (const side of BODY_SIDES) {
      const body = await readBody(monitors, record, side, Math.max(0, deadline - performance.now()));
      if (body?.text && isIn(body.base64 ? Buffer.from(body.text, 'base64').toString() : body.text)) return 'found';
      isUnread ||= body?.absent !== undefined && !record.failure && !record.messageCount;
    }
    return isUnread ? 'unread' : undefined;
  }

  const result: ResultOf<'searchRequests'> = { found: [], unread: [] };
  const queue = records.values();
  const work = async () => {
    for (const record of queue) {
      const verdict = await search(record);
      if (verdict) result[verdict].push(record.id);
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_READS }, work));
  return result;
}
