import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { createInterface } from 'node:readline';

interface Reply {
  id: number;
  value?: unknown;
  error?: { message: string; stack?: string };
}

/** The test's end of the line to the driver extension. Each new extension host dials in afresh. */
export class Bridge {
  private readonly server = createServer((socket) => this.accept(socket));
  private readonly pending = new Map<number, { socket: Socket; settle(reply: Omit<Reply, 'id'>): void }>();
  private socket?: Socket;
  private lastId = 0;

  async listen(): Promise<number> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  /** Does something that starts an extension host, and waits for its driver. */
  async connectAfter<Result>(action: () => Promise<Result>, timeout: number): Promise<Result> {
    const connected = once(this.server, 'connection', { signal: AbortSignal.timeout(timeout) }).catch(() => {
      throw new Error(`The driver extension did not start within ${timeout} ms.`);
    });
    const [result] = await Promise.all([action(), connected]);
    return result;
  }

  call(source: string, arg: unknown): Promise<unknown> {
    const { socket } = this;
    if (!socket?.writable) return Promise.reject(new Error('The extension host is not running.'));
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      this.pending.set(id, {
        socket,
        settle: ({ value, error }) => {
          this.pending.delete(id);
          if (error) reject(new Error(error.message, { cause: error.stack }));
          else resolve(value);
        },
      });
      socket.write(`${JSON.stringify({ id, source, arg })}\n`);
    });
  }

  close(): void {
    this.socket?.destroy();
    this.server.close();
  }

  private accept(socket: Socket): void {
    this.socket?.destroy();
    this.socket = socket;
    createInterface({ input: socket })
      .on('line', (line) => {
        const reply = JSON.parse(line) as Reply;
        this.pending.get(reply.id)?.settle(reply);
      })
      .on('error', () => socket.destroy());
    socket.on('close', () => {
      for (const call of this.pending.values()) {
        if (call.socket === socket) call.settle({ error: { message: 'The extension host ended during the call.' } });
      }
    });
  }
}
