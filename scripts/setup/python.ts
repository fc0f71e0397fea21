import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { ensureCondaPackage } from './conda';
import { isWindows, which } from './machine';

const VERSION = '3.12';

/** Finds Python 3, or installs it from conda-forge. */
export async function ensurePython(): Promise<string> {
  const installed = which('python3', 'python');
  // Windows and macOS have a stub of that name, which only offers to install it.
  if (installed && String(spawnSync(installed, ['--version']).stdout).startsWith('Python 3')) return installed;
  return path.join(await ensureCondaPackage('python', VERSION, 'Python 3'), isWindows ? 'python.exe' : 'bin/python');
}
