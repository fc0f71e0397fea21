import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { ToolError, ignore, messageOf } from './errors';

export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
}

/** Writes the file whole or not at all, making its folders. */
export async function writeFileAtomic(
  file: string,
  content: Parameters<typeof fs.writeFile>[1],
  mode?: number,
): Promise<void> {
  const temporary = path.join(path.dirname(file), `.${randomUUID()}.tmp`);
  try {
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.writeFile(temporary, content, { mode, flag: 'wx' });
    await fs.rename(temporary, file);
  } catch (error) {
    await fs.rm(temporary, { force: true }).catch(ignore);
    throw new ToolError('E_FILE', `Could not write ${file}: ${messageOf(error)}`, 'Choose another path.');
  }
}
