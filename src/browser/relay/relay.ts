import type { WebSocket } from 'ws';
import { deferred, untilAborted, within } from '../../base/async';
import { ToolError } from '../../base/errors';
import { Disposables } from '../../base/events';
import { userToken } from '../../base/token';
import { Connection } from '../../cdp/connection';
import { hasDisplay } from '../find';
import type { Attempt, BrowserLink, BrowserOptions } from '../link';
import { UserBrowser } from '../user-browser';
import { relayPorts } from './install';
import { RelayServer } from './server';
import { RelayTransport } from './transport';

// Longer than the 30 s after which Chrome wakes a stopped worker.
const CONNECT_TIMEOUT_MS = 40_000;
// Longer than the companion's maximum reconnect delay.
const RETRY_MS = 3000;
const INSTALL = 'Install it with "web-debug companion" or Web Debug: Install Companion Extension, and check its popup.';

/** The extension driver. Its server stays up after first use, so that the companion reconnects before the next call. */
export class Relay {
  private server: RelayServer | undefined;
  private settings = '';

  async connect(attempt: Attempt): Promise<BrowserLink> {
    const server = await this.listen(attempt);
    const socket = server.companion ?? (await this.awaitCompanion(server, attempt));
    return {
      driver: 'extension',
      connection: await Connection.open(new RelayTransport(socket), attempt.log),
      owned: false,
      headless: false,
      description: `through the companion extension, on relay port ${server.port}`,
      stop: () => Promise.resolve(),
    };
  }

  close(): void {
    this.server?.close();
    this.server = undefined;
  }

  private async listen({ options: { relayPort, noAuth }, home }: Attempt): Promise<RelayServer> {
    if (this.settings !== (this.settings = `${relayPort} ${noAuth}`)) this.close();
    return (this.server ??= await RelayServer.listen(relayPorts(relayPort), await userToken(home), !noAuth));
  }

  private async awaitCompanion(server: RelayServer, attempt: Attempt): Promise<WebSocket> {
    const { options, signal, log } = attempt;
    const missing = new ToolError(
      'E_DRIVER_UNAVAILABLE',
      `The relay listens on port ${server.port}, but the companion extension has not called in`,
      INSTALL,
    );
    attempt.waitFor(missing);
    const arrived = deferred<WebSocket>();
    const watches = new Disposables();
    watches.add(
      server.connected.on(arrived.resolve),
      server.refused.on((reason) => {
        const problem = `The companion called on port ${server.port} and was refused: ${reason}`;
        // Wait before failing: another browser's companion may still connect.
        setTimeout(() => arrived.reject(new ToolError('E_DRIVER_UNAVAILABLE', problem, INSTALL)), RETRY_MS).unref();
      }),
    );
    const wait = (ms: number) => within(ms, untilAborted(arrived.promise, signal));
    try {
      // Without a display here, the browser is on the other side of a forwarded port.
      const browser = options.headless || hasDisplay() ? localBrowser(options) : undefined;
      const mayStart = browser && !(await browser.isRunning());
      // Wait before launching: the companion may be in another browser that is already running.
      if (mayStart && !(await wait(options.executablePath ? 0 : RETRY_MS))) await browser.start([], log);
      const socket = await wait(CONNECT_TIMEOUT_MS);
      if (!socket) throw missing;
      return socket;
    } finally {
      watches.dispose();
    }
  }
}

function localBrowser(options: BrowserOptions): UserBrowser | undefined {
  try {
    return UserBrowser.find(options);
  } catch (error) {
    if (options.executablePath) throw error;
    return undefined;
  }
}
