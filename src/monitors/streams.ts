import { ignore } from '../base/errors';
import type { EventOf, CdpSession } from '../cdp/session';
import type { StreamMessage } from '../protocol/monitor';
import { EventStreamReader } from './event-stream';

/** Reports the messages of a session's WebSockets and event streams, whether `EventSource` or `fetch` reads them. */
export function watchStreams(
  session: CdpSession,
  onMessage: (requestId: string, message: Omit<StreamMessage, 'time'>) => void,
): void {
  const onFrame = (direction: StreamMessage['direction']) => (event: EventOf<'Network.webSocketFrameSent'>) => {
    const { opcode, payloadData } = event.response;
    onMessage(event.requestId, { direction, data: payloadData, binary: opcode === 2 || undefined });
  };
  session.on('Network.webSocketFrameSent', onFrame('sent'));
  session.on('Network.webSocketFrameReceived', onFrame('received'));
  session.on('Network.eventSourceMessageReceived', ({ requestId, eventName, data }) =>
    onMessage(requestId, { direction: 'received', data, event: eventName }),
  );

  const readers = new Map<string, EventStreamReader>();
  const feed = (requestId: string, base64 = '') => readers.get(requestId)?.write(Buffer.from(base64, 'base64'));
  session.on('Network.responseReceived', ({ requestId, response, type }) => {
    if (response.mimeType !== 'text/event-stream' || type === 'EventSource') return;
    readers.set(
      requestId,
      new EventStreamReader((event, data) => onMessage(requestId, { direction: 'received', data, event })),
    );
    const onReply = ({ bufferedData }: { bufferedData: string }) => feed(requestId, bufferedData);
    session.send('Network.streamResourceContent', { requestId }, { onReply }).catch(ignore);
  });
  session.on('Network.dataReceived', ({ requestId, data }) => feed(requestId, data));
  for (const end of ['Network.loadingFinished', 'Network.loadingFailed'] as const) {
    session.on(end, ({ requestId }) => readers.delete(requestId));
  }
}
