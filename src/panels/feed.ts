import { deferred, type Deferred } from '../base/async';
import { MAX_ROWS, type Batch } from '../protocol/panels';

// A batch is made, serialised and sent in one turn of the extension host, which every extension shares.
const MAX_BATCH_MS = 4;
const MAX_BATCH_ROWS = 1500;

export interface FeedSource<Row> {
  /** Oldest first. */
  ids(): number[];
  /** Nothing for a record that has been dropped. */
  row(id: number): Row | undefined;
}

/** Gives a panel the changed rows when it asks for them. For a hidden or paused panel, only ids accumulate. */
export class Feed<Row> {
  /** Unset when the panel has to start again from the whole list. */
  private changed: Set<number> | undefined;
  private waiting: Deferred<void> | undefined;

  constructor(
    private readonly source: FeedSource<Row>,
    private readonly untilVisible: () => Promise<void>,
  ) {}

  touch(id: number): void {
    if (this.changed && this.changed.add(id).size > 2 * MAX_ROWS) this.changed = undefined;
    this.wake();
  }

  restart(): void {
    this.changed = undefined;
    this.wake();
  }

  async next(): Promise<Batch<Row>> {
    while (this.changed?.size === 0) await (this.waiting ??= deferred()).promise;
    await this.untilVisible();
    const reset = !this.changed;
    const changed = (this.changed ??= new Set(this.source.ids().slice(-MAX_ROWS)));
    const rows: Row[] = [];
    const deadline = performance.now() + MAX_BATCH_MS;
    for (const id of changed) {
      changed.delete(id);
      const row = this.source.row(id);
      if (row) rows.push(row);
      if (rows.length >= MAX_BATCH_ROWS || performance.now() > deadline) break;
    }
    return { reset, rows, more: changed.size > 0 };
  }

  private wake(): void {
    this.waiting?.resolve();
    this.waiting = undefined;
  }
}
