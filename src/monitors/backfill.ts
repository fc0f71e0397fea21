import { withBuiltIns } from '../cdp/injected';
import type { CdpSession } from '../cdp/session';
import type { RequestRecord } from '../protocol/monitor';
import { round } from '../network/request-fields';

interface TimingEntry {
  name: string;
  initiatorType: string;
  startTime: number;
  duration: number;
  responseStatus?: number;
  decodedBodySize?: number;
  transferSize?: number;
  contentType?: string;
}

const READ_TIMING = `JSON.stringify([performance.timeOrigin, ['navigation', 'resource'].flatMap((type) => performance.getEntriesByType(type)).slice(0, 1000)])`;
const TYPE_OF: Record<string, string> = {
  navigation: 'document',
  iframe: 'document',
  script: 'script',
  img: 'image',
  fetch: 'fetch',
  xmlhttprequest: 'xhr',
  beacon: 'ping',
};

export type PastRequest = Pick<RequestRecord, 'method' | 'url' | 'resourceType' | 'time'> & Partial<RequestRecord>;

/** The requests that a page finished before we were watching. The browser replays none, so they come from Resource Timing. */
export async function pastRequests(session: CdpSession): Promise<PastRequest[]> {
  const { result } = await session.send('Runtime.evaluate', { expression: withBuiltIns(READ_TIMING), silent: true });
  const [origin, entries] = JSON.parse(result.value as string) as [number, TimingEntry[]];
  return entries
    .filter(({ name }) => /^(https?|file):/.test(name))
    .map((entry) => ({
      method: '',
      url: entry.name,
      resourceType: TYPE_OF[entry.initiatorType] ?? (entry.contentType === 'text/css' ? 'stylesheet' : 'other'),
      time: Number(origin + entry.startTime) || 0,
      state: 'done',
      partial: true,
      status: Number(entry.responseStatus) || undefined,
      responseBytes: Number(entry.decodedBodySize) || 0,
      transferBytes: Number(entry.transferSize) || undefined,
      durationMs: round(Number(entry.duration) || 0),
    }));
}
