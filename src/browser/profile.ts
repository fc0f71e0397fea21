import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { ignore } from '../base/errors';

export interface Profile {
  folder: string;
  release(): Promise<void>;
}

/** The lasting profile of a workspace, so that logins survive. */
export async function workspaceProfile(home: string, workspace = ''): Promise<Profile> {
  const key = createHash('sha256').update(workspace).digest('hex').slice(0, 12);
  const folder = path.join(home, 'profiles', `${path.basename(workspace) || 'default'}-${key}`);
  await fs.mkdir(folder, { recursive: true, mode: 0o700 });
  return { folder, release: () => Promise.resolve() };
}

export async function throwawayProfile(): Promise<Profile> {
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), 'web-debug-profile-'));
  return { folder, release: () => fs.rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(ignore) };
}
