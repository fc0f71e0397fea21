import fs from 'node:fs/promises';
import path from 'node:path';
import { ignore } from '../base/errors';
import { SourceText } from './source-text';
import type { Workspace } from './workspace';

/** `edited`: the source that was built is known, and differs. `unknown`: only the files' times tell. */
export type Staleness = 'edited' | 'unknown';

// A checkout or a copy writes sources and their output at about the same time.
const SAME_TIME_MS = 1000;
const MAX_PACKAGE_DEPTH = 12;

const modifiedAt = async (file: string) => (await fs.stat(file).catch(ignore))?.mtimeMs;

export const staleNote = (file: string): string =>
  `${file} is newer than the code that runs: rebuild it, or reload the page.`;

/** The built entry file of the package that a source belongs to. */
async function packageOutput(workspace: Workspace, file: string): Promise<string | undefined> {
  for (let folder = path.dirname(file), depth = 0; depth < MAX_PACKAGE_DEPTH; folder = path.dirname(folder), depth++) {
    const manifest = await workspace.read(path.join(folder, 'package.json'));
    if (manifest === undefined) continue;
    const entry = /"(?:main|module|exports|import|default|\.)"\s*:\s*"([^"*]+\.[cm]?js)"/.exec(manifest)?.[1];
    return entry && path.join(folder, entry);
  }
  return undefined;
}

/**
 * Whether a source file has changed since the code that runs was made from it. Differing text alone does not show that,
 * since some maps hold a loader's output and some servers add lines. So the file must also be newer than the page or
 * than its built form.
 */
export async function stalenessOf(
  workspace: Workspace,
  source: { file: string; builtFrom: SourceText | undefined },
  running: { url: string; isMapped: boolean; loadedAt: number },
): Promise<Staleness | undefined> {
  const { file, builtFrom } = source;
  const [editedAt = 0, onDisk] = await Promise.all([modifiedAt(file), workspace.read(file)]);
  const isOlder = async (built: string | undefined) =>
    built !== undefined && built !== file && ((await modifiedAt(built)) ?? Infinity) + SAME_TIME_MS < editedAt;
  const differs = builtFrom && onDisk !== undefined && builtFrom.similarity(new SourceText(onDisk)) < 1;
  if (differs && editedAt > running.loadedAt) return 'edited';
  if (!running.isMapped) return undefined;
  const served = await workspace.locate(running.url, undefined, true);
  const output = served && served.file !== file ? served.file : await packageOutput(workspace, file);
  if (!output || !(await isOlder(output))) return undefined;
  if (differs) return 'edited';
  // With the same text, the source may be served directly. But where a map on disk has none, Vite adds today's.
  const map = builtFrom && output === served?.file ? await workspace.read(`${output}.map`) : undefined;
  return !builtFrom || (map && !map.includes('"sourcesContent"')) ? 'unknown' : undefined;
}
