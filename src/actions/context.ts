import type { Disposable } from '../base/events';
import type { Secrets } from '../base/secrets';
import type { BrowserManager } from '../browser/manager';
import type { Monitors } from '../monitors/monitors';
import type { PageDocument } from '../page/document';
import type { Operation } from '../page/operation';
import type { Servers } from '../server/servers';

/** What changed in one component or store. */
export interface ChangedState {
  name: string;
  file?: string;
  /** `1 → 2`, by the path of what changed. */
  values: Record<string, string>;
}

/** A copy of the app's state from before an action. */
export interface StateWatch extends Disposable {
  /** The input waits for this. */
  ready: Promise<unknown>;
  changes(): Promise<ChangedState[]>;
}

export interface ActionServices {
  watchState(op: Operation, doc: PageDocument): StateWatch;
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
