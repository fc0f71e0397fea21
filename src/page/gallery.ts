import { BoundedBuffer } from '../base/bounded-buffer';
import { Emitter } from '../base/events';
import type { Capture } from '../protocol/capture';

const LIMITS = { count: 100, bytes: 48 * 1024 * 1024 };
const DELETED_LIMITS = { count: 20, bytes: 16 * 1024 * 1024 };

const sizeOf = ({ data, video }: Capture) => data.length + (video?.data.length ?? 0);

/** Recent screenshots, whoever took them. */
export class Gallery {
  /** A capture is new, or its deletion was undone. */
  readonly added = new Emitter<Capture>();
  /** A capture was deleted, or pushed out by newer ones. */
  readonly removed = new Emitter<Capture>();
  readonly captures = new BoundedBuffer<Capture>(LIMITS, (capture) => this.removed.emit(capture));
  /** Earlier captures were restored. */
  readonly restored = new Emitter();
  private readonly deleted = new BoundedBuffer<Capture>(DELETED_LIMITS);
  private lastId = 0;

  add(image: Omit<Capture, 'id' | 'time'>): Capture {
    const capture = { ...image, id: ++this.lastId, time: Date.now() };
    this.captures.put(capture, sizeOf(capture));
    this.added.emit(capture);
    return capture;
  }

  delete(id: number): void {
    const capture = this.captures.get(id);
    if (!capture) return;
    this.captures.delete(id);
    this.deleted.put(capture, sizeOf(capture));
    this.removed.emit(capture);
  }

  /** Returns whether the capture is back. */
  undoDelete(id: number): boolean {
    const capture = this.deleted.get(id);
    if (!capture) return false;
    this.deleted.delete(id);
    this.added.emit(capture);
    this.restore([capture]);
    return this.captures.get(id) !== undefined;
  }

  /** Numbers new captures after those that will be restored, so that a number keeps its meaning. */
  reserveIds(through: number): void {
    this.lastId = Math.max(this.lastId, through);
  }

  /** Puts earlier captures in their places, since the buffer drops what was put in first. */
  restore(earlier: Capture[]): void {
    const all = [...earlier, ...this.captures.all()].sort((a, b) => a.id - b.id);
    this.captures.clear();
    for (const capture of all) this.captures.put(capture, sizeOf(capture));
    this.restored.emit();
  }
}
