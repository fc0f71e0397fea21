import type { RequestRow } from '../../src/protocol/network-panel';

/** After this long without traffic, the next request starts a new burst. */
const QUIET_MS = 500;
/** A request counts for this long at most, or for a few times the page's usual request. A longer bar is cut off. */
const LONG_REQUEST = { ms: 3000, timesMedian: 5 };
/** Steady traffic is split after this many times the length of a long request. */
const MAX_BURST_FACTOR = 4;
const MEDIAN_SAMPLE = 200;

/** Requests that follow each other closely, and share a scale in the waterfall. */
export interface Burst {
  /** Of its first request. */
  id: number;
  start: number;
  /** The time that the waterfall's width stands for. */
  length: number;
  /** When its page's first request started. */
  pageStart: number;
  /** It is its page's first. */
  isPageLoad: boolean;
}

type Timed = Pick<RequestRow, 'id' | 'time' | 'durationMs' | 'resourceType' | 'mimeType' | 'loadMs'>;

/** A socket or an event stream lasts as long as its page, which says nothing about loading. */
export const isStream = ({ resourceType, mimeType }: Pick<Timed, 'resourceType' | 'mimeType'>) =>
  resourceType === 'websocket' || resourceType === 'eventsource' || mimeType === 'text/event-stream';

/** Splits one page's requests, so that late ones do not squeeze its load. None is drawn larger than the first. */
export function burstsOf(rows: readonly Timed[]): Burst[] {
  const sample = rows.slice(0, MEDIAN_SAMPLE).map(({ durationMs = 0 }) => durationMs);
  const median = sample.sort((a, b) => a - b)[(sample.length - 1) >> 1] ?? 0;
  const longest = Math.max(LONG_REQUEST.ms, LONG_REQUEST.timesMedian * median);
  // A page is silent while its scripts run, which is still part of its load.
  const page = rows.slice(0, MEDIAN_SAMPLE).find(({ loadMs }) => loadMs);
  const loaded = page ? page.time + Math.min(page.loadMs ?? 0, longest) : 0;
  const bursts: Burst[] = [];
  let [start, end] = [0, 0];
  for (const row of rows) {
    const { id, time, durationMs = 0 } = row;
    let burst = bursts.at(-1);
    if (!burst || time > Math.max(end, loaded) + QUIET_MS || time > start + MAX_BURST_FACTOR * longest) {
      [start, end] = [time, time];
      bursts.push((burst = { id, start, length: 1, pageStart: bursts[0]?.start ?? time, isPageLoad: !burst }));
    }
    // Requests of other processes can be listed slightly out of order.
    start = Math.min(start, time);
    end = Math.max(end, time + (isStream(row) ? 0 : Math.min(durationMs, longest)));
    Object.assign(burst, { start, length: Math.max(end - start, burst.isPageLoad ? 1 : (bursts[0]?.length ?? 1)) });
  }
  return bursts;
}
