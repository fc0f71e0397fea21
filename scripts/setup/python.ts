import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { ensureCached } from './cache';
import { isWindows, which } from './machine';
import { run } from './processes';

const VERSION = '3.12';

/** Finds Python 3, or installs it from conda-forge. */
export async function ensurePython(): Promise<string> {
  const installed = which('python3', 'python');
  // Windows and macOS have a stub of that name, which only offers to install it.
  if (installed && String(spawnSync(installed, ['--version']).stdout).startsWith('Python 3')) return installed;
  const folder = await ensureCached(`python-${VERSION}`, async (empty) => {
    const conda = which('micromamba', 'mamba', 'conda');
    if (!conda) throw new Error('The tests need Python 3. Put it, micromamba or conda on PATH.');
    console.log(`Installing Python ${VERSION} in ${empty}…`);
    const source = ['--override-channels', '-c', 'conda-forge', `python=${VERSION}`];
    await run([conda, 'create', '-y', '-p', path.join(empty, 'env'), ...source], { quiet: true });
  });
  return path.join(folder, 'env', isWindows ? 'python.exe' : 'bin/python');
}
