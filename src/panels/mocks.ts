import { clip } from '../base/text';
import { originOf } from '../monitors/views';
import { NOT_REPLAYED } from '../network/har-mocks';
import type { MockDefinition, MockResponse, RuleOptions } from '../network/mocks';
import { exactUrl, urlPattern } from '../network/url-pattern';
import type { RequestRecord } from '../protocol/monitor';
import type { MockDraft, MockInfo, MockOrigin } from '../protocol/network-panel';
import type { Runtime } from '../runtime/runtime';
import { requireRecord, type PanelContext } from './context';
import { headerLines } from './copy-request';
import { editableText, parseHeaderLines, refuseMasks } from './drafts';
import { readBody } from './network-bodies';
import type { Handlers } from './requests';

/** They describe one delivery of one body. */
const STALE_HEADERS = /^(date|etag|last-modified|expires|age|vary)$/;
const EMPTY_MOCK: MockDefinition = {
  options: { url: '' },
  response: { headers: { 'content-type': 'application/json' } },
};

/** Everyone's mocks and blocks. */
export function activeMocks({ network }: Runtime): MockInfo[] {
  return network.list().map(({ id, action, url, method, status, har }) => ({
    id,
    pattern: clip(url, 300),
    method,
    answer: action === 'block' ? undefined : String(status ?? har ?? action),
    editable: network.ownerOf(id)?.definition(id) !== undefined,
  }));
}

/** A mock that answers the request as its server did. */
async function definitionOf({ monitors }: Runtime, request: RequestRecord): Promise<MockDefinition> {
  const { text = '', base64, cut } = (await readBody(monitors, request, 'response')) ?? {};
  const headers = Object.entries(request.responseHeaders)
    .filter(([name]) => !NOT_REPLAYED.test(name) && !STALE_HEADERS.test(name))
    // Text is served as UTF-8, whatever it came in.
    .map(([name, value]) => [
      name,
      name === 'content-type' && !base64 ? value.replace(/charset=[^;]+/i, 'charset=utf-8') : value,
    ]);
  const status = request.status && request.status >= 200 && request.status !== 304 ? request.status : 200;
  return {
    options: { url: request.url, exact: true, method: request.method },
    response: {
      status,
      headers: headers.length ? (Object.fromEntries(headers) as Record<string, string>) : EMPTY_MOCK.response.headers,
      body: cut ? '' : base64 ? Buffer.from(text, 'base64') : text,
    },
  };
}

function draftOf({ options: { url, method = '' }, response }: MockDefinition): MockDraft {
  const { status = 200, delay = 0, headers = {}, body = '' } = response;
  const pairs = Object.entries(headers).map(([name, values]): [string, string] => [name, [values].flat().join('\n')]);
  const text = Buffer.isBuffer(body)
    ? undefined
    : editableText({ text: typeof body === 'string' ? body : JSON.stringify(body) });
  return { url, method, status, delay, headers: headerLines(pairs), body: text };
}

function headersOf(lines: string): MockResponse['headers'] {
  const headers = new Map<string, string[]>();
  for (const [name, value] of parseHeaderLines(lines)) headers.set(name, [...(headers.get(name) ?? []), value]);
  return Object.fromEntries(headers);
}

/** The mock form and blocking. A new rule applies to the panel's tab, and an edited one stays with its owner. */
export function mockHandlers(
  { runtime, focus }: PanelContext,
  requests: { tabId: number | undefined; get(id: number): RequestRecord },
): Handlers {
  const { network, monitors } = runtime;
  const ofRule = (rule: number | undefined) =>
    rule === undefined ? undefined : network.ownerOf(rule)?.definition(rule);
  const start = async ({ id, rule }: MockOrigin) =>
    rule !== undefined
      ? requireRecord(ofRule(rule))
      : id === undefined
        ? EMPTY_MOCK
        : definitionOf(runtime, requests.get(id));

  /** An address that was left as it is stays exact, even with a `*` in it. */
  function optionsOf({ id, rule }: MockOrigin, { url, method }: Pick<MockDraft, 'url' | 'method'>): RuleOptions {
    const before = ofRule(rule)?.options ?? (id === undefined ? undefined : { url: requests.get(id).url, exact: true });
    return {
      ...before,
      url,
      exact: before?.exact && before.url === url,
      method: method.trim().toUpperCase() || undefined,
    };
  }

  return {
    mockDraft: async (origin) => draftOf(await start(origin)),
    mockMatches({ url, method, ...origin }) {
      const options = optionsOf(origin, { url, method });
      const pattern = options.exact ? exactUrl(url) : urlPattern(url, 'URL');
      const listed = monitors.history(requests.tabId)?.requests() ?? [];
      return listed.filter((one) => (options.method ?? one.method) === one.method && pattern.test(one.url)).length;
    },
    async mock({ draft, ...origin }) {
      refuseMasks(draft);
      const { status, delay } = draft;
      const body = draft.body ?? (await start(origin)).response.body;
      const owner = origin.rule === undefined ? undefined : network.ownerOf(origin.rule);
      const mocks = owner ?? network.mocksOf(focus.requireTab(requests.tabId));
      await mocks.mock(optionsOf(origin, draft), { status, delay, headers: headersOf(draft.headers), body });
      await owner?.remove(({ id }) => id === origin.rule);
    },
    async block({ id, wholeOrigin }) {
      const { url, tabId } = requests.get(id);
      const rule = wholeOrigin ? { url: `${originOf(url)}/*` } : { url, exact: true };
      await network.mocksOf(focus.requireTab(tabId)).block(rule);
    },
    removeMock: ({ id }) => network.remove(id),
  };
}
