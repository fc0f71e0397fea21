import { main as buildPackage } from './package';
import { ensureBrowser } from './setup/browser';
import { ensureEditor } from './setup/editor';
import { VITEST, run } from './setup/processes';

/** Downloads happen here, outside the tests' time limits. */
export async function runEditorTests(vitestArgs: string[]): Promise<void> {
  await ensureBrowser();
  await ensureEditor();
  await run([...VITEST, '--config', 'test/editor/harness/vitest.config.mts', ...vitestArgs]);
}

export async function main(args: string[]): Promise<void> {
  const vitestArgs = args.filter((arg) => arg !== '--no-package');
  if (vitestArgs.length === args.length) await buildPackage();
  await runEditorTests(vitestArgs);
}
