import { NEXT_CHANNEL, UPDATE_BINDING, isTurbopackUpdate, type HeldUpdate } from '../../protocol/next-channel';
import { currentRecording } from './objects';

/** Holds each of Turbopack's hot updates back from the page until the engine has rewritten it. */

const UPDATES = Symbol.for('web-debug.turbopack-updates');
const TIMEOUT_MS = 10_000;

type Scope = { [UPDATES]?: Map<number, (text: string) => void>; [UPDATE_BINDING]?: (payload: string) => void };

const scope = globalThis as Scope;
let lastId = 0;

/** The update as the engine rewrites it, or as it came if the engine does not answer. */
function rewritten(message: string): Promise<string> {
  const waiting = (scope[UPDATES] ??= new Map());
  const id = ++lastId;
  return new Promise<string>((resolve) => {
    waiting.set(id, resolve);
    setTimeout(() => resolve(message), TIMEOUT_MS);
    scope[UPDATE_BINDING]?.(JSON.stringify({ id, message } satisfies HeldUpdate));
  }).finally(() => waiting.delete(id));
}

export function deliver(id: number, text: string): boolean {
  const resolve = scope[UPDATES]?.get(id);
  resolve?.(text);
  return resolve !== undefined;
}

function inOrder(socket: WebSocket, handler: (event: MessageEvent) => unknown) {
  let held = 0;
  let queue = Promise.resolve();
  return (event: MessageEvent<unknown>) => {
    const { data } = event;
    const update = isTurbopackUpdate(data) && !currentRecording()?.stopped ? rewritten(data) : undefined;
    if (!update && !held) return void handler.call(socket, event);
    held++;
    queue = queue
      .then(async () => void handler.call(socket, update ? new MessageEvent('message', { data: await update }) : event))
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
