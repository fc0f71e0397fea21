import { rmSync } from 'node:fs';
import path from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { writeNotices } from './notices';
import { root, vsixFile } from './setup/machine';
import { runScript } from './setup/processes';

/** Builds dist from nothing, so that no file of an earlier build is shipped. */
export async function buildClean(): Promise<void> {
  rmSync(path.join(root, 'dist'), { recursive: true, force: true });
  await runScript('build');
  writeNotices();
}

/** `files` in package.json lists the contents, for npm and vsce alike; vsce refuses a .vscodeignore beside it. */
export function writeVsix(): Promise<void> {
  return createVSIX({
    cwd: root,
    packagePath: vsixFile,
    dependencies: false,
    allowMissingRepository: true,
    allowUnusedFilesPattern: true,
    rewriteRelativeLinks: false,
  });
}

export async function main(): Promise<void> {
  await buildClean();
  await writeVsix();
}
