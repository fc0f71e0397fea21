import { existsSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import manifest from '../../package.json';

export const root = path.resolve(__dirname, '../..');
export const demoFolder = path.join(root, 'test/fixtures/demo');
export const vsixFile = path.join(root, `${manifest.name}-${manifest.version}.vsix`);
export const isWindows = process.platform === 'win32';
export const isRoot = process.getuid?.() === 0;

/** Desktop VS Code where there is a display, unless WEB_DEBUG_EDITOR chooses. */
export function editorKind(): 'desktop' | 'code-server' {
  const { WEB_DEBUG_EDITOR: chosen, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (chosen === 'desktop' || chosen === 'code-server') return chosen;
  if (chosen) throw new Error(`WEB_DEBUG_EDITOR is "${chosen}". Set it to "desktop" or "code-server", or unset it.`);
  return process.platform !== 'linux' || DISPLAY || WAYLAND_DISPLAY ? 'desktop' : 'code-server';
}

/** Downloads live outside the checkout, so that every clone shares them. */
export function cachePath(name: string): string {
  const { WEB_DEBUG_CACHE, LOCALAPPDATA, XDG_CACHE_HOME } = process.env;
  if (WEB_DEBUG_CACHE) return path.resolve(WEB_DEBUG_CACHE, name);
  if (isWindows) return path.join(LOCALAPPDATA || path.join(os.homedir(), 'AppData/Local'), 'web-debug/Cache', name);
  if (process.platform === 'darwin') return path.join(os.homedir(), 'Library/Caches/web-debug', name);
  return path.join(XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'web-debug', name);
}

/** The first of these programs that is on PATH. */
export function which(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  const endings = isWindows ? ['.exe', '.cmd', '.bat'] : [''];
  return names
    .flatMap((name) => folders.flatMap((folder) => endings.map((ending) => path.join(folder, name + ending))))
    .find((file) => existsSync(file));
}
