// How the command line finds an editor window. The extension calls this on activation, so it imports no engine code.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { ignore } from './errors';
import type { Disposable } from './events';
import { isInside, realFolder, writeFileAtomic } from './files';
import { isAlive } from './process';
import { assetPath, stateFolder } from './product';
import { readRecords } from './records';

export interface EditorWindow {
  url: string;
  token: string;
  roots: string[];
  /** VS Code's own browser tools are on there, so chat may choose them over ours. */
  builtInBrowserTools?: boolean;
}

interface WindowRecord extends EditorWindow {
  version: 1;
  pid: number;
  time: number;
}

const windowsFolder = (home: string) => path.join(home, 'editors');

/** Writes a script that runs this version's command line, at a path that outlasts the extension's upgrades. */
export async function writeLauncher(home: string): Promise<string> {
  const file = path.join(home, 'web-debug.cjs');
  await writeFileAtomic(file, `require(${JSON.stringify(assetPath('cli.js'))});\n`);
  return file;
}

/** Announces a window, in a file that only the user can read, until it is disposed. */
export function registerWindow(window: EditorWindow, home = stateFolder()): Disposable {
  const file = path.join(windowsFolder(home), `${randomUUID()}.json`);
  const record: WindowRecord = { version: 1, ...window, pid: process.pid, time: Date.now() };
  const written = writeFileAtomic(file, JSON.stringify(record), 0o600).catch(ignore);
  writeLauncher(home).catch(ignore);
  const remove = () => rmSync(file, { force: true });
  return {
    dispose() {
      remove();
      written.then(remove).catch(ignore);
    },
  };
}

/** The windows whose process runs. The records of the others are removed. */
export async function liveWindows(home: string): Promise<WindowRecord[]> {
  const records = await readRecords<WindowRecord>(windowsFolder(home), 1);
  const live = records.filter(({ pid }) => isAlive(pid));
  for (const record of records) if (!live.includes(record)) rmSync(record.file, { force: true });
  return live;
}

/** The live windows that are open on a folder or on one above it: the nearest first, then the newest. */
export async function windowsOn(folder: string, home = stateFolder()): Promise<EditorWindow[]> {
  const found = [];
  for (const record of await liveWindows(home)) {
    const above = record.roots.map(realFolder).filter((root) => isInside(root, realFolder(folder)));
    if (above.length) found.push({ record, depth: Math.max(...above.map((root) => root.length)) });
  }
  return found.sort((a, b) => b.depth - a.depth || b.record.time - a.record.time).map(({ record }) => record);
}

/** For a client that names no project: the only window, or else those on the working folder or on none. */
export async function windowsWithoutFolder(home = stateFolder()): Promise<EditorWindow[]> {
  const all = await liveWindows(home);
  if (all.length === 1) return all;
  return [...(await windowsOn(process.cwd(), home)), ...all.filter(({ roots }) => roots.length === 0)];
}
