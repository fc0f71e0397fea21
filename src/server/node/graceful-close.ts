import type { Transport } from '../../cdp/transport';

const CLOSE_TIMEOUT_MS = 5000;
/** Larger than the id of any other command. */
const LAST_ID = 2 ** 31 - 1;

/**
 * Node crashes if a debugger disconnects while its inspector has a message to send. So closing first turns the events
 * off, and waits for the reply to that, which comes after every other reply.
 */
export function withGracefulClose(socket: Transport): Transport {
  let isOpen = true;
  socket.closed.on(() => (isOpen = false));
  return {
    ...socket,
    send: (message) => isOpen && socket.send(message),
    close() {
      if (!isOpen) return socket.close();
      isOpen = false;
      const timer = setTimeout(() => socket.close(), CLOSE_TIMEOUT_MS).unref();
      socket.closed.on(() => clearTimeout(timer));
      socket.received.on((message) => message.startsWith(`{"id":${LAST_ID},`) && socket.close());
      socket.send(JSON.stringify({ id: LAST_ID - 1, method: 'NodeWorker.disable' }));
      socket.send(JSON.stringify({ id: LAST_ID, method: 'Debugger.disable' }));
    },
  };
}
