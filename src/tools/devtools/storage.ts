import * as z from 'zod';
import { ToolError, invalidArgs } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import { isSecret, isSecretCookie } from '../../base/secret-rules';
import { MASK } from '../../base/secrets';
import { clip, lines, plural, quote } from '../../base/text';
import { checkSiteNotHeld } from '../../browser/takeover';
import { type ScriptArgs, type ScriptFunction } from '../../cdp/injected';
import { attributesOf, cookiesOf, deleteCookies, parseCookie, setCookies } from '../../devtools/storage/cookies';
import { captureState, readState, restoreState, sitesIn } from '../../devtools/storage/state';
import { mainDocument, type PageElement } from '../../page/document';
import { pausedError } from '../../page/operation';
import { callInDocument } from '../../page/scripts';
import { definePageTool, type PageContext } from '../definition';

const AREAS = ['cookies', 'local', 'session', 'indexeddb', 'cache'] as const;
type Area = (typeof AREAS)[number];
const MAX_LISTED_VALUE_LENGTH = 200;

const json = z.union([z.number(), z.boolean(), z.array(z.unknown()), z.record(z.string(), z.unknown())]);
const schema = z.object({
  action: z.enum(['get', 'set', 'delete', 'clear', 'save', 'load']).default('get'),
  area: z.enum(AREAS).optional(),
  key: z.string().min(1).max(4000).optional().describe('indexeddb: db/store/key'),
  value: z.union([z.string().max(5_000_000), json.transform((value) => JSON.stringify(value))]).optional(),
  path: z.string().min(1).optional(),
});
type Args = z.output<typeof schema>;

interface Entry {
  area: Area;
  key: string;
  value: string;
  attributes?: string;
}
interface Outcome {
  message?: string;
  entries?: Entry[];
  path?: string;
}

const NEEDS: Partial<Record<Args['action'], (keyof Args)[]>> = {
  set: ['area', 'key', 'value'],
  delete: ['area', 'key'],
};

const inPage = <F extends ScriptFunction<'storage'>>(
  { op }: PageContext,
  name: F,
  ...args: ScriptArgs<F, PageElement>
) => callInDocument(op, mainDocument(op), name, args, { awaitPromise: true });
const cookiesNamed = async ({ op }: PageContext, key?: string) =>
  (await cookiesOf(op, [op.tab.url])).filter(({ name }) => (key ?? name) === name);

async function entriesOf(area: Area, key: string | undefined, context: PageContext): Promise<Entry[]> {
  const { secrets } = context.services;
  if (area === 'cookies') {
    return (await cookiesNamed(context, key)).map((cookie) => {
      const hidden = cookie.httpOnly || isSecretCookie(cookie.name, cookie.value);
      const value = hidden && cookie.value && !secrets.shown ? MASK : cookie.value;
      return { area, key: cookie.name, value, attributes: attributesOf(cookie) };
    });
  }
  return (await inPage(context, 'storage.get', area, key)).map(([name, stored]) => {
    // It is masked before it is cut, since half a token would no longer look like one.
    const value = isSecret(name, stored) && !secrets.shown ? MASK : secrets.maskText(stored);
    return { area, key: name, value: name === key ? value : clip(value, MAX_LISTED_VALUE_LENGTH) };
  });
}

async function get({ area, key }: Args, context: PageContext): Promise<Outcome> {
  const entries = (await Promise.all((area ? [area] : AREAS).map((one) => entriesOf(one, key, context)))).flat();
  return {
    entries,
    message: entries.length
      ? undefined
      : `Nothing is stored${key ? ` under ${quote(key, 100)}` : ''}${area ? ` in ${area}` : ''}.`,
  };
}

async function set({ area = 'local', key = '', value = '' }: Args, context: PageContext): Promise<Outcome> {
  const { op } = context;
  const content = area === 'cookies' ? (value.split(';')[0] ?? '') : value;
  // A word such as `session=active` is not noted, or it would be masked in every page.
  if (area === 'cookies' ? isSecretCookie(key, content) && isSecret('secret', content) : isSecret(key, value))
    context.noteSecret(content);
  if (area === 'cookies') {
    const cookie = parseCookie(key, value, op.tab.url, (await cookiesNamed(context, key))[0]);
    await setCookies(op, [cookie]);
    if (!(await cookiesNamed(context, key)).some((held) => held.value === cookie.value))
      throw invalidArgs(
        `The browser did not keep the cookie ${quote(key, 100)}`,
        'Check its expiry. SameSite=None needs Secure.',
      );
  } else await inPage(context, 'storage.set', area, key, value);
  return { message: `Set ${quote(key, 100)} in ${area}.` };
}

async function remove({ area = 'local', key = '' }: Args, context: PageContext): Promise<Outcome> {
  const cookies = area === 'cookies' ? await cookiesNamed(context, key) : [];
  await deleteCookies(context.op, cookies);
  if (area === 'cookies' ? !cookies.length : !(await inPage(context, 'storage.remove', area, key)))
    throw new ToolError(
      'E_NOT_FOUND',
      `There is no ${quote(key, 100)} in ${area}`,
      'Call storage with action=get to see the keys.',
    );
  return { message: `Deleted ${quote(key, 100)} from ${area}.` };
}

async function clear({ area }: Args, context: PageContext): Promise<Outcome> {
  const areas = area ? [area] : AREAS;
  for (const one of areas)
    await (one === 'cookies'
      ? deleteCookies(context.op, await cookiesNamed(context))
      : inPage(context, 'storage.clear', one));
  return { message: `Cleared this site's ${areas.join(', ')}.` };
}

const counted = (cookies: number, origins: { localStorage: unknown[] }[]) =>
  `${plural(cookies, 'cookie')} and ${plural(origins.flatMap((one) => one.localStorage).length, 'local storage item')}`;

async function save(args: Args, context: PageContext): Promise<Outcome> {
  const { op, paths, sites, services } = context;
  const file = paths.storageStateToSave(args.path);
  // A login often lives on the host of the page's API.
  const history = services.monitors.history(op.tab.id);
  const called = (history?.requests(history.pageStart) ?? []).filter(({ resourceType }) =>
    ['fetch', 'xhr'].includes(resourceType),
  );
  const urls = [op.tab.url, ...called.map(({ url }) => url)].filter(
    (url) => sites.mayRead(url) && !sites.unapproved(url),
  );
  const state = await captureState(op, [...new Set(urls)]);
  // A development server may serve a file that is saved in the workspace.
  for (const { httpOnly, value } of state.cookies) if (httpOnly) services.secrets.notice(value);
  await writeFileAtomic(file, `${JSON.stringify(state, undefined, 2)}\n`, 0o600);
  return {
    path: file,
    message: `Saved ${counted(state.cookies.length, state.origins)} to ${file}. It holds real secrets: keep it out of version control.`,
  };
}

async function load(args: Args, context: PageContext): Promise<Outcome> {
  const { op, paths, sites, services } = context;
  const file = paths.storageStateToLoad(args.path);
  const state = await readState(file);
  const { cookies = [], origins = [] } = state;
  const refusals = sitesIn(state, op.tab.url).flatMap((site) => {
    // Each is checked, so that the user is asked about all of them at once.
    try {
      sites.checkAct(site);
      return [];
    } catch (error) {
      return [error];
    }
  });
  if (refusals.length) throw refusals[0];
  checkSiteNotHeld(context, op.tab, sitesIn(state, op.tab.url));
  const expired = await restoreState(op, await services.browsers.connect(), state);
  const message = lines(
    `Loaded ${counted(cookies.length - expired, origins)}. Navigate or reload for the page to use them.`,
    expired > 0 && `${plural(expired, 'cookie')} had expired.`,
    origins.some(({ indexedDB }) => indexedDB?.length) && 'Its IndexedDB data was not loaded.',
  );
  return { path: file, message };
}

export const storage = definePageTool({
  name: 'storage',
  title: 'Storage',
  toolset: 'devtools',
  description:
    "The site's cookies and storage. Without area, get and clear cover all. save and load keep a login in a file.",
  schema,
  paged: true,
  tab: ({ action }) => (action === 'get' || action === 'save' ? 'read' : action === 'load' ? 'navigate' : 'act'),
  check(args) {
    const missing = NEEDS[args.action]?.find((name) => args[name] === undefined);
    if (missing) throw invalidArgs(`${args.action} needs ${missing}`, 'Add it.');
    if (args.action === 'clear' && args.key !== undefined)
      throw invalidArgs('clear takes no key', 'Use action=delete for one entry.');
  },
  announce: ({ action, area, key }) => `Storage: ${[action, area, key].filter(Boolean).join(' ')}`,
  needs: ({ action, path: file }) => ({ actsInTab: true, writes: action === 'save' && file ? [file] : [] }),
  async run(args, context) {
    const { op, sites } = context;
    if (args.action !== 'load') {
      sites.checkAct(op.tab.frames.main.siteUrl);
      if (!/^(https?|file):/.test(op.tab.url) || op.tab.frames.main.document.unreachableUrl)
        throw new ToolError('E_UNSUPPORTED', 'This page has no storage', 'Navigate to the site first.');
      if (args.action !== 'get' && args.action !== 'save') checkSiteNotHeld(context, op.tab, [op.tab.url]);
      if (op.tab.pause && args.area !== 'cookies') throw pausedError();
    }
    const outcome = await { get, set, delete: remove, clear, save, load }[args.action](args, context);
    return { url: op.tab.url, action: args.action, ...outcome };
  },
  render: ({ message, entries = [] }) =>
    lines(
      message,
      ...entries.flatMap(({ area, key, value, attributes }, at) => [
        area !== entries[at - 1]?.area && `${area}:`,
        `  ${quote(key)} = ${value.replaceAll('\n', '\\n')}${attributes ? ` (${attributes})` : ''}`,
      ]),
    ),
});
