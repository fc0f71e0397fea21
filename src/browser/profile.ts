import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { sleep } from '../base/async';
import { ignore } from '../base/errors';
import { isAlive } from '../base/process';
import { workspaceKey } from '../base/product';
import { isInUse } from './data-folders';

export interface Profile {
  folder: string;
  /** The user named this folder, so we change nothing in it. */
  chosen?: boolean;
  /** The browser has started on it. */
  started?(): void;
  release(): Promise<void>;
}

const THROWAWAY = 'web-debug-profile-';
const HEARTBEAT_FILE = 'web-debug-heartbeat';
const HEARTBEAT_MS = 2000;
const HEARTBEAT_TIMEOUT_MS = 3 * HEARTBEAT_MS;
const keep = () => Promise.resolve();
const remove = (folder: string) => fs.rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(ignore);

export const chosenProfile = (folder: string): Profile => ({ folder, chosen: true, release: keep });

/** Whether a host that shares this folder, such as another container, is running a browser on it. */
async function hasHeartbeat(folder: string): Promise<boolean> {
  const lastBeat = async () => (await fs.stat(path.join(folder, HEARTBEAT_FILE)).catch(ignore))?.mtimeMs;
  const first = await lastBeat();
  if (first === undefined) return false;
  const deadline = Math.min(first, Date.now()) + HEARTBEAT_TIMEOUT_MS;
  while (Date.now() < deadline && (await lastBeat()) === first) await sleep(HEARTBEAT_MS / 10);
  return ![first, undefined].includes(await lastBeat());
}

/** Chrome never takes over a lock with another host's name, which a rebuilt container or a renamed machine leaves. */
async function removeForeignLock(folder: string): Promise<void> {
  const lock = path.join(folder, 'SingletonLock');
  const host = (await fs.readlink(lock).catch(ignore))?.replace(/-\d+$/, '');
  if (host === undefined || host === os.hostname() || (await isInUse(folder)) || (await hasHeartbeat(folder))) return;
  await fs.rm(lock, { force: true });
}

/** A persistent profile for a workspace, so that logins survive. A second browser at the same time gets number 2. */
export async function workspaceProfile(home: string, workspace = '', number = 1): Promise<Profile> {
  const folder = path.join(home, 'profiles', `${workspaceKey(workspace)}${number > 1 ? `-${number}` : ''}`);
  await fs.mkdir(folder, { recursive: true, mode: 0o700 });
  await removeForeignLock(folder);
  const file = path.join(folder, HEARTBEAT_FILE);
  const beat = () => void fs.writeFile(file, os.hostname()).catch(ignore);
  let timer: NodeJS.Timeout | undefined;
  return {
    folder,
    started() {
      beat();
      timer = setInterval(beat, HEARTBEAT_MS).unref();
    },
    async release() {
      clearInterval(timer);
      if (timer) await fs.rm(file).catch(ignore);
    },
  };
}

export async function temporaryProfile(parent = os.tmpdir()): Promise<Profile> {
  await fs.mkdir(parent, { recursive: true });
  const folder = await fs.mkdtemp(path.join(parent, `${THROWAWAY}${process.pid}-`));
  return { folder, release: () => remove(folder) };
}

/** Removes the temporary profiles that killed hosts left behind. */
export async function sweepProfiles(parent = os.tmpdir()): Promise<void> {
  for (const name of await fs.readdir(parent).catch(() => [])) {
    const host = Number(new RegExp(`^${THROWAWAY}(\\d+)-`).exec(name)?.[1]);
    const folder = path.join(parent, name);
    if (host && !isAlive(host) && !(await isInUse(folder))) await remove(folder);
  }
}
