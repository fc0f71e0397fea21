import { ToolError, invalidArgs, messageOf } from '../base/errors';
import type { Logger } from '../base/log';
import { Connection } from '../cdp/connection';
import { openSocket } from '../cdp/transport';
import type { BrowserLink, BrowserOptions } from './link';

const CONNECT_TIMEOUT_MS = 5000;
const DEFAULT_PORT = '9222';

export function endpointUrl(endpoint: string): URL {
  const text = endpoint.trim();
  const address = /^\d+$/.test(text) ? `http://127.0.0.1:${text}` : text.includes('://') ? text : `http://${text}`;
  if (!URL.canParse(address) || !/^(http|ws)s?:/i.test(address)) {
    throw invalidArgs(`"${endpoint}" is not a browser endpoint`, 'Give a port such as 9222, or an http: or ws: URL.');
  }
  return new URL(address);
}

async function discoverSocket(url: URL): Promise<string> {
  const response = await fetch(new URL('/json/version', url), { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
  const version = (await response.json().catch(() => ({}))) as { webSocketDebuggerUrl?: string };
  if (!version.webSocketDebuggerUrl) throw new Error('what answers there is not a browser debugging port');
  // Behind a forwarded port the browser names its own address, which we cannot reach.
  return new URL(new URL(version.webSocketDebuggerUrl).pathname, url.href.replace(/^http/, 'ws')).href;
}

export async function attach(options: BrowserOptions, log: Logger): Promise<BrowserLink> {
  const url = endpointUrl(options.endpoint || DEFAULT_PORT);
  try {
    const socketUrl = url.protocol.startsWith('ws') ? url.href : await discoverSocket(url);
    const connection = await Connection.open(await openSocket(socketUrl, { timeout: CONNECT_TIMEOUT_MS }), log);
    log.info(`Attached to the browser at ${url.host}`);
    return { driver: 'attach', connection, owned: false, headless: false, socketUrl, stop: () => Promise.resolve() };
  } catch (error) {
    throw new ToolError(
      'E_DRIVER_UNAVAILABLE',
      `No browser answers at ${url.host}: ${messageOf((error as Error).cause ?? error)}`,
      `Start Chrome with --remote-debugging-port=${url.port || DEFAULT_PORT} and its own --user-data-dir, or use the launch driver.`,
    );
  }
}
