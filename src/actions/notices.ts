import { clip, lines } from '../base/text';
import { SIGN_IN_REFUSED, isSignInRefusedFor } from '../browser/sign-in';
import type { Caller, TabOwnership } from '../browser/ownership';
import type { Download, Tab } from '../browser/tab';
import type { BuildEnding } from '../monitors/build-state';
import { indented, placeLines } from '../monitors/lines';
import { placeOf, type Place } from '../monitors/views';
import type { ActionServices } from './context';
import { downloadLine } from './report';

/** What a result says about its tab, whatever the tool and even if it failed. */
export interface Notices {
  build?: { status: 'broken'; errors: ({ message: string } & Place)[]; omitted?: number } | { status: BuildEnding };
  /** Downloads that began or ended since the last result. */
  late_downloads?: Download[];
  /** What to do about a sign-in that was refused because the browser is automated. */
  sign_in?: string;
  /** The page that the user has open, said once. With `current`, the caller had no tab and was given this one. */
  users_tab?: { tab_id: number; url: string; current: boolean };
}

const MAX_BUILD_ERRORS = 2;
const MAX_MESSAGE_LENGTH = 300;
const SOURCE_TIMEOUT_MS = 500;
const ENDINGS = { fixed: 'The build is fixed.', gone: 'The build error is gone from this page.' };

async function buildNotice(tab: Tab, { browsers }: ActionServices): Promise<Notices['build']> {
  const { build, actionHistory, sources } = tab.state;
  await build.settle((browsers.browser?.tabs() ?? []).map((other) => other.state.build));
  const { errors } = build;
  if (!errors.length) {
    const hasEnded = actionHistory.toldOfBrokenBuild && build.isOfThisSite;
    if (hasEnded) actionHistory.toldOfBrokenBuild = false;
    return hasEnded ? { status: build.ending } : undefined;
  }
  actionHistory.toldOfBrokenBuild = true;
  const shown = errors.slice(0, MAX_BUILD_ERRORS).map(async ({ text, at }) => ({
    message: clip(text, MAX_MESSAGE_LENGTH),
    ...(at && placeOf((await sources.written(at, SOURCE_TIMEOUT_MS)).frames, 'code')),
  }));
  return { status: 'broken', errors: await Promise.all(shown), omitted: errors.length - shown.length || undefined };
}

export async function takeNotices(tab: Tab, services: ActionServices): Promise<Notices | undefined> {
  const build = await buildNotice(tab, services);
  const downloads = tab.state.actionHistory.reportDownloads();
  const sign_in = isSignInRefusedFor(services.browsers.browser, tab) ? SIGN_IN_REFUSED : undefined;
  if (!build && !downloads.length && !sign_in) return undefined;
  return services.secrets.mask({ build, late_downloads: downloads.length ? downloads : undefined, sign_in });
}

export function takeUsersTab(
  caller: Caller,
  { tabs, secrets }: Pick<ActionServices, 'secrets'> & { tabs: TabOwnership },
  mayRead: (tab: Tab) => boolean,
): Notices['users_tab'] {
  const tab = tabs.takeUsersTab(caller);
  if (!tab || !mayRead(tab)) return undefined;
  return { tab_id: tab.id, url: clip(secrets.maskText(tab.url), 200), current: tabs.current(caller) === tab };
}

function usersTabLine({ tab_id: id, url, current }: NonNullable<Notices['users_tab']>): string {
  return `The user has ${url} open in tab ${id}${current ? ', which is now your current tab.' : `. Give tab_id=${id} to work there.`}`;
}

/** `result` is the text that they go with. An error that it already shows is not repeated. */
export function renderNotices(notices: Notices, result: string): string {
  const { build, late_downloads: downloads = [], sign_in, users_tab } = notices;
  const said = [...downloads.map(downloadLine), sign_in, users_tab && usersTabLine(users_tab)];
  if (build?.status !== 'broken') return lines(build && ENDINGS[build.status], ...said);
  const untold = build.errors.filter(({ message }) => !result.includes(indented(message.slice(0, 100))));
  return lines(
    `The build is broken, so the page runs old code or none${untold.length ? ':' : '.'}`,
    ...untold.flatMap((error) => [`  ${indented(error.message)}`, ...placeLines(error)]),
    build.omitted !== undefined && untold.length > 0 && `  and ${build.omitted} more: see page_errors`,
    ...said,
  );
}
