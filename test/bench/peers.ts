import fs from 'node:fs';
import path from 'node:path';
import { ensureCached } from '../../scripts/setup/cache';
import { isRoot, which } from '../../scripts/setup/machine';
import { run } from '../../scripts/setup/processes';

export const PEER_VERSIONS = {
  'chrome-devtools-mcp': '1.13.0',
  '@playwright/mcp': '0.0.86',
  'agent-browser': '0.41.2',
};

const nodeIn = (folder) => path.join(folder, 'node/bin');
const envFor = (folder) => ({ PATH: `${nodeIn(folder)}${path.delimiter}${process.env.PATH}` });

async function install(folder) {
  const nodeFolder = nodeIn(folder);
  const conda = which('micromamba', 'mamba', 'conda');
  if (!conda)
    throw new Error(
      'The peers need Node.js 22 from conda-forge. Put micromamba or conda on PATH, or run: npm run bench -- web-debug',
    );
  console.error(`Installing the peers in ${folder}…`);
  await run(
    [conda, 'create', '-y', '-p', path.dirname(nodeFolder), '--override-channels', '-c', 'conda-forge', 'nodejs=22'],
    { quiet: true },
  );
  const packages = Object.entries(PEER_VERSIONS).map(([name, version]) => `${name}@${version}`);
  await run([path.join(nodeFolder, 'npm'), 'install', '--prefix', folder, ...packages], {
    env: { ...process.env, ...envFor(folder) },
    quiet: true,
  });
}

/** Installs the peers, and the Node.js 22 that they want, in the cache folder. */
export async function ensurePeers() {
  const folder = await ensureCached(`peers-${Object.values(PEER_VERSIONS).join('-')}`, install);
  const bin = (name) => path.join(folder, 'node_modules/.bin', name);
  return { node: path.join(nodeIn(folder), 'node'), bin, env: envFor(folder) };
}

/** Every contestant starts the same browser through this script, which keeps it on loopback. */
export function writeChromeWrapper(folder, chrome) {
  const file = path.join(folder, 'chrome');
  const flags = [
    '--host-resolver-rules="MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    ...(isRoot ? ['--no-sandbox'] : []),
  ];
  fs.writeFileSync(file, `#!/bin/sh\nunset WEB_DEBUG_BENCH\nexec "${chrome}" ${flags.join(' ')} "$@"\n`, {
    mode: 0o755,
  });
  return file;
}

/** The resident memory, in MB, of the processes that carry this mark in their environment. The browser's do not. Linux only. */
export function memoryOf(mark) {
  const read = (pid, name) => {
    try {
      return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
    } catch {
      return '';
    }
  };
  const pids = fs.existsSync('/proc') ? fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : [];
  const own = pids.filter((pid) => read(pid, 'environ').split('\0').includes(`WEB_DEBUG_BENCH=${mark}`));
  return (
    own.reduce((sum, pid) => sum + Number(/VmRSS:\s+(\d+)/.exec(read(pid, 'status'))?.[1] ?? 0), 0) / 1024 || undefined
  );
}
