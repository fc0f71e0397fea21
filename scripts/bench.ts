import { createRequire } from 'node:module';
import { ensureBrowser } from './setup/browser';
import { runScript } from './setup/processes';

/** Compares us with the peers, or runs only the contestants that are named. `diagnosis` first picks that table. */
export async function main(args: string[]): Promise<void> {
  const [file, names] = args[0] === 'diagnosis' ? ['diagnosis/run', args.slice(1)] : ['run', args];
  const chrome = await ensureBrowser();
  await runScript('build');
  // Loaded this way because tests are not type-checked.
  const { compare } = createRequire(__filename)(`../test/bench/${file}.ts`) as {
    compare(names: string[], chrome: string): Promise<void>;
  };
  await compare(names, chrome);
}
