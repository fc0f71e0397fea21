// `run` copies a server's output to its log, and on a busy machine it can lag behind the server's response. An engine
// connects to its socket, and `run` hangs up once it has stored what was already in its pipes.
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { ignore } from '../../base/errors';

const SYNC_TIMEOUT_MS = 500;

/** Not beside the record, since a socket's path is limited to about 100 bytes. */
export function socketOf(recordFile: string): string {
  const name = `web-debug-${path.basename(recordFile).slice(0, 13)}`;
  return process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : path.join(os.tmpdir(), `${name}.sock`);
}

export function answerSyncs(recordFile: string): net.Server {
  // The second turn of the event loop reads what reached a pipe just before the connection.
  const server = net.createServer((socket) => setImmediate(() => setImmediate(() => socket.destroy())));
  return server.on('error', ignore).listen(socketOf(recordFile)).unref();
}

export function syncWithRun(recordFile: string): Promise<void> {
  return new Promise((resolve) => {
    const socket = net.connect(socketOf(recordFile));
    socket.setTimeout(SYNC_TIMEOUT_MS, () => socket.destroy());
    socket
      .on('error', ignore)
      .on('close', () => resolve())
      .resume();
  });
}
