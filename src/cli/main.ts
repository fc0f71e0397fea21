import { Command } from 'commander';
import { messageOf } from '../base/errors';
import { createLogger } from '../base/log';
import { PRODUCT_NAME, productVersion } from '../base/product';
import { serveStdio } from '../mcp/stdio';
import { Runtime } from '../runtime/runtime';
import { addEngineFlags, configFromFlags } from './flags';

async function stdio(flags: Record<string, unknown>): Promise<void> {
  const config = configFromFlags(flags);
  const runtime = new Runtime(config, createLogger(config.logLevel, console.error));
  const signalled = new Promise((resolve) =>
    ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach((name) => process.once(name, resolve)),
  );
  await Promise.race([serveStdio(runtime, { followRoots: flags.root === undefined }), signalled]);
  await runtime.dispose();
  process.exit(0);
}

const program = new Command(PRODUCT_NAME)
  .description('Gives any MCP agent tools to debug a web app in real Chrome.')
  .version(productVersion())
  .showHelpAfterError(`Run ${PRODUCT_NAME} --help for the commands and flags.`);
addEngineFlags(
  program.command('stdio', { isDefault: true }).description('Serve MCP on standard input and output.'),
).action(stdio);

program.parseAsync().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
