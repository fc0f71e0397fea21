import path from 'node:path';
import { ensureProgram } from './setup/apt';
import { ensureCached } from './setup/cache';
import { which } from './setup/machine';
import { run, runVitest } from './setup/processes';

const NODE_VERSION = '22';

async function ensureWindowsNode(): Promise<string> {
  const folder = await ensureCached(`windows-node-${NODE_VERSION}`, async (empty) => {
    const conda = which('micromamba');
    if (!conda) throw new Error("Windows' Node.js is installed from conda-forge. Put micromamba on PATH.");
    console.log(`Installing Node.js ${NODE_VERSION} for Windows in ${empty}…`);
    const source = ['--platform', 'win-64', '--override-channels', '-c', 'conda-forge', `nodejs=${NODE_VERSION}`];
    await run([conda, 'create', '-y', '-p', path.join(empty, 'env'), ...source], { quiet: true });
  });
  return path.join(folder, 'env', 'node.exe');
}

/** Wine's own drive and registry. */
function ensurePrefix(): Promise<string> {
  return ensureCached('wine-prefix', async (WINEPREFIX) => {
    console.log(`Preparing Wine in ${WINEPREFIX}…`);
    const options = { env: { ...process.env, WINEPREFIX }, quiet: true };
    await run(['wine', 'winecfg', '-v', 'win10'], options);
    await run(['wineserver', '--wait'], options);
  });
}

/** Runs the command line on Windows' Node.js under Wine. */
export async function main(vitestArgs: string[]): Promise<void> {
  await ensureProgram('wine', 'wine', 'wine64');
  // The overrides keep Wine from offering to download .NET and a browser engine, and from adding menu entries.
  Object.assign(process.env, {
    DISPLAY: '',
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  });
  process.env.WINDOWS_NODE = await ensureWindowsNode();
  process.env.WINEPREFIX = await ensurePrefix();
  await runVitest('--config', 'test/wine/vitest.config.mts', ...vitestArgs);
}
