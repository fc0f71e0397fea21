import { batch, signal } from '@preact/signals';
import { MAX_ROWS, type Batch } from '../../src/protocol/panels';
import { report } from './host';
import { upsert } from './sorted';

/** Changes are batched for this long, so that a busy page redraws the list a few times a second. */
const BATCH_INTERVAL_MS = 80;

/** A list that the host feeds, in the order of its ids. */
export class Rows<Row extends { id: number }> {
  readonly all = signal<readonly Row[]>([]);
  /** The list stops updating, and catches up when resumed. Recording goes on. */
  readonly paused = signal(false);
  /** Rows up to this id were cleared from the panel. Agents can still read them. */
  readonly clearedThrough = signal(0);
  readonly dropped = signal(0);
  private readonly clearedInTabs = new Map<number | undefined, number>();
  private tabId: number | undefined;

  constructor(private readonly pull: () => Promise<Batch<Row>>) {}

  start(): void {
    this.run().catch(report);
  }

  clear(through = this.all.value.at(-1)?.id ?? 0): void {
    batch(() => {
      this.clearedThrough.value = Math.max(this.clearedThrough.value, through);
      this.all.value = this.all.value.filter(({ id }) => id > through);
    });
  }

  /** For a change of tab. The old rows go at once, because a hidden panel gets the new ones only after it is shown. */
  reset(tabId?: number): void {
    this.clearedInTabs.set(this.tabId, this.clearedThrough.value);
    this.tabId = tabId;
    batch(() => {
      this.clearedThrough.value = this.clearedInTabs.get(tabId) ?? 0;
      this.paused.value = false;
      this.all.value = [];
    });
  }

  private async run(): Promise<void> {
    let [rows, reset, drawn]: [Row[], boolean, number] = [[], false, 0];
    for (;;) {
      const next = await this.pull();
      [rows, reset] = next.reset ? [next.rows, true] : [rows.concat(next.rows), reset];
      if (next.more && performance.now() - drawn < 3 * BATCH_INTERVAL_MS) continue;
      await this.untilResumed();
      const fresh = rows.filter((row) => row.id > this.clearedThrough.value);
      this.all.value = upsert(reset ? [] : this.all.value, fresh).slice(-MAX_ROWS);
      this.dropped.value = next.dropped ?? 0;
      [rows, reset, drawn] = [[], false, performance.now()];
      if (!next.more) await new Promise((resolve) => setTimeout(resolve, BATCH_INTERVAL_MS));
    }
  }

  private async untilResumed(): Promise<void> {
    let stop = () => {};
    await new Promise<void>((resolve) => (stop = this.paused.subscribe((paused) => paused || resolve())));
    stop();
  }
}
