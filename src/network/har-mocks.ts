import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { ToolError, messageOf } from '../base/errors';
import { parseJsonBytes } from '../base/json-text';
import { MASK } from '../base/secrets';
import { MAX_MOCK_SIZE, isHeader, type MockResponse, type MockedRequest } from './mocks';

const MAX_HAR_SIZE = 100 * 1024 * 1024;
// The recorded body is already decoded, and the mock sets its own CORS and caching headers.
export const NOT_REPLAYED =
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
          content: z.object({ text, encoding: text, mimeType: text, size: z.unknown().optional() }).nullish(),
        }),
      }),
    ),
  }),
});
type Entry = z.output<typeof harSchema>['log']['entries'][number];

function responseOf({ response: { status, headers, content } }: Entry): MockResponse {
  const replayed: Record<string, string[]> = Object.create(null) as Record<string, string[]>;
  for (const { name, value } of headers ?? []) {
    if (NOT_REPLAYED.test(name)) continue;
    // A masked cookie would replace the real one, and outlast the rule.
    const isMaskedCookie = (line: string) => /^set-cookie$/i.test(name) && line.includes(MASK);
    const lines = value.split(/\r?\n/).filter((line) => isHeader(name, line) && !isMaskedCookie(line));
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

/** The response had a body, which the file leaves out. */
function lacksBody({ request, response: { status, content } }: Entry): boolean {
  const needsNone = request.method.toUpperCase() === 'HEAD' || status === 204 || (status >= 300 && status < 400);
  return status === 304 ? !content?.text : !needsNone && !content?.text && Number(content?.size) > 0;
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
  /** It has a page's own document, scripts or styles. */
  readonly containsCode: boolean;
  /** A request or a response has a masked value in its body. */
  readonly containsMasks: boolean;
  private readonly byRequest = new Map<string, { body: string; response: MockResponse; used: boolean }[]>();
  private readonly maskedFields = new Set<string>();

  static async read(file: string): Promise<HarResponses> {
    const name = path.basename(file);
    const refuse = (problem: string) =>
      new ToolError('E_FILE', `${name} ${problem}`, 'No rule was changed. Export the HAR file again, or correct it.');
    if ((await fs.stat(file)).size > MAX_HAR_SIZE) throw refuse('is larger than 100 MB');
    const bytes = await fs.readFile(file);
    let data: unknown;
    try {
      data = parseJsonBytes(bytes, { lossy: true });
    } catch (error) {
      throw refuse(messageOf(error));
    }
    const parsed = harSchema.safeParse(data);
    const [issue] = parsed.error?.issues ?? [];
    if (issue)
      throw refuse(
        `is not a HAR file: at ${toDotPath(issue.path) || 'the top'}, ${issue.message.replace('Invalid input: ', '')}`,
      );
    const answered = (parsed.data?.log.entries ?? []).filter(
      ({ request, response: { status } }) => /^https?:/i.test(request.url) && status >= 200 && status < 600,
    );
    if (!answered.length) throw refuse('has no request that got a response');
    const usable = answered.filter(
      (entry) => !lacksBody(entry) && (entry.response.content?.text?.length ?? 0) <= 1.4 * MAX_MOCK_SIZE,
    );
    if (!usable.length) throw refuse('was saved without the bodies of its responses');
    return new HarResponses(name, usable, answered.length - usable.length);
  }

  private constructor(
    readonly name: string,
    entries: Entry[],
    /** How many responses cannot be replayed, because the file has no body for them. */
    readonly skipped: number,
  ) {
    this.size = entries.length;
    this.containsCode = entries.some(({ response }) => /html|script|css/i.test(response.content?.mimeType ?? ''));
    this.containsMasks = entries.some(({ request, response }) =>
      [request.postData?.text, response.content?.text].some((body) => body?.includes(MASK)),
    );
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
