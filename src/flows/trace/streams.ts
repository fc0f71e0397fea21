import type { Bodies } from '../../monitors/bodies';
import { isReloadChannel } from '../../monitors/build-errors';
import type { RecordedStream } from '../../protocol/journal';
import type { RequestRecord } from '../../protocol/monitor';
import type { Past } from './past';

// An app's own socket may have the same path as webpack's, so the first message decides.
const DEV_SERVER_GREETING =
  /^\{"(type|action|event)":"(connected|hot|liveReload|reconnect|overlay|hash|sync|turbopack-\w+|\w+Manifest\w*)"/;

function isDevServers(record: RequestRecord, bodies: Bodies): boolean {
  const first = bodies.messages(record).find(({ direction }) => direction === 'received');
  return (
    isReloadChannel(record.url) &&
    (!record.url.endsWith('/ws') ||
      record.messageCount !== bodies.messages(record).length ||
      DEV_SERVER_GREETING.test(first?.data ?? ''))
  );
}

/** The app's own WebSockets and event streams, with each message placed among the steps and the messages that were sent. */
export function recordedStreams({ requests, steps }: Past, bodies: Bodies): RecordedStream[] {
  const streams = requests.filter(({ resourceType }) => resourceType === 'websocket' || resourceType === 'eventsource');
  return streams
    .filter((record) => !isDevServers(record, bodies))
    .map((record) => {
      const sentIn = new Map<number, number>();
      const messages = bodies.messages(record).flatMap(({ time, direction, data, binary, event }) => {
        const step = steps.filter(({ start }) => start <= time).length;
        const sent = sentIn.get(step) ?? 0;
        if (direction === 'sent') sentIn.set(step, sent + 1);
        return direction === 'sent' ? [] : { step, sent, data, binary, event };
      });
      const protocol = record.responseHeaders['sec-websocket-protocol'] ?? '';
      return { url: record.url, opened: record.status === 101 || record.status === 200, protocol, messages };
    });
}
