import path from 'node:path';
import { messageOf } from '../base/errors';
import { canWriteIn } from '../base/files';
import { PRODUCT_NAME } from '../base/product';
import { lines } from '../base/text';
import { Connection } from '../cdp/connection';
import { BrowserProcess } from './browser-process';
import { chosenDataFolder, refuseUndebuggable, sandboxFolder } from './data-folders';
import { browserEnvironment, findBrowser, hasDisplay, withUtf8Locale, withWritableHome } from './find';
import { launchArguments, type LaunchMode } from './flags';
import type { Attempt, BrowserLink } from './link';
import { isContainer } from './machine';
import { turnOffBubbles } from './preferences';
import { chosenProfile, sweepProfiles, temporaryProfile, workspaceProfile, type Profile } from './profile';
import { startCauseOf } from './start-failure';

const MAX_PERSISTENT_PROFILES = 4;

/** Our folder inside a Snap or Flatpak browser's own. */
function sandboxHomeOf(program: string): string | undefined {
  const sandbox = sandboxFolder(program);
  return sandbox && path.join(sandbox, PRODUCT_NAME);
}

/** Another mode to try after a failed start, and what the first caller is told of it. */
function fallbackFor(error: unknown, mode: LaunchMode, { options }: Attempt): [LaunchMode, string] | undefined {
  const cause = startCauseOf(error);
  if (cause === 'display' && !mode.headless && options.headless === undefined)
    return [{ ...mode, headless: true }, 'The browser is headless: the display could not be reached.'];
  // On a desktop nothing else would confine a page, so there the user decides.
  if (cause === 'sandbox' && mode.sandbox && isContainer())
    return [{ ...mode, sandbox: false }, 'The browser runs without its sandbox, which this container does not allow.'];
  return undefined;
}

async function startIn(mode: LaunchMode, program: string, profile: Profile, attempt: Attempt): Promise<BrowserLink> {
  const { options, log } = attempt;
  const { headless } = mode;
  const what = `${program}${headless ? ' headless' : ''} with the profile ${profile.folder}`;
  log.info(`Starting ${what}`);
  const env = withUtf8Locale(withWritableHome(browserEnvironment(), profile.folder));
  const browser = new BrowserProcess(program, launchArguments(options, profile.folder, mode), env, log);
  attempt.onSpawn?.();
  try {
    const { socketUrl, transport } = await browser.connect();
    const connection = await Connection.open(transport, log);
    profile.started?.();
    const sandboxHome = sandboxHomeOf(program);
    return {
      driver: 'launch',
      connection,
      owned: true,
      headless,
      description: `launched ${what}`,
      socketUrl,
      downloadFolder: sandboxHome && path.join(sandboxHome, 'downloads'),
      launched: { ...mode, profile: profile.folder, printed: () => browser.printed() },
      stop: () => browser.stop().then(() => profile.release()),
    };
  } catch (error) {
    await browser.stop(0);
    const [next, notice] = fallbackFor(error, mode, attempt) ?? [];
    if (!next) throw error;
    const link = await startIn(next, program, profile, attempt);
    return { ...link, notice: lines(notice, link.notice) };
  }
}

async function start(program: string, profile: Profile, attempt: Attempt): Promise<BrowserLink> {
  const { options, log } = attempt;
  const headless = options.headless ?? !hasDisplay();
  if (!profile.chosen) {
    // Chrome itself sets a damaged file aside.
    await turnOffBubbles(profile.folder, options.args).catch((error: unknown) =>
      log.warn(`The preferences in ${profile.folder} were not changed: ${messageOf(error)}`),
    );
  }
  // Chrome refuses to run as root with its sandbox.
  const mode = { headless, sandbox: process.getuid?.() !== 0, chosenProfile: profile.chosen };
  const link = await startIn(mode, program, profile, attempt).catch(async (error: unknown) => {
    await profile.release();
    throw error;
  });
  const noDisplay = headless && !options.headless && 'The browser is headless: no display was found.';
  return { ...link, notice: lines(noDisplay, link.notice) || undefined };
}

/** Launches a browser on the first of the workspace's profiles that is not in use. */
export async function launch(attempt: Attempt): Promise<BrowserLink> {
  const { options, workspace } = attempt;
  const program = findBrowser(options.executablePath);
  const chosen = chosenDataFolder(options.args);
  if (chosen) {
    await refuseUndebuggable(chosen);
    return start(program, chosenProfile(chosen), attempt);
  }
  const sandboxHome = sandboxHomeOf(program);
  void sweepProfiles(sandboxHome);
  if (options.isolated) return start(program, await temporaryProfile(sandboxHome), attempt);

  const home = sandboxHome ?? attempt.home;
  if (!canWriteIn(path.join(home, 'profiles'))) {
    const link = await start(program, await temporaryProfile(), attempt);
    const problem = `${home} cannot be written, so this browser has a throwaway profile, and logins will not last.`;
    return { ...link, notice: lines(link.notice, `${problem} Set WEB_DEBUG_HOME to another folder.`) };
  }
  const displaced = (link: BrowserLink, profile: string): BrowserLink => ({
    ...link,
    notice: lines(
      link.notice,
      `Another browser holds this workspace's profile, so this one has ${profile}, with other logins.`,
    ),
  });
  for (let number = 1; number <= MAX_PERSISTENT_PROFILES; number++) {
    try {
      const link = await start(program, await workspaceProfile(home, workspace, number), attempt);
      return number === 1 ? link : displaced(link, `profile ${number}`);
    } catch (error) {
      if (startCauseOf(error) !== 'locked') throw error;
    }
  }
  return displaced(await start(program, await temporaryProfile(sandboxHome), attempt), 'a throwaway profile');
}
