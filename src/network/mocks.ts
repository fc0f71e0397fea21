import { STATUS_CODES } from 'node:http';
import type { Protocol } from 'devtools-protocol';
import { deferred, sleep, within, type Deferred } from '../base/async';
import { invalidArgs } from '../base/errors';
import { quote } from '../base/text';
import type { MockRule } from '../protocol/monitor';
import type { SocketMock } from '../protocol/socket-mocks';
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
  /** For a WebSocket: what the page receives once it is open. Anything but text is sent as JSON. */
  messages?: unknown[];
  /** For a WebSocket: what the page receives when it sends a message that holds the key. */
  replies?: Record<string, unknown>;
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

export interface MockDefinition {
  options: RuleOptions;
  response: MockResponse;
}

interface Rule {
  listed: MockRule;
  pattern: UrlPattern;
  /** For a mock with one fixed response, which a person can edit. */
  definition?: MockDefinition;
  /** For a mock of requests. */
  respond?: Responder;
  /** Whether `respond` has a response for a request. A CORS preflight must not use one up. */
  covers?(method: string, url: string): boolean;
  permits?: RuleOptions['permits'];
  socket?: Pick<SocketMock, 'messages' | 'replies'>;
  /** Releases the responses that it holds back. */
  removed: Deferred<void>;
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

const isSocketUrl = (url: string) => /^wss?:/i.test(url.trim());
const answersRequests = ({ listed }: Rule) => listed.action !== 'delay' && !listed.socket;

function checkDelay(delay: number, field: string): void {
  if (!(delay >= 0 && delay <= MAX_DELAY_MS))
    throw invalidArgs(`${field} cannot be ${delay}`, `Give milliseconds from 0 to ${MAX_DELAY_MS}.`);
}

function check({ status = 200, headers, body, delay = 0 }: MockResponse): void {
  if (!Number.isInteger(status) || status < 200 || status > 599) {
    throw invalidArgs(`response.status cannot be ${status}`, 'Give a status from 200 to 599.');
  }
  checkDelay(delay, 'response.delay');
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

/** One caller's mocks, blocks and delays. The newest rule that matches wins. A change resolves once it is in force. */
export class Mocks {
  private rules: Rule[] = [];

  constructor(
    private readonly nextId: () => number,
    private readonly apply: () => Promise<unknown>,
  ) {}

  list(): MockRule[] {
    return this.rules.map((rule) => ({ ...rule.listed }));
  }

  definition(id: number): MockDefinition | undefined {
    return this.rules.find(({ listed }) => listed.id === id)?.definition;
  }

  /** The addresses whose requests must be paused. */
  patterns(): string[] {
    return this.rules.filter(answersRequests).map((rule) => rule.pattern.coarse);
  }

  /** The addresses whose responses must be paused. */
  delayedPatterns(): string[] {
    return this.rules.filter(({ listed }) => listed.action === 'delay').map((rule) => rule.pattern.coarse);
  }

  /** The rules for the WebSockets of the page at an address. */
  socketRules(pageUrl: string): SocketMock[] {
    return this.rules.flatMap(({ listed: { id, delay = 0 }, pattern, socket, permits }) =>
      socket && permits?.(pageUrl) !== false ? [{ id, pattern: pattern.source, delay, ...socket }] : [],
    );
  }

  countHits(id: number, count: number): void {
    const rule = this.rules.find(({ listed, socket }) => socket && listed.id === id);
    if (rule) rule.listed.hits += count;
  }

  /** It replaces a rule of the same address and method. */
  async mock(options: RuleOptions, response: MockResponse | Responder): Promise<MockRule> {
    if (typeof response === 'function') return this.add(options, { action: 'mock' }, { respond: response });
    check(response);
    if (response.messages ?? response.replies ?? isSocketUrl(options.url)) {
      const { body, messages = body === undefined ? [] : [body], replies = {}, delay } = response;
      const textOf = (message: unknown) => contentOf(message).bytes.toString();
      const socket = {
        messages: messages.map(textOf),
        replies: Object.entries(replies).map(([sent, reply]): [string, string] => [sent, textOf(reply)]),
      };
      return this.add(options, { action: 'mock', socket: true, delay }, { socket });
    }
    const listed = { action: 'mock', status: response.status ?? 200, delay: response.delay } as const;
    return this.add(options, listed, { respond: () => response, definition: { options, response } });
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
    return isSocketUrl(options.url)
      ? this.add(options, { action: 'block', socket: true }, { socket: {} })
      : this.add(options, { action: 'block' }, {});
  }

  /** Lets the request reach its server at once, and holds the response back. */
  async delay(options: RuleOptions, delay: number): Promise<MockRule> {
    checkDelay(delay, 'delay');
    if (isSocketUrl(options.url))
      throw invalidArgs("A WebSocket's messages cannot be held back", 'Mock them, with a delay.');
    return this.add(options, { action: 'delay', delay }, {});
  }

  /** Resolves when the server's response may go on to the page at `pageUrl`. */
  async hold({ request: { method, url } }: PausedRequest, pageUrl: string): Promise<void> {
    const applies = ({ listed, pattern, permits }: Rule) =>
      listed.action === 'delay' &&
      (listed.method ?? (method === 'OPTIONS' ? '' : method)) === method &&
      pattern.test(url) &&
      permits?.(pageUrl) !== false;
    const rule = this.rules.findLast(applies);
    if (!rule) return;
    rule.listed.hits++;
    await within(rule.listed.delay ?? 0, rule.removed.promise);
  }

  /** Removes the rules that pass the test, or all, and returns them. */
  async remove(test: (rule: MockRule) => boolean = () => true): Promise<MockRule[]> {
    const removed = this.rules.filter((rule) => test(rule.listed));
    this.rules = this.rules.filter((rule) => !removed.includes(rule));
    for (const rule of removed) rule.removed.resolve();
    await this.apply();
    return removed.map((rule) => rule.listed);
  }

  /** A copy with these rules, or with none. Later changes to this one do not reach it. */
  snapshot({ empty = false } = {}): Mocks {
    return Object.assign(new Mocks(this.nextId, this.apply), { rules: empty ? [] : this.rules });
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
    for (const { listed, pattern, respond, covers, permits } of this.rules.filter(answersRequests).reverse()) {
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
    fields: Pick<MockRule, 'action' | 'socket' | 'status' | 'delay' | 'har' | 'entries' | 'skipped'>,
    { respond, covers, socket, definition }: Pick<Rule, 'respond' | 'covers' | 'socket' | 'definition'>,
  ): Promise<MockRule> {
    const pattern = exact ? exactUrl(url) : urlPattern(url);
    const listed = { id: this.nextId(), url, method: method?.toUpperCase(), hits: 0, ...fields };
    const others = this.rules.filter(
      ({ listed: old }) => old.url !== url || old.method !== listed.method || old.har !== listed.har,
    );
    if (others.length >= MAX_RULES)
      throw invalidArgs(`There are already ${MAX_RULES} rules`, 'Remove some with unmock.');
    this.rules = [...others, { listed, pattern, respond, covers, permits, socket, definition, removed: deferred() }];
    await this.apply();
    return { ...listed };
  }
}
