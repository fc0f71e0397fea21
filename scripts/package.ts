import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createVSIX } from '@vscode/vsce';
import manifest from '../package.json';
import { forUsers, selfContainedPage } from './marketplace-page';
import { writeNotices } from './notices';
import { withLock } from './setup/lock';
import { root, vsixFile } from './setup/machine';
import { runScript } from './setup/processes';

const PAGE_FILE = '.cache/marketplace.md';

/** Builds dist from nothing, so that no file of an earlier build is shipped. */
export async function buildClean(): Promise<void> {
  rmSync(path.join(root, 'dist'), { recursive: true, force: true });
  await runScript('build');
  writeNotices();
}

/** Replaces the .vsix in one step, since another `npm start` may be installing it. */
export async function writeVsix(): Promise<void> {
  const draft = path.join(root, '.cache', path.basename(vsixFile));
  // With a repository, vsce points the pictures and links there.
  const hasRepository = 'repository' in manifest;
  const page = hasRepository ? forUsers(readFileSync(path.join(root, 'README.md'), 'utf8')) : selfContainedPage(root);
  writeFileSync(path.join(root, PAGE_FILE), page);
  await createVSIX({
    cwd: root,
    packagePath: draft,
    dependencies: false,
    allowMissingRepository: true,
    readmePath: PAGE_FILE,
    rewriteRelativeLinks: hasRepository,
  });
  renameSync(draft, vsixFile);
  console.log(`Moved to ${vsixFile}`);
}

export function main(): Promise<void> {
  return withLock(path.join(root, '.cache/package'), async () => {
    await buildClean();
    await writeVsix();
  });
}
