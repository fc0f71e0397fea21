import { BoundedBuffer } from '../base/bounded-buffer';
import type { Logger } from '../base/log';
import type { Tab } from '../browser/tab';
import { TabSources, type SourceStore } from './tab-sources';
import { Workspace } from './workspace';

const CACHE = { count: 2000, bytes: 48 * 1024 * 1024 };

/** The way from what browsers run to the user's files, and back. */
export class Sources {
  readonly workspace: Workspace;
  private readonly store: SourceStore;
  private readonly tabs = new WeakMap<Tab, TabSources>();

  constructor(roots: () => string[], moment: () => number, log: Logger) {
    let lastId = 0;
    this.workspace = new Workspace(roots);
    this.store = { workspace: this.workspace, codes: new BoundedBuffer(CACHE), nextId: () => ++lastId, moment, log };
  }

  /** A tab's sources. They know the loads since the first call, which the monitors make as the tab is attached. */
  of(tab: Tab): TabSources {
    const sources = this.tabs.get(tab) ?? new TabSources(tab, this.store);
    this.tabs.set(tab, sources);
    return sources;
  }
}
