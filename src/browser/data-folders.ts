import { once } from 'node:events';
import fs from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { ToolError, ignore } from '../base/errors';
import { homeFolder } from '../base/product';

/** From this version, Google Chrome ignores the debugging flags on its default profile. */
const FIRST_GUARDED_CHROME = 136;

// A pattern for the program's path, then its folder on Linux, macOS and Windows. The first match counts.
const BROWSERS: [RegExp, string, string, string][] = [
  [/edge/i, 'microsoft-edge', 'Microsoft Edge', 'Microsoft/Edge'],
  [/brave/i, 'BraveSoftware/Brave-Browser', 'BraveSoftware/Brave-Browser', 'BraveSoftware/Brave-Browser'],
  [/chromium/i, 'chromium', 'Chromium', 'Chromium'],
  [/beta/i, 'google-chrome-beta', 'Google/Chrome Beta', 'Google/Chrome Beta'],
  [/unstable|Chrome Dev/i, 'google-chrome-unstable', 'Google/Chrome Dev', 'Google/Chrome Dev'],
  [/canary|SxS/i, 'google-chrome-canary', 'Google/Chrome Canary', 'Google/Chrome SxS'],
  [/./, 'google-chrome', 'Google/Chrome', 'Google/Chrome'],
];

const SANDBOXED = [
  'snap/chromium/common/chromium',
  'snap/brave/current/.config/BraveSoftware/Brave-Browser',
  '.var/app/com.google.Chrome/config/google-chrome',
  '.var/app/org.chromium.Chromium/config/chromium',
  '.var/app/com.microsoft.Edge/config/microsoft-edge',
  '.var/app/com.brave.Browser/config/BraveSoftware/Brave-Browser',
];

/** Where each known browser keeps its default profile, Snap and Flatpak builds last. */
export function dataFolders(platform = process.platform, env = process.env, home = homeFolder()): string[] {
  const { join } = platform === 'win32' ? path.win32 : path.posix;
  if (platform === 'win32')
    return BROWSERS.map((names) => join(env.LOCALAPPDATA || join(home, 'AppData/Local'), names[3], 'User Data'));
  if (platform === 'darwin') return BROWSERS.map((names) => join(home, 'Library/Application Support', names[2]));
  return [
    ...BROWSERS.map((names) => join(env.XDG_CONFIG_HOME || join(home, '.config'), names[1])),
    ...SANDBOXED.map((folder) => join(home, folder)),
  ];
}

/** The folder that a Snap or Flatpak browser may write in. It sees neither our state folder nor our temporary one. */
export function sandboxFolder(program: string, home = homeFolder()): string | undefined {
  const name = path.posix.basename(program);
  if (/\/snap\/bin\/[^/]+$/.test(program)) return path.posix.join(home, 'snap', name, 'common');
  return /\/flatpak\/exports\/bin\/[^/]+$/.test(program) ? path.posix.join(home, '.var/app', name) : undefined;
}

/** The default profile folder of a program. */
export function dataFolderOf(program: string): string {
  const sandbox = sandboxFolder(program);
  const folders = dataFolders();
  const sandboxed = sandbox && folders.find((folder) => folder.startsWith(sandbox.replace(/common$/, '')));
  const name = program
    .split(/[\\/]/)
    .slice(process.platform === 'win32' ? -3 : -1)
    .join('/');
  return sandboxed || (folders[BROWSERS.findIndex(([pattern]) => pattern.test(name))] ?? '');
}

/** The profile folder that the user's browser arguments name. */
export function chosenDataFolder(args: string[]): string | undefined {
  const folder = args.findLast((arg) => arg.startsWith('--user-data-dir='))?.replace(/^.*?=/, '');
  return folder ? path.resolve(folder) : undefined;
}

/** Checked before launch, because a running Chrome would take the launch over and print no error. */
export async function refuseUndebuggable(folder: string, defaults = dataFolders()): Promise<void> {
  if (!defaults.some((known) => /google.chrome[^/\\]*([/\\]User Data)?$/i.test(known) && !path.relative(known, folder)))
    return;
  const version = parseInt((await fs.readFile(path.join(folder, 'Last Version'), 'utf8').catch(ignore)) ?? '');
  if (version < FIRST_GUARDED_CHROME) return;
  throw new ToolError(
    'E_DRIVER_UNAVAILABLE',
    `Chrome ${FIRST_GUARDED_CHROME} and later opens no debugging port on its default profile`,
    'Turn on chrome://inspect/#remote-debugging and use --endpoint auto, or use --driver extension, or let Web Debug launch with a profile of its own.',
  );
}

export interface Announcements {
  /** Newest first. A port file outlives its browser. */
  sockets: URL[];
  /** The errors from files that we were not allowed to read. */
  unreadable: string[];
}

/** The WebSocket URLs in these folders' `DevToolsActivePort` files. */
export async function announcedSockets(folders: string[]): Promise<Announcements> {
  const unreadable: string[] = [];
  const read = async (folder: string) => {
    const file = path.join(folder, 'DevToolsActivePort');
    const [, port, socket] = /^\s*(\d{1,5})\s+(\/\S*)/.exec(await fs.readFile(file, 'utf8')) ?? [];
    return { url: new URL(`ws://127.0.0.1:${port}${socket}`), time: (await fs.stat(file)).mtimeMs };
  };
  const skip = ({ code, message }: NodeJS.ErrnoException) => {
    if (code === 'EPERM' || code === 'EACCES') unreadable.push(message);
    return [];
  };
  const found = (await Promise.all(folders.map((folder) => read(folder).catch(skip)))).flat();
  return { sockets: found.sort((a, b) => b.time - a.time).map(({ url }) => url), unreadable };
}

/** Whether a browser is running on a profile. Its lock files outlive a killed one, but nothing then answers on its socket. */
export async function isInUse(folder: string): Promise<boolean> {
  if (process.platform === 'win32') return Boolean(await fs.stat(path.join(folder, 'lockfile')).catch(ignore));
  const address = await fs.readlink(path.join(folder, 'SingletonSocket')).catch(ignore);
  if (!address) return false;
  const socket = net.connect(address);
  const answered = await once(socket, 'connect').catch(ignore);
  socket.destroy();
  return answered !== undefined;
}
