import { realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { writeLauncher } from '../../base/editor-windows';
import { productVersion, stateFolder } from '../../base/product';

/** How a client starts the command line. */
export interface Launch {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/** The files of that name in the folders of PATH. */
export function programsOnPath(name: string, env = process.env): string[] {
  const endings = process.platform === 'win32' ? ['.exe', '.cmd', ''] : [''];
  return (env.PATH ?? '')
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .flatMap((folder) => endings.map((ending) => path.join(folder, name + ending)))
    .filter(isFile);
}

export function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/**
 * This Node, by a link on PATH if it has one: Homebrew's real path changes with each upgrade. The path is absolute,
 * since a client that was started from the desktop does not have the shell's PATH. fnm's links last for one shell.
 */
function lastingNode(): string {
  const links = programsOnPath('node').filter((file) => !file.includes('fnm_multishells'));
  return links.find((file) => realpathSync(file) === realpathSync(process.execPath)) ?? process.execPath;
}

/** On the editor's own Node, so that the user needs none, through the launcher that each activation renews. */
export async function editorLaunch(home = stateFolder()): Promise<Launch> {
  // Clients pass few environment variables to a server, so the state folder is set explicitly.
  const env = { ...(process.versions.electron && { ELECTRON_RUN_AS_NODE: '1' }), WEB_DEBUG_HOME: home };
  return { command: process.execPath, args: [await writeLauncher(home)], env };
}

/** The running command line, by the path that it was started with: npm keeps that, and replaces what it leads to. */
export async function ownLaunch(script = process.argv[1] ?? ''): Promise<Launch> {
  const home = stateFolder();
  if (process.versions.electron) return editorLaunch(home);
  // The folder of an extension is named after its version.
  const lasting = script.includes(`-${productVersion()}`) ? await writeLauncher(home) : script;
  const isMoved = process.env.WEB_DEBUG_HOME || process.env.XDG_STATE_HOME;
  return { command: lastingNode(), args: [lasting], ...(isMoved && { env: { WEB_DEBUG_HOME: home } }) };
}
