import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { ignore } from '../../base/errors';
import { isForeground } from '../../base/process';
import { PRODUCT_NAME, stateFolder } from '../../base/product';
import { registerUiPort } from '../../base/ui-ports';
import { hasDisplay } from '../../browser/find';
import type { Invocation } from '../flags';
import { obviousEngine, runningEngines, type Engine } from './engines';
import { UiServer } from './server';

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

/** If this fails, the user has the printed link. */
function openInBrowser(url: string): void {
  const { BROWSER } = process.env;
  if (!BROWSER && !hasDisplay()) return;
  const [program = '', ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? ['xdg-open']);
  spawn(program, [...args, url], { detached: true, stdio: 'ignore' })
    .on('error', ignore)
    .unref();
}

function summary(engines: Engine[], folder: string): string {
  const describe = ({ info }: Engine) => `${info.name} (process ${info.pid})${info.folder ? ` in ${info.folder}` : ''}`;
  const obvious = obviousEngine(engines, folder);
  if (obvious) return `Showing ${describe(obvious)}.`;
  if (engines.length) return `Choose one of these in the page:\n  ${engines.map(describe).join('\n  ')}`;
  return `Web Debug is not running yet. Start your agent, or run "${PRODUCT_NAME} serve". The page connects when it starts.`;
}

export async function ui({ port, config }: Invocation, { open }: { open: boolean }): Promise<void> {
  const [home, folder] = [stateFolder(), config.roots[0] ?? process.cwd()];
  const server = new UiServer(home, folder);
  const record = await registerUiPort(home, await server.listen(port));
  const printLink = () => console.log(`The panels are at ${server.newLink()}`);
  console.log(summary(await runningEngines(home), folder));
  printLink();
  console.log('The link works once. Press Enter for another, or Ctrl+C to stop.');
  if (open) openInBrowser(server.newLink());
  // A background job that reads its terminal is stopped.
  const mayRead = !process.stdin.isTTY || process.platform === 'win32' || isForeground(process.pid);
  // Not as a terminal, so that Ctrl+C stays a signal.
  if (mayRead) createInterface({ input: process.stdin, terminal: false }).on('line', printLink);
  await new Promise((resolve) => ['SIGINT', 'SIGTERM', 'SIGHUP'].forEach((name) => process.once(name, resolve)));
  server.dispose();
  record.dispose();
}
