import { randomUUID } from 'node:crypto';
import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { sleep } from './async';
import { ToolError, ignore, messageOf } from './errors';

export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** The folder with its links resolved, or as given if it does not exist. */
export function realFolder(folder: string): string {
  try {
    return realpathSync.native(folder);
  } catch {
    return folder;
  }
}

/** Whether files can be made in a folder, once it has been created. */
export function canWriteIn(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return statSync(folder).isDirectory();
  } catch (error) {
    const parent = path.dirname(folder);
    return (error as NodeJS.ErrnoException).code === 'ENOENT' && parent !== folder && canWriteIn(parent);
  }
}

/** Windows refuses to replace a file that a scanner or an indexer has open for a moment. */
async function renameWhenFree(from: string, to: string, waits = [20, 100, 400]): Promise<void> {
  try {
    await fs.rename(from, to);
  } catch (error) {
    const [wait, ...later] = waits;
    if (!wait || !/^(EPERM|EBUSY)$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    await sleep(wait);
    await renameWhenFree(from, to, later);
  }
}

/** Writes the file atomically, creating its folders. */
export async function writeFileAtomic(
  file: string,
  content: Parameters<typeof fs.writeFile>[1],
  mode?: number,
): Promise<void> {
  const temporary = path.join(path.dirname(file), `.${randomUUID()}.tmp`);
  try {
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.writeFile(temporary, content, { mode, flag: 'wx' });
    await renameWhenFree(temporary, file);
  } catch (error) {
    await fs.rm(temporary, { force: true }).catch(ignore);
    throw new ToolError(
      'E_FILE',
      `Could not write ${file}: ${messageOf(error)}`,
      'Choose another path. For the state folder, set WEB_DEBUG_HOME.',
    );
  }
}
