import { BoundedBuffer } from '../base/bounded-buffer';
import type { TabHistory } from '../monitors/history';
import type { MonitorRecord, SourceFrame } from '../protocol/monitor';
import { MAX_ROWS, type Batch } from '../protocol/panels';
import type { ServerRecord } from '../protocol/server';
import { topFrame } from '../sources/stack';
import { questionAboutServer } from './questions';
import { throttled } from './throttle';
import { requireRecord, type PanelContext } from './context';
import { Feed } from './feed';
import { askAgent } from './host';
import type { Handlers } from './requests';

const LIMITS = { count: MAX_ROWS, bytes: 64 * 1024 * 1024 };
const SCAN_INTERVAL_MS = 40;

export interface RecordKind<Item, Row> {
  monitor: 'console' | 'network';
  list(history: TabHistory): Item[];
  bytes(record: Item): number;
  row(record: Item): Row;
  /** With this, the servers' records are listed among the tab's. Their ids are of the same series. */
  serverRow?(record: ServerRecord): Row;
  /** The record and the frame arrive with their secrets masked. */
  question(record: Item, frame: SourceFrame | undefined): string;
}

/** One tab's messages or requests, for a panel. While it is open, it keeps more of them than the monitors do. */
export class RecordList<Item extends MonitorRecord, Row> {
  tabId: number | undefined;
  private readonly feed: Feed<Row>;
  private droppedEarlier = 0;
  private readonly records = new BoundedBuffer<Item>(LIMITS);
  private cursor = 0;
  private serverCursor = 0;

  constructor(
    private readonly context: PanelContext,
    private readonly kind: RecordKind<Item, Row>,
  ) {
    const { records } = this;
    const { monitors, servers } = context.runtime;
    const row = (id: number) => {
      const [record, ofServer] = [records.get(id), servers.log.get(id)];
      return record ? kind.row(record) : ofServer && kind.serverRow?.(ofServer);
    };
    const ids = () =>
      [...records.all(), ...(kind.serverRow ? servers.log.records() : [])].map(({ id }) => id).sort((a, b) => a - b);
    this.feed = new Feed({ ids, row }, context.untilVisible);
    context.owned.add(monitors.changed.on(throttled(SCAN_INTERVAL_MS, () => this.scan())));
    if (kind.serverRow)
      context.owned.add(servers.log.changed.on(throttled(SCAN_INTERVAL_MS, () => this.scanServers())));
  }

  get(id: number): Item {
    return requireRecord(this.records.get(id));
  }

  async next(): Promise<Batch<Row>> {
    return { ...(await this.feed.next()), dropped: this.droppedEarlier + this.records.dropped };
  }

  watch(tabId: number | undefined): void {
    this.tabId = tabId;
    this.scan(true);
  }

  /** The requests that the Console and Network panels have in common. */
  handlers(): Handlers {
    const { runtime, host } = this.context;
    const { secrets, monitors, servers } = runtime;
    const stack = async (id: number) => servers.log.get(id)?.frames ?? monitors.resolve(this.get(id));
    return {
      watch: ({ tabId }) => this.watch(tabId),
      stack: async ({ id }) => secrets.mask(await stack(id)),
      openFrame: async ({ id, index }) => {
        const { file, path, line, column } = requireRecord((await stack(id))[index]);
        await host.openSource({ file: file ?? path, line, column });
      },
      ask: async ({ id }) => {
        const [ofServer, frame] = secrets.mask([servers.log.get(id), topFrame(await stack(id))] as const);
        await askAgent(
          host,
          ofServer ? questionAboutServer(ofServer, frame) : this.kind.question(secrets.mask(this.get(id)), frame),
        );
      },
    };
  }

  private scanServers(): void {
    const { log } = this.context.runtime.servers;
    const { cursor, reset } = log.changes(this.serverCursor, 1);
    if (reset) this.feed.restart();
    for (const { id, revision } of log.records()) if (revision > this.serverCursor) this.feed.touch(id);
    this.serverCursor = cursor;
  }

  private scan(afresh = false): void {
    const { monitors } = this.context.runtime;
    // No tab has this id, so only the cursor is returned. Masked copies of a whole flood would hold up the extension host.
    const { cursor, reset } = monitors.changes(this.cursor, { tabId: -1 });
    const history = monitors.history(this.tabId);
    if (afresh || reset) {
      this.droppedEarlier = history?.dropped(this.kind.monitor) ?? 0;
      this.cursor = 0;
      this.records.clear();
      this.feed.restart();
    }
    for (const record of history ? this.kind.list(history) : []) {
      if (record.revision <= this.cursor) continue;
      this.records.put(record, 250 + this.kind.bytes(record) + 150 * record.stack.length);
      this.feed.touch(record.id);
    }
    this.cursor = cursor;
  }
}
