import { createRequire } from 'node:module';
import path from 'node:path';
import { ensureBrowser } from './setup/browser';
import { root } from './setup/machine';
import { run } from './setup/processes';

/** Builds a checkout, this one by default, and records what later versions must keep. */
export async function main([folder = root]: string[]): Promise<void> {
  const checkout = path.resolve(folder);
  await ensureBrowser();
  await run(['npm', '--prefix', checkout, 'run', '--silent', 'build']);
  // Loaded this way because tests are not type-checked.
  const { record } = createRequire(__filename)('../test/support/release/record.ts') as {
    record(checkout: string, releases: string): Promise<void>;
  };
  await record(checkout, path.join(root, 'test/fixtures/releases'));
}
