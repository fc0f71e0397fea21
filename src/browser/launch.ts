import { spawn, type ChildProcess } from 'node:child_process';
import { within } from '../base/async';
import { ToolError, ignore, messageOf } from '../base/errors';
import type { Logger } from '../base/log';
import { clip, oneLine } from '../base/text';
import { Connection } from '../cdp/connection';
import { openSocket } from '../cdp/transport';
import { findBrowser, hasDisplay } from './find';
import type { BrowserLink, BrowserOptions } from './link';
import type { Profile } from './profile';

const START_TIMEOUT_MS = 25_000;
const EXIT_TIMEOUT_MS = 3000;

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
  // Lets a background tab be captured.
  '--enable-features=CDPScreenshotNewSurface',
  '--disable-features=Translate,MediaRouter,OptimizationHints,PaintHolding,WebUIOmniboxPopup,WebUIOmniboxAimPopup',
];

export function launchArguments(options: BrowserOptions, profile: string, headless: boolean, root: boolean): string[] {
  return [
    ...FLAGS,
    `--user-data-dir=${profile}`,
    ...(headless ? ['--headless', '--mute-audio'] : []),
    ...(root ? ['--no-sandbox'] : []),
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

export async function launch(options: BrowserOptions, profile: Profile, log: Logger): Promise<BrowserLink> {
  const headless = options.headless ?? !hasDisplay();
  let program: string;
  try {
    program = findBrowser(options.executablePath);
  } catch (error) {
    await profile.release();
    throw error;
  }
  log.info(`Starting ${program}${headless ? ' headless' : ''} with the profile ${profile.folder}`);
  const child = spawn(program, launchArguments(options, profile.folder, headless, process.getuid?.() === 0), {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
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
    const connection = await Connection.open(await openSocket(socketUrl, { timeout: START_TIMEOUT_MS }), log);
    const stop = async () => {
      // Closing the pipe asks for an orderly exit, which saves cookies, and works when the socket has dropped.
      child.stdio[3]?.destroy();
      child.stdio[4]?.destroy();
      await within(EXIT_TIMEOUT_MS, exited);
      await kill();
    };
    return { driver: 'launch', connection, owned: true, headless, socketUrl, stop };
  } catch (error) {
    await kill();
    throw new ToolError(
      'E_DRIVER_UNAVAILABLE',
      `${program} did not start: ${messageOf(error)}`,
      'Check the browser path and arguments. If another browser holds the profile, use --isolated; without a display, --headless.',
    );
  }
}
