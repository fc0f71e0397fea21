import { createRequire } from 'node:module';
import { ensureBrowser } from './setup/browser';
import { runScript } from './setup/processes';

/** Compares us with the peers, or runs only the contestants that are named. */
export async function main(names: string[]): Promise<void> {
  const chrome = await ensureBrowser();
  await runScript('build');
  // Loaded this way because tests are not type-checked.
  const { compare } = createRequire(__filename)('../test/bench/run.ts') as {
    compare(names: string[], chrome: string): Promise<void>;
  };
  await compare(names, chrome);
}
