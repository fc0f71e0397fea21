import { ignore } from '../base/errors';
import type { EventOf, CdpSession } from '../cdp/session';
import type { StreamMessage } from '../protocol/monitor';
import { EventStreamReader } from './event-stream';

/** Reports the messages of a session's WebSockets and event streams, whether `EventSource` or `fetch` reads them. */
export function watchStreams(
  session: CdpSession,
  onMessage: (event: { requestId: string; timestamp: number }, message: Omit<StreamMessage, 'time'>) => void,
): void {
  const onFrame = (direction: StreamMessage['direction']) => (event: EventOf<'Network.webSocketFrameSent'>) => {
    const { opcode, payloadData } = event.response;
    onMessage(event, { direction, data: payloadData, binary: opcode === 2 || undefined });
  };
  session.on('Network.webSocketFrameSent', onFrame('sent'));
  session.on('Network.webSocketFrameReceived', onFrame('received'));
  session.on('Network.eventSourceMessageReceived', ({ eventName, data, ...event }) =>
    onMessage(event, { direction: 'received', data, event: eventName }),
  );

  const readers = new Map<string, EventStreamReader>();
  /** Of the data that a reader is being given. */
  let timestamp = 0;
  const feed = (requestId: string, at: number, base64 = '') => {
    timestamp = at;
    readers.get(requestId)?.write(Buffer.from(base64, 'base64'));
  };
  session.on('Network.responseReceived', ({ requestId, response, type, timestamp: respondedAt }) => {
    if (response.mimeType !== 'text/event-stream' || type === 'EventSource') return;
    readers.set(
      requestId,
      new EventStreamReader((event, data) =>
        onMessage({ requestId, timestamp }, { direction: 'received', data, event }),
      ),
    );
    const onReply = ({ bufferedData }: { bufferedData: string }) => feed(requestId, respondedAt, bufferedData);
    session.send('Network.streamResourceContent', { requestId }, { onReply }).catch(ignore);
  });
  session.on('Network.dataReceived', (event) => feed(event.requestId, event.timestamp, event.data));
  for (const end of ['Network.loadingFinished', 'Network.loadingFailed'] as const) {
    session.on(end, ({ requestId }) => readers.delete(requestId));
  }
}
