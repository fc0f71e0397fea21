import path from 'node:path';
import type { Disposable } from '../base/events';
import type { Logger } from '../base/log';
import { stateFolder } from '../base/product';
import { Secrets } from '../base/secrets';
import { BrowserManager } from '../browser/manager';
import { TabOwnership, type Caller } from '../browser/ownership';
import { Monitors } from '../monitors/monitors';
import { Gallery } from '../page/gallery';
import { recipeTools } from '../recipes';
import { CallLog } from '../tools/call-log';
import type { Services } from '../tools/definition';
import { Dispatcher } from '../tools/dispatcher';
import { registry } from './registry';
import type { Config } from './options';

/** Builds and owns the engine. Making one starts no browser. */
export class Runtime implements Services {
  readonly home = stateFolder();
  readonly outputFolder = path.join(this.home, 'output');
  readonly secrets = new Secrets(() => this.config.showSecrets);
  readonly gallery = new Gallery();
  readonly calls = new CallLog();
  readonly browsers: BrowserManager;
  readonly tabs: TabOwnership;
  readonly monitors: Monitors;
  readonly dispatcher: Dispatcher;
  private readonly instances = new Map<unknown, unknown>();

  constructor(
    /** A host may replace it at any time. Browser options apply from the next launch. */
    public config: Config,
    readonly log: Logger,
  ) {
    const { home, outputFolder, secrets } = this;
    let callsEnded = 0;
    this.calls.recorded.on(() => callsEnded++);
    this.browsers = new BrowserManager({
      options: () => this.config,
      workspace: () => this.roots()[0],
      callsSoFar: () => (this.calls.running ? undefined : callsEnded),
      home,
      outputFolder,
      log,
    });
    this.tabs = new TabOwnership(this.browsers);
    this.monitors = new Monitors({
      browsers: this.browsers,
      tabs: this.tabs,
      secrets,
      roots: () => this.roots(),
      debugMode: () => this.config.debugMode,
      log,
    });
    this.dispatcher = new Dispatcher(this, () => [...registry, ...recipeTools]);
    for (const tool of registry) tool.prepare?.(this);
  }

  roots(): string[] {
    return this.config.roots;
  }

  settings(): Config {
    return this.config;
  }

  shared<T>(type: new (services: Services) => T): T {
    if (!this.instances.has(type)) this.instances.set(type, new type(this));
    return this.instances.get(type) as T;
  }

  /** A caller has disconnected. */
  release(caller: Caller): void {
    this.calls.callerLeft.emit(caller);
    this.tabs.release(caller);
  }

  async dispose(): Promise<void> {
    for (const instance of this.instances.values()) (instance as Partial<Disposable>).dispose?.();
    this.monitors.dispose();
    await this.browsers.dispose();
  }
}
