import { SerialQueue } from '../base/async';
import { ToolError } from '../base/errors';
import { Emitter } from '../base/events';
import type { PageEntry } from './browser';
import type { BrowserManager } from './manager';
import type { Tab } from './tab';

/** Whoever calls tools: an editor window, one MCP connection, or the plain HTTP route. */
export interface Caller {
  id: string;
  label: string;
  /** The user at the editor's own commands and panels, not an agent. */
  person?: boolean;
}

interface Holdings {
  /** Tabs that the caller has worked in; the last is its current one. */
  used: number[];
  opened: Set<number>;
  closedUrls: string[];
  opening: SerialQueue;
}

const REMEMBERED_CLOSED_TABS = 10;

/** Which tab each caller is in, and which tabs it opened. */
export class TabOwnership {
  /** A caller opened or chose a tab, or one of its tabs opened a popup. No page of the caller's has loaded in a new one yet. */
  readonly claimed = new Emitter<{ callerId: string; tab: Tab }>();
  private readonly holdings = new Map<string, Holdings>();

  constructor(private readonly manager: BrowserManager) {
    manager.tabAttached.on((tab) => {
      for (const [callerId, held] of this.holdings) {
        if (!tab.opener || !(held.opened.has(tab.opener.id) || held.used.includes(tab.opener.id))) continue;
        held.opened.add(tab.id);
        this.claimed.emit({ callerId, tab });
      }
      tab.session.closed.on(() => this.noteClosed(tab));
    });
  }

  /** The caller's current tab. Once all of its tabs are gone it is the last of them, whose history can still be read. */
  currentId(caller: Caller): number | undefined {
    const { used } = this.of(caller);
    return used.findLast((id) => this.find(id)) ?? used.at(-1);
  }

  current(caller: Caller): Tab | undefined {
    return this.find(this.currentId(caller))?.tab;
  }

  openedBy(caller: Caller): PageEntry[] {
    return [...this.of(caller).opened].flatMap((id) => this.find(id) ?? []);
  }

  page(id: number): PageEntry {
    const page = this.find(id);
    if (page) return page;
    const open = this.manager.browser?.list().map((entry) => entry.id) ?? [];
    const remedy = open.length ? `Open tabs: ${open.join(', ')}.` : 'Call navigate to open one.';
    throw new ToolError('E_NO_TAB', `There is no tab ${id}`, remedy);
  }

  /** The tab that a call means: the one it names, else the caller's current one. */
  resolve(caller: Caller, id?: number): Tab {
    const tab = id === undefined ? this.current(caller) : this.page(id).tab;
    if (tab) return tab;
    if (id !== undefined) {
      throw new ToolError('E_DENIED', `Tab ${id} is one of the user's own`, 'Adopt it first with tabs action=select.');
    }
    if (this.currentId(caller) === undefined)
      throw new ToolError('E_NO_TAB', 'No page is open', 'Call navigate first.');
    throw new ToolError(
      'E_SESSION_EXPIRED',
      'Your tab or its browser has closed',
      'Call navigate to open the page again.',
    );
  }

  /** The caller's current tab, opening one (and the browser) if need be. */
  ensure(caller: Caller): Promise<Tab> {
    return this.of(caller).opening.run(async () => this.current(caller) ?? this.open(caller));
  }

  async open(caller: Caller): Promise<Tab> {
    const tab = await (await this.manager.connect()).openTab();
    this.of(caller).opened.add(tab.id);
    return this.makeCurrent(caller, tab);
  }

  async select(caller: Caller, id: number): Promise<Tab> {
    const browser = await this.manager.connect();
    return this.makeCurrent(caller, await browser.control(this.page(id).targetId));
  }

  async close(id: number): Promise<void> {
    const page = this.page(id);
    await this.manager.browser?.closePage(page);
  }

  /** The address of the caller's most recently closed tab, once. */
  takeClosedUrl(caller: Caller): string | undefined {
    return this.of(caller).closedUrls.pop();
  }

  /** Forgets a caller that has disconnected. Its tabs stay open. */
  release(caller: Caller): void {
    this.holdings.delete(caller.id);
  }

  private makeCurrent(caller: Caller, tab: Tab): Tab {
    const held = this.of(caller);
    held.used = [...held.used.filter((id) => id !== tab.id && this.find(id)), tab.id];
    this.claimed.emit({ callerId: caller.id, tab });
    return tab;
  }

  private noteClosed(tab: Tab): void {
    for (const held of this.holdings.values()) {
      if (!held.opened.delete(tab.id) && !held.used.includes(tab.id)) continue;
      held.closedUrls = [...held.closedUrls, tab.url].slice(-REMEMBERED_CLOSED_TABS);
    }
  }

  private find(id: number | undefined): PageEntry | undefined {
    return this.manager.browser?.list().find((page) => page.id === id);
  }

  private of(caller: Caller): Holdings {
    const held = this.holdings.get(caller.id) ?? {
      used: [],
      opened: new Set(),
      closedUrls: [],
      opening: new SerialQueue(),
    };
    this.holdings.set(caller.id, held);
    return held;
  }
}
