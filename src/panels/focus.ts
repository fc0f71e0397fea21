import { ignore } from '../base/errors';
import { Emitter } from '../base/events';
import { clip } from '../base/text';
import type { Tab } from '../browser/tab';
import type { BrowserState, TabInfo } from '../protocol/panels';
import type { Runtime } from '../runtime/runtime';
import { t } from './text';
import { throttled } from './throttle';

const MAX_CLOSED_TABS = 5;
const MAX_PAGE_LOADS = 100;

/** The tab that the editor shows unless told otherwise: the one that anybody last worked in. */
export class Focus {
  /** The browser's state, its tabs, or the followed one changed. */
  readonly changed = new Emitter();
  /** The most recently used is last. */
  private tabs: Tab[] = [];
  private readonly pages = new WeakMap<Tab, TabInfo['pages']>();
  private readonly announce = throttled(30, () => this.changed.emit());

  constructor(private readonly runtime: Runtime) {
    const { browsers, tabs, calls } = runtime;
    browsers.changed.on(this.announce);
    browsers.everyTab.on((tab) => {
      const stale = this.tabs.filter((known) => known.isClosed).slice(0, -MAX_CLOSED_TABS);
      this.tabs = [tab, ...this.tabs.filter((known) => !stale.includes(known))];
      tab.changed.on(this.announce);
      // CDP sends no event when a title changes.
      tab.session.on('Page.loadEventFired', () => void browsers.browser?.refresh().catch(ignore));
      tab.frames.navigated.on(({ frame, newDocument }) => {
        if (frame.parent) return;
        if (newDocument) this.notePage(tab);
        this.announce();
      });
      this.announce();
    });
    tabs.claimed.on(({ tab }) => this.follow(tab.id));
    calls.recorded.on(({ tabId }) => this.follow(tabId));
    // `web-debug ui` may come long after the engine has started.
    for (const { tabId } of calls.records.all()) this.follow(tabId);
  }

  /** Once every tab has closed it is the last of them, whose logs can still be read. */
  get followed(): Tab | undefined {
    return this.tabs.findLast((tab) => !tab.isClosed) ?? this.tabs.at(-1);
  }

  openTab(id = this.followed?.id): Tab | undefined {
    return this.tabs.find((tab) => tab.id === id && !tab.isClosed);
  }

  requireTab(id?: number): Tab {
    const tab = this.openTab(id);
    if (!tab) throw new NoPageError(t('No page is open.'));
    return tab;
  }

  follow(id: number | undefined): void {
    const tab = this.openTab(id);
    if (!tab || tab === this.tabs.at(-1)) return;
    this.tabs = [...this.tabs.filter((other) => other !== tab), tab];
    this.announce();
  }

  describe(): BrowserState {
    const tabs = this.tabs.map((tab) => ({
      id: tab.id,
      title: clip(tab.title, 100),
      url: this.shownUrl(tab),
      closed: tab.isClosed,
      pages: this.pages.get(tab) ?? [],
    }));
    return { state: this.runtime.browsers.state, tabs: tabs.sort((a, b) => a.id - b.id), followed: this.followed?.id };
  }

  private notePage(tab: Tab): void {
    const history = this.runtime.monitors.history(tab.id);
    if (!history) return;
    // The request for the document is the page's first record.
    const { pageStart } = history;
    const after = history.request(pageStart)?.page === history.page ? pageStart - 1 : pageStart;
    const page = { after, url: this.shownUrl(tab) };
    if (tab.url !== 'about:blank') this.pages.set(tab, [...(this.pages.get(tab) ?? []), page].slice(-MAX_PAGE_LOADS));
  }

  private shownUrl(tab: Tab): string {
    return this.runtime.secrets.maskText(clip(tab.url, 300));
  }
}

export class NoPageError extends Error {}
