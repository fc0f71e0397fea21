import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { ToolError, messageOf } from '../base/errors';
import { MASK } from '../base/secrets';
import { LARGEST_MOCK, isHeader, type MockResponse, type MockedRequest } from './mocks';

const LARGEST_HAR = 100 * 1024 * 1024;
// The recorded body is already decoded, and the recorded site's rules about origins and caching are not ours.
const NOT_REPLAYED =
  /^(content-(length|encoding)|transfer-encoding|connection|keep-alive|cache-control|strict-transport-security|alt-svc|access-control-.*)$/i;

const text = z.string().nullish();
const harSchema = z.object({
  log: z.object({
    entries: z.array(
      z.object({
        request: z.object({
          method: z
            .string()
            .trim()
            .regex(/^[A-Za-z-]+$/, 'expected a method such as GET'),
          url: z.string().refine((url) => URL.canParse(url), 'expected an absolute URL'),
          postData: z.object({ text }).nullish(),
        }),
        response: z.object({
          status: z.number(),
          headers: z.array(z.object({ name: z.string(), value: z.coerce.string() })).nullish(),
          content: z.object({ text, encoding: text, mimeType: text }).nullish(),
        }),
      }),
    ),
  }),
});
type Entry = z.output<typeof harSchema>['log']['entries'][number];

function decode(bytes: Buffer): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}

/** The line and column at which a text stops being JSON. Not every message of `JSON.parse` has a position. */
function breakingPoint(json: string, message: string): string {
  const isBrokenWithin = (length: number) => {
    try {
      JSON.parse(json.slice(0, length));
      return false;
    } catch (error) {
      return messageOf(error).startsWith('Unexpected token');
    }
  };
  const stated = /at position (\d+)/.exec(message)?.[1];
  let [low, high] = [0, json.length];
  if (stated !== undefined) low = Number(stated);
  else if (!message.startsWith('Unexpected token')) low = json.length;
  else {
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (isBrokenWithin(middle)) high = middle;
      else low = middle;
    }
  }
  const before = json.slice(0, low);
  return `line ${before.split('\n').length}, column ${low - before.lastIndexOf('\n')}`;
}

function responseOf({ response: { status, headers, content } }: Entry): MockResponse {
  const replayed: Record<string, string[]> = Object.create(null) as Record<string, string[]>;
  for (const { name, value } of headers ?? []) {
    const lines = value.split(/\r?\n/).filter((line) => isHeader(name, line) && !NOT_REPLAYED.test(name));
    if (lines.length) (replayed[name.toLowerCase()] ??= []).push(...lines);
  }
  const isBase64 = content?.encoding?.toLowerCase() === 'base64';
  const type = replayed['content-type']?.[0] ?? content?.mimeType;
  // Text in a HAR file is Unicode, whatever its server sent.
  if (type && isHeader('content-type', type)) {
    replayed['content-type'] = [isBase64 ? type : type.replace(/charset=[^;]+/i, 'charset=utf-8')];
  }
  // The page that gets this has no cached copy to fall back on.
  return {
    status: status === 304 ? 200 : status,
    headers: replayed,
    body: Buffer.from(content?.text ?? '', isBase64 ? 'base64' : 'utf8'),
  };
}

/** A masked value in an exported address stands for any value. */
function keyOf(method: string, address: string, isMasked: (name: string) => boolean): string {
  const url = new URL(address);
  const query = [...url.searchParams].map(([name, value]) => (isMasked(name) ? name : `${name}=${value}`));
  return `${method.toUpperCase()} ${url.origin}${url.pathname}?${query.sort().join('&')}`;
}

/** The responses of a HAR file. Repeats of a request get them in their recorded order, then the last one. */
export class HarResponses {
  readonly size: number;
  private readonly byRequest = new Map<string, { body: string; response: MockResponse; used: boolean }[]>();
  private readonly maskedFields = new Set<string>();

  static async read(file: string): Promise<HarResponses> {
    const name = path.basename(file);
    const refuse = (problem: string) =>
      new ToolError('E_FILE', `${name} ${problem}`, 'No rule was changed. Export the HAR file again, or correct it.');
    if ((await fs.stat(file)).size > LARGEST_HAR) throw refuse('is larger than 100 MB');
    const json = decode(await fs.readFile(file));
    let data: unknown;
    try {
      data = JSON.parse(json);
    } catch (error) {
      throw refuse(`is not valid JSON at ${breakingPoint(json, messageOf(error))}`);
    }
    const parsed = harSchema.safeParse(data);
    const [issue] = parsed.error?.issues ?? [];
    if (issue)
      throw refuse(
        `is not a HAR file: at ${toDotPath(issue.path) || 'the top'}, ${issue.message.replace('Invalid input: ', '')}`,
      );
    const usable = (parsed.data?.log.entries ?? []).filter(
      ({ request, response: { status, content } }) =>
        /^https?:/i.test(request.url) &&
        status >= 200 &&
        status < 600 &&
        (status !== 304 || content?.text) &&
        (content?.text?.length ?? 0) <= 1.4 * LARGEST_MOCK,
    );
    if (!usable.length) throw refuse('has no request that got a response');
    return new HarResponses(name, usable);
  }

  private constructor(
    readonly name: string,
    entries: Entry[],
  ) {
    this.size = entries.length;
    for (const { request } of entries) {
      for (const [field, value] of new URL(request.url).searchParams) if (value === MASK) this.maskedFields.add(field);
    }
    for (const entry of entries) {
      const { method, url, postData } = entry.request;
      const recorded = { body: postData?.text ?? '', response: responseOf(entry), used: false };
      if (!this.find(method, url)?.push(recorded)) this.byRequest.set(this.key(method, url), [recorded]);
    }
  }

  readonly covers = (method: string, url: string): boolean => this.find(method, url) !== undefined;

  readonly respond = ({ method, url, body }: MockedRequest): MockResponse | undefined => {
    const all = this.find(method, url) ?? [];
    const sameBody = all.filter((recorded) => recorded.body === body);
    const candidates = sameBody.length ? sameBody : all;
    const next = candidates.find((recorded) => !recorded.used) ?? candidates.at(-1);
    if (next) next.used = true;
    return next?.response;
  };

  private find(method: string, url: string) {
    return this.byRequest.get(this.key(method, url));
  }

  private key(method: string, url: string): string {
    return keyOf(method, url, (name) => this.maskedFields.has(name));
  }
}
