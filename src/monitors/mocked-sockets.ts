import * as z from 'zod';
import type { CdpSession } from '../cdp/session';
import type { Hop } from '../network/request-tracker';
import type { StreamMessage } from '../protocol/monitor';
import { SOCKET_MOCK_BINDING, type SocketReport } from '../protocol/socket-mocks';
import type { LogEntry, RequestLog } from './request-log';

const MAX_OPEN_SOCKETS = 1000;

/** The page can call the binding too. */
const reportSchema: z.ZodType<SocketReport> = z
  .object({
    type: z.enum(['opened', 'refused', 'closed', 'sent', 'received']),
    url: z.string(),
    socket: z.number().optional(),
    data: z.string().optional(),
    binary: z.boolean().optional(),
  })
  .refine(({ binary, data }) => !binary || z.base64().safeParse(data).success);

function reportOf(payload: string): SocketReport | undefined {
  try {
    return reportSchema.parse(JSON.parse(payload));
  } catch {
    return undefined;
  }
}

/** Records the sockets and messages that mocks make up in a session's pages. The browser knows nothing of them. */
export function watchMockedSockets(
  session: CdpSession,
  log: RequestLog,
  context: string | undefined,
  onMessage: (entry: Pick<LogEntry, 'record' | 'listed'>, message: Omit<StreamMessage, 'time'>) => void,
): void {
  /** By execution context and the socket's number in it. */
  const open = new Map<string, LogEntry>();
  const closeAll = (isGone: (key: string) => boolean) => {
    for (const [key, entry] of open) {
      if (isGone(key) && open.delete(key))
        log.save(entry, { state: 'done', durationMs: Date.now() - entry.record.time });
    }
  };
  const realSocket = (url: string) => {
    const record = log.history
      .requests()
      .findLast((one) => one.url === url && one.state === 'open' && one.servedBy !== 'mock');
    return record && { record, listed: true };
  };

  session.on('Runtime.bindingCalled', ({ name, payload, executionContextId }) => {
    const report = name === SOCKET_MOCK_BINDING ? reportOf(payload) : undefined;
    if (!report) return;
    const { type, url, socket, data = '', binary } = report;
    const key = `${executionContextId} ${socket}`;
    if (type === 'closed') return closeAll((other) => other === key);
    if (type === 'sent' || type === 'received') {
      const entry = socket === undefined ? realSocket(url) : open.get(key);
      return entry && onMessage(entry, { direction: type, data, binary, mocked: type === 'received' || undefined });
    }
    const hop: Hop = { requestId: key, session, state: 'done', requestHeaders: {} };
    const fields = { method: 'GET', url, resourceType: 'websocket', time: Date.now(), context };
    if (type === 'refused') log.begin(hop, 0, { ...fields, state: 'done', failure: 'blocked by a rule' });
    else if (open.size < MAX_OPEN_SOCKETS)
      open.set(key, log.begin(hop, 0, { ...fields, state: 'open', status: 101, servedBy: 'mock' }));
  });
  session.on('Runtime.executionContextDestroyed', ({ executionContextId }) =>
    closeAll((key) => key.startsWith(`${executionContextId} `)),
  );
  session.on('Runtime.executionContextsCleared', () => closeAll(() => true));
  session.closed.on(() => closeAll(() => true));
}
