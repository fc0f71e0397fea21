import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Keeps a Chromium, or Electron, on loopback. */
export const LOOPBACK_ONLY_ARGS = [
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
  '--no-proxy-server',
];

/** Does the same for the editor's Node processes: a proxy that refuses all, and the environment that selects it. */
export async function startRefusingProxy(): Promise<{ env: NodeJS.ProcessEnv; close(): void }> {
  const server = createServer((_request, response) => response.writeHead(403).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const variables = Object.entries({ http_proxy: proxy, https_proxy: proxy, no_proxy: '127.0.0.1,localhost' });
  return {
    env: {
      ...Object.fromEntries(
        variables.flatMap(([name, value]) => [
          [name, value],
          [name.toUpperCase(), value],
        ]),
      ),
      EXTENSIONS_GALLERY: '{}',
      APPLICATION_INSIGHTS_NO_STATSBEAT: 'true',
    },
    close: () => server.close().closeAllConnections(),
  };
}
