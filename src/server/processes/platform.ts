import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** A process of the current user that listens on TCP ports. */
export interface Listener {
  pid: number;
  /** Its parent, its parent's parent, and so on. */
  ancestors: number[];
  ports: number[];
  cwd: string;
  executable: string;
  /** A process can overwrite this, so nothing that matters for safety depends on it. */
  command: string;
}

/** How one operating system lists processes and sockets. */
export interface Platform {
  /** Changes when anything starts or stops listening. It is cheaper than `listeners`. */
  fingerprint(): Promise<string>;
  listeners(): Promise<Listener[]>;
  /** The ports that this very process listens on. */
  portsOf(pid: number): Promise<number[]>;
  /** Asks a Node process to open its inspector. It throws if that would end the process, or is refused. */
  openInspector(listener: Listener): Promise<void>;
}

const COMMAND_TIMEOUT_MS = 15_000;
const MAX_ANCESTORS = 32;

/** The output of a system command. Some exit with an error when they merely found nothing. */
export async function outputOf(command: string, args: string[]): Promise<string> {
  const options = { timeout: COMMAND_TIMEOUT_MS, maxBuffer: 32 * 1024 * 1024, windowsHide: true };
  try {
    return (await promisify(execFile)(command, args, options)).stdout;
  } catch (error) {
    const { code, stdout } = error as { code?: unknown; stdout?: string };
    if (typeof code === 'number') return stdout ?? '';
    throw error;
  }
}

export function ancestorsOf(pid: number, parentOf: (pid: number) => number | undefined): number[] {
  const found: number[] = [];
  for (let next = parentOf(pid); next && !found.includes(next); next = parentOf(next)) {
    if (found.push(next) >= MAX_ANCESTORS) break;
  }
  return found;
}

export const sortedPorts = (ports: Iterable<number>) => [...new Set(ports)].sort((a, b) => a - b);
