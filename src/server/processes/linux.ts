import { readFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import { constants } from 'node:os';
import { ignore } from '../../base/errors';
import { ancestorsOf, sortedPorts, type Listener, type Platform } from './platform';

const LISTEN = '0A';

const read = (file: string) => fs.readFile(file, 'utf8').catch(() => '');

/** The port of each of a user's listening sockets in /proc/net/tcp, by inode. */
export function parseSocketTable(table: string, uid: number | undefined): Map<string, number> {
  const rows = table.split('\n').map((line) => line.trim().split(/\s+/));
  return new Map(
    rows
      .filter((row) => row[3] === LISTEN && Number(row[7]) === uid)
      .map((row) => [row[9] ?? '', parseInt(row[1]?.split(':')[1] ?? '', 16)]),
  );
}

async function sockets(): Promise<Map<string, number>> {
  const tables = await Promise.all(['tcp', 'tcp6'].map((name) => read(`/proc/net/${name}`)));
  return parseSocketTable(tables.join('\n'), process.getuid?.());
}

async function portsAmong(pid: number, listening: Map<string, number>): Promise<number[]> {
  const descriptors = (await fs.readdir(`/proc/${pid}/fd`).catch(ignore)) ?? [];
  const links = await Promise.all(descriptors.map((fd) => fs.readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')));
  return sortedPorts(links.flatMap((link) => listening.get(/^socket:\[(\d+)\]$/.exec(link)?.[1] ?? '') ?? []));
}

function statusField(pid: number, name: string): string | undefined {
  try {
    return new RegExp(`^${name}:\\s*(\\w+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  } catch {
    return undefined;
  }
}

async function describe(pid: number, listening: Map<string, number>): Promise<Listener | undefined> {
  if ((await fs.stat(`/proc/${pid}`)).uid !== process.getuid?.()) return undefined;
  const ports = await portsAmong(pid, listening);
  if (!ports.length) return undefined;
  return {
    pid,
    ports,
    ancestors: ancestorsOf(pid, (child) => Number(statusField(child, 'PPid'))),
    cwd: await fs.readlink(`/proc/${pid}/cwd`),
    executable: (await fs.readlink(`/proc/${pid}/exe`)).replace(/ \(deleted\)$/, ''),
    command: (await read(`/proc/${pid}/cmdline`)).replaceAll('\0', ' ').trim(),
  };
}

export const linux: Platform = {
  fingerprint: async () => [...(await sockets()).keys()].sort().join(),

  async listeners() {
    const listening = await sockets();
    const pids = listening.size ? (await fs.readdir('/proc')).map(Number).filter(Boolean) : [];
    // A process may exit, or refuse to be read, at any step.
    const found = await Promise.all(pids.map((pid) => describe(pid, listening).catch(ignore)));
    return found.filter((listener) => listener !== undefined);
  },

  portsOf: async (pid) => portsAmong(pid, await sockets()),

  async openInspector({ pid }) {
    const caught = BigInt(`0x${statusField(pid, 'SigCgt') ?? 0}`);
    if (!((caught >> BigInt(constants.signals.SIGUSR1 - 1)) & 1n)) throw new Error('it does not handle SIGUSR1');
    process.kill(pid, 'SIGUSR1');
  },
};
