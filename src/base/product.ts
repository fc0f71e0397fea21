import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { canWriteIn } from './files';

/** The built `dist` folder, set by the bundler. */
declare const ASSET_DIR: string;

export const PRODUCT_NAME = 'web-debug';

export function assetPath(name: string): string {
  return path.join(ASSET_DIR, name);
}

export function productVersion(): string {
  return (JSON.parse(readFileSync(assetPath('../package.json'), 'utf8')) as { version: string }).version;
}

/** The root folder for a user who has none, as in a container that runs under an id that it does not know. */
export function homeFolder(): string {
  try {
    return os.homedir();
  } catch {
    return path.sep;
  }
}

/** Where profiles, tokens and output live. */
export function stateFolder(env = process.env, platform = process.platform, home = homeFolder()): string {
  const { join, resolve } = platform === 'win32' ? path.win32 : path.posix;
  if (env.WEB_DEBUG_HOME) return resolve(env.WEB_DEBUG_HOME);
  if (platform === 'win32') return join(env.LOCALAPPDATA || join(home, 'AppData', 'Local'), PRODUCT_NAME);
  if (platform === 'darwin') return join(home, 'Library', 'Application Support', PRODUCT_NAME);
  return join(env.XDG_STATE_HOME || join(home, '.local', 'state'), PRODUCT_NAME);
}

/** The name of a workspace's own folders in the state folder. */
export function workspaceKey(workspace = ''): string {
  return `${path.basename(workspace) || 'default'}-${createHash('sha256').update(workspace).digest('hex').slice(0, 12)}`;
}

/** Where screenshots, downloads and exports go: in the state folder, or a temporary one if that is read-only. */
export function outputFolderFor(home: string): string {
  const folder = path.join(home, 'output');
  if (canWriteIn(folder) || !canWriteIn(os.tmpdir())) return folder;
  return mkdtempSync(path.join(os.tmpdir(), `${PRODUCT_NAME}-output-`));
}

/** Holds copies of the files that a person chose in `web-debug ui`. */
export const uploadsFolder = (outputFolder: string) => path.join(outputFolder, 'uploads');
