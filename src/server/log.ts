import { BoundedBuffer } from '../base/bounded-buffer';
import { Emitter } from '../base/events';
import type { Secrets } from '../base/secrets';
import { truncate } from '../base/text';
import type { Counters } from '../monitors/history';
import type { ServerRecord } from '../protocol/server';

export type NewRecord = Pick<ServerRecord, 'server' | 'type' | 'level' | 'text'> &
  Partial<Pick<ServerRecord, 'time' | 'frames' | 'locals' | 'handled' | 'request'>>;

const MB = 1024 * 1024;
const MAX_TEXT_LENGTH = 10_000;

function bytesOf({ text, frames, locals = [], request }: ServerRecord): number {
  const localBytes = locals.reduce((sum, { value }) => sum + 100 + 2 * value.length, 0);
  return 300 + 2 * text.length + 400 * frames.length + localBytes + 2 * (request?.url.length ?? 0);
}

/** What the workspace's servers have logged. Errors have a buffer of their own, so that a flood never evicts one. */
export class ServerLog {
  /** Something was recorded, changed or cleared. It fires for every line, so read on a timer. */
  readonly changed = new Emitter();
  /** The id of the newest record. */
  lastId = 0;
  private readonly logs = new BoundedBuffer<ServerRecord>({ count: 5000, bytes: 6 * MB });
  private readonly errors = new BoundedBuffer<ServerRecord>({ count: 1000, bytes: 6 * MB });
  private revision = 0;
  /** The newest record, whose `count` a repeat increments. */
  private last: ServerRecord | undefined;

  constructor(
    private readonly ids: Pick<Counters, 'id' | 'serverId'>,
    private readonly secrets: Secrets,
  ) {}

  get size(): number {
    return this.logs.size + this.errors.size;
  }

  get dropped(): number {
    return this.logs.dropped + this.errors.dropped;
  }

  add({ server, type, level, time = Date.now(), frames = [], handled, request, ...entry }: NewRecord) {
    const text = truncate(entry.text, MAX_TEXT_LENGTH);
    const { last } = this;
    const isRepeat = last?.text === text && last.server === server && last.level === level && last.type === type;
    if (isRepeat && type !== 'exception' && last.request?.key === request?.key) {
      this.update(last, { count: last.count + 1 });
      return last;
    }
    // Masked now, because only its name tells that a variable is a secret.
    const locals = entry.locals?.map(({ name, value }) => ({
      name,
      value: this.secrets.mask({ [name]: value })[name] ?? '',
    }));
    const id = (this.lastId = this.ids.serverId = ++this.ids.id);
    // Every field by name, so that all records share one shape and stay small.
    const record = { id, revision: 0, time, server, type, level, text, count: 1, frames, locals, handled, request };
    this.save((this.last = record));
    return record as ServerRecord;
  }

  /** For what is learned later, such as the frames of a stack trace. */
  update(record: ServerRecord, change: Partial<Omit<ServerRecord, 'id' | 'revision'>>): void {
    if (!this.get(record.id)) return;
    if (change.level) this.bufferOf(record).delete(record.id);
    this.save(Object.assign(record, change));
  }

  /** The newest id. Whatever is logged from now on gets a greater one, even a repeat. */
  mark(): number {
    this.last = undefined;
    return this.lastId;
  }

  get(id: number): ServerRecord | undefined {
    return this.logs.get(id) ?? this.errors.get(id);
  }

  /** Unmasked, oldest first. */
  records(since = 0): ServerRecord[] {
    if (since >= this.lastId) return [];
    return [...this.logs.all(), ...this.errors.all()].filter(({ id }) => id > since).sort((a, b) => a.id - b.id);
  }

  clear(): void {
    this.logs.clear();
    this.errors.clear();
    this.mark();
    this.changed.emit();
  }

  private bufferOf({ level }: ServerRecord): BoundedBuffer<ServerRecord> {
    return level === 'error' ? this.errors : this.logs;
  }

  private save(record: ServerRecord): void {
    record.revision = ++this.revision;
    this.bufferOf(record).put(record, bytesOf(record));
    this.changed.emit();
  }
}
