import { closeSync, lstatSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { ToolError, invalidArgs } from '../base/errors';
import { isInside } from '../base/files';
import { withoutBom } from '../base/text';

const OWN_FOLDER = '.web-debug';

/** The path with links resolved, as far as it exists. */
function real(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    if (isLink(file)) throw new ToolError('E_DENIED', `${file} is a broken link`, 'Use a plain path in the workspace.');
    const parent = path.dirname(file);
    return parent === file ? file : path.join(real(parent), path.basename(file));
  }
}

function startOf(file: string): string {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return '';
  const [descriptor, bytes] = [openSync(file, 'r'), Buffer.alloc(1024)];
  try {
    return withoutBom(bytes.toString('utf8', 0, readSync(descriptor, bytes))).trim();
  } finally {
    closeSync(descriptor);
  }
}

function isLink(file: string): boolean {
  try {
    return lstatSync(file).isSymbolicLink();
  } catch {
    return false;
  }
}

/** The one check for every path that a tool reads or writes. Each method returns the real, absolute path. */
export class PathGuard {
  constructor(
    readonly roots: readonly string[],
    readonly outputFolder: string,
  ) {}

  absolute(file: string): string {
    return path.resolve(this.roots[0] ?? this.outputFolder, file);
  }

  readable(file: string): string {
    return this.locate(file).resolved;
  }

  existingFile(file: string): string {
    const resolved = this.readable(file);
    if (statSync(resolved, { throwIfNoEntry: false })?.isFile()) return resolved;
    throw new ToolError(
      'E_FILE',
      `There is no file at ${resolved}`,
      'Check the path. A relative one starts at the workspace folder.',
    );
  }

  /**
   * `extensions` are those of the format being written, such as `['.jpg', '.jpeg']`. For a format that shares its
   * extension with source files, `ownStart` tells by its first bytes a file that may be replaced.
   */
  writable(file: string, extensions: readonly string[], ownStart?: RegExp): string {
    const { resolved, root } = this.locate(file);
    if (!extensions.some((extension) => resolved.toLowerCase().endsWith(extension))) {
      throw invalidArgs(`${file} does not have this format's extension`, `End it with ${extensions.join(' or ')}.`);
    }
    const folders = path.relative(root, path.dirname(resolved)).split(path.sep);
    const hidden = folders.find((folder) => folder.startsWith('.') && folder !== OWN_FOLDER);
    if (hidden) {
      throw new ToolError(
        'E_DENIED',
        `Files are not written in ${hidden}`,
        `Choose a visible folder, or ${OWN_FOLDER}.`,
      );
    }
    const start = ownStart && startOf(resolved);
    if (start && !ownStart.test(start)) {
      throw new ToolError(
        'E_FILE',
        `${file} exists, and is not a file of this kind`,
        'Choose another path, or delete it first.',
      );
    }
    return resolved;
  }

  private locate(file: string): { resolved: string; root: string } {
    if (file.includes('\0')) throw invalidArgs('The path holds a NUL character', 'Remove it.');
    const resolved = real(this.absolute(file));
    const root = [this.outputFolder, ...this.roots].map(real).find((folder) => isInside(folder, resolved));
    if (root) return { resolved, root };
    const allowed = [...this.roots, this.outputFolder].join(' or ');
    throw new ToolError('E_DENIED', `${file} is outside the workspace`, `Use a path inside ${allowed}.`);
  }
}
