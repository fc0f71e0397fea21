import { spawnSync } from 'node:child_process';
import { main as buildPackage } from './package';
import { ensureBrowser } from './setup/browser';
import { ensureOldestHost } from './setup/code-server';
import { ensureCopilotHost } from './setup/copilot-host';
import { isRoot } from './setup/machine';
import { run, type Command } from './setup/processes';

/** Copilot calls out whatever its settings say, so it runs in a network namespace that has only loopback. */
const onLoopback = (...command: string[]): Command => [
  'unshare',
  isRoot ? '-n' : '-rn',
  ...['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command],
];

export async function main(args: string[]): Promise<void> {
  const [program, ...probe] = onLoopback('true');
  if (spawnSync(program, probe).status !== 0) {
    console.log('Skipped: no loopback-only network namespace can be made here. It takes Linux, unshare and ip.');
    return;
  }
  await ensureBrowser();
  await ensureCopilotHost();
  await ensureOldestHost();
  const vitestArgs = args.filter((arg) => arg !== '--no-package');
  if (vitestArgs.length === args.length) await buildPackage();
  const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/copilot/vitest.config.mts'];
  await run(onLoopback(process.execPath, ...vitest, ...vitestArgs));
}
