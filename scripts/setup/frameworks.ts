import { createHash } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ensureCached } from './cache';
import { isWindows, root, which } from './machine';
import { run } from './processes';

const PINS = path.join(root, 'test/frameworks');
const NODE_VERSION = '22.22.3';

export interface Frameworks {
  /** A Node.js executable that every framework supports. */
  node: string;
  /** Holds package.json, the lock file and node_modules. */
  folder: string;
}

/** The range that Angular and Nuxt ask for: ^22.22.3 || ^24.15.0 || >=26. */
function isSupported(version: string): boolean {
  const major = parseInt(version);
  const atLeast = (minimum: string) => version.localeCompare(minimum, 'en', { numeric: true }) >= 0;
  return (major === 22 && atLeast(NODE_VERSION)) || (major === 24 && atLeast('24.15.0')) || major >= 26;
}

async function ensureNode(): Promise<string> {
  if (isSupported(process.versions.node)) return process.execPath;
  const folder = await ensureCached(`node-${NODE_VERSION}`, async (empty) => {
    const conda = which('micromamba', 'mamba', 'conda');
    if (!conda) {
      throw new Error(
        `The frameworks do not support Node.js ${process.versions.node}. ` +
          `Use ${NODE_VERSION} or a later 22, or put micromamba or conda on PATH.`,
      );
    }
    console.log(`Installing Node.js ${NODE_VERSION} in ${empty}…`);
    const source = ['--override-channels', '-c', 'conda-forge', `nodejs=${NODE_VERSION}`];
    await run([conda, 'create', '-y', '-p', path.join(empty, 'env'), ...source], { quiet: true });
  });
  return path.join(folder, 'env', isWindows ? 'node.exe' : 'bin/node');
}

/** A PATH on which `node` is this executable. */
export const pathWith = (node: string) => [path.dirname(node), process.env.PATH].join(path.delimiter);

/** Finds or installs the packages that test/frameworks pins, and a Node.js to run them. */
export async function ensureFrameworks(): Promise<Frameworks> {
  const node = await ensureNode();
  const lock = readFileSync(path.join(PINS, 'package-lock.json'));
  const hash = createHash('sha256').update(lock).digest('hex').slice(0, 12);
  const folder = await ensureCached(`frameworks-${hash}`, async (empty) => {
    console.log(`Installing the frameworks in ${empty}…`);
    for (const file of ['package.json', 'package-lock.json', '.npmrc'])
      copyFileSync(path.join(PINS, file), path.join(empty, file));
    // npm leaves out native packages that do not support the Node.js it runs on.
    const env = { ...process.env, PATH: pathWith(node) };
    const flags = ['--ignore-scripts', '--no-audit', '--prefer-offline', '--loglevel=error'];
    await run(['npm', 'ci', '--prefix', empty, ...flags], { env, quiet: true });
  });
  return { node, folder };
}
