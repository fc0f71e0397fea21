import fs from 'node:fs/promises';
import path from 'node:path';

/** The JSON files in a folder that have this version. Other versions and corrupt files are skipped. */
export async function readRecords<T extends { version: number }>(
  folder: string,
  version: T['version'],
): Promise<(T & { file: string })[]> {
  const names = (await fs.readdir(folder).catch(() => [])).filter((name) => name.endsWith('.json'));
  const read = async (file: string) => {
    const record = JSON.parse(await fs.readFile(file, 'utf8')) as T;
    return record.version === version ? [{ ...record, file }] : [];
  };
  return (await Promise.all(names.map((name) => read(path.join(folder, name)).catch(() => [])))).flat();
}
