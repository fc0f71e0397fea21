import { ensureBrowser } from './setup/browser';
import { ensureXvfb } from './setup/display';
import { ensureFrameworks } from './setup/frameworks';
import { runVitest } from './setup/processes';
import { ensurePowerShell } from './setup/powershell';
import { ensurePython } from './setup/python';

/** Runs the soak, corpus, scale and real-framework tests. Downloads happen here, outside the tests' time limits. */
export async function main(vitestArgs: string[]): Promise<void> {
  await ensureBrowser();
  await ensureFrameworks();
  await ensurePython();
  await ensurePowerShell();
  if (process.platform === 'linux') await ensureXvfb();
  await runVitest('--project', 'slow', ...vitestArgs);
}
