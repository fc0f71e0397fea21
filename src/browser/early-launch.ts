import { deferred } from '../base/async';
import { ignore } from '../base/errors';
import type { Logger } from '../base/log';
import { stateFolder } from '../base/product';
import { chosenDataFolder } from './data-folders';
import { launch } from './launch';
import { driverOf, type BrowserLink, type BrowserOptions } from './link';

const UNUSED_TIMEOUT_MS = 30_000;

/** Only such a browser shows no window and locks no profile, so that nobody minds if it is never used. */
export const mayLaunchEarly = (options: BrowserOptions): boolean =>
  driverOf(options) === 'launch' && options.headless === true && options.isolated && !chosenDataFolder(options.args);

/** A browser that starts while the engine loads. It is closed if no call has taken it after a while. */
export class EarlyLaunch {
  /** Resolves once the process runs, or has failed to. From then on, it starts without our event loop. */
  readonly spawned: Promise<unknown>;
  private link: Promise<BrowserLink | undefined> | undefined;
  private stopping: Promise<void> | undefined;
  private readonly timer = setTimeout(() => void this.stop(), UNUSED_TIMEOUT_MS).unref();

  constructor(options: BrowserOptions, log: Logger) {
    const { promise, resolve: onSpawn } = deferred();
    const { signal } = new AbortController();
    const attempt = { options, home: stateFolder(), workspace: undefined, log, signal, waitFor: ignore, onSpawn };
    // The call that needs a browser launches again, and reports the error.
    this.link = launch(attempt).catch(ignore);
    this.spawned = Promise.race([promise, this.link]);
  }

  /** The browser, once only, and if it still runs. */
  async take(): Promise<BrowserLink | undefined> {
    const link = await this.release();
    if (!link?.connection.closeReason) return link;
    await link.stop();
    return undefined;
  }

  /** Ends the browser, unless it has been taken. */
  stop(): Promise<void> {
    return (this.stopping ??= this.release().then((link) => link?.stop()));
  }

  private async release(): Promise<BrowserLink | undefined> {
    const { link } = this;
    this.link = undefined;
    clearTimeout(this.timer);
    return link;
  }
}
