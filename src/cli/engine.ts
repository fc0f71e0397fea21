import { setFlagsFromString } from 'node:v8';
import { createLogger } from '../base/log';
import type { EarlyLaunch } from '../browser/early-launch';
import type { Config } from '../runtime/options';
import { Runtime } from '../runtime/runtime';

/** Runs a task with the engine until it ends or the process is asked to, then closes the browser. */
export async function withRuntime(
  config: Config,
  task: (runtime: Runtime) => Promise<unknown>,
  earlyLaunch?: EarlyLaunch,
): Promise<void> {
  // Left alone, V8 lets the heap reach four times what is live before it collects.
  setFlagsFromString('--heap-growing-percent=50');
  const runtime = new Runtime(config, createLogger(config.logLevel, console.error), { earlyLaunch });
  const signalled = new Promise((resolve) =>
    ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach((name) => process.once(name, resolve)),
  );
  // One caller's stray failure must not end the server for the others.
  process.on('unhandledRejection', (error) =>
    runtime.log.error(error instanceof Error ? String(error.stack) : String(error)),
  );
  try {
    await Promise.race([task(runtime), signalled]);
  } finally {
    await runtime.dispose();
  }
}
