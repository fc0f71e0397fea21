import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';

/** Whether a process with this id exists. The id may have been reused. */
export function isAlive(pid: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Whether a process is in its terminal's foreground process group, which gets the keyboard's input. Not for Windows. */
export function isForeground(pid: number): boolean {
  try {
    if (process.platform !== 'linux')
      return execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { timeout: 2000 }).includes('+');
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1) ?? '';
    const [, , group, , , foreground] = fields.split(' ');
    return group === foreground;
  } catch {
    return false;
  }
}

/** One of Windows' own programs. By full path, because Windows looks for a bare name in the working folder first. */
export const windowsProgram = (file: string) =>
  path.win32.join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', file);

/** Ends a process and its descendants on Windows, which has neither signals nor process groups. */
export function killWindowsTree(pid: number): void {
  spawnSync(windowsProgram('taskkill.exe'), ['/pid', String(pid), '/t', '/f'], { windowsHide: true, timeout: 10_000 });
}
