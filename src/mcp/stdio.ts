import type { Runtime } from '../runtime/runtime';
import { createMcpServer } from './server';
import { serveOnStdio } from './stdio-transport';

const MAX_MESSAGE_MB = 10;

/** Serves one client until it closes our input. With `followRoots`, the client's roots replace the configured ones. */
export async function serveStdio(runtime: Runtime, { followRoots }: { followRoots: boolean }): Promise<void> {
  // It is the only client, so its roots also choose the profile and the sources.
  const onRoots = (roots: string[]) => (runtime.config = { ...runtime.config, roots });
  await serveOnStdio(() => createMcpServer(runtime, { followRoots, onRoots, keepTabs: true }).server, MAX_MESSAGE_MB);
}
