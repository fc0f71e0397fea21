import { BoundedBuffer } from '../base/bounded-buffer';
import type { TabHistory } from '../monitors/history';
import type { MessageRecord, MonitorRecord, SourceFrame } from '../protocol/monitor';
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
const SERVER_LIMITS = { count: 10_000, bytes: 16 * 1024 * 1024 };
const SCAN_INTERVAL_MS = 40;

export interface RecordKind<Item, Row> {
  monitor: 'console' | 'network';
  /** It may leave out what has not changed since that revision. */
  list(history: TabHistory, revision: number): Item[];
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
  /** Kept here too, so that an agent that clears the servers' log takes no rows from the panel. */
  private readonly serverRecords = new BoundedBuffer<ServerRecord>(SERVER_LIMITS);
  private cursor = 0;
  private serverCursor = 0;

  constructor(
    private readonly context: PanelContext,
    private readonly kind: RecordKind<Item, Row>,
  ) {
    const { records, serverRecords } = this;
    const { monitors, servers } = context.runtime;
    const row = (id: number) => {
      const [record, ofServer] = [records.get(id), serverRecords.get(id)];
      return record ? kind.row(record) : ofServer && kind.serverRow?.(ofServer);
    };
    this.feed = new Feed({ ids: () => this.ids(), row }, context.untilVisible);
    context.owned.add(monitors.changed.on(throttled(SCAN_INTERVAL_MS, () => this.scan())));
    if (!kind.serverRow) return;
    context.owned.add(servers.log.changed.on(throttled(SCAN_INTERVAL_MS, () => this.scanServers())));
    this.scanServers();
  }

  /** How many older records are no longer kept. */
  get dropped(): number {
    return this.droppedEarlier + this.records.dropped;
  }

  ids(): number[] {
    return [...this.records.all(), ...this.serverRecords.all()].map(({ id }) => id).sort((a, b) => a - b);
  }

  find(id: number): Item | undefined {
    return this.records.get(id);
  }

  get(id: number): Item {
    return requireRecord(this.find(id));
  }

  ofServer(id: number): ServerRecord | undefined {
    return this.serverRecords.get(id) ?? this.context.runtime.servers.log.get(id);
  }

  /** A record's stack, or that of one of its causes. */
  async stack(id: number, cause?: number): Promise<SourceFrame[]> {
    const ofServer = this.ofServer(id);
    if (ofServer) return ofServer.frames;
    const record: MonitorRecord & Pick<MessageRecord, 'causes'> = this.get(id);
    const inner = cause === undefined ? undefined : requireRecord(record.causes?.[cause]);
    return this.context.runtime.monitors.resolve({ ...record, ...inner });
  }

  async next(): Promise<Batch<Row>> {
    return { ...(await this.feed.next()), dropped: this.dropped };
  }

  watch(tabId: number | undefined): void {
    this.tabId = tabId;
    this.scan(true);
  }

  /** The requests that the Console and Network panels have in common. */
  handlers(): Handlers {
    const { runtime, host } = this.context;
    const { secrets } = runtime;
    return {
      watch: ({ tabId }) => this.watch(tabId),
      stack: async ({ id, cause }) => secrets.mask(await this.stack(id, cause)),
      openFrame: async ({ id, index, cause }) => {
        const { file, path, line, column } = requireRecord((await this.stack(id, cause))[index]);
        await host.openSource({ file: file ?? path, line, column });
      },
      ask: async ({ id }) => {
        const [ofServer, frame] = secrets.mask([this.ofServer(id), topFrame(await this.stack(id))] as const);
        await askAgent(
          host,
          ofServer ? questionAboutServer(ofServer, frame) : this.kind.question(secrets.mask(this.get(id)), frame),
        );
      },
    };
  }

  private scanServers(): void {
    const seen = this.serverCursor;
    for (const record of this.context.runtime.servers.log.records()) {
      if (record.revision <= seen) continue;
      this.serverRecords.put(record, 300 + 2 * record.text.length + 400 * record.frames.length);
      this.feed.touch(record.id);
      this.serverCursor = Math.max(this.serverCursor, record.revision);
    }
  }

  private scan(afresh = false): void {
    const { monitors } = this.context.runtime;
    const history = monitors.history(this.tabId);
    if (afresh) {
      this.droppedEarlier = history?.dropped(this.kind.monitor) ?? 0;
      this.cursor = 0;
      this.records.clear();
      this.feed.restart();
    }
    for (const record of history ? this.kind.list(history, this.cursor) : []) {
      if (record.revision <= this.cursor) continue;
      this.records.put(record, 250 + this.kind.bytes(record) + 150 * record.stack.length);
      this.feed.touch(record.id);
    }
    this.cursor = monitors.counters.revision;
  }
}
