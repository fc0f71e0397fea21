import { NEXT_CHANNEL, isTurbopackUpdate } from '../../protocol/next-channel';
import { currentRecording } from './objects';

/** Holds each of Turbopack's hot updates back from the page until the engine has rewritten it. */

const UPDATES = Symbol.for('web-debug.turbopack-updates');
const TIMEOUT_MS = 10_000;

interface Update {
  rewritten: Promise<string>;
  resolve(text: string): void;
}

const scope = globalThis as { [UPDATES]?: Map<number, Update> };

/** The engine and the page each see the message, in either order. Its length tells it from those near it. */
function updateOf(length: number): Update {
  const updates = (scope[UPDATES] ??= new Map<number, Update>());
  const known = updates.get(length);
  if (known) return (updates.delete(length), known);
  let resolve!: Update['resolve'];
  const rewritten = new Promise<string>((done) => (resolve = done));
  const update = { rewritten, resolve };
  updates.set(length, update);
  return update;
}

export function deliver(length: number, text: string): void {
  updateOf(length).resolve(text);
}

function inOrder(socket: WebSocket, handler: (event: MessageEvent) => unknown) {
  let held = 0;
  let queue = Promise.resolve();
  return (event: MessageEvent<unknown>) => {
    const { data } = event;
    const update = isTurbopackUpdate(data) && !currentRecording()?.stopped ? updateOf(data.length) : undefined;
    if (!update && !held) return void handler.call(socket, event);
    if (update) setTimeout(() => update.resolve(data as string), TIMEOUT_MS);
    held++;
    queue = queue
      .then(
        async () =>
          void handler.call(socket, update ? new MessageEvent('message', { data: await update.rewritten }) : event),
      )
      .catch(reportError)
      .finally(() => held--);
  };
}

/** Runs before the page's own scripts. */
export function install(): void {
  const descriptor = Object.getOwnPropertyDescriptor(WebSocket.prototype, 'onmessage');
  Object.defineProperty(WebSocket.prototype, 'onmessage', {
    ...descriptor,
    set(this: WebSocket, handler: ((event: MessageEvent) => unknown) | null) {
      descriptor?.set?.call(this, handler && NEXT_CHANNEL.test(this.url) ? inOrder(this, handler) : handler);
    },
  });
}
