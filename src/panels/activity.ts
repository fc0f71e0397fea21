import { clip, oneLine } from '../base/text';
import type { CallRow } from '../protocol/panels';
import { requireRecord, type PanelBackend } from './context';
import { Feed } from './feed';
import { ProtocolTrace } from './trace';

const MAX_CELL_LENGTH = 300;

export const activityBackend: PanelBackend = ({ runtime, owned, untilVisible }) => {
  const { records, recorded, pending, started } = runtime.calls;
  const row = (id: number): CallRow | undefined => {
    const running = pending.get(id);
    if (running) {
      const { time, tool, caller } = running;
      const unknown = { outcome: '', failed: false, durationMs: 0, tokens: 0 };
      return { id, time, tool, caller, running: true, arguments: running.describe(), ...unknown };
    }
    const record = records.get(id);
    if (!record) return undefined;
    const { result, ...call } = record;
    return {
      ...call,
      arguments: clip(call.arguments, MAX_CELL_LENGTH),
      outcome: oneLine(clip(result, MAX_CELL_LENGTH)),
    };
  };
  const ids = () => [...records.all().map(({ id }) => id), ...pending.keys()].sort((a, b) => a - b);
  const calls = new Feed({ ids, row }, untilVisible);
  const trace = new ProtocolTrace(runtime);
  const traced = new Feed(
    { ids: () => trace.rows.all().map(({ id }) => id), row: (id) => trace.rows.get(id) },
    untilVisible,
  );
  owned.add(
    trace,
    trace.added.on((id) => traced.touch(id)),
    started.on(({ id }) => calls.touch(id)),
    recorded.on(({ id }) => calls.touch(id)),
  );

  return {
    callRows: () => calls.next(),
    callDetail: ({ id }) => requireRecord(records.get(id)),
    traceRows: () => traced.next(),
    trace: ({ on }) => trace.switch(on),
  };
};
