import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import path from 'node:path';
import { ToolError } from '../base/errors';
import { canWriteIn } from '../base/files';
import { homeFolder } from '../base/product';
import { isWsl, windowsBrowserError } from './machine';

const LINUX_COMMANDS = [
  'google-chrome-stable',
  'google-chrome',
  'chromium',
  'chromium-browser',
  'microsoft-edge-stable',
  'microsoft-edge',
  'brave-browser',
  'brave',
  'google-chrome-beta',
  'google-chrome-unstable',
];
const LINUX_FILES = ['/opt/google/chrome/chrome', '/opt/microsoft/msedge/msedge', '/opt/brave.com/brave/brave'];
const MAC_APPS = ['Google Chrome', 'Chromium', 'Microsoft Edge', 'Brave Browser', 'Google Chrome Canary'];
const WINDOWS_FILES = [
  'Google\\Chrome\\Application\\chrome.exe',
  'Chromium\\Application\\chrome.exe',
  'Microsoft\\Edge\\Application\\msedge.exe',
  'BraveSoftware\\Brave-Browser\\Application\\brave.exe',
  'Google\\Chrome SxS\\Application\\chrome.exe',
];

/** Where a browser may be installed, most preferred first. */
export function browserLocations(platform = process.platform, env = process.env, home = homeFolder()): string[] {
  if (platform === 'win32') {
    // Edge installs here, and MCP clients do not pass PROGRAMFILES(X86) to their servers.
    const x86 = env['PROGRAMFILES(X86)'] ?? `${env.SYSTEMDRIVE ?? 'C:'}\\Program Files (x86)`;
    const folders = [env.LOCALAPPDATA, env.PROGRAMFILES, x86];
    return WINDOWS_FILES.flatMap((file) => folders.flatMap((folder) => (folder ? path.win32.join(folder, file) : [])));
  }
  if (platform === 'darwin') {
    const folders = ['/Applications', `${home}/Applications`];
    return MAC_APPS.flatMap((app) => folders.map((folder) => `${folder}/${app}.app/Contents/MacOS/${app}`));
  }
  // A relative PATH entry would let the working folder choose the program.
  const folders = (env.PATH ?? '').split(':').filter((folder) => folder.startsWith('/'));
  return [...LINUX_COMMANDS.flatMap((name) => folders.map((folder) => path.posix.join(folder, name))), ...LINUX_FILES];
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export function findBrowser(executablePath?: string, inWsl = isWsl()): string {
  const chosen = executablePath || process.env.CHROME_PATH;
  if (inWsl && chosen && /\.exe$/i.test(chosen)) throw windowsBrowserError(chosen);
  const found = (chosen ? [chosen] : browserLocations()).find(isProgram);
  if (found) return found;
  if (inWsl && !chosen) throw windowsBrowserError(undefined);
  throw new ToolError(
    'E_CHROME_NOT_FOUND',
    chosen ? `There is no program at ${chosen}` : 'Chrome, Chromium, Edge and Brave were not found',
    chosen
      ? 'Install one there, correct the path in the webDebug.browser.executablePath setting, --executable-path or CHROME_PATH, or leave it out to use an installed browser.'
      : 'Install one, or give its path in the webDebug.browser.executablePath setting, --executable-path or CHROME_PATH.',
  );
}

/** Without the editor's own variables, which would make an app that the browser opens start as plain Node. */
export function browserEnvironment(env = process.env): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('ELECTRON_')));
}

/**
 * Chrome on Linux converts file names by its locale. Unless that is UTF-8 and installed, it drops an upload named
 * `résumé.pdf` and renames such downloads.
 */
export function withUtf8Locale(env: NodeJS.ProcessEnv, platform = process.platform): NodeJS.ProcessEnv {
  if (platform !== 'linux') return env;
  const { stdout, stderr } = spawnSync('locale', ['charmap'], { env, encoding: 'utf8', timeout: 2000 });
  if (stdout?.trim() === 'UTF-8' && !stderr) return env;
  // The browser's language would otherwise follow LC_ALL.
  return { ...env, LC_ALL: 'C.UTF-8', LANGUAGE: env.LANGUAGE || env.LC_ALL || env.LC_MESSAGES || env.LANG };
}

/** A container's user often has no home folder, and Chrome on Linux fails if it cannot write its crash database there. */
export function withWritableHome(
  env: NodeJS.ProcessEnv,
  spare: string,
  platform = process.platform,
): NodeJS.ProcessEnv {
  if (platform !== 'linux') return env;
  const folders = { XDG_CONFIG_HOME: '.config', XDG_CACHE_HOME: '.cache', XDG_DATA_HOME: '.local/share' };
  const moved = Object.entries(folders)
    .filter(([name, usual]) => !canWriteIn(env[name] || path.join(env.HOME || homeFolder(), usual)))
    .map(([name, usual]) => [name, path.join(spare, usual)] as const);
  return { ...env, ...Object.fromEntries(moved) };
}

export function hasDisplay(platform = process.platform, env = process.env): boolean {
  if (platform === 'win32' || platform === 'darwin') return !env.SSH_CONNECTION;
  return Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}
