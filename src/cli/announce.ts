import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import os from 'node:os';
import path from 'node:path';
import { SerialQueue } from '../base/async';
import { messageOf } from '../base/errors';
import { Disposables } from '../base/events';
import { writeFileAtomic } from '../base/files';
import { refusalOf, refuseUpgrade } from '../base/http-guard';
import { PRODUCT_NAME } from '../base/product';
import { newToken } from '../base/token';
import type { PanelSockets } from '../panels/page/sockets';
import type { Runtime } from '../runtime/runtime';

/** The file that describes a running stdio server. Only its user can read it. */
export interface StdioRecord {
  version: 1;
  pid: number;
  /** A Unix socket or a named pipe. */
  socket: string;
  token: string;
  roots: string[];
  /** The name of its MCP client, once that has called a tool. */
  agent?: string;
  time: number;
}

/** macOS allows 104 bytes. */
const MAX_SOCKET_PATH_BYTES = 100;

export const stdioFolder = (home: string) => path.join(home, 'stdio');

function socketPath(folder: string, id: string): string {
  if (process.platform === 'win32') return `\\\\.\\pipe\\${PRODUCT_NAME}-${id}`;
  const beside = path.join(folder, `${id}.sock`);
  const fits = Buffer.byteLength(beside) <= MAX_SOCKET_PATH_BYTES;
  return fits ? beside : path.join(os.tmpdir(), `${PRODUCT_NAME}-${id}.sock`);
}

/**
 * Lets `web-debug ui` find a stdio server and show its panels, whose code loads only then. It takes no TCP port, so that
 * no web page can reach it and nothing mistakes it for one of the workspace's servers.
 */
export async function announceEngine(runtime: Runtime): Promise<Disposables> {
  const [id, token, time] = [randomBytes(6).toString('hex'), newToken(), Date.now()];
  const folder = stdioFolder(runtime.home);
  const [file, socket] = [path.join(folder, `${id}.json`), socketPath(folder, id)];
  let panels: Promise<PanelSockets> | undefined;
  const server = createServer((_request, response) => response.writeHead(404).end());
  server.on('upgrade', (request, stream, head) => {
    const refusal = refusalOf(request, { tokens: [token] });
    if (refusal) return refuseUpgrade(stream, refusal.status, refusal.message);
    panels ??= import('../panels/page/sockets').then(({ PanelSockets }) => PanelSockets.of(runtime));
    void panels.then((sockets) => sockets.accept(request, stream, head));
  });

  const writes = new SerialQueue();
  let [agent, written]: (string | undefined)[] = [];
  const write = () =>
    writes.run(async () => {
      const record: StdioRecord = { version: 1, pid: process.pid, socket, token, roots: runtime.roots(), agent, time };
      const text = JSON.stringify(record);
      if (text !== written && server.listening) await writeFileAtomic(file, (written = text), 0o600);
    });
  const warn = (error: unknown) => runtime.log.warn(`${PRODUCT_NAME} ui cannot find this server: ${messageOf(error)}`);
  const remove = () => {
    fs.rmSync(file, { force: true });
    server.close();
    void panels?.then((sockets) => sockets.dispose());
  };

  const owned = new Disposables();
  try {
    await fs.promises.mkdir(folder, { recursive: true });
    await once(server.listen(socket).unref(), 'listening');
    process.on('exit', remove);
    // The client may have called while this was starting.
    const { records, pending } = runtime.calls;
    agent = [...records.all(), ...pending.values()][0]?.caller;
    owned.add(
      { dispose: () => process.off('exit', remove) },
      { dispose: remove },
      runtime.calls.completed.on(({ caller }) => {
        if (!caller.person) agent ??= caller.label;
        write().catch(warn);
      }),
    );
    await write();
  } catch (error) {
    warn(error);
  }
  return owned;
}
