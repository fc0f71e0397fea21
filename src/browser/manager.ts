import path from 'node:path';
import { ToolError, hasCode, ignore } from '../base/errors';
import { Emitter } from '../base/events';
import type { Logger } from '../base/log';
import { attach } from './attach';
import { Browser } from './browser';
import { launch } from './launch';
import { driverOf, type BrowserLink, type BrowserOptions } from './link';
import { throwawayProfile, workspaceProfile } from './profile';
import type { Tab } from './tab';

export interface BrowserEnvironment {
  options(): BrowserOptions;
  workspace(): string | undefined;
  home: string;
  outputFolder: string;
  log: Logger;
}

/** Starts or attaches the browser on first use, and again after it has gone. Tab ids are never reused. */
export class BrowserManager {
  /** A tab came under control. It has not run yet, if it is new. */
  readonly tabAttached = new Emitter<Tab>();
  /** The state, or the list of pages, changed. */
  readonly changed = new Emitter();
  browser: Browser | undefined;
  private connecting: Promise<Browser> | undefined;
  private stopping: Promise<void> = Promise.resolve();
  private lastTabId = 0;

  constructor(private readonly environment: BrowserEnvironment) {}

  get state(): 'closed' | 'starting' | 'connected' {
    return this.browser ? 'connected' : this.connecting ? 'starting' : 'closed';
  }

  /** Whether connecting means reaching a browser that is already running. */
  get attaches(): boolean {
    return driverOf(this.environment.options()) !== 'launch';
  }

  /** The connected browser. `overrides` apply only if one has to be started or attached now. */
  connect(overrides?: Partial<BrowserOptions>): Promise<Browser> {
    if (this.browser) return Promise.resolve(this.browser);
    if (!this.connecting) {
      this.connecting = this.start({ ...this.environment.options(), ...overrides }).finally(() => {
        this.connecting = undefined;
        this.changed.emit();
      });
      this.changed.emit();
    }
    return this.connecting;
  }

  /** Ends a browser that we started, and only lets go of any other. */
  async close(): Promise<void> {
    await this.connecting?.catch(ignore);
    this.browser?.link.connection.close(
      new ToolError('E_SESSION_EXPIRED', 'The browser was closed', 'Call navigate to start again.'),
    );
    await this.stopping;
  }

  private async start(options: BrowserOptions): Promise<Browser> {
    await this.stopping;
    const link = await this.open(options);
    const browser = new Browser(link, () => ++this.lastTabId);
    browser.tabAttached.on((tab) => this.tabAttached.emit(tab));
    browser.changed.on(() => this.changed.emit());
    link.connection.root.closed.on((reason) => {
      this.environment.log.info(reason.problem);
      this.browser = undefined;
      this.stopping = link.stop();
      this.changed.emit();
    });
    try {
      await browser.start(path.join(this.environment.outputFolder, 'downloads'));
    } catch (error) {
      const failure = new ToolError(
        'E_DRIVER_UNAVAILABLE',
        `The browser refused to be controlled: ${(error as Error).message}`,
        'Give the endpoint of a Chromium-based browser, not of one of its pages.',
      );
      link.connection.close(failure);
      throw failure;
    }
    return (this.browser = browser);
  }

  private async open(options: BrowserOptions): Promise<BrowserLink> {
    const { home, workspace, log } = this.environment;
    if (driverOf(options) === 'attach') return attach(options, log);
    if (!options.isolated) {
      try {
        return await launch(options, await workspaceProfile(home, workspace()), log);
      } catch (error) {
        if (!hasCode(error, 'E_DRIVER_UNAVAILABLE') || !/ProcessSingleton|status (0|21)\b/.test(error.problem))
          throw error;
        log.warn("Another browser holds this workspace's profile, so this one gets a throwaway profile.");
      }
    }
    return launch(options, await throwawayProfile(), log);
  }
}
