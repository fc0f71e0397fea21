import type { Caller } from '../browser/ownership';
import type { MessageRecord, MonitorRecord, ObservationRecord, RequestRecord } from '../protocol/monitor';
import type { MonitorName } from './settings';

/** Where a history stood when one of its lists was cleared. */
interface Mark {
  id: number;
  revision: number;
  /** How many entries each buffer of the list had had, with the dropped ones. */
  recorded: ReadonlyMap<object, number>;
}

// In the editor, chat and the user are one caller.
const keyOf = ({ id, person }: Caller) => `${person ? 'person' : 'agent'} ${id}`;

/** What each caller has cleared of one tab's history. The records stay, for the user's panels and for other callers. */
export class ClearMarks {
  private readonly marks = new Map<string, Partial<Record<MonitorName, Mark>>>();

  set(caller: Caller, monitor: MonitorName, mark: Mark): void {
    this.marks.set(keyOf(caller), { ...this.of(caller), [monitor]: mark });
  }

  of(caller: Caller): Partial<Record<MonitorName, Mark>> {
    return this.marks.get(keyOf(caller)) ?? {};
  }

  has(caller: Caller): boolean {
    return this.marks.has(keyOf(caller));
  }

  release(caller: Caller): void {
    this.marks.delete(keyOf(caller));
  }

  /** A test for the records that the caller still sees. */
  visibleTo(caller: Caller): (record: MonitorRecord) => boolean {
    if (!this.has(caller)) return () => true;
    const marks = this.of(caller);
    return (given) => {
      const record = given as MessageRecord | RequestRecord | ObservationRecord;
      const isAfter = (monitor: MonitorName) => record.id > (marks[monitor]?.id ?? 0);
      if ('monitor' in record) return isAfter(record.monitor);
      // A request that was in flight comes back to show its failure.
      if ('method' in record)
        return isAfter('network') || (record.failed && record.revision > (marks.network?.revision ?? 0));
      const isInConsole = !['network', 'resource', 'cors'].includes(record.type);
      return (!isInConsole || isAfter('console')) && (record.level !== 'error' || isAfter('errors'));
    };
  }
}
