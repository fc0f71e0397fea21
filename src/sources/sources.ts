import { BoundedBuffer } from '../base/bounded-buffer';
import type { Logger } from '../base/log';
import type { Tab } from '../browser/tab';
import { Rewrites } from './rewrites';
import { MAX_MAP_SIZE } from './source-map';
import { TabSources, type SourceStore } from './tab-sources';
import { Workspace } from './workspace';

// Room for two of the largest maps, so that neither pushes the other out.
const CACHE = { count: 2000, bytes: 2.5 * MAX_MAP_SIZE };

/** Maps the code that browsers run to the user's files, and back. */
export class Sources {
  readonly workspace: Workspace;
  readonly rewrites = new Rewrites();
  private readonly store: SourceStore;

  constructor(roots: () => string[], moment: () => number, log: Logger) {
    let lastId = 0;
    this.workspace = new Workspace(roots);
    this.store = {
      workspace: this.workspace,
      rewrites: this.rewrites,
      codes: new BoundedBuffer(CACHE),
      nextId: () => ++lastId,
      moment,
      log,
    };
  }

  /** Called once, as the tab is attached. Others read `tab.state.sources`. */
  createFor(tab: Tab): TabSources {
    return new TabSources(tab, this.store);
  }
}
