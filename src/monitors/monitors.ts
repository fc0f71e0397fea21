import type { Logger } from '../base/log';
import type { Secrets } from '../base/secrets';
import type { BrowserManager } from '../browser/manager';
import type { TabOwnership } from '../browser/ownership';

export interface MonitorEnvironment {
  browsers: BrowserManager;
  tabs: TabOwnership;
  secrets: Secrets;
  roots(): string[];
  debugMode(): boolean;
  log: Logger;
}

export class Monitors {
  constructor(readonly environment: MonitorEnvironment) {}
  dispose(): void {}
}
