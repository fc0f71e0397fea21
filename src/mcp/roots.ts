import { fileURLToPath } from 'node:url';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { RootsListChangedNotificationSchema, type RequestId } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../base/errors';
import type { Logger } from '../base/log';

const ROOTS_TIMEOUT_MS = 2000;
// Retries are capped, so that a client that never answers does not slow every call.
const MAX_ATTEMPTS = 3;

/** Gets a client's roots, if it has any. The request is sent during a tool call, when every transport has an open stream. */
export function clientRoots(server: Server, log: Logger): (call: RequestId) => Promise<string[] | undefined> {
  let known: Promise<string[] | undefined> | undefined;
  let failures = 0;
  server.setNotificationHandler(RootsListChangedNotificationSchema, () => void (known = undefined));
  const ask = async (relatedRequestId: RequestId) => {
    if (!server.getClientCapabilities()?.roots) return undefined;
    try {
      const { roots } = await server.listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS, relatedRequestId });
      return roots.length ? roots.map((root) => fileURLToPath(root.uri)) : undefined;
    } catch (error) {
      if (++failures < MAX_ATTEMPTS) known = undefined;
      return void log.warn(`The client's roots could not be read: ${messageOf(error)}`);
    }
  };
  return (call) => (known ??= ask(call));
}
