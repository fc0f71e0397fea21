import { main as buildPackage } from './package';
import { ensureBrowser } from './setup/browser';
import { ensureCodeServer } from './setup/code-server';
import { ensureDesktop } from './setup/desktop';
import { editorKind } from './setup/machine';
import { runVitest } from './setup/processes';

/** Downloads happen here, outside the tests' time limits. */
export async function runEditorTests(vitestArgs: string[] = []): Promise<void> {
  await ensureBrowser();
  await (editorKind() === 'desktop' ? ensureDesktop() : ensureCodeServer());
  await runVitest('--config', 'test/editor/harness/vitest.config.mts', ...vitestArgs);
}

export async function main(args: string[]): Promise<void> {
  const vitestArgs = args.filter((arg) => arg !== '--no-package');
  if (vitestArgs.length === args.length) await buildPackage();
  await runEditorTests(vitestArgs);
}
