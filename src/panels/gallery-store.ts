import { readdirSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { SerialQueue } from '../base/async';
import { ignore, messageOf } from '../base/errors';
import { Disposables } from '../base/events';
import { writeFileAtomic } from '../base/files';
import type { Logger } from '../base/log';
import { workspaceKey } from '../base/product';
import type { Gallery } from '../page/gallery';
import type { Capture } from '../protocol/capture';

const VERSION = 1;
const MAX_UNUSED_MS = 30 * 24 * 3600_000;

const CAPTURE = z.object({
  id: z.int(),
  time: z.number(),
  tabId: z.int(),
  url: z.string(),
  title: z.string(),
  caller: z.string(),
  width: z.int(),
  height: z.int(),
  mimeType: z.enum(['image/png', 'image/jpeg']),
  data: z.string(),
  video: z.object({ format: z.enum(['webm', 'gif']), data: z.string() }).optional(),
}) satisfies z.ZodType<Capture>;

/** Keeps a copy of a gallery in the state folder, a file for each capture, so that it outlasts a reload. */
export class GalleryStore extends Disposables {
  private readonly folder: string;
  private readonly queue = new SerialQueue();

  constructor(
    gallery: Gallery,
    home: string,
    workspace: string | undefined,
    private readonly log: Logger,
  ) {
    super();
    this.folder = path.join(home, 'screenshots', workspaceKey(workspace));
    const ids = this.storedIds();
    gallery.reserveIds(Math.max(0, ...ids));
    this.enqueue(async () => gallery.restore(await this.read(ids)));
    this.enqueue(() => this.removeUnusedFolders());
    this.add(
      gallery.added.on((capture) =>
        this.enqueue(() =>
          writeFileAtomic(this.fileOf(capture.id), JSON.stringify({ version: VERSION, ...capture }), 0o600),
        ),
      ),
      gallery.removed.on(({ id }) => this.enqueue(() => fs.rm(this.fileOf(id), { force: true }))),
    );
  }

  /** Resolves once the files match the gallery. */
  async flush(): Promise<void> {
    // Twice, since restoring can push captures out.
    for (let pass = 0; pass < 2; pass++) await this.queue.run(() => Promise.resolve());
  }

  private fileOf(id: number): string {
    return path.join(this.folder, `${id}.json`);
  }

  private enqueue(task: () => Promise<void>): void {
    this.queue
      .run(task)
      .catch((error: unknown) => this.log.warn(`Screenshots could not be stored: ${messageOf(error)}`));
  }

  /** Synchronous, because the first screenshot may come at once and needs a new number. */
  private storedIds(): number[] {
    try {
      return readdirSync(this.folder).flatMap((name) => (/^\d{1,9}\.json$/.test(name) ? parseInt(name) : []));
    } catch {
      return [];
    }
  }

  /** A damaged file, or one of another version, is skipped and left as it is. */
  private async read(ids: number[]): Promise<Capture[]> {
    const captures: Capture[] = [];
    for (const id of ids) {
      const stored = await fs
        .readFile(this.fileOf(id), 'utf8')
        .then((text) => CAPTURE.extend({ version: z.literal(VERSION), id: z.literal(id) }).parse(JSON.parse(text)))
        .catch(ignore);
      if (stored) captures.push(CAPTURE.parse(stored));
    }
    return captures;
  }

  /** Other workspaces' screenshots go after a month without use. */
  private async removeUnusedFolders(): Promise<void> {
    const parent = path.dirname(this.folder);
    await fs.utimes(this.folder, new Date(), new Date()).catch(ignore);
    for (const name of await fs.readdir(parent).catch(() => [])) {
      const folder = path.join(parent, name);
      if (Date.now() - (await fs.stat(folder)).mtimeMs > MAX_UNUSED_MS) await fs.rm(folder, { recursive: true });
    }
  }
}
