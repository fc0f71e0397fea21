// Runs a task of this folder. Plain JavaScript, because a fresh clone has no packages yet.
import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

function checkNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    throw new Error(`Node.js ${process.versions.node} is too old. Install 20.19 or later.`);
  }
}

/** Compares the lock file with npm's own record of what it last installed. */
function packagesAreCurrent() {
  const listed = (file) => JSON.parse(readFileSync(path.join(root, file), 'utf8')).packages;
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(path.join(root, record))) return false;
  const installed = listed(record);
  return Object.entries(listed('package-lock.json')).every(([folder, { version, optional }]) =>
    installed[folder] ? installed[folder].version === version : optional || folder === '',
  );
}

function ensurePackages() {
  // A linked folder belongs to another checkout, and `npm ci` would empty it.
  const linked = lstatSync(path.join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink();
  if (linked || packagesAreCurrent()) return;

  console.log('Installing packages…');
  const command = 'npm ci --include=dev --ignore-scripts --no-audit --loglevel=error';
  if (spawnSync(command, { cwd: root, shell: true, stdio: 'inherit' }).status !== 0) {
    throw new Error('The packages could not be installed. Check the connection to your npm registry, then try again.');
  }
}

try {
  const [task, ...args] = process.argv.slice(2);
  checkNode();
  ensurePackages();
  const require = createRequire(import.meta.url);
  require('tsx/cjs');
  await require(`./${task}.ts`).main(args);
} catch (error) {
  console.error(`\n${error.message}`);
  process.exit(1);
}
