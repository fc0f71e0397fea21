import { isRoot, which } from './machine';
import { run } from './processes';

export async function aptInstall(...packages: string[]): Promise<void> {
  console.log(`Installing ${packages.join(', ')} with apt…`);
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }, quiet: true };
  // One unreachable source fails the update, though the others may have all that we need.
  await run(['apt-get', 'update'], options).catch((error: Error) => console.warn(error.message));
  await run(
    ['apt-get', 'install', '-y', '--no-install-recommends', '-o', 'DPkg::Lock::Timeout=300', ...packages],
    options,
  );
}

/** The path of a program, which root gets from these Debian packages if it is missing. */
export async function ensureProgram(name: string, ...packages: string[]): Promise<string> {
  if (!which(name) && isRoot && which('apt-get')) await aptInstall(...packages);
  const program = which(name);
  if (program) return program;
  throw new Error(`${name} was not found. On Debian or Ubuntu: sudo apt-get install ${packages.join(' ')}`);
}
