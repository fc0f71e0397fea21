import * as z from 'zod';
import { act } from '../../actions/act';
import { describeNavigation, effectLines } from '../../actions/report';
import { hasCode, invalidArgs } from '../../base/errors';
import { clip, lines, quote } from '../../base/text';
import { splitLogin } from '../../browser/logins';
import type { AcquiredTab } from '../../browser/ownership';
import { unsupported } from '../../browser/relay/refusals';
import { checkSiteNotHeld } from '../../browser/takeover';
import { emulationOf } from '../../devtools/emulation';
import { setCookies } from '../../devtools/storage/cookies';
import { PageLoad } from '../../page/navigation';
import { definePageTool, type PageContext } from '../definition';
import { DEFAULT_TIMEOUT_MS } from '../execution';
import { abridged, timeout } from '../schema';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const MAX_WAIT_MS = 120_000;
const stringMap = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)).optional();

const schema = z.object({
  url: z.string().min(1).optional().describe('URL, localhost:3000 or workspace file'),
  action: z.enum(['back', 'forward', 'reload']).optional(),
  headers: abridged(stringMap, 'Any name: value', 'Authorization'),
  cookies: abridged(stringMap, 'Any name: value', 'session'),
  wait_until: z.enum(['domcontentloaded', 'load', 'networkidle']).default('domcontentloaded'),
  wait_after_load: z.number().min(0).max(MAX_WAIT_MS).default(0).describe('ms'),
  timeout,
});

const hasAny = (map = {}) => Object.keys(map).length > 0;

function checkHeaders(headers: Record<string, string>): void {
  for (const [name, value] of Object.entries(headers)) {
    if (!HEADER_NAME.test(name) || /[\r\n\0]/.test(value))
      throw invalidArgs(`The header "${clip(name, 60)}" is not valid`, 'Give a plain name, and a value on one line.');
  }
}

async function prepareRequest(
  context: PageContext,
  url: string,
  { headers = {}, cookies = {} }: z.output<typeof schema>,
  isNew: boolean,
) {
  const { op, services } = context;
  if (hasAny(headers) || hasAny(cookies)) op.sites.checkAct(url);
  checkHeaders(headers);
  if (hasAny(cookies)) {
    checkSiteNotHeld(context, op.tab, [url]);
    const list = Object.entries(cookies).map(([name, value]) => ({ name, value, url, path: '/' }));
    await setCookies(op, list, 'Give names and values without semicolons or line breaks, for an http: or https: URL.');
  }
  // Headers last through reloads and links, until the caller opens another URL.
  if (isNew || hasAny(headers)) {
    await op.wait(
      services.network.setOriginHeaders(op.tab, hasAny(headers) ? { origin: new URL(url).origin, headers } : undefined),
    );
  }
}

/** Warnings about a lost tab or about the browser. */
function notesOn({ lost }: Partial<AcquiredTab>, { services, op }: PageContext): string | undefined {
  // A reattached tab keeps its logs under its new id.
  const logsStayed = lost && services.monitors.history(lost.tabId);
  const loss =
    lost &&
    `${lost.cause}. ${logsStayed ? `The earlier logs are under tab_id ${lost.tabId}` : `Your tab is now tab ${op.tab.id}`}.`;
  return lines(loss, services.browsers.takeNotice()) || undefined;
}

function explainCertificate(error: unknown, { services }: PageContext): never {
  const throughCompanion = services.browsers.browser?.link.driver === 'extension';
  const untrusted = hasCode(error, 'E_NAV_FAILED') && /CERT_/.test(error.problem);
  throw untrusted && throughCompanion
    ? unsupported(`to accept an untrusted certificate (${String(error.details.reason)})`)
    : error;
}

export const navigate = definePageTool({
  name: 'navigate',
  title: 'Navigate',
  toolset: 'core',
  description:
    'Start here to debug or test a web app: open a URL in Chrome, or go back, forward or reload. Reports load errors at their source lines.',
  schema,
  tab: 'navigate',
  leavesDialogs: true,
  // Only where that needs no approval and no special request.
  adoptableUrl({ url, headers, cookies }, { sites }) {
    if (url === undefined || headers || cookies) return undefined;
    const resolved = sites.resolveUrl(url);
    return resolved === 'about:blank' || sites.unapproved(resolved) ? undefined : resolved;
  },
  check({ url, action }, { sites }) {
    if ((url === undefined) === (action === undefined))
      throw invalidArgs('navigate needs either url or action', 'Give one of them.');
    if (url !== undefined) sites.resolveUrl(url);
  },
  announce: ({ url, action }) =>
    action === 'reload' ? 'Reloading the page' : action ? `Going ${action}` : `Opening ${url}`,
  defaultTimeout: ({ wait_after_load }) => DEFAULT_TIMEOUT_MS + wait_after_load,
  needs({ url, headers, cookies }) {
    if (!hasAny(headers) && !hasAny(cookies)) return { actsInTab: false };
    return url === undefined ? { actsInTab: true } : { actsInTab: false, actsIn: [url] };
  },
  async run(args, context) {
    const { op, sites, services, acquired } = context;
    const { url, login } = args.url === undefined ? { url: op.tab.url } : splitLogin(sites.resolveUrl(args.url));
    const { dialog } = op.tab;
    if (dialog) {
      const dismissing = op.tab.dismissDialogs();
      context.signal.addEventListener('abort', () => dismissing.dispose());
    }
    const left =
      dialog &&
      (sites.mayRead(op.tab.frames.main.siteUrl) ? `${dialog.type} ${quote(dialog.message, 100)}` : dialog.type);
    if (login) {
      context.noteSecret(login.password);
      await op.wait(services.logins.remember(op.tab, new URL(url).origin, login));
    }
    await prepareRequest(context, url, args, args.url !== undefined);
    const load = new PageLoad(op, args.wait_until);
    const withoutFragment = (address: string) => address.split('#', 1)[0];
    const mayStay = args.action
      ? args.action !== 'reload'
      : url.includes('#') && withoutFragment(url) === withoutFragment(op.tab.url);
    const effects = await act(context, { kind: 'navigation', mayStay }, async () => {
      if (!acquired?.adopted) await (args.action ? load.step(args.action) : load.open(url));
      if (args.wait_after_load) await op.sleep(args.wait_after_load);
    }).catch((error: unknown) => explainCertificate(error, context));
    sites.checkRead(op.tab.frames.main.siteUrl);
    return {
      url,
      current_url: op.tab.url,
      title: op.tab.title,
      tab_id: op.tab.id,
      adopted: acquired?.adopted || undefined,
      note:
        lines(
          left && `Dismissed the earlier page's ${left}.`,
          load.stoppedScript &&
            'A script of the earlier page never returned, and was stopped. Look for an endless loop.',
          load.reloaded && 'Loading stalled and a script of this page may have been stopped, so it was loaded again.',
          notesOn(acquired ?? {}, context),
        ) || undefined,
      emulation: emulationOf(op.tab),
      effects,
    };
  },
  render({ current_url, title, adopted, note, emulation, effects: { navigation, ...effects } }) {
    const address = clip(current_url, 300);
    const stayed = adopted
      ? `Adopted the user's tab at ${address} ${quote(title, 100)}, without reloading it.`
      : `${(effects.dialog ?? effects.downloads ?? effects.pause) ? 'Still at' : 'Already at'} ${address}`;
    return lines(
      navigation ? `Opened ${describeNavigation(navigation)}` : stayed,
      ...effectLines(effects),
      emulation && `Emulating ${emulation}.`,
      note,
    );
  },
});
