import { AsyncLocalStorage } from 'node:async_hooks';
import channels from 'node:diagnostics_channel';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ServerRequest } from '../../protocol/server';
import { REQUEST_HEADER } from './events';

export type Undo = () => void;

const MAX_URL_LENGTH = 500;
const storage = new AsyncLocalStorage<ServerRequest>();

/** The request that the running code serves. */
export const currentRequest = () => storage.getStore();

/** Node turns an exception in a subscriber into an uncaught one, which would end the server. */
export function subscribe<T>(name: string, listener: (message: T) => void): Undo {
  const guarded = (message: unknown) => {
    try {
      listener(message as T);
    } catch {
      // The message had another shape in this version of Node.
    }
  };
  // The reference keeps the channel from being collected.
  const channel = channels.channel(name);
  channel.subscribe(guarded);
  return () => void channel.unsubscribe(guarded);
}

/**
 * Adds the header as the head is serialised. `setHeader` would show it to the app and its caches, change how
 * `writeHead` treats its arguments, and let a proxy overwrite it with the next server's.
 */
function addKey(response: ServerResponse, key: string): void {
  const target = response as unknown as { _storeHeader(firstLine: string, headers: unknown): void };
  const store = target._storeHeader;
  target._storeHeader = function (firstLine, headers) {
    store.call(this, `${firstLine}${REQUEST_HEADER}: ${key}\r\n`, headers);
  };
}

/** Gives each incoming request a key, and carries it through everything that the request starts. */
export function trackRequests(onRequest: (request: ServerRequest, message: IncomingMessage) => void): Undo {
  const prefix = Math.random().toString(36).slice(2, 8);
  let count = 0;
  const stop = subscribe<{ request: IncomingMessage; response: ServerResponse }>(
    'http.server.request.start',
    ({ request: message, response }) => {
      const { method = '', url = '' } = message;
      const request = { key: `${prefix}-${++count}`, method, url: url.slice(0, MAX_URL_LENGTH), time: Date.now() };
      storage.enterWith(request);
      addKey(response, request.key);
      onRequest(request, message);
      if (method === 'GET') return;
      // From Node 24, the events of a body that arrives later run outside this context.
      message.emit = ((emit) =>
        function (this: IncomingMessage, ...args: Parameters<typeof emit>) {
          return storage.getStore() ? emit.apply(this, args) : storage.run(request, () => emit.apply(this, args));
        })(message.emit) as typeof message.emit;
    },
  );
  return () => {
    stop();
    storage.disable();
  };
}
