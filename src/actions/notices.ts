import { clip, lines } from '../base/text';
import { SIGN_IN_REFUSED, isSignInRefusedFor } from '../browser/sign-in';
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

/** `result` is the text that they go with. An error that it already shows is not repeated. */
export function renderNotices({ build, late_downloads: downloads = [], sign_in }: Notices, result: string): string {
  const said = [...downloads.map(downloadLine), sign_in];
  if (build?.status !== 'broken') return lines(build && ENDINGS[build.status], ...said);
  const untold = build.errors.filter(({ message }) => !result.includes(indented(message.slice(0, 100))));
  return lines(
    `The build is broken, so the page runs old code or none${untold.length ? ':' : '.'}`,
    ...untold.flatMap((error) => [`  ${indented(error.message)}`, ...placeLines(error)]),
    build.omitted !== undefined && untold.length > 0 && `  and ${build.omitted} more: see page_errors`,
    ...said,
  );
}
