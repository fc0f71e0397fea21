import fs from 'node:fs/promises';
import path from 'node:path';
import { ignore } from '../base/errors';
import { isInside } from '../base/files';
import { pathOf, segmentsOf } from './names';
import { SourceText } from './source-text';

export interface WorkspaceFile {
  /** Absolute. */
  file: string;
  /** Relative to the first root, with forward slashes. Absolute in another root. */
  path: string;
  text: SourceText;
  /** Its content equals the code that the browser ran. */
  isCurrent: boolean;
}

const MAX_ENTRIES = 200_000;
const MAX_CANDIDATES = 24;
const MAX_FILE_SIZE = 16 * 1024 * 1024;
const MIN_SIMILARITY = 0.45;
const INDEX_TTL_MS_PER_FILE = 0.3;
const isSkipped = (name: string) => name.startsWith('.') || name === 'node_modules';

/** Every visible file, by its name in lower case. Links are not followed. */
async function indexFiles(roots: string[]): Promise<Map<string, string[]>> {
  const byName = new Map<string, string[]>();
  const folders = [...roots];
  for (let seen = 0; folders.length && seen < MAX_ENTRIES;) {
    const read = folders.splice(0, 16).map(async (folder) => {
      for (const entry of (await fs.readdir(folder, { withFileTypes: true }).catch(ignore)) ?? []) {
        if (isSkipped(entry.name) || ++seen > MAX_ENTRIES) continue;
        const [file, key] = [path.join(folder, entry.name), entry.name.toLowerCase()];
        if (entry.isDirectory()) folders.push(file);
        else if (entry.isFile() && !byName.get(key)?.push(file)) byName.set(key, [file]);
      }
    });
    await Promise.all(read);
  }
  return byName;
}

/** How many trailing segments of the file's path match the wanted ones. */
function sharedEnding(file: string, segments: string[]): number {
  const own = file.toLowerCase().split(path.sep);
  let count = 0;
  while (count < segments.length && own.at(-1 - count) === segments.at(-1 - count)?.toLowerCase()) count++;
  return count;
}

/** Finds the workspace file behind an address. It never reads outside the roots, or a hidden file. */
export class Workspace {
  private index: { roots: string; files: Promise<Map<string, string[]>>; freshUntil: number } | undefined;

  constructor(private readonly roots: () => string[]) {}

  /**
   * The file that an address or a source's name stands for. `content` tells files of one name apart. A page that is not
   * `local` gets a file only by matching its content, since any site may have an `index.js`.
   */
  async locate(name: string, content: SourceText | undefined, local: boolean): Promise<WorkspaceFile | undefined> {
    const given = pathOf(name);
    const segments = segmentsOf(given);
    const roots = this.roots();
    if (!segments.length || !roots.length || (!content && !local)) return undefined;
    const direct = [...(path.isAbsolute(given) ? [given] : []), ...roots.map((root) => path.join(root, ...segments))];
    for (const file of direct) {
      const found = await this.open(file, content);
      if (found && (found.similarity === 1 || !content)) return found.entry;
    }

    const ranked = ((await this.files(local)).get(segments.at(-1)?.toLowerCase() ?? '') ?? [])
      .map((file) => ({ file, shared: sharedEnding(file, segments) }))
      .sort((a, b) => b.shared - a.shared || a.file.length - b.file.length);
    let best: { entry: WorkspaceFile; similarity: number } | undefined;
    for (const { file } of content ? ranked.slice(0, MAX_CANDIDATES) : []) {
      const found = await this.open(file, content);
      if (found && found.similarity >= MIN_SIMILARITY && found.similarity > (best?.similarity ?? 0)) best = found;
      if (best?.similarity === 1) break;
    }
    if (best) return best.entry;
    const [only, rival] = ranked.filter(({ shared }) => shared === segments.length);
    return local && only && !rival ? (await this.open(only.file, content))?.entry : undefined;
  }

  /** The workspace file at an absolute path. */
  async at(file: string): Promise<WorkspaceFile | undefined> {
    return (await this.open(file, undefined))?.entry;
  }

  /** The files whose path below their root, with forward slashes, matches. */
  async matching(pattern: RegExp): Promise<string[]> {
    // Normalized as the index's paths are, so that a prefix test does for each of many files.
    const prefixes = this.roots().map((root) => path.join(root, path.sep));
    const below = (file: string) => path.sep + file.slice(prefixes.find((prefix) => file.startsWith(prefix))?.length);
    const all = [...(await this.files(true)).values()].flat();
    return all.filter((file) => pattern.test(below(file).replaceAll(path.sep, '/'))).sort();
  }

  /** The text of a file, if it is in the workspace. */
  async read(file: string, largest = MAX_FILE_SIZE): Promise<string | undefined> {
    try {
      // Checked before any access: on Windows, merely opening \\host\share would reach that host.
      const roots = [...this.roots(), ...(await Promise.all(this.roots().map((root) => fs.realpath(root))))];
      const rootOf = (candidate: string) => roots.find((root) => isInside(root, candidate));
      if (!rootOf(file)) return undefined;
      const real = await fs.realpath(file);
      const root = rootOf(real);
      if (!root || path.relative(root, real).split(path.sep).some(isSkipped)) return undefined;
      const stats = await fs.stat(real);
      return stats.isFile() && stats.size <= largest ? await fs.readFile(real, 'utf8') : undefined;
    } catch {
      return undefined;
    }
  }

  private async open(file: string, content: SourceText | undefined) {
    const read = await this.read(file);
    if (read === undefined) return undefined;
    const text = new SourceText(read);
    const similarity = content?.similarity(text) ?? 0;
    const [root = ''] = this.roots();
    const real = await fs.realpath(root).catch(() => root);
    const base = [root, real].find((folder) => isInside(folder, file));
    const label = base ? path.relative(base, file) : path.resolve(file);
    const entry = {
      file: base ? path.join(root, label) : label,
      path: label.replaceAll(path.sep, '/'),
      text: similarity === 1 && content ? content : text,
      isCurrent: similarity === 1 || !content,
    };
    return { entry, similarity };
  }

  private files(mayRefresh: boolean): Promise<Map<string, string[]>> {
    const roots = this.roots().join('\0');
    if (this.index?.roots === roots && !(mayRefresh && performance.now() > this.index.freshUntil))
      return this.index.files;

    const index = (this.index = { roots, files: indexFiles(this.roots()), freshUntil: Infinity });
    // The index's lifetime grows with its size, so a small workspace is rescanned almost every time. It does not depend
    // on the scan's duration: one slow scan under load would then hide new files for long.
    void index.files.then((files) => (index.freshUntil = performance.now() + files.size * INDEX_TTL_MS_PER_FILE));
    return index.files;
  }
}
