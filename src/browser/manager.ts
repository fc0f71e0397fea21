import path from 'node:path';
import { ToolError, ignore } from '../base/errors';
import { Emitter } from '../base/events';
import type { Logger } from '../base/log';
import { attach } from './attach';
import { Browser } from './browser';
import type { EarlyLaunch } from './early-launch';
import { watchIdle } from './idle';
import { launch } from './launch';
import { driverOf, type Attempt, type BrowserLink, type BrowserOptions } from './link';
import { Relay } from './relay/relay';
import type { Tab } from './tab';

export interface BrowserEnvironment {
  options(): BrowserOptions;
  workspace(): string | undefined;
  /** How many calls have ended, or undefined while one is under way. */
  callsSoFar(): number | undefined;
  createTabState: (tab: Tab) => Tab['state'];
  /** A browser that was started with the same options, before the engine. */
  earlyLaunch?: EarlyLaunch;
  home: string;
  outputFolder: string;
  log: Logger;
}

/** Starts or attaches the browser on first use, and again after it has gone. Tab ids are never reused. */
export class BrowserManager {
  /** A tab came under control. It has not run yet, if it is new. */
  readonly tabAttached = new Emitter<Tab>();
  /** As `tabAttached`, for a listener that may come late: it is first called with the tabs that are open. */
  readonly everyTab = {
    on: (listener: (tab: Tab) => void) => {
      for (const tab of this.browser?.tabs() ?? []) listener(tab);
      return this.tabAttached.on(listener);
    },
  };
  /** The state, or the list of pages, changed. */
  readonly changed = new Emitter();
  /** The browser has gone, for this reason. */
  readonly lost = new Emitter<ToolError>();
  browser: Browser | undefined;
  /** What the current connection attempt is waiting for, if known. */
  waitingFor: ToolError | undefined;
  private readonly relay = new Relay();
  private attempt = new AbortController();
  /** The last connection's overrides, reused for one reconnect. */
  private lastOverrides: Partial<BrowserOptions> | undefined;
  private connecting: Promise<Browser> | undefined;
  private stopping: Promise<void> = Promise.resolve();
  private lastTabId = 0;

  constructor(private readonly environment: BrowserEnvironment) {}

  get state(): 'closed' | 'starting' | 'connected' {
    return this.browser ? 'connected' : this.connecting ? 'starting' : 'closed';
  }

  get options(): BrowserOptions {
    return this.environment.options();
  }

  /** Whether connecting means reaching a browser that is already running. */
  get attaches(): boolean {
    return driverOf({ ...this.options, ...this.lastOverrides }) !== 'launch';
  }

  /** The connected browser. `overrides` apply only if one has to be started or attached now. */
  connect(overrides = this.lastOverrides): Promise<Browser> {
    if (this.browser) return Promise.resolve(this.browser);
    if (!this.connecting) {
      this.attempt = new AbortController();
      this.connecting = this.start(overrides, this.attempt.signal).finally(() => {
        this.connecting = this.waitingFor = undefined;
        this.lastOverrides = this.browser && overrides;
        this.changed.emit();
      });
      this.changed.emit();
    }
    return this.connecting;
  }

  /** Returns the warning about this browser, once. */
  takeNotice(): string | undefined {
    const link = this.browser?.link;
    const notice = link?.notice;
    if (link) link.notice = undefined;
    return notice;
  }

  /** Closes a browser that we launched, and only disconnects from any other. */
  async close(): Promise<void> {
    const reason = closed('The browser was closed');
    this.attempt.abort(reason);
    await this.connecting?.catch(ignore);
    this.lastOverrides = undefined;
    this.browser?.link.connection.close(reason);
    await Promise.all([this.stopping, this.environment.earlyLaunch?.stop()]);
  }

  async dispose(): Promise<void> {
    await this.close();
    this.relay.close();
  }

  private async start(overrides: Partial<BrowserOptions> | undefined, signal: AbortSignal): Promise<Browser> {
    const options = { ...this.options, ...overrides };
    const { earlyLaunch } = this.environment;
    await Promise.all([this.stopping, overrides && earlyLaunch?.stop()]);
    const link = (await earlyLaunch?.take()) ?? (await this.open(options, signal));
    const browser = new Browser(link, () => ++this.lastTabId, this.environment.createTabState);
    browser.tabAttached.on((tab) => {
      // Per tab, so that the user's own tabs still check certificates.
      if (options.ignoreHttpsErrors)
        tab.eachTarget(({ session }) => session.post('Security.setIgnoreCertificateErrors', { ignore: true }));
      this.tabAttached.emit(tab);
    });
    browser.changed.on(() => this.changed.emit());
    link.connection.root.closed.on((reason) => {
      this.environment.log.info(reason.problem);
      this.browser = undefined;
      this.stopping = link.stop();
      this.lost.emit(reason);
      this.changed.emit();
    });
    try {
      await browser.start(link.downloadFolder ?? path.join(this.environment.outputFolder, 'downloads'));
    } catch (error) {
      const failure = new ToolError(
        'E_DRIVER_UNAVAILABLE',
        `The browser refused to be controlled: ${(error as Error).message}`,
        'Give the endpoint of a Chromium-based browser, not of one of its pages.',
      );
      link.connection.close(failure);
      throw failure;
    }
    if (link.owned) this.manage(browser, options);
    return (this.browser = browser);
  }

  private manage(browser: Browser, { ignoreHttpsErrors, idleTimeout }: BrowserOptions): void {
    const { connection } = browser.link;
    // A service worker's script is fetched outside any tab.
    if (ignoreHttpsErrors) connection.root.post('Security.setIgnoreCertificateErrors', { ignore: true });
    const onIdle = () => connection.close(closed(`The browser was closed after ${idleTimeout} s without use`));
    if (idleTimeout) watchIdle(browser, idleTimeout * 1000, this.environment.callsSoFar, onIdle);
  }

  private open(options: BrowserOptions, signal: AbortSignal): Promise<BrowserLink> {
    const { home, workspace, log } = this.environment;
    const waitFor = (cause: ToolError) => {
      this.waitingFor = cause;
      this.changed.emit();
    };
    const attempt: Attempt = { options, home, workspace: workspace(), log, signal, waitFor };
    const driver = driverOf(options);
    return driver === 'extension' ? this.relay.connect(attempt) : { launch, attach }[driver](attempt);
  }
}

const closed = (problem: string) => new ToolError('E_SESSION_EXPIRED', problem, 'Call navigate to start again.');
