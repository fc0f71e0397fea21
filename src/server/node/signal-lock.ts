import dgram from 'node:dgram';
import { once } from 'node:events';
import { sleep } from '../../base/async';
import { ignore } from '../../base/errors';
import { DEFAULT_INSPECTOR_PORT } from '../probe/events';

const POLL_MS = 20;
const WAIT_TIMEOUT_MS = 3000;
/** A server that ignores the signal does not keep other engines waiting. */
const MAX_HOLD_MS = 1000;

/** The lock is the UDP port of the same number: it covers every engine that shares the TCP port, and dies with its holder. */
async function acquire(): Promise<dgram.Socket | undefined> {
  for (const end = performance.now() + WAIT_TIMEOUT_MS; performance.now() < end; await sleep(POLL_MS)) {
    const socket = dgram.createSocket('udp4').bind({ port: DEFAULT_INSPECTOR_PORT, address: '127.0.0.1' });
    if (await once(socket, 'listening').catch(ignore)) return socket;
    socket.close();
  }
  return undefined;
}

/** Every signal opens the same port, so the machine's engines take turns. If the turn does not come, the work goes ahead. */
export async function withSignalLock<T>(work: () => Promise<T>): Promise<T> {
  let socket = await acquire();
  const release = () => {
    socket?.close();
    socket = undefined;
  };
  const timer = setTimeout(release, MAX_HOLD_MS);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    release();
  }
}
