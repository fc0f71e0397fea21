import { isDeepStrictEqual } from 'node:util';
import { BoundedBuffer } from '../base/bounded-buffer';
import type { MessageRecord } from '../protocol/monitor';

type Run = Pick<MessageRecord, 'id' | 'revision' | 'time' | 'count' | 'display'> & { of: MessageRecord };
type Repeat = Pick<MessageRecord, 'time' | 'display'>;

/**
 * The order of a tab's repeated messages. A record counts all of its repeats, which keeps lists short and lets no loop
 * evict other errors. A run is the repeats that came with nothing between them. The first run has its record's id.
 */
export class Runs {
  /** The runs that are not their record's first. */
  private readonly later = new BoundedBuffer<Run>({ count: 5000, bytes: 6 * 1024 * 1024 });
  /** How much of a record's count is in later runs. */
  private readonly laterCounts = new WeakMap<MessageRecord, number>();
  /** Records whose first run has been withdrawn. */
  private readonly withdrawn = new BoundedBuffer<MessageRecord>({ count: 1000, bytes: 3 * 1024 * 1024 });
  private newest: MessageRecord | Run | undefined;

  constructor(
    private readonly nextId: () => number,
    private readonly nextRevision: () => number,
  ) {}

  get newestId(): number {
    return this.newest?.id ?? 0;
  }

  /** How many runs there are besides the first ones. */
  get size(): number {
    return this.later.size;
  }

  start(record: MessageRecord): void {
    this.newest = record;
  }

  /** Counts a repeat. `interrupted` says that a line from elsewhere came since the newest run began. */
  repeat(record: MessageRecord, { time, display }: Repeat, interrupted: boolean): void {
    const { newest } = this;
    const isNeighbour = newest && ('of' in newest ? newest.of : newest) === record && !interrupted;
    const continues = isNeighbour && !display?.unique && isDeepStrictEqual(display, newest.display);
    record.count++;
    if (continues && !('of' in newest)) return;
    const run = continues ? (newest as Run) : { id: this.nextId(), revision: 0, time, count: 0, display, of: record };
    // A run keeps its record alive, so it is charged for the text.
    if (!continues) this.later.put((this.newest = run), 200 + record.text.length + displayBytes(display));
    this.change(run, 1);
  }

  /** Takes back one message of a run. */
  withdraw(record: MessageRecord, id: number): void {
    const run = this.later.get(id);
    record.count--;
    if (run) this.change(run, -1);
    else if (id === record.id) this.withdrawn.put(record, 300 + 2 * record.text.length);
    else this.laterCounts.set(record, (this.laterCounts.get(record) ?? 1) - 1);
  }

  /** The record has changed, and so have its runs. */
  touch(record: MessageRecord): void {
    if (this.laterCounts.has(record)) for (const run of this.later.all()) if (run.of === record) this.change(run, 0);
  }

  get(id: number): MessageRecord | undefined {
    const run = this.later.get(id);
    return run && asRecord(run);
  }

  /** The first runs of these records, and the later runs that pass a test. A withdrawn run has a count of 0. */
  list(records: MessageRecord[], test: (run: Pick<Run, 'id' | 'revision'>, of: MessageRecord) => boolean) {
    const gone = this.withdrawn.all().filter((record) => record.count === 0 && test(record, record));
    const first = [...records, ...gone].map((record) => {
      const later = this.laterCounts.get(record);
      return later ? { ...record, count: record.count - later } : record;
    });
    const later = this.later.all().filter((run) => test(run, run.of));
    return [...first, ...later.map(asRecord)].sort((a, b) => a.id - b.id);
  }

  private change(run: Run, by: number): void {
    run.count += by;
    run.revision = this.nextRevision();
    this.laterCounts.set(run.of, (this.laterCounts.get(run.of) ?? 0) + by);
  }
}

const asRecord = ({ of, ...run }: Run): MessageRecord => ({ ...of, ...run });

export function displayBytes(display: MessageRecord['display']): number {
  const { spans = [], table } = display ?? {};
  const cells = table ? table.rows.length * (table.columns.length + 1) : 0;
  return spans.reduce((sum, { css = '' }) => sum + 60 + css.length, 60 * cells);
}
