export interface BufferLimits {
  count: number;
  bytes: number;
}

/** Keeps the newest entries within a count and a size, and counts what it dropped. */
export class BoundedBuffer<T extends { id: number }> {
  dropped = 0;
  private bytes = 0;
  private readonly entries = new Map<number, { entry: T; bytes: number }>();
  // Reusing one iterator finds the oldest entry without stepping over the deleted ones again.
  private oldest = this.entries.values();

  constructor(
    private readonly limits: BufferLimits,
    private readonly onDrop?: (entry: T) => void,
  ) {}

  get size(): number {
    return this.entries.size;
  }

  /** Adds an entry, or records the new size of one that is there. */
  put(entry: T, bytes: number): void {
    this.bytes += bytes - (this.entries.get(entry.id)?.bytes ?? 0);
    this.entries.set(entry.id, { entry, bytes });
    while (this.entries.size > 1 && (this.entries.size > this.limits.count || this.bytes > this.limits.bytes)) {
      const evicted = this.oldest.next().value?.entry;
      if (!evicted) break;
      this.delete(evicted.id);
      this.dropped++;
      this.onDrop?.(evicted);
    }
  }

  get(id: number): T | undefined {
    return this.entries.get(id)?.entry;
  }

  delete(id: number): void {
    this.bytes -= this.entries.get(id)?.bytes ?? 0;
    this.entries.delete(id);
  }

  /** Oldest first. */
  all(): T[] {
    return Array.from(this.entries.values(), (held) => held.entry);
  }

  clear(): void {
    this.entries.clear();
    this.oldest = this.entries.values();
    this.bytes = this.dropped = 0;
  }
}
