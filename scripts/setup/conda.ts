import path from 'node:path';
import { ensureCached } from './cache';
import { which } from './machine';
import { run } from './processes';

/** Installs a package from conda-forge into the cache, and returns its environment's folder. `title` is for people. */
export async function ensureCondaPackage(name: string, version: string, title: string): Promise<string> {
  const folder = await ensureCached(`${name}-${version}`, async (empty) => {
    const conda = which('micromamba', 'mamba', 'conda');
    if (!conda) throw new Error(`The tests need ${title}. Put it, micromamba or conda on PATH.`);
    console.log(`Installing ${title} in ${empty}…`);
    const source = ['--override-channels', '-c', 'conda-forge', `${name}=${version}`];
    await run([conda, 'create', '-y', '-p', path.join(empty, 'env'), ...source], { quiet: true });
  });
  return path.join(folder, 'env');
}
