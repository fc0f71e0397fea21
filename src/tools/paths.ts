import { closeSync, existsSync, lstatSync, openSync, readSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { ToolError, invalidArgs } from '../base/errors';
import { isInside } from '../base/files';
import { stateFolder as defaultStateFolder, workspaceKey } from '../base/product';
import { withoutBom } from '../base/text';

const OWN_FOLDER = '.web-debug';
/** What holds logins or tokens in the state folder, which may lie inside a root. */
const PRIVATE_STATE = ['token', 'profiles', 'storage', 'servers', 'stdio', 'editors', 'companion', 'screenshots'];
const STORAGE_STATE_FILE = 'storage-state.json';
/** How a storage state starts, as we and Playwright write it. */
const STORAGE_STATE_START =
  /^\{\s*("version":\s*\d+,\s*)?"cookies":\s*\[\s*(\]\s*,\s*"origins"|\{\s*"name":\s*"[^"]*",\s*"value")/;
/** Wider, for a file that `save` may replace. */
const REPLACEABLE_STATE_START = /^\W*(version\W+\d+\W+)?(cookies|origins)"\s*:\s*\[/;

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

function existing(file: string): string {
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) return file;
  throw new ToolError(
    'E_FILE',
    `There is no file at ${file}`,
    'Check the path. A relative one starts at the workspace folder.',
  );
}

/** The one check for every path that a tool reads or writes. Each method returns the real, absolute path. */
export class PathGuard {
  constructor(
    readonly roots: readonly string[],
    readonly outputFolder: string,
    readonly stateFolder = defaultStateFolder(),
  ) {}

  absolute(file: string): string {
    return path.resolve(this.roots[0] ?? this.outputFolder, file);
  }

  readable(file: string): string {
    const { resolved } = this.locate(file);
    if (!/\.json$/i.test(resolved) || !STORAGE_STATE_START.test(startOf(resolved))) return resolved;
    throw new ToolError('E_DENIED', `${file} is a saved login`, 'Only storage with action=load reads it.');
  }

  existingFile(file: string): string {
    return existing(this.readable(file));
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

  /** Without a path, the workspace's own file, which is outside the folders that other tools may read. */
  storageStateToSave(file: string | undefined): string {
    return this.ownStorageState(file) ?? this.writable(file ?? '', ['.json'], REPLACEABLE_STATE_START);
  }

  storageStateToLoad(file: string | undefined): string {
    const own = this.ownStorageState(file);
    // Release 0.1.0 saved one file for all workspaces.
    const shared = path.join(this.outputFolder, STORAGE_STATE_FILE);
    if (own && file === undefined && !existsSync(own) && existsSync(shared)) return shared;
    return existing(own ?? this.locate(file ?? '').resolved);
  }

  private ownStorageState(file: string | undefined): string | undefined {
    const own = path.join(this.stateFolder, 'storage', workspaceKey(this.roots[0]), STORAGE_STATE_FILE);
    return file === undefined || this.absolute(file) === own ? own : undefined;
  }

  private locate(file: string): { resolved: string; root: string } {
    if (file.includes('\0')) throw invalidArgs('The path holds a NUL character', 'Remove it.');
    const resolved = real(this.absolute(file));
    if (PRIVATE_STATE.some((name) => isInside(path.join(real(this.stateFolder), name), resolved)))
      throw new ToolError('E_DENIED', `${file} holds Web Debug's logins or tokens`, 'Use a file of the workspace.');
    const root = [this.outputFolder, ...this.roots].map(real).find((folder) => isInside(folder, resolved));
    if (root) return { resolved, root };
    const allowed = [...this.roots, this.outputFolder].join(' or ');
    throw new ToolError('E_DENIED', `${file} is outside the workspace`, `Use a path inside ${allowed}.`);
  }
}
