import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import spawn from 'cross-spawn';
import { killWindowsTree } from '../../src/base/process';
import { onExit } from './exit';
import { isWindows, root } from './machine';

export type Command = [program: string, ...args: string[]];

// Windows runs batch files, such as npm and code, only through its shell, and cross-spawn quotes for that.
const start = ([program, ...args]: Command, options: SpawnOptions) => spawn(program, args, { cwd: root, ...options });

/** Runs a program to its end, and throws if it fails. A quiet one shows its output only in that error. */
export async function run(command: Command, { env = process.env, quiet = false } = {}): Promise<void> {
  const child = start(command, { env, stdio: quiet ? ['ignore', 'pipe', 'pipe'] : 'inherit' });
  const output = collectOutput(child);
  const [status, signal] = await once(child, 'close');
  if (status !== 0) throw new Error(`${output()}"${command.join(' ')}" failed (${signal ?? `status ${status}`}).`);
}

export const runScript = (name: string, ...args: string[]) => run(['npm', 'run', '--silent', name, '--', ...args]);
export const runScriptQuietly = (name: string, ...args: string[]) =>
  run(['npm', 'run', '--silent', name, '--', ...args], { quiet: true });
export const VITEST: Command = [process.execPath, 'node_modules/vitest/vitest.mjs', 'run'];
export const runVitest = (...args: string[]) => run([...VITEST, ...args]);

function collectOutput(child: ChildProcess): () => string {
  let tail = '';
  for (const stream of [child.stdout, child.stderr])
    stream?.on('data', (data) => (tail = (tail + data).slice(-20_000)));
  return () => tail;
}

export interface Service {
  /** Resolves with the first group of `pattern` once the program prints it. */
  printed(pattern: RegExp): Promise<string>;
  pid: number | undefined;
  output(): string;
  ended: Promise<unknown[]>;
  stop(): Promise<void>;
}

const START_TIMEOUT_MS = 120_000;

/** Starts a long-running program. It and its children end with `stop`, or with this process. */
export function startService(command: Command, env: NodeJS.ProcessEnv, cwd = root): Service {
  const child = start(command, { env, cwd, detached: !isWindows, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = collectOutput(child);
  const ended = once(child, 'exit');
  const kill = onExit(() => killTree(child));

  return {
    pid: child.pid,
    output,
    ended,
    printed: (pattern) =>
      new Promise((resolve, reject) => {
        const fail = () => reject(new Error(`${output()}\n"${command.join(' ')}" did not start.`));
        const check = () => {
          const found = pattern.exec(output())?.[1];
          if (found) resolve(found);
        };
        for (const stream of [child.stdout, child.stderr]) stream?.on('data', check);
        check();
        ended.then(fail, reject);
        setTimeout(fail, START_TIMEOUT_MS).unref();
      }),
    async stop() {
      kill();
      await ended;
    },
  };
}

function killTree({ pid, exitCode }: ChildProcess): void {
  if (pid === undefined) return;
  if (isWindows) {
    if (exitCode === null) killWindowsTree(pid);
    return;
  }
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // The whole group has already ended.
  }
}
