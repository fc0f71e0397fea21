import { exportBytes, type Chosen } from '../monitors/export/export';
import type { MessageRecord, RequestRecord } from '../protocol/monitor';
import type { ServerRecord } from '../protocol/server';
import type { PanelContext } from './context';
import type { RecordList } from './records';
import type { Handlers } from './requests';
import { t } from './text';

type List<Item extends MessageRecord | RequestRecord> = Pick<
  RecordList<Item, unknown>,
  'tabId' | 'ids' | 'dropped' | 'get' | 'ofServer'
>;

/** It has no tab, so its frames are written as they are. */
function messageOfServer({ id, revision, time, server, level, text, count, frames }: ServerRecord): MessageRecord {
  const stack = frames.map(({ path, line, column, name }) => ({ url: path, line, column, name }));
  const origin = { tabId: 0, page: 0, pageUrl: '', context: `server ${server}` };
  return { id, revision, time, ...origin, type: 'console', level, text, count, stack };
}

const count = (rows: number) => rows.toLocaleString('en');

/** Saves the rows that a panel shows, and says what that leaves out. */
export function exportHandler(
  { runtime, host, owned }: PanelContext,
  source: { monitor: 'console'; list: List<MessageRecord> } | { monitor: 'network'; list: List<RequestRecord> },
): Handlers {
  const { monitors, secrets } = runtime;
  const closed = new AbortController();
  owned.add({ dispose: () => closed.abort() });

  function recordsOf(ids: number[]): Pick<Chosen, 'console' | 'network'> {
    if (source.monitor === 'network') return { network: ids.map((id) => source.list.get(id)) };
    const messages = ids.map((id) => {
      const ofServer = source.list.ofServer(id);
      return ofServer ? messageOfServer(ofServer) : source.list.get(id);
    });
    return { console: messages };
  }

  return {
    async exportRows({ ids, clearedThrough, format, reveal }) {
      const { list, monitor } = source;
      const [shown, held, dropped] = [new Set(ids), list.ids(), list.dropped];
      const chosenIds = held.filter((id) => shown.has(id));
      const cleared = held.filter((id) => id <= clearedThrough && !shown.has(id)).length;
      const leftOut = { filtered: held.length - chosenIds.length - cleared, cleared };
      const url = monitors.history(list.tabId)?.url ?? '';
      const chosen = { url, ...recordsOf(chosenIds), observations: [], dropped: { [monitor]: dropped }, leftOut };
      const { bytes, missingBodies } = await exportBytes(
        monitors,
        chosen,
        format,
        closed.signal,
        secrets.unless(reveal),
      );
      const file = await host.saveFile(`web-debug.${format}`, bytes);
      if (!file) return;
      const notes = [
        t('Saved {0}.', file),
        t('Rows: {0}.', count(chosenIds.length)),
        leftOut.filtered > 0 && t('Left out by the filters: {0}.', count(leftOut.filtered)),
        cleared > 0 && t('Cleared: {0}.', count(cleared)),
        dropped > 0 && t('No longer kept: {0}.', count(dropped)),
        missingBodies > 0 && t('Bodies that were not available: {0}.', count(missingBodies)),
        (reveal || secrets.shown) && t('Secrets in it are not masked.'),
      ];
      host.notify(notes.filter(Boolean).join(' '));
    },
  };
}
