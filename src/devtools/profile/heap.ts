import { PassThrough } from 'node:stream';
import { ToolError, ignore } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import type { Operation } from '../../page/operation';
import { isLibrary } from '../../sources/names';
import type { TabSources } from '../../sources/tab-sources';
import { Script } from '../debugger/script';
import { functionAt, positionFrom } from '../functions';
import { inWorker } from '../../base/in-worker';
import type { HeapGroup, HeapSummary } from './heap-graph';

// A longer text cannot be held in one string.
const MAX_SNAPSHOT_SIZE = 500 * 1024 * 1024;
const MAX_GROUPS = 6;
const MIN_GROWTH_BYTES = 1024;

/** Collects the garbage, saves a snapshot, and counts it. */
export async function readHeap(op: Operation, file: string, earlier: HeapSummary | undefined): Promise<HeapSummary> {
  const { session } = op.tab;
  const chunks = new PassThrough();
  let length = 0;
  const watch = session.on('HeapProfiler.addHeapSnapshotChunk', ({ chunk }) => {
    length += chunk.length;
    chunks.write(chunk);
  });
  // The console retains logged objects, which would look like a leak.
  session.post('Runtime.releaseObjectGroup', { objectGroup: 'console' });
  const taken = op
    .send('HeapProfiler.takeHeapSnapshot')
    .finally(() => watch.dispose())
    .then(
      () => chunks.end(),
      (error: unknown) => {
        chunks.destroy();
        throw error;
      },
    );
  await Promise.all([taken, writeFileAtomic(file, chunks, 0o600)]);
  if (length > MAX_SNAPSHOT_SIZE)
    throw new ToolError(
      'E_UNSUPPORTED',
      `The snapshot is over ${MAX_SNAPSHOT_SIZE / 1024 / 1024} MB, too large to count`,
      `Open ${file} in DevTools.`,
    );
  return inWorker<HeapSummary>('heap', { file, sinceId: earlier?.lastId ?? 0 }, op.signal);
}

/** The constructors that gained most since the earlier reading, or without one the largest, at their sources. */
export async function heapRanking(
  op: Operation,
  sources: TabSources,
  now: HeapSummary,
  earlier: HeapSummary | undefined,
) {
  const ranked = [...now.groups]
    .map(([key, group]) => ({ group, added: group.count - (earlier?.groups.get(key)?.count ?? 0) }))
    .filter(({ group, added }) => added > 0 && group.newBytes >= MIN_GROWTH_BYTES)
    .sort((a, b) => b.group.newBytes - a.group.newBytes)
    .slice(0, MAX_GROUPS);
  const shared = op.tab.state.session(op.tab.session).debugger;
  const hold = shared.hold({ pauses: false });
  const describe = async ({ name, location, path }: HeapGroup) => {
    const parsed = location && shared.scripts.get(location.scriptId);
    const held = (rename = (variable: string) => variable) =>
      path
        .slice(-4)
        .map(({ edge, isVariable }) => (isVariable ? rename(edge) : edge))
        .join(' > ') || undefined;
    if (!parsed || isLibrary(parsed.url)) return { name, held_by: held() };
    const script = new Script(parsed, op.tab.session, sources);
    const at = positionFrom(location);
    const [source, bindings] = await Promise.all([
      functionAt(await script.code(), { ...at, name }),
      script.bindings(at),
    ]);
    // A variable that holds them is most likely the one of that name at the top of the constructor's script.
    const held_by = held((variable) => bindings.find(({ generated }) => generated === variable)?.original ?? variable);
    return { name: source.name ?? name, source, held_by };
  };
  try {
    await op.wait(hold.ready);
    const rows = ranked.map(async ({ group, added }) => ({
      name: group.name,
      source: undefined,
      held_by: undefined,
      ...(await describe(group).catch(ignore)),
      added,
      count: group.count,
      bytes: group.newBytes,
    }));
    return await op.wait(Promise.all(rows));
  } finally {
    hold.dispose();
  }
}
