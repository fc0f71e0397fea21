import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { homeFolder } from './product';

type Platform = NodeJS.Platform;
const pathsOn = (platform: Platform) => (platform === 'win32' ? path.win32 : path.posix);

/** The local folders among `names`. MCP wants `file:` URLs, but Cursor sends paths, on Windows also as `/c:/shop`. */
export function localFolders(names: string[], platform = process.platform): string[] {
  const [paths, windows] = [pathsOn(platform), platform === 'win32'];
  const pathOf = (name: string) => {
    if (!/^file:/i.test(name)) return windows ? name.replace(/^\/(?=[a-z]:)/i, '') : name;
    try {
      return fileURLToPath(name, { windows });
    } catch {
      return '';
    }
  };
  return names
    .map(pathOf)
    .filter((folder) => paths.isAbsolute(folder))
    .map((folder) => paths.resolve(folder));
}

/** Those that may be a workspace without the user saying so: not the whole disk or the home folder. */
export function workspaceFolders(names: string[], platform = process.platform, home = homeFolder()): string[] {
  const paths = pathsOn(platform);
  return localFolders(names, platform).filter(
    (folder) => folder !== paths.parse(folder).root && paths.relative(folder, home) !== '',
  );
}

/** The working folder. A client that starts its servers in the home folder may name the project in a variable. */
export function implicitRoots(folder = process.cwd(), env = process.env): string[] {
  const named = [env.WORKSPACE_FOLDER_PATHS?.split(','), [env.CLAUDE_PROJECT_DIR ?? '']];
  return [[folder], ...named].map((names = []) => workspaceFolders(names)).find((roots) => roots.length) ?? [];
}
