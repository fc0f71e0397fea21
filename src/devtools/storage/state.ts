import * as z from 'zod';
import { ToolError } from '../../base/errors';
import type { Browser } from '../../browser/browser';
import type { Frame } from '../../browser/frames';
import { PageDocument } from '../../page/document';
import { inBlankPage } from '../../page/blank-page';
import type { Operation } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import type { StorageEntry } from '../../protocol/devtools';
import { firstIssue, readJson } from '../json-file';
import { cookiesOf, setCookies } from './cookies';

const VERSION = 1;
const MAX_FILE_SIZE = 32 * 1024 * 1024;

const isOrigin = (text: string) => /^https?:/.test(text) && URL.canParse(text);
const cookie = z.object({
  name: z.string(),
  value: z.string(),
  domain: z.string().regex(/^\.?[\w.-]+$|^\[[\da-f:]+\]$/i, 'Expected a host name'),
  path: z.string().default('/'),
  expires: z.number().default(-1),
  httpOnly: z.boolean().default(false),
  secure: z.boolean().default(false),
  sameSite: z.enum(['Strict', 'Lax', 'None']).optional(),
  /** The top-level site of a partitioned cookie. */
  partitionKey: z.string().optional(),
  _crHasCrossSiteAncestor: z.boolean().optional(),
});
const origin = z.object({
  origin: z
    .string()
    .refine(isOrigin, 'Expected an http: or https: origin')
    .transform((text) => new URL(text).origin),
  localStorage: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
  indexedDB: z.array(z.unknown()).optional(),
});
/** Playwright's storage state. It ignores our `version`, and its own files have none. */
const state = z
  .object({
    version: z.literal(VERSION).optional(),
    cookies: z.array(cookie).optional(),
    origins: z.array(origin).optional(),
  })
  .refine(({ cookies, origins }) => cookies ?? origins, 'Expected cookies or origins');

export type StorageState = z.output<typeof state>;

const originOf = (frame: Frame) =>
  isOrigin(frame.url) && !frame.document.unreachableUrl ? new URL(frame.url).origin : undefined;
/** A cross-site frame's storage is partitioned, so only the page's own host counts. */
const ownFrames = (op: Operation) =>
  op
    .readableFrames()
    .filter(
      (frame) =>
        originOf(frame) && isOrigin(op.tab.url) && new URL(frame.url).hostname === new URL(op.tab.url).hostname,
    );

export async function readState(file: string): Promise<StorageState> {
  const parsed = state.safeParse(await readJson(file, { maxBytes: MAX_FILE_SIZE, version: VERSION }));
  if (parsed.success) return parsed.data;
  throw new ToolError(
    'E_FILE',
    `${file} is not a storage state: ${firstIssue(parsed.error)}`,
    'Correct it, or save it again. Nothing was changed.',
  );
}

/** The addresses that loading a state acts in. */
export function sitesIn({ cookies = [], origins = [] }: StorageState, pageUrl: string): string[] {
  const known = [pageUrl, ...origins.map((one) => one.origin)].filter(isOrigin);
  const siteOf = ({ domain, secure }: z.output<typeof cookie>) => {
    const host = domain.replace(/^\./, '');
    return (
      known.find((url) => `.${new URL(url).hostname}`.endsWith(`.${host}`)) ?? `${secure ? 'https' : 'http'}://${host}`
    );
  };
  return [...new Set([...cookies.map(siteOf), ...origins.map((one) => one.origin)])];
}

/** The page's cookies and local storage. `urls` are the addresses whose cookies count. */
export async function captureState(op: Operation, urls: string[]): Promise<Required<StorageState>> {
  const frames = new Map(ownFrames(op).map((frame) => [originOf(frame) ?? '', frame]));
  const read = async ([origin, frame]: [string, Frame]) => {
    op.sites.checkAct(origin);
    const entries = await callInDocument(op, PageDocument.of(frame), 'storage.get', ['local'], {
      awaitPromise: true,
    });
    return { origin, localStorage: entries.map(([name, value]) => ({ name, value })) };
  };
  const [cookies, origins] = await Promise.all([cookiesOf(op, urls), Promise.all([...frames].map(read))]);
  return {
    version: VERSION,
    cookies: cookies.map(({ partitionKey: key, ...one }) =>
      cookie.parse({
        ...one,
        sameSite: one.sameSite ?? 'Lax',
        partitionKey: key?.topLevelSite,
        _crHasCrossSiteAncestor: key?.hasCrossSiteAncestor,
      }),
    ),
    origins: origins.filter(({ localStorage }) => localStorage.length),
  };
}

/** Adds a state to what the browser has. It says how many cookies had expired. */
export async function restoreState(
  op: Operation,
  browser: Browser,
  { cookies = [], origins = [] }: StorageState,
): Promise<number> {
  const live = cookies.filter(({ expires }) => expires < 0 || expires > Date.now() / 1000);
  if (live.length)
    await setCookies(
      op,
      live.map(({ partitionKey: topLevelSite, _crHasCrossSiteAncestor: hasCrossSiteAncestor = true, ...one }) => ({
        ...one,
        expires: one.expires < 0 ? undefined : one.expires,
        partitionKey: topLevelSite ? { topLevelSite, hasCrossSiteAncestor } : undefined,
      })),
    );
  for (const { origin, localStorage } of origins.filter((one) => one.localStorage.length)) {
    const entries = localStorage.map(({ name, value }): StorageEntry => [name, value]);
    const write = (own: Operation, frame: Frame) =>
      callInDocument(own, PageDocument.of(frame), 'storage.setLocal', [entries]);
    const open = ownFrames(op).find((frame) => originOf(frame) === origin);
    // Only a page of an origin can write its storage.
    await (open ? write(op, open) : inBlankPage(op, browser, origin, write));
  }
  return cookies.length - live.length;
}
