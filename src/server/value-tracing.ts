import { randomUUID } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { finished } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import { untilAborted } from '../base/async';
import { ignore } from '../base/errors';
import { isLoopback } from '../base/loopback';
import type { RequestRecord } from '../protocol/monitor';
import { LineRecording, type RecordedStep } from './node/line-recording';
import type { ServerThread } from './node/thread';
import { TRACE_HEADER } from './probe/events';
import type { Wanted } from './probe/value-search';
import type { TracedRequests } from './probe/value-trace';

export interface RecordedRequest {
  steps: RecordedStep[];
  isPartial: boolean;
}

export const STANDBY_MINUTES = 2;
/** They would let the server answer from a cache, or belong to the browser's own connection. */
const OMITTED_HEADER = /^(:|if-|connection$|content-length$|accept-encoding$)/;

/** Sends a GET again with the browser's headers, to the local address that answered it. No redirect is followed. */
async function repeat(
  { url, requestHeaders, remoteAddress = '' }: RequestRecord,
  token: string,
  signal: AbortSignal,
): Promise<void> {
  const address = remoteAddress.replace(/:\d+$/, '');
  const kept = Object.entries(requestHeaders).filter(([name]) => !OMITTED_HEADER.test(name));
  const options = {
    ...(isLoopback(address) && { hostname: address.replace(/^\[|\]$/g, '') }),
    headers: { host: new URL(url).host, ...Object.fromEntries(kept), [TRACE_HEADER]: token },
    // The browser has accepted this local server's certificate already.
    rejectUnauthorized: false,
    agent: false,
    signal,
  };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) =>
    (url.startsWith('https:') ? https : http).get(url, options, resolve).on('error', reject),
  );
  await finished(response.resume());
}

/** Records the lines that attached servers run for a request. There is one recording at a time. */
export class ValueTracing {
  private recordings: LineRecording[] = [];
  private wanted: Wanted = {};
  private standby: NodeJS.Timeout | undefined;

  constructor(private readonly threads: () => ServerThread[]) {}

  /** Sends a GET again, and records it. If the signal aborts first, it gives what was recorded until then. */
  async recordRepeat(request: RequestRecord, wanted: Wanted, signal: AbortSignal): Promise<RecordedRequest> {
    const token = randomUUID();
    const recordings = this.replace(wanted);
    try {
      const work = this.start(recordings, { token }, wanted).then(() => repeat(request, token, signal));
      await untilAborted(work, signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
      return merged(recordings, () => true, signal.aborted);
    } finally {
      for (const recording of recordings) recording.dispose();
    }
  }

  /** For a request that must not be sent again: records the next ones like it that the page sends. */
  async recordNext({ method, url }: RequestRecord, wanted: Wanted): Promise<void> {
    const recordings = this.replace(wanted);
    this.standby = setTimeout(() => this.stop(), STANDBY_MINUTES * 60_000).unref();
    await this.start(recordings, { method, url }, wanted);
  }

  /**
   * What `recordNext` has of the request with one of these keys. Finding it ends the recording. The steps only tell where
   * the value was that the server searched for, so they answer no question about another.
   */
  recorded(keys: string[], wanted: Wanted): RecordedRequest | 'other value' | undefined {
    const found = merged(this.recordings, ({ requestKey = '' }) => keys.includes(requestKey), false);
    if (!found.steps.length) return undefined;
    this.stop();
    // The value at one path may differ from one response to the next.
    const isSame =
      wanted.path === undefined ? isDeepStrictEqual(wanted, this.wanted) : wanted.path === this.wanted.path;
    return isSame ? found : 'other value';
  }

  stop(): void {
    clearTimeout(this.standby);
    for (const recording of this.recordings) recording.dispose();
  }

  private replace(wanted: Wanted): LineRecording[] {
    this.stop();
    this.wanted = wanted;
    return (this.recordings = this.threads().map((thread) => new LineRecording(thread)));
  }

  private start(recordings: LineRecording[], requests: TracedRequests, wanted: Wanted): Promise<unknown> {
    return Promise.all(recordings.map((recording) => recording.start(requests, wanted).catch(ignore)));
  }
}

/** A proxy runs none of the user's code, so the threads' steps need no interleaving. */
function merged(
  recordings: LineRecording[],
  isWanted: (step: RecordedStep) => boolean,
  wasCut: boolean,
): RecordedRequest {
  return {
    steps: recordings.flatMap(({ steps }) => steps.filter(isWanted)),
    isPartial: wasCut || recordings.some(({ isPartial }) => isPartial),
  };
}
