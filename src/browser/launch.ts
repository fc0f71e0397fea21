import { spawn, type ChildProcess } from 'node:child_process';
import path from 'node:path';
import { within } from '../base/async';
import { ToolError, hasCode, ignore, messageOf } from '../base/errors';
import { Emitter } from '../base/events';
import { canWriteIn } from '../base/files';
import { PRODUCT_NAME } from '../base/product';
import { clip, lines, oneLine } from '../base/text';
import { Connection } from '../cdp/connection';
import { openSocket, type Transport } from '../cdp/transport';
import { chosenDataFolder, refuseUndebuggable, sandboxFolder } from './data-folders';
import { browserEnvironment, findBrowser, hasDisplay, withUtf8Locale } from './find';
import type { Attempt, BrowserLink, BrowserOptions } from './link';
import { parseProxy } from './logins';
import { chosenProfile, sweepProfiles, temporaryProfile, workspaceProfile, type Profile } from './profile';

const START_TIMEOUT_MS = 25_000;
const EXIT_TIMEOUT_MS = 3000;
const EXIT_STATUS_TIMEOUT_MS = 200;
const MAX_PERSISTENT_PROFILES = 4;

const FLAGS = [
  '--remote-debugging-port=0',
  // Never read, but Chrome exits when this pipe closes, so it cannot outlive us even after SIGKILL.
  '--remote-debugging-pipe',
  '--no-first-run',
  '--no-default-browser-check',
  '--no-startup-window',
  '--hide-crash-restore-bubble',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-default-apps',
  '--disable-breakpad',
  '--disable-search-engine-choice-screen',
  '--disable-hang-monitor',
  '--disable-back-forward-cache',
  '--disable-background-timer-throttling',
  '--disable-backgrounding-occluded-windows',
  '--disable-renderer-backgrounding',
  '--disable-dev-shm-usage',
  '--password-store=basic',
  '--use-mock-keychain',
  // On Windows the browser may relaunch itself, as a process that we have no handle on.
  '--edge-skip-compat-layer-relaunch',
  '--do-not-de-elevate',
  // Lets a background tab be captured, and a page offer tools.
  '--enable-features=CDPScreenshotNewSurface,WebMCP',
  // Without RenderDocument, a navigation within a site keeps its frame, and takes a fifth less time.
  '--disable-features=Translate,MediaRouter,OptimizationHints,PaintHolding,WebUIOmniboxPopup,WebUIOmniboxAimPopup,RenderDocument',
];

export function launchArguments(options: BrowserOptions, profile: string, headless: boolean, root: boolean): string[] {
  return [
    ...FLAGS,
    `--user-data-dir=${profile}`,
    ...(headless ? ['--headless', '--mute-audio'] : []),
    ...(root ? ['--no-sandbox'] : []),
    ...(options.proxy ? [`--proxy-server=${parseProxy(options.proxy).server}`] : []),
    ...options.args,
  ];
}

function announcedSocket(child: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    let output = '';
    child.stderr?.on('data', (chunk: Buffer) => {
      output = (output + chunk.toString()).slice(-4000);
      const url = /DevTools listening on (ws:\S+)\s/.exec(output)?.[1];
      if (url) resolve(url);
    });
    child.once('error', reject);
    child.once('exit', (code, signal) =>
      reject(
        new Error(`it exited with ${signal ?? `status ${code}`}. ${clip(oneLine(output.slice(-400)), 400)}`.trim()),
      ),
    );
  });
}

/** Makes pending calls fail with the exit status, which is known a moment after the socket closes. */
function withExitCause(socket: Transport, child: ChildProcess, exited: Promise<unknown>): Transport {
  const closed = new Emitter<ToolError | undefined>();
  const explain = () => {
    const status = child.signalCode ?? (child.exitCode ? `status ${child.exitCode}` : undefined);
    closed.emit(
      status === undefined
        ? undefined
        : new ToolError('E_SESSION_EXPIRED', `The browser exited with ${status}`, 'Call navigate to start again.'),
    );
  };
  socket.closed.on(() => void within(EXIT_STATUS_TIMEOUT_MS, exited).then(explain));
  return { ...socket, closed };
}

/** Our folder inside a Snap or Flatpak browser's own. */
function sandboxHomeOf(program: string): string | undefined {
  const sandbox = sandboxFolder(program);
  return sandbox && path.join(sandbox, PRODUCT_NAME);
}

async function start(program: string, profile: Profile, { options, log }: Attempt): Promise<BrowserLink> {
  const headless = options.headless ?? !hasDisplay();
  log.info(`Starting ${program}${headless ? ' headless' : ''} with the profile ${profile.folder}`);
  const child = spawn(program, launchArguments(options, profile.folder, headless, process.getuid?.() === 0), {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
    env: withUtf8Locale(browserEnvironment()),
  });
  for (const pipe of child.stdio) pipe?.on('error', ignore);
  const exited = new Promise((resolve) => child.once('exit', resolve).once('error', resolve));
  const released = exited.then(() => profile.release());
  const kill = async () => {
    child.kill('SIGKILL');
    await released;
  };

  try {
    const socketUrl = await within(START_TIMEOUT_MS, announcedSocket(child));
    if (!socketUrl) throw new Error(`it opened no debugging port within ${START_TIMEOUT_MS / 1000} s`);
    const socket = await openSocket(socketUrl, { timeout: START_TIMEOUT_MS });
    const connection = await Connection.open(withExitCause(socket, child, exited), log);
    profile.started?.();
    const stop = async () => {
      // Closing the pipe asks for an orderly exit, which saves cookies, and works when the socket has dropped.
      child.stdio[3]?.destroy();
      child.stdio[4]?.destroy();
      await within(EXIT_TIMEOUT_MS, exited);
      await kill();
    };
    const description = `launched ${program}${headless ? ' headless' : ''} with the profile ${profile.folder}`;
    const notice = headless && !options.headless ? 'The browser is headless: no display was found.' : undefined;
    const sandboxHome = sandboxHomeOf(program);
    const downloadFolder = sandboxHome && path.join(sandboxHome, 'downloads');
    return {
      driver: 'launch',
      connection,
      owned: true,
      headless,
      description,
      notice,
      socketUrl,
      downloadFolder,
      stop,
    };
  } catch (error) {
    await kill();
    throw new ToolError(
      'E_DRIVER_UNAVAILABLE',
      `${program} did not start: ${messageOf(error)}`,
      'Check the browser path and arguments. If another browser holds the profile, use --isolated; without a display, --headless.',
    );
  }
}

/** Chrome hands over to the browser that holds a profile and exits, with a status that depends on its mode. */
function isLocked(error: unknown): boolean {
  return hasCode(error, 'E_DRIVER_UNAVAILABLE') && /ProcessSingleton|status (0|21)\b/.test(error.problem);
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
      if (!isLocked(error)) throw error;
    }
  }
  return displaced(await start(program, await temporaryProfile(sandboxHome), attempt), 'a throwaway profile');
}
