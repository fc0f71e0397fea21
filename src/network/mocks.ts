import { STATUS_CODES } from 'node:http';
import type { Protocol } from 'devtools-protocol';
import { sleep } from '../base/async';
import { invalidArgs } from '../base/errors';
import { quote } from '../base/text';
import type { MockRule } from '../protocol/monitor';
import type { Answer, PausedRequest } from './interceptor';
import { headersOf, inlineBody } from './request-fields';
import { exactUrl, urlPattern, type UrlPattern } from './url-pattern';

export interface MockResponse {
  status?: number;
  /** A list repeats the header. */
  headers?: Record<string, string | string[]>;
  /** Anything but text or bytes is sent as JSON. */
  body?: unknown;
  /** Milliseconds. */
  delay?: number;
}

export interface MockedRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: string;
}

/** Chooses a response for each request. Without one the request is left to older rules, then to its server. */
export type Responder = (request: MockedRequest) => MockResponse | undefined;

export interface RuleOptions {
  /** A glob, or `re:` and a regular expression. */
  url: string;
  /** `url` is one whole address, in which no character is special. */
  exact?: boolean;
  /** Without one, every method. */
  method?: string;
  /** Whether the rule may answer for a page at this address. */
  permits?(pageUrl: string): boolean;
}

interface Rule {
  listed: MockRule;
  pattern: UrlPattern;
  /** A rule without one blocks. */
  respond?: Responder;
  /** Whether `respond` has a response for a request. A CORS preflight must not use one up. */
  covers?(method: string, url: string): boolean;
  permits?: RuleOptions['permits'];
}

const MAX_DELAY_MS = 120_000;
export const MAX_MOCK_SIZE = 30 * 1024 * 1024;
const MAX_RULES = 200;
export const isHeader = (name: string, value: string) => /^[\w!#$%&'*+.^`|~-]+$/.test(name) && !/[\r\n\0]/.test(value);

function contentOf(body: unknown): { bytes: Buffer; type: string } {
  if (Buffer.isBuffer(body)) return { bytes: body, type: 'application/octet-stream' };
  const text = typeof body === 'string' ? body : (JSON.stringify(body) ?? '');
  const isJson = typeof body === 'string' ? /^\s*[[{]/.test(body) : body !== undefined;
  const type = isJson ? 'application/json' : /^\s*</.test(text) ? 'text/html' : 'text/plain';
  return { bytes: Buffer.from(text), type: `${type}; charset=utf-8` };
}

function headerList(headers: MockResponse['headers'] = {}): Protocol.Fetch.HeaderEntry[] {
  return Object.entries(headers).flatMap(([name, values]) => [values].flat().map((value) => ({ name, value })));
}

function check({ status = 200, headers, body, delay = 0 }: MockResponse): void {
  if (!Number.isInteger(status) || status < 200 || status > 599) {
    throw invalidArgs(`response.status cannot be ${status}`, 'Give a status from 200 to 599.');
  }
  if (!(delay >= 0 && delay <= MAX_DELAY_MS)) {
    throw invalidArgs(`response.delay cannot be ${delay}`, `Give milliseconds from 0 to ${MAX_DELAY_MS}.`);
  }
  const bad = headerList(headers).find(({ name, value }) => !isHeader(name, value));
  if (bad) {
    const remedy = 'A name has no spaces or colons, and a value is one line.';
    throw invalidArgs(`response.headers has a bad header ${quote(bad.name, 60)}`, remedy);
  }
  if (contentOf(body).bytes.length > MAX_MOCK_SIZE)
    throw invalidArgs('response.body is over 30 MB', 'Give a smaller one.');
}

const TYPE_OF_RESOURCE: Record<string, string> = { Script: 'text/javascript', Stylesheet: 'text/css' };

export function answerWith(
  { status = 200, headers, body }: MockResponse,
  origin: string | undefined,
  resource: string,
): Answer {
  const { bytes, type } = contentOf(body);
  const given = headerList(headers);
  const defaults = headerList({
    'content-type': TYPE_OF_RESOURCE[resource] ?? type,
    'cache-control': 'no-store',
    ...(origin && {
      'access-control-allow-origin': origin,
      'access-control-allow-credentials': 'true',
      'access-control-expose-headers': given.map(({ name }) => name).join(', ') || '*',
    }),
  }).filter(({ name }) => !given.some((header) => header.name.toLowerCase() === name));
  return {
    respond: {
      responseCode: status,
      responsePhrase: STATUS_CODES[status] ?? 'Mocked',
      responseHeaders: [...given, ...defaults],
      body: bytes.toString('base64'),
    },
  };
}

/** Allows what a CORS preflight asks for. Undefined for any other request. */
export function preflightAnswer({ request, resourceType }: PausedRequest): Answer | undefined {
  const headers = headersOf(request.headers);
  const method = headers['access-control-request-method'];
  if (request.method !== 'OPTIONS' || !method) return undefined;
  const allowed = {
    'access-control-allow-methods': method,
    'access-control-allow-headers': headers['access-control-request-headers'] ?? '*',
    'access-control-max-age': '0',
  };
  return answerWith({ status: 204, headers: allowed }, headers.origin, resourceType);
}

/** One caller's mocks and blocks. The newest rule that matches wins. A change resolves once it is in force. */
export class Mocks {
  private rules: Rule[] = [];

  constructor(
    private readonly nextId: () => number,
    private readonly apply: () => Promise<unknown>,
  ) {}

  list(): MockRule[] {
    return this.rules.map((rule) => ({ ...rule.listed }));
  }

  patterns(): string[] {
    return this.rules.map((rule) => rule.pattern.coarse);
  }

  /** It replaces a rule of the same address and method. */
  async mock(options: RuleOptions, response: MockResponse | Responder): Promise<MockRule> {
    if (typeof response === 'function') return this.add(options, { action: 'mock' }, { respond: response });
    check(response);
    const listed = { action: 'mock', status: response.status ?? 200, delay: response.delay } as const;
    return this.add(options, listed, { respond: () => response });
  }

  /** One rule that answers with the responses of a HAR file. */
  async replay(
    options: RuleOptions,
    har: Pick<Rule, 'respond' | 'covers'> & { name: string; size: number; skipped: number },
  ) {
    return this.add(
      options,
      { action: 'mock', har: har.name, entries: har.size, skipped: har.skipped || undefined },
      har,
    );
  }

  async block(options: RuleOptions): Promise<MockRule> {
    return this.add(options, { action: 'block' }, {});
  }

  /** Removes the rules that pass the test, or all, and returns them. */
  async remove(test: (rule: MockRule) => boolean = () => true): Promise<MockRule[]> {
    const removed = this.rules.filter((rule) => test(rule.listed));
    this.rules = this.rules.filter((rule) => !removed.includes(rule));
    await this.apply();
    return removed.map((rule) => rule.listed);
  }

  /** The function returned brings back the rules as they are now. */
  checkpoint(): () => Promise<unknown> {
    const { rules } = this;
    return () => ((this.rules = rules), this.apply());
  }

  /** The answer to a request of the page at `pageUrl`, if a rule has one. */
  async answer(paused: PausedRequest, pageUrl: string): Promise<Answer | undefined> {
    const { request, resourceType } = paused;
    const { url } = request;
    const headers = headersOf(request.headers);
    // A page cannot set this header, so it tells a preflight from the page's own OPTIONS request.
    const announced = request.method === 'OPTIONS' ? headers['access-control-request-method'] : undefined;
    const method = announced ?? request.method;
    for (const { listed, pattern, respond, covers, permits } of this.rules.toReversed()) {
      if ((listed.method ?? method) !== method || !pattern.test(url) || covers?.(method, url) === false) continue;
      if (permits?.(pageUrl) === false) {
        listed.refused = (listed.refused ?? 0) + 1;
        continue;
      }
      if (announced) return preflightAnswer(paused);
      const response = respond?.({ method, url, headers, body: inlineBody(request)?.toString() ?? '' });
      if (respond && !response) continue;
      listed.hits++;
      if (!response) return { fail: 'BlockedByClient' };
      if (response.delay) await sleep(response.delay);
      return answerWith(response, headers.origin, resourceType);
    }
    return undefined;
  }

  private async add(
    { url, exact, method, permits }: RuleOptions,
    fields: Pick<MockRule, 'action' | 'status' | 'delay' | 'har' | 'entries' | 'skipped'>,
    { respond, covers }: Pick<Rule, 'respond' | 'covers'>,
  ): Promise<MockRule> {
    const pattern = exact ? exactUrl(url) : urlPattern(url);
    const listed = { id: this.nextId(), url, method: method?.toUpperCase(), hits: 0, ...fields };
    const others = this.rules.filter(
      ({ listed: old }) => old.url !== url || old.method !== listed.method || old.har !== listed.har,
    );
    if (others.length >= MAX_RULES)
      throw invalidArgs(`There are already ${MAX_RULES} rules`, 'Remove some with unmock.');
    this.rules = [...others, { listed, pattern, respond, covers, permits }];
    await this.apply();
    return { ...listed };
  }
}
