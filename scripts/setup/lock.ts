import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';

/** The holder keeps touching its lock, so one that is older than this belongs to a process that died. */
const STALE_MS = 10_000;
const RETRY_MS = 250;
const TIMEOUT_MINUTES = 30;

async function acquire(target: string): Promise<() => Promise<void>> {
  const deadline = Date.now() + TIMEOUT_MINUTES * 60_000;
  const onCompromised = () => console.warn(`This process stalled, and lost its lock on ${target}.`);
  for (let attempt = 0; Date.now() < deadline; attempt++) {
    try {
      return await lock(target, { realpath: false, stale: STALE_MS, update: 1000, onCompromised });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    }
    if (attempt === 0) console.log(`Waiting for another process to finish with ${target}…`);
    await sleep(RETRY_MS);
  }
  throw new Error(`Another process has held ${target} for ${TIMEOUT_MINUTES} minutes. Stop it, then try again.`);
}

/** Runs `work` while no other process has the lock on `target`. It must not block the event loop for long. */
export async function withLock<T>(target: string, work: () => Promise<T>): Promise<T> {
  mkdirSync(path.dirname(target), { recursive: true });
  const release = await acquire(target);
  try {
    return await work();
  } finally {
    // Releasing fails if the lock was lost, which has been reported.
    await release().catch(() => undefined);
  }
}
