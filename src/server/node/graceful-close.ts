import type { Transport } from '../../cdp/transport';

export interface InspectorTransport extends Transport {
  /** Later commands are dropped. Replies to the earlier ones still arrive. */
  stopSending(): void;
  /** The inspector is about to close the socket itself, so `close` only waits for that. */
  expectClose(): void;
}

const CLOSE_TIMEOUT_MS = 5000;
/** Larger than the id of any other command. */
const LAST_ID = 2 ** 31 - 1;

/**
 * Node crashes if a debugger disconnects while its inspector has a message to send. So closing first turns the events
 * off, and waits for the reply to that, which comes after every other reply. It can also crash if a debugger sends or
 * disconnects just as the inspector closes, hence `expectClose`.
 */
export function withGracefulClose(socket: Transport): InspectorTransport {
  let [isSending, isOpen] = [true, true];
  socket.closed.on(() => (isSending = isOpen = false));
  const startClosing = () => {
    if (!isOpen) return false;
    isSending = isOpen = false;
    const timer = setTimeout(() => socket.close(), CLOSE_TIMEOUT_MS).unref();
    socket.closed.on(() => clearTimeout(timer));
    return true;
  };
  return {
    ...socket,
    send: (message) => isSending && socket.send(message),
    stopSending: () => void (isSending = false),
    expectClose: () => void startClosing(),
    close() {
      if (!startClosing()) return;
      socket.received.on((message) => message.startsWith(`{"id":${LAST_ID},`) && socket.close());
      socket.send(JSON.stringify({ id: LAST_ID - 1, method: 'NodeWorker.disable' }));
      socket.send(JSON.stringify({ id: LAST_ID, method: 'Debugger.disable' }));
    },
  };
}
