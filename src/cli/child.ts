// Starts the command of `web-debug run`, so that it behaves as if the shell had started it.
import { spawnSync, type ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { isatty } from 'node:tty';
import spawn from 'cross-spawn';
import { isForeground, killWindowsTree } from '../base/process';

export interface Child {
  process: ChildProcess;
  stdout: Readable;
  stderr: Readable;
  /** Passes on a signal that this process received. */
  forward(signal: NodeJS.Signals): void;
}

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

const hasKeyboard = () => (process.platform === 'win32' ? isatty(0) : isForeground(process.pid));

/** The arguments with which the system's `script` runs a shell command. BusyBox's would lose the exit status. */
function scriptArguments(command: string): string[] | undefined {
  if (process.platform === 'darwin') return ['-q', '/dev/null', '/bin/sh', '-c', command];
  const version = process.platform === 'linux' && spawnSync('script', ['--version'], { timeout: 5000 }).stdout;
  return String(version).includes('util-linux') ? ['-qefc', command, '/dev/null'] : undefined;
}

/** Node cannot open a pseudo-terminal without a native module. `script` can, and relays keys and the window's size. */
function startInTerminal(words: string[]): Child | undefined {
  const { SHELL } = process.env;
  // Descriptor 3 reports the command's process id. Descriptor 4 is its standard error, if the user redirected that.
  const args = scriptArguments(
    `echo $$ >&3; ${SHELL === undefined ? 'unset SHELL' : `SHELL=${quoted(SHELL)}`}; ` +
      `exec ${words.map(quoted).join(' ')} ${isatty(2) ? '' : '2>&4'} 3>&- 4>&-`,
  );
  if (!args) return undefined;
  const child = spawn('script', args, {
    stdio: ['inherit', 'pipe', 'inherit', 'pipe', 'pipe'],
    env: { ...process.env, SHELL: '/bin/sh' },
  });
  const [, stdout, , report, stderr] = child.stdio as unknown as [null, Readable, null, Readable, Readable];
  const started = new Promise<number>((resolve) => report.once('data', (text) => resolve(Number(String(text)))));
  // Not through `script`, which kills its command two seconds after a signal.
  const forward = (signal: NodeJS.Signals) =>
    void started.then((pid) => pid > 0 && child.exitCode === null && process.kill(pid, signal)).catch(() => false);
  return { process: child, stdout, stderr, forward };
}

function startWithPipes([command = '', ...args]: string[]): Child {
  const colours = isatty(1) && !process.env.NO_COLOR && { FORCE_COLOR: '1', CLICOLOR_FORCE: '1' };
  // Python holds back what it prints to a pipe, which would then arrive long after its request.
  const env = { PYTHONUNBUFFERED: '1', ...colours, ...process.env };
  const child = spawn(command, args, { stdio: ['inherit', 'pipe', 'pipe'], env });
  const forward = (signal: NodeJS.Signals) => {
    // The terminal sends these to the command as well, and many servers take a second Ctrl+C for "quit by force".
    if (['SIGINT', 'SIGQUIT', 'SIGBREAK'].includes(signal) && hasKeyboard()) return;
    if (process.platform !== 'win32') child.kill(signal);
    // A batch file such as npm runs in cmd.exe, and ending only that would leave the server on its port.
    else if (child.pid && child.exitCode === null) killWindowsTree(child.pid);
  };
  return { process: child, stdout: child.stdout as Readable, stderr: child.stderr as Readable, forward };
}

export function startChild(words: string[]): Child {
  return (isatty(0) && isatty(1) && hasKeyboard() && startInTerminal(words)) || startWithPipes(words);
}
