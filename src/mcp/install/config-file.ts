import fs from 'node:fs/promises';
import path from 'node:path';
import { ToolError, messageOf } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import { entryIn, withEntry, type Table } from './config-text';

// Claude Code keeps its history in the same file.
const MAX_MEGABYTES = 64;

async function readText(file: string): Promise<string | undefined> {
  const stats = await fs.stat(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error;
  });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error('it is not a file');
  if (stats.size > MAX_MEGABYTES * 2 ** 20) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
  return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(await fs.readFile(file));
}

/** Grows the file before it changes any of it, so that a full disk leaves it as it was. */
async function overwrite(file: string, text: string): Promise<void> {
  const [handle, bytes] = [await fs.open(file, 'r+'), Buffer.from(text)];
  try {
    const { size } = await handle.stat();
    await fs.appendFile(file, Buffer.alloc(Math.max(0, bytes.length - size), ' ')).catch(async (error: unknown) => {
      await handle.truncate(size);
      throw error;
    });
    await handle.writeFile(bytes);
    await handle.truncate(bytes.length);
  } finally {
    await handle.close();
  }
}

/** Writes through a symbolic link, and keeps the file's permissions. A new file is private, since it may come to hold keys. */
async function writeText(file: string, text: string, isNew: boolean): Promise<void> {
  if (isNew) {
    await fs.mkdir(path.dirname(file), { recursive: true });
    return fs.writeFile(file, text, { mode: 0o600 });
  }
  const target = await fs.realpath(file);
  const { mode, nlink, uid } = await fs.stat(target);
  if (!(mode & 0o222)) throw new Error('it is read-only');
  // Replacing the file would split a hard link, or change its owner.
  if (nlink > 1 || uid !== (process.getuid?.() ?? uid)) return overwrite(target, text);
  await writeFileAtomic(target, text, mode);
  await fs.chmod(target, mode);
}

function failure(verb: string, file: string, error: unknown): ToolError {
  const cause = error instanceof ToolError ? error.problem : messageOf(error).replace(/:?\s*\n[^]*\n/, ': ');
  return new ToolError(
    'E_FILE',
    `Could not ${verb} ${file}: ${cause}`,
    'Correct that, and install again. The file is unchanged.',
  );
}

export async function readEntry(file: string): Promise<Table | undefined> {
  try {
    return entryIn(file, (await readText(file)) ?? '');
  } catch (error) {
    throw failure('read', file, error);
  }
}

/** Adds or replaces our entry. Says whether the file changed. */
export async function updateEntry(file: string, update: (before: Table | undefined) => Table): Promise<boolean> {
  try {
    const text = await readText(file);
    const written = withEntry(file, text ?? '', update(entryIn(file, text ?? '')));
    if (written === text) return false;
    // A running client rewrites its file often, and editing a large one takes a while.
    if ((await readText(file)) !== text) throw new Error('another program is writing to it');
    await writeText(file, written, text === undefined);
    return true;
  } catch (error) {
    throw failure('edit', file, error);
  }
}
