import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { RootsListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../base/errors';
import type { Runtime } from '../runtime/runtime';
import { createMcpServer } from './server';

const ROOTS_TIMEOUT_MS = 2000;

/** Serves one client until it closes our input. With `followRoots`, the client's roots replace the configured ones. */
export async function serveStdio(runtime: Runtime, { followRoots }: { followRoots: boolean }): Promise<void> {
  let rootsRead = Promise.resolve();
  const server = createMcpServer(runtime, { beforeCall: () => rootsRead });
  const readRoots = () => {
    if (!followRoots || !server.getClientCapabilities()?.roots) return;
    rootsRead = server
      .listRoots(undefined, { timeout: ROOTS_TIMEOUT_MS })
      .then(({ roots }) => {
        if (roots.length) runtime.config = { ...runtime.config, roots: roots.map((root) => fileURLToPath(root.uri)) };
      })
      .catch((error: unknown) => runtime.log.warn(`The client's roots could not be read: ${messageOf(error)}`));
  };
  server.oninitialized = readRoots;
  server.setNotificationHandler(RootsListChangedNotificationSchema, readRoots);
  await server.connect(new StdioServerTransport());
  await once(process.stdin, 'end');
  await server.close();
}
