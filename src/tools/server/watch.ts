import { statSync } from 'node:fs';
import path from 'node:path';
import { ToolError, invalidArgs } from '../../base/errors';
import { isInside } from '../../base/files';
import type { ToolContext } from '../definition';

/** Starts following a log file of the workspace. */
export async function watchFile(given: string | undefined, { services, paths }: ToolContext) {
  if (!given) throw invalidArgs('watch needs a path', 'Give the log file, such as log/development.log.');
  const file = paths.absolute(given);
  const check = () => {
    const real = paths.readable(file);
    if (path.basename(real).startsWith('.'))
      throw new ToolError('E_DENIED', `${given} is a hidden file, which may hold secrets`, 'Give a log file.');
    const stats = statSync(real, { throwIfNoEntry: false });
    if (stats && !stats.isFile()) throw new ToolError('E_FILE', `${given} is not a plain file`, 'Give a log file.');
    return stats;
  };
  const mayOpen = () => {
    try {
      return Boolean(check());
    } catch {
      return false;
    }
  };
  const exists = Boolean(check());
  const [root] = paths.roots;
  const name = root && isInside(root, file) ? path.relative(root, file).replaceAll(path.sep, '/') : file;
  await services.outputs.watch(file, name, mayOpen);
  return { path: name, exists };
}

export function renderWatch({ path: name, exists }: Awaited<ReturnType<typeof watchFile>>): string {
  return exists
    ? `Watching ${name}. Actions now report its errors, and server log has its last lines.`
    : `Watching ${name}, which does not exist yet. It is read once it appears.`;
}
