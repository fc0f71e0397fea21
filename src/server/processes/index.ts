import { realpathSync } from 'node:fs';
import { isInside } from '../../base/files';
import { DEFAULT_INSPECTOR_PORT, INSPECTOR_PORTS } from '../probe/events';
import { linux } from './linux';
import { macos } from './macos';
import type { Listener, Platform } from './platform';
import { windows } from './windows';

export type { Listener };

export const platform: Platform = { win32: windows, darwin: macos }[process.platform as string] ?? linux;

/** Every listening process of the current user, Node or not. */
export const listeners = () => platform.listeners();

export const fileNameOf = (file: string) => file.split(/[\\/]/).at(-1) ?? file;

/** By its executable: Next.js, for one, overwrites its command line. */
export const isNode = ({ executable }: Pick<Listener, 'executable'>) =>
  /^node(js)?-?[\d.]*(\.exe)?$/i.test(fileNameOf(executable));

/** The roots, and where their links lead, since the system gives a process's folder with links resolved. */
export function withRealPaths(roots: readonly string[]): string[] {
  return roots.flatMap((root) => {
    try {
      return [root, realpathSync.native(root)];
    } catch {
      return [];
    }
  });
}

// Another engine, or a part of the editor. They listen and run in the workspace, but serve no app.
const TOOLING = /web-debug(\.js)? |web-debug[^\\/]*[\\/]dist[\\/]cli\.js|--type=extensionHost|[\\/]\.vscode-server/;

function withoutInspectorPorts(listener: Listener): Listener {
  const isApps = (port: number) => port !== DEFAULT_INSPECTOR_PORT && !INSPECTOR_PORTS.includes(port);
  return isNode(listener) ? { ...listener, ports: listener.ports.filter(isApps) } : listener;
}

/** The listening processes whose working folder is in the workspace, without this one and those that started it. */
export async function workspaceListeners(roots: readonly string[]): Promise<Listener[]> {
  const folders = withRealPaths(roots);
  const all = folders.length ? await listeners() : [];
  const own = [process.pid, process.ppid, ...(all.find(({ pid }) => pid === process.pid)?.ancestors ?? [])];
  return all
    .map(withoutInspectorPorts)
    .filter(
      ({ pid, ports, cwd, command, executable }) =>
        ports.length > 0 &&
        folders.some((folder) => isInside(folder, cwd)) &&
        !own.includes(pid) &&
        !TOOLING.test(command) &&
        !/^(chrom|msedge|brave|google chrome|microsoft edge)/i.test(fileNameOf(executable)),
    );
}
