import { signal } from '@preact/signals';
import { MAX_SEARCH_BATCH, type RequestRow } from '../../src/protocol/network-panel';
import { report, request } from '../ui/host';
import type { Search } from './request-filter';

const TYPING_DELAY_MS = 200;

type Verdict = 'found' | 'absent' | 'unread';

/** One term's answers from the host. A row that changes is a new object, and so is asked about again. */
export class RunningSearch {
  /** Counts the batches that have been answered. */
  readonly progress = signal(0);
  private readonly verdicts = new Map<number, Verdict>();
  private readonly asked = new WeakSet<RequestRow>();
  private rows: readonly RequestRow[] = [];
  private isBusy = false;

  constructor(private readonly search: Search) {}

  verdict(row: RequestRow): Verdict | undefined {
    return this.search.inRow?.(row) ? 'found' : this.verdicts.get(row.id);
  }

  /** A row is hidden until its answer has come. */
  passes(row: RequestRow): boolean {
    const verdict = this.verdict(row);
    return verdict !== undefined && (verdict === 'found') !== this.search.negated;
  }

  /** Asks about these rows from now on, newest first. With none, it stops. */
  cover(rows: readonly RequestRow[]): void {
    this.rows = rows;
    if (this.isBusy || !rows.length) return;
    this.isBusy = true;
    setTimeout(() => void this.run().catch(report), TYPING_DELAY_MS);
  }

  private async run(): Promise<void> {
    const { field, text, isPattern } = this.search;
    try {
      for (;;) {
        const open = this.rows.filter((row) => !this.asked.has(row) && this.verdict(row) !== 'found');
        const batch = open.slice(-MAX_SEARCH_BATCH);
        if (!batch.length) return;
        for (const row of batch) this.asked.add(row);
        const ids = batch.map(({ id }) => id);
        const { found, unread } = await request('searchRequests', { ids, field, text, isPattern });
        for (const id of ids)
          this.verdicts.set(id, found.includes(id) ? 'found' : unread.includes(id) ? 'unread' : 'absent');
        this.progress.value++;
      }
    } finally {
      this.isBusy = false;
    }
  }
}
