import fs, { type FileHandle } from 'node:fs/promises';
import { SerialQueue } from '../../base/async';
import { ignore } from '../../base/errors';
import { encodingOf } from '../../base/text';
import { LineSplitter } from './line-splitter';

const CHUNK_BYTES = 64 * 1024;
const MAX_BACKLOG_BYTES = 8 * 1024 * 1024;
const FINGERPRINT_BYTES = 256;

export interface FollowOptions {
  /** How much of what the file already holds is read. */
  tailBytes: number;
  /** `written` is set for what the file already held, and says when it was last written. */
  onLines(lines: string[], written?: number): Promise<void>;
  /** The file grew faster than it could be read. */
  onSkip(bytes: number): void;
  /** Asked before each opening, since the path may have become a link to somewhere else. */
  mayOpen?(): boolean;
}

async function readAt(handle: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

/** Reads the lines that are added to a file, as `tail -F` does: through renaming, deletion and truncation. */
export class FileFollower {
  private handle: FileHandle | undefined;
  private offset = 0;
  /** The bytes before `offset`. They reveal a file that was truncated and has grown back since the last read. */
  private fingerprint: Buffer = Buffer.alloc(0);
  private decoder: InstanceType<typeof TextDecoder> | undefined;
  private splitter = new LineSplitter();
  private inMidLine = false;
  private isFirstRead = true;
  private closed = false;
  private readonly reads = new SerialQueue();

  constructor(
    private readonly file: string,
    private readonly options: FollowOptions,
  ) {}

  /** Delivers what has been written so far. */
  read(): Promise<void> {
    return this.reads.run(async () => {
      if (this.closed) return;
      const named = await fs.stat(this.file, { bigint: true }).catch(ignore);
      const open = await this.handle?.stat({ bigint: true });
      if (this.handle) await this.drain(this.handle);
      // After a rename, a server writes to the old file until it reopens its log, so an empty new one has to wait.
      if (named?.isFile() && named.size > 0 && named.ino !== open?.ino && this.options.mayOpen?.() !== false) {
        await this.handle?.close();
        await this.restart();
        this.handle = await fs.open(this.file).catch((error: NodeJS.ErrnoException) => {
          if (error.code === 'ENOENT') return undefined;
          throw error;
        });
        if (this.handle) await this.drain(this.handle);
      }
      this.isFirstRead = false;
    });
  }

  close(): Promise<void> {
    this.closed = true;
    return this.reads.run(async () => this.handle?.close()).catch(ignore);
  }

  private async restart(): Promise<void> {
    const rest = this.splitter.end();
    if (rest.length && !this.inMidLine) await this.options.onLines(rest);
    [this.offset, this.fingerprint, this.decoder, this.inMidLine] = [0, Buffer.alloc(0), undefined, false];
  }

  private async drain(handle: FileHandle): Promise<void> {
    const { size, mtimeMs } = await handle.stat();
    const { length } = this.fingerprint;
    if (length && !this.fingerprint.equals(await readAt(handle, this.offset - length, length))) await this.restart();
    if (size <= this.offset) return;
    const decoder = (this.decoder ??= new TextDecoder(encodingOf(await readAt(handle, 0, 2))));

    if (size - this.offset > (this.isFirstRead ? this.options.tailBytes : MAX_BACKLOG_BYTES)) {
      // An even offset, for UTF-16.
      const start = 2 * Math.floor((size - this.options.tailBytes) / 2);
      if (!this.isFirstRead) this.options.onSkip(start - this.offset);
      [this.offset, this.splitter, this.inMidLine] = [start, new LineSplitter(), start > 0];
    }
    while (this.offset < size && !this.closed) {
      const bytes = await readAt(handle, this.offset, Math.min(CHUNK_BYTES, size - this.offset));
      if (bytes.length === 0) break;
      this.offset += bytes.length;
      this.fingerprint = Buffer.from(bytes.subarray(-FINGERPRINT_BYTES));
      const lines = this.splitter.push(decoder.decode(bytes, { stream: true }));
      if (this.inMidLine && lines.shift() !== undefined) this.inMidLine = false;
      await this.options.onLines(lines, this.isFirstRead ? Math.min(mtimeMs, Date.now()) : undefined);
    }
  }
}
