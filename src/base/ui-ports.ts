// A browser that is signed in to `web-debug ui` can reveal secrets and act as the user, so agents are kept off its port.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Disposable } from './events';
import { writeFileAtomic } from './files';
import { isAlive } from './process';

const recordFile = (home: string, port: string | number) => path.join(home, 'ui', `${port}.json`);

export async function registerUiPort(home: string, port: number): Promise<Disposable> {
  const file = recordFile(home, port);
  await writeFileAtomic(file, JSON.stringify({ version: 1, pid: process.pid }), 0o600);
  return { dispose: () => rmSync(file, { force: true }) };
}

export function isUiPort(home: string, port: string): boolean {
  const file = recordFile(home, port);
  try {
    return existsSync(file) && isAlive((JSON.parse(readFileSync(file, 'utf8')) as { pid: number }).pid);
  } catch {
    return false;
  }
}
