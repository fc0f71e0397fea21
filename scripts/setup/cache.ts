import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { withLock } from './lock';
import { cachePath } from './machine';

const COMPLETE = '.complete';
const isComplete = (folder: string) => existsSync(path.join(folder, COMPLETE));
const pendingFile = (folder: string) => `${folder}.pending`;

function attemptsAt(name: string): string[] {
  const entries = existsSync(cachePath('.')) ? readdirSync(cachePath('.')) : [];
  return entries.filter((entry) => entry.replace(/--[0-9a-f]{8}$/, '') === name).map(cachePath);
}

/** The folder of a finished install, if there is one. */
export const findCached = (name: string) => attemptsAt(name).find(isComplete);

async function discard(folder: string): Promise<void> {
  // Without this file, an installer that only stalled can no longer mark the folder as complete.
  await rm(pendingFile(folder), { force: true });
  if (isComplete(folder)) return;
  // This fails while something still writes there, and the next install tries again.
  await rm(folder, { recursive: true, force: true }).catch(() => undefined);
}

/**
 * Gives the cache folder that `install` has filled, running it only if no process has done so yet. Put the version in
 * `name`. Each attempt gets a new, empty folder, because the children of a killed installer go on writing to theirs.
 * The folder is never moved, because conda writes its path into the files.
 */
export async function ensureCached(name: string, install: (folder: string) => Promise<unknown>): Promise<string> {
  return findCached(name) ?? withLock(cachePath(name), async () => findCached(name) ?? installAnew(name, install));
}

async function installAnew(name: string, install: (folder: string) => Promise<unknown>): Promise<string> {
  await Promise.all(attemptsAt(name).map(discard));
  const folder = cachePath(`${name}--${randomBytes(4).toString('hex')}`);
  await mkdir(folder);
  await writeFile(pendingFile(folder), '');
  try {
    await install(folder);
    await rename(pendingFile(folder), path.join(folder, COMPLETE));
    return folder;
  } catch (error) {
    await discard(folder);
    throw error;
  }
}
