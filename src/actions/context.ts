import type { Secrets } from '../base/secrets';
import type { BrowserManager } from '../browser/manager';
import type { Monitors } from '../monitors/monitors';
import type { Operation } from '../page/operation';
import type { Servers } from '../server/servers';

export interface ActionServices {
  browsers: BrowserManager;
  monitors: Monitors;
  secrets: Secrets;
}

/** What an action needs of its call. A page tool's context satisfies it. */
export interface ActionContext {
  op: Operation;
  signal: AbortSignal;
  services: ActionServices & { servers: Servers };
}
