import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { ignore } from '../base/errors';
import { isAlive } from '../base/process';
import { isInUse } from './data-folders';

export interface Profile {
  folder: string;
  release(): Promise<void>;
}

const THROWAWAY = 'web-debug-profile-';
const keep = () => Promise.resolve();
const remove = (folder: string) => fs.rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(ignore);

export const chosenProfile = (folder: string): Profile => ({ folder, release: keep });

/** A persistent profile for a workspace, so that logins survive. A second browser at the same time gets number 2. */
export async function workspaceProfile(home: string, workspace = '', number = 1): Promise<Profile> {
  const key = createHash('sha256').update(workspace).digest('hex').slice(0, 12);
  const name = `${path.basename(workspace) || 'default'}-${key}${number > 1 ? `-${number}` : ''}`;
  const folder = path.join(home, 'profiles', name);
  await fs.mkdir(folder, { recursive: true, mode: 0o700 });
  return { folder, release: keep };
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
