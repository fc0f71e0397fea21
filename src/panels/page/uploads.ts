import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { deferred, type Deferred } from '../../base/async';
import type { Disposable } from '../../base/events';
import { writeFileAtomic } from '../../base/files';
import { uploadsFolder } from '../../base/product';

/** Files that the user chose for a file input. A web page learns no paths, so the browser is given copies. */
export class Uploads implements Disposable {
  private readonly folder: string;
  private asked: Deferred<string[] | undefined> | undefined;

  constructor(outputFolder: string) {
    this.folder = path.join(uploadsFolder(outputFolder), randomUUID());
  }

  /** The next files that are received. Nothing if the user cancels. */
  next(): Promise<string[] | undefined> {
    this.asked?.resolve(undefined);
    return (this.asked = deferred()).promise;
  }

  async receive(files: { name: string; data: string }[]): Promise<void> {
    const { asked } = this;
    if (!asked) return;
    this.asked = undefined;
    const copy = async ({ name, data }: (typeof files)[number]) => {
      const file = path.join(this.folder, randomUUID(), path.basename(name));
      await writeFileAtomic(file, Buffer.from(data, 'base64'), 0o600);
      return file;
    };
    try {
      if (files.length) asked.resolve(await Promise.all(files.map(copy)));
    } finally {
      asked.resolve(undefined);
    }
  }

  dispose(): void {
    this.asked?.resolve(undefined);
    rmSync(this.folder, { recursive: true, force: true });
  }
}
