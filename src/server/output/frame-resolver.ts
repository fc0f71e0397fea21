import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { ignore } from '../../base/errors';
import { clip } from '../../base/text';
import type { SourceFrame } from '../../protocol/monitor';
import { MAX_FRAMES } from '../../sources/stack';
import type { Workspace, WorkspaceFile } from '../../sources/workspace';
import type { PrintedFrame } from './frame-formats';

const MAX_RESOLVED_FRAMES = 200;
const MAX_CACHED_FILES = 300;
const CACHE_TTL_MS = 1000;

const LIBRARY =
  /(?:^|\/)(?:node_modules|(?:site|dist)-packages|vendor|gems|pkg\/mod|lib\/(?:python\d[\d.]*|ruby))\/|^<|^[a-z-]{2,}:/;
/** Where images usually put the project. Any other path could be a library's `server.go` or `app.py`. */
const CONTAINER_FOLDER =
  /^\/(?:app|code|src|build|rails|workspace|usr\/src\/app|(?:opt|srv|home\/[^/]+)\/app|var\/www(?:\/html)?)\/(.+)/;

function localPath(printed: string): string {
  try {
    return printed.startsWith('file://') ? fileURLToPath(printed) : printed;
  } catch {
    return printed;
  }
}

/** Finds the workspace lines of printed frames. A frame that is not clearly a workspace file's counts as a library's. */
export class FrameResolver {
  private readonly cache = new Map<string, Promise<WorkspaceFile | undefined>>();
  private cachedAt = 0;

  constructor(
    private readonly workspace: Workspace,
    /** The server's working folder, where that is known. */
    private readonly cwd?: string,
  ) {}

  async resolve(printed: PrintedFrame[]): Promise<SourceFrame[]> {
    if (this.cache.size > MAX_CACHED_FILES || performance.now() - this.cachedAt > CACHE_TTL_MS) {
      this.cache.clear();
      this.cachedAt = performance.now();
    }
    const frames = await Promise.all(printed.slice(0, MAX_RESOLVED_FRAMES).map((frame) => this.resolveOne(frame)));
    // A deep trace keeps the user's frames before those of libraries.
    let spare = MAX_FRAMES - frames.filter(({ library }) => !library).length;
    return frames.filter(({ library }) => !library || spare-- > 0).slice(0, MAX_FRAMES);
  }

  private async resolveOne(frame: PrintedFrame): Promise<SourceFrame> {
    const { line, column = 0 } = frame;
    const name = frame.name && clip(frame.name, 100);
    const printed = localPath(frame.path);
    if (!this.cache.has(printed)) this.cache.set(printed, this.find(printed, frame.package));
    const found = await this.cache.get(printed);
    if (!found || line < 1 || line > found.text.lines.length)
      return { path: clip(printed, 300), line, column, name, library: true };
    const code = found.text.code(line, column);
    return { path: found.path, file: found.file, line, column, name, code, library: false };
  }

  private async find(printed: string, jvmPackage: string | undefined): Promise<WorkspaceFile | undefined> {
    const { workspace, cwd } = this;
    const slashed = printed.replaceAll('\\', '/');
    // The only file whose path ends so.
    const named = async (name: string) => (name.includes('../') ? undefined : workspace.locate(name, undefined, true));
    if (jvmPackage !== undefined) {
      // Kotlin's folders need not follow its packages, so the file has to declare the package.
      const found = (await named(slashed)) ?? (await named(path.posix.basename(slashed)));
      const declared = found?.text.lines.map((line) => /^package\s+([\w.]+)/.exec(line)?.[1]).find(Boolean) ?? '';
      return declared === jvmPackage ? found : undefined;
    }
    const relative = async (name: string) =>
      (cwd ? await workspace.at(path.resolve(cwd, name)) : undefined) ?? named(name);
    if (!path.isAbsolute(printed)) return LIBRARY.test(slashed) ? undefined : relative(slashed);
    const direct = await workspace.at(printed);
    if (direct) return LIBRARY.test(direct.path) ? undefined : direct;
    const inContainer = LIBRARY.test(slashed) ? undefined : CONTAINER_FOLDER.exec(slashed)?.[1];
    // If this machine has that file too, the server may well have run it.
    return inContainer && !(await fs.stat(printed).catch(ignore)) ? relative(inContainer) : undefined;
  }
}
