import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { ignore } from '../../base/errors';
import type { Disposable } from '../../base/events';
import { MAX_UPLOAD_MB } from '../../protocol/ui';
import type { Runtime } from '../../runtime/runtime';
import { sharedServices, type SharedServices } from '../services';
import { PageConnection } from './connection';

/** Serves the panels to `web-debug ui`. The host has already checked the request's Host, Origin and token. */
export class PanelSockets implements Disposable {
  private readonly server = new WebSocketServer({ noServer: true, maxPayload: 2 * MAX_UPLOAD_MB * 1024 * 1024 });

  constructor(private readonly services: SharedServices) {}

  /** For a host that has no panels of its own. */
  static of(runtime: Runtime): PanelSockets {
    return new PanelSockets(sharedServices(runtime));
  }

  accept(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    this.server.handleUpgrade(request, stream, head, (socket) => {
      const page = new PageConnection(this.services, (message) => socket.send(JSON.stringify(message)));
      socket.on('message', (data: Buffer) => void page.receive(data.toString()));
      socket.on('close', () => page.dispose()).on('error', ignore);
    });
  }

  dispose(): void {
    for (const socket of this.server.clients) socket.terminate();
  }
}
