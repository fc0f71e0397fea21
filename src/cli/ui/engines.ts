import fs from 'node:fs/promises';
import path from 'node:path';
import { liveWindows } from '../../base/editor-windows';
import { isInside, realFolder } from '../../base/files';
import { isAlive } from '../../base/process';
import { readRecords } from '../../base/records';
import type { EngineInfo } from '../../protocol/ui';
import { stdioFolder, type StdioRecord } from '../announce';
import { serverUrl, serversFolder, type ServerRecord } from '../servers';

/** A running engine, and how to reach it. Only `info` is for the page. */
export interface Engine {
  info: EngineInfo;
  roots: string[];
  origin: string;
  socketPath?: string;
  token: string;
}

async function stdioEngines(home: string): Promise<Engine[]> {
  const records = await readRecords<StdioRecord>(stdioFolder(home), 1);
  // A server that was killed leaves its record and its socket.
  for (const { file, socket } of records.filter(({ pid }) => !isAlive(pid))) {
    await fs.rm(file, { force: true });
    if (socket.endsWith(`${path.parse(file).name}.sock`)) await fs.rm(socket, { force: true });
  }
  return records.map(({ file, pid, agent = 'MCP server', roots, socket, token }) => ({
    info: { id: path.parse(file).name, kind: 'stdio', name: agent, folder: roots[0], pid },
    ...{ roots, origin: 'http://localhost', socketPath: socket, token },
  }));
}

async function servedEngines(home: string): Promise<Engine[]> {
  const records = await readRecords<ServerRecord>(serversFolder(home), 1);
  return records.map(({ pid, port, key, cwd }) => ({
    info: { id: `${pid}-${port}`, kind: 'serve', name: `serve :${port}`, folder: cwd, pid },
    ...{ roots: [cwd], origin: serverUrl(port), token: key },
  }));
}

async function editorEngines(home: string): Promise<Engine[]> {
  return (await liveWindows(home)).map(({ pid, url, token, roots }) => ({
    info: { id: `${pid}-${new URL(url).port}`, kind: 'editor', name: 'VS Code', folder: roots[0], pid },
    ...{ roots, origin: new URL(url).origin, token },
  }));
}

/** This user's engines. A record that is damaged hides only those of its kind. */
export async function runningEngines(home: string): Promise<Engine[]> {
  const found = await Promise.all(
    [stdioEngines, servedEngines, editorEngines].map((find) => find(home).catch(() => [])),
  );
  return found.flat().filter(({ info }) => isAlive(info.pid));
}

/**
 * The engine that a person in `folder` means, if there is no doubt. An agent in the editor's terminal has an engine of
 * its own, so those of agents come before a window's.
 */
export function obviousEngine(engines: Engine[], folder: string): Engine | undefined {
  const here = realFolder(folder);
  const near = engines.filter(({ roots }) => roots.some((root) => isInside(realFolder(root), here)));
  const candidates = [near.filter(({ info }) => info.kind === 'stdio'), near, engines].find(({ length }) => length);
  return candidates?.length === 1 ? candidates[0] : undefined;
}
