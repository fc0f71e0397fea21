import { ignore } from '../base/errors';
import { Emitter } from '../base/events';
import { clip } from '../base/text';
import type { Tab } from '../browser/tab';
import type { BrowserState } from '../protocol/panels';
import type { Runtime } from '../runtime/runtime';
import { t } from './text';
import { throttled } from './throttle';

const MAX_CLOSED_TABS = 5;
const MAX_UNCONTROLLED = 30;
/** How long after a key or a click the user still counts as working in a tab. */
const IN_USE_MS = 10_000;

/**
 * The tab that the panels show unless told otherwise: the one that anybody last worked in. While the user has taken a
 * tab over or is typing in it, only the user can change that, and another tab is merely offered.
 */
export class Focus {
  /** The browser's state, its tabs, or the followed one changed. */
  readonly changed = new Emitter();
  /** The most recently used is last. */
  private tabs: Tab[] = [];
  private offered: Tab | undefined;
  private lost: string | undefined;
  private lastUse: { tab: Tab; time: number } | undefined;
  private readonly announce = throttled(30, () => this.changed.emit());

  constructor(private readonly runtime: Runtime) {
    const { browsers, tabs, calls } = runtime;
    browsers.changed.on(this.announce);
    browsers.lost.on(({ problem }) => (this.lost = problem));
    browsers.everyTab.on((tab) => {
      const shown = this.openTab();
      const stale = this.tabs.filter((known) => known.isClosed).slice(0, -MAX_CLOSED_TABS);
      this.tabs = [tab, ...this.tabs.filter((known) => !stale.includes(known))];
      if (shown) this.noteOpened(tab, shown);
      tab.session.closed.on(() => this.noteClosed(tab));
      tab.changed.on(this.announce);
      // CDP sends no event when a title changes.
      tab.session.on('Page.loadEventFired', () => void browsers.browser?.refresh().catch(ignore));
      tab.frames.navigated.on(({ frame }) => frame.parent ?? this.announce());
      this.announce();
    });
    // A popup has been shown or offered by the time that it is claimed for its opener's caller.
    tabs.claimed.on(
      ({ callerId, tab }) => tabs.currentId({ id: callerId, label: '' }) === tab.id && this.follow(tab.id),
    );
    calls.completed.on(({ caller, tool, data }) => {
      const { tab_id: id } = data as { tab_id?: number };
      if (caller.person && (tool === 'tabs' || tool === 'navigate')) this.show(id);
    });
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

  /** Somebody has worked in a tab. */
  follow(id: number | undefined): void {
    const tab = this.find(id);
    if (!tab || tab === this.tabs.at(-1)) return;
    const shown = this.openTab();
    if (shown && shown !== tab && this.isOccupied(shown)) this.offered = tab;
    else {
      // An agent's click that opens a popup ends in the opener, and the popup stays on offer.
      if (this.offered === tab) this.offered = undefined;
      this.moveTo(tab);
    }
    this.announce();
  }

  /** The user has chosen a tab. */
  show(id: number | undefined): void {
    const tab = this.find(id);
    if (!tab || tab === this.tabs.at(-1)) return;
    if (this.offered === tab || this.offered === this.followed) this.offered = undefined;
    this.moveTo(tab);
  }

  /** The user has pressed a key or a button in a tab. */
  use(id: number): void {
    const tab = this.find(id);
    if (tab) this.lastUse = { tab, time: performance.now() };
    if (tab && tab !== this.tabs.at(-1)) this.moveTo(tab);
  }

  dismissOffer(): void {
    this.offered = undefined;
    this.announce();
  }

  describe(): BrowserState {
    const tabs = this.tabs.map((tab) => ({
      id: tab.id,
      title: clip(tab.title, 100),
      url: this.shownUrl(tab),
      closed: tab.isClosed,
      takenOver: tab.takenOver && !tab.isClosed,
      opener: tab.opener?.id,
      pages: (this.runtime.monitors.history(tab.id)?.loads ?? []).map((load) => ({
        ...load,
        url: this.shownUrl(load),
      })),
    }));
    const { state, browser } = this.runtime.browsers;
    const uncontrolled = browser?.list().filter(({ tab }) => !tab) ?? [];
    return {
      state,
      tabs: tabs.sort((a, b) => a.id - b.id),
      followed: this.followed?.id,
      offered: this.offered?.isClosed ? undefined : this.offered?.id,
      uncontrolled: uncontrolled.slice(0, MAX_UNCONTROLLED).map(({ id, title, url }) => ({
        id,
        title: this.runtime.secrets.maskText(clip(title || url, 100)),
      })),
      lost: state === 'closed' ? this.lost : undefined,
    };
  }

  private find(id: number | undefined): Tab | undefined {
    return id === undefined ? undefined : this.openTab(id);
  }

  private isOccupied(tab: Tab): boolean {
    return tab.takenOver || (this.lastUse?.tab === tab && performance.now() - this.lastUse.time < IN_USE_MS);
  }

  private moveTo(tab: Tab): void {
    // The user's work goes on in a popup, and back in its opener.
    const { lastUse } = this;
    if (lastUse && (tab.opener === lastUse.tab || lastUse.tab.opener === tab)) lastUse.tab = tab;
    this.tabs = [...this.tabs.filter((other) => other !== tab), tab];
    this.announce();
  }

  /** A popup of the shown tab comes to the front, as in a browser, unless an agent may have opened it while the user types. */
  private noteOpened(tab: Tab, shown: Tab): void {
    this.offered = tab;
    const interrupts = this.isOccupied(shown) && !shown.takenOver && shown.actions.isBusy;
    if (tab.opener === shown && !interrupts) this.moveTo(tab);
  }

  private noteClosed(tab: Tab): void {
    if (tab !== this.tabs.findLast((other) => other === tab || !other.isClosed)) return;
    const next = this.find(tab.opener?.id) ?? this.tabs.findLast((other) => other.takenOver && !other.isClosed);
    if (next) this.moveTo(next);
  }

  private shownUrl({ url }: { url: string }): string {
    return this.runtime.secrets.maskText(clip(url, 300));
  }
}

export class NoPageError extends Error {}
