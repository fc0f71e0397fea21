import fs from 'node:fs/promises';
import path from 'node:path';
import { ToolError, invalidArgs } from '../base/errors';
import { isAlive } from '../base/process';
import { stateFolder } from '../base/product';
import { readRecords } from '../base/records';
import { DEFAULT_PORT } from './flags';

/** The file that describes a running server. Only its user can read it. */
export interface ServerRecord {
  version: 1;
  pid: number;
  port: number;
  key: string;
  /** How it was started, for a restart. */
  args: string[];
  cwd: string;
}

export type RunningServer = ServerRecord & { browser: string };

const RESPONSE_TIMEOUT_MS = 5000;

export const serversFolder = (home = stateFolder()) => path.join(home, 'servers');
export const recordFile = (port: number) => path.join(serversFolder(), `${port}.json`);
export const serverUrl = (port: number) => `http://127.0.0.1:${port}`;

export function control({ port, key }: ServerRecord, method: 'GET' | 'DELETE'): Promise<Response> {
  const headers = { authorization: `Bearer ${key}`, connection: 'close' };
  return fetch(`${serverUrl(port)}/control`, {
    method,
    headers,
    redirect: 'manual',
    signal: AbortSignal.timeout(RESPONSE_TIMEOUT_MS),
  });
}

/** Process ids and ports are reused, so a record counts only if its server accepts its key. A stale one is removed. */
async function confirm(record: ServerRecord & { file: string }): Promise<RunningServer[]> {
  try {
    const reply =
      isAlive(record.pid) && ((await (await control(record, 'GET')).json()) as { pid: number; browser: string });
    if (reply && reply.pid === record.pid) return [{ ...record, browser: reply.browser }];
  } catch (error) {
    if ((error as Error).name === 'TimeoutError') {
      throw new ToolError(
        'E_TIMEOUT',
        `Port ${record.port} does not answer, so process ${record.pid} cannot be shown to be ours`,
        `If it is, end it yourself. If not, delete ${record.file}.`,
      );
    }
  }
  console.error(`Removed a stale record of a server on port ${record.port}. No process was touched.`);
  await fs.rm(record.file, { force: true });
  return [];
}

/** This user's servers, on one port or on any. */
export async function runningServers(port?: number): Promise<RunningServer[]> {
  const records = await readRecords<ServerRecord>(serversFolder(), 1);
  return (await Promise.all(records.filter((record) => !port || record.port === port).map(confirm))).flat();
}

/** The server that a command means: the one on its port, else the only one, else the one on the default port. */
export async function chosenServer(port: number | undefined): Promise<RunningServer | undefined> {
  const servers = await runningServers(port);
  const server = servers.length > 1 ? servers.find((candidate) => candidate.port === DEFAULT_PORT) : servers[0];
  if (server || !servers.length) return server;
  throw invalidArgs(
    `Servers are running on ports ${servers.map((other) => other.port).join(', ')}`,
    'Name one with --port.',
  );
}
