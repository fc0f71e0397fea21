import { SerialQueue } from '../base/async';
import { ToolError, ignore, invalidArgs } from '../base/errors';
import { Emitter } from '../base/events';
import type { Browser, PageEntry } from './browser';
import type { BrowserManager } from './manager';
import type { Tab } from './tab';
import { TabSet } from './tab-set';
import { afterHandBack, checkNotHeld } from './takeover';

/** Whoever calls tools: an editor window, one MCP connection, or the plain HTTP route. */
export interface Caller {
  id: string;
  label: string;
  /** The user at the editor's own commands and panels, not an agent. */
  person?: boolean;
}

interface CallerTabs {
  /** The last is the current one. The default set always exists. */
  tabSets: TabSet[];
  closedUrls: string[];
  opening: SerialQueue;
  /** Its current tab is one that it was given by `joinUser`. */
  joined?: boolean;
  /** The user's tab that it was last told of. */
  toldOf?: number;
}

/** The id under which the user works, in the panels, the palette and the editor's chat. */
export const USER_ID = 'window';
export const DEFAULT_TAB_SET = 'default';
const MAX_CLOSED_URLS = 10;
const MAX_TAB_SETS = 32;

/** Which tab each caller is in, and which tabs it opened. */
export class TabOwnership {
  /** A caller opened or selected a tab, or one of its tabs opened a popup. For a new tab it fires before any page loads. */
  readonly claimed = new Emitter<{ callerId: string; tab: Tab }>();
  private readonly callerTabs = new Map<string, CallerTabs>();
  /** Tabs whose opener has disconnected. */
  private readonly abandoned = new Set<number>();

  constructor(private readonly manager: BrowserManager) {
    manager.tabAttached.on((tab) => {
      for (const [callerId, { tabSets }] of this.callerTabs) {
        const tabSet = tabSets.find((candidate) => tab.opener && candidate.has(tab.opener.id));
        if (!tabSet) continue;
        tabSet.opened.set(tab.id, tab.targetId);
        this.claimed.emit({ callerId, tab });
      }
      tab.session.closed.on((reason) => this.noteClosed(tab, reason));
    });
  }

  /** The caller's current tab. Once all of its tabs are gone it is the last of them, whose history can still be read. */
  currentId(caller: Caller): number | undefined {
    const { used } = this.currentSet(caller);
    return used.findLast((id) => this.find(id)?.tab) ?? used.at(-1);
  }

  current(caller: Caller): Tab | undefined {
    return this.find(this.currentId(caller))?.tab;
  }

  openedBy(caller: Caller): PageEntry[] {
    return this.of(caller).tabSets.flatMap(({ opened }) => [...opened.keys()].flatMap((id) => this.find(id) ?? []));
  }

  /** Whether the tab is the current one of some other caller. */
  isUsedByAnother(caller: Caller, id: number): boolean {
    return [...this.callerTabs.keys()].some(
      (other) => other !== caller.id && this.currentId({ id: other, label: '' }) === id,
    );
  }

  page(id: number): PageEntry {
    const page = this.find(id);
    if (page) return page;
    const open = this.manager.browser?.list().map((entry) => entry.id) ?? [];
    const remedy = open.length ? `Open tabs: ${open.join(', ')}.` : 'Call navigate to open one.';
    throw new ToolError('E_NO_TAB', `There is no tab ${id}`, remedy);
  }

  /** The tab that a call means: the one it names, else the caller's current one. */
  resolve(caller: Caller, id?: number, { mayJoinUser = true } = {}): Tab {
    if (id === undefined && mayJoinUser) this.joinUser(caller);
    const tab = id === undefined ? this.current(caller) : this.page(id).tab;
    if (tab) return tab;
    if (id !== undefined) {
      throw new ToolError('E_DENIED', `Tab ${id} is one of the user's own`, 'Adopt it first with tabs action=select.');
    }
    if (this.currentId(caller) === undefined)
      throw new ToolError('E_NO_TAB', 'No page is open', 'Call navigate first.');
    const problem = this.currentSet(caller).loss?.problem ?? 'Your tab or its browser has closed';
    throw new ToolError('E_SESSION_EXPIRED', problem, 'Call navigate to open the page again.');
  }

  /** The tab that the user has open, for a caller that has never opened or chosen one. */
  joinableTab(caller: Caller): Tab | undefined {
    const tabSet = this.currentSet(caller);
    const isNew = tabSet.used.length === 0 || (this.of(caller).joined && !this.current(caller));
    return isNew && tabSet.name === DEFAULT_TAB_SET ? this.usersTab() : undefined;
  }

  /** The tab that the user has open, once for each agent that has a tab of its own or none. */
  takeUsersTab(caller: Caller): Tab | undefined {
    const tab = caller.person || caller.id === USER_ID ? undefined : this.usersTab();
    if (!tab) return undefined;
    const held = this.of(caller);
    const isKnown = held.toldOf === tab.id || (this.current(caller) === tab && !held.joined);
    held.toldOf = tab.id;
    return isKnown ? undefined : tab;
  }

  /** The caller's current tab, opening one (and the browser) if need be. */
  async ensure(caller: Caller): Promise<Tab> {
    return (await this.acquire(caller)).tab;
  }

  /** As `ensure`, but a caller with no tab adopts one of the user's that is at `url`. */
  acquire(caller: Caller, url?: string): Promise<AcquiredTab> {
    return this.of(caller).opening.run(async () => {
      const current = this.current(caller);
      if (current) return { tab: current };
      const tabSet = this.currentSet(caller);
      const lost = tabSet.loss && { tabId: this.currentId(caller), cause: tabSet.loss.problem };
      const browser = await this.reconnect(caller);
      const reattached = this.current(caller);
      const usersOwn = reattached || tabSet.isolated || url === undefined ? undefined : browser.uncontrolledAt(url);
      const adopted = usersOwn && (await this.select(caller, usersOwn.id).catch(ignore));
      return { tab: reattached ?? adopted ?? (await this.open(caller)), adopted: adopted !== undefined, lost };
    });
  }

  /** Connects, and takes back the caller's tabs that outlived an earlier connection. */
  async reconnect(caller: Caller): Promise<Browser> {
    const browser = await this.manager.connect();
    for (const tabSet of this.of(caller).tabSets) {
      for (const tab of await tabSet.reattach(browser)) this.claimed.emit({ callerId: caller.id, tab });
    }
    return browser;
  }

  async open(caller: Caller): Promise<Tab> {
    const tabSet = this.currentSet(caller);
    const browser = await this.manager.connect();
    const browserContextId = await tabSet.contextIn(browser);
    const beside = this.openedBy(caller).findLast(
      (page) => !page.tab?.opener && page.tab?.contextId === browserContextId,
    );
    // In a browser with a window, a tab that came to the front would get the user's next keys.
    const background = browser.tabs().some((other) => other.takenOver) || undefined;
    const tab = await browser.openTab({ browserContextId, background }, beside);
    tabSet.opened.set(tab.id, tab.targetId);
    return this.makeCurrent(caller, tabSet, tab);
  }

  async select(caller: Caller, id: number): Promise<Tab> {
    const browser = await this.manager.connect();
    return this.makeCurrent(caller, this.currentSet(caller), await browser.control(this.page(id).targetId));
  }

  async close(id: number): Promise<void> {
    const page = this.page(id);
    await this.manager.browser?.closePage(page);
  }

  /** Removes and returns the URL of the caller's most recently closed tab. */
  takeClosedUrl(caller: Caller): string | undefined {
    return this.of(caller).closedUrls.pop();
  }

  /** The caller's tab sets, the current one last. */
  tabSets(caller: Caller): { name: string; isolated: boolean; pages: PageEntry[] }[] {
    return this.of(caller).tabSets.map((tabSet) => ({
      name: tabSet.name,
      isolated: tabSet.isolated,
      pages: this.manager.browser?.list().filter((page) => page.tab && tabSet.has(page.id)) ?? [],
    }));
  }

  /** Makes a tab set the caller's current one, creating it if need be. Returns whether it is new. */
  async openTabSet(caller: Caller, name: string, isolated?: boolean): Promise<boolean> {
    const held = this.of(caller);
    return held.opening.run(async () => {
      const known = held.tabSets.find((tabSet) => tabSet.name === name);
      if (known && isolated !== undefined && isolated !== known.isolated) {
        throw invalidArgs(
          `The session "${name}" exists and is${known.isolated ? '' : ' not'} isolated`,
          'Choose another name.',
        );
      }
      if (!known && held.tabSets.length >= MAX_TAB_SETS)
        throw invalidArgs(`You have ${MAX_TAB_SETS} sessions`, 'Close one first.');
      const tabSet = known ?? new TabSet(name, isolated ?? false);
      if (tabSet.isolated) await tabSet.contextIn(await this.manager.connect());
      held.tabSets = [...held.tabSets.filter((other) => other !== tabSet), tabSet];
      return !known;
    });
  }

  /** Closes the tabs that a tab set opened, and returns their ids. The previous set becomes current. */
  async closeTabSet(caller: Caller, name: string): Promise<number[]> {
    const held = this.of(caller);
    const tabSet = held.tabSets.find((candidate) => candidate.name === name);
    if (!tabSet) {
      const names = held.tabSets.map((other) => other.name).join(', ');
      throw new ToolError('E_NOT_FOUND', `You have no session "${name}"`, `Sessions: ${names}.`);
    }
    const pages = [...tabSet.opened.keys()].flatMap((id) => this.find(id) ?? []);
    for (const page of pages) checkNotHeld(page.tab, caller);
    await Promise.all(pages.map((page) => this.close(page.id)));
    await tabSet.dropContext();
    held.tabSets = held.tabSets.filter((other) => other !== tabSet);
    if (name === DEFAULT_TAB_SET) held.tabSets.unshift(new TabSet(name, false));
    return pages.map((page) => page.id);
  }

  /** Forgets a caller that has disconnected, and closes the tabs that it opened. With `keepTabs`, only isolated ones close. */
  release(caller: Caller, keepTabs = false): void {
    for (const tabSet of this.callerTabs.get(caller.id)?.tabSets ?? []) {
      const held = this.manager.browser?.tabs().find((tab) => tab.takenOver && tabSet.has(tab.id));
      afterHandBack(held, () => void tabSet.dropContext());
      if (!keepTabs && !tabSet.isolated) for (const id of tabSet.opened.keys()) this.abandoned.add(id);
    }
    this.callerTabs.delete(caller.id);
    this.closeAbandoned();
  }

  /** A tab that somebody watches or works in is spared, until the next caller leaves. */
  private closeAbandoned(): void {
    const tabSets = [...this.callerTabs.values()].flatMap((held) => held.tabSets);
    for (const id of this.abandoned) {
      const tab = this.find(id)?.tab;
      if (tab && (tab.streaming || tab.takenOver || tabSets.some((tabSet) => tabSet.has(id)))) continue;
      this.abandoned.delete(id);
      if (tab) this.close(id).catch(ignore);
    }
  }

  private joinUser(caller: Caller): void {
    const [held, tab] = [this.of(caller), this.joinableTab(caller)];
    if (!tab) return;
    this.makeCurrent(caller, this.currentSet(caller), tab);
    [held.joined, held.toldOf] = [true, undefined];
  }

  private usersTab(): Tab | undefined {
    const tab = this.callerTabs.has(USER_ID) ? this.current({ id: USER_ID, label: '' }) : undefined;
    return tab?.url === 'about:blank' ? undefined : tab;
  }

  private makeCurrent(caller: Caller, tabSet: TabSet, tab: Tab): Tab {
    this.of(caller).joined = false;
    tabSet.used = [...tabSet.used.filter((id) => id !== tab.id && this.find(id)), tab.id];
    tabSet.loss = undefined;
    this.claimed.emit({ callerId: caller.id, tab });
    return tab;
  }

  private noteClosed(tab: Tab, reason: ToolError): void {
    const disconnected = tab.connection.closeReason !== undefined;
    for (const held of this.callerTabs.values()) {
      const tabSets = held.tabSets.filter((tabSet) => tabSet.has(tab.id));
      if (tabSets.length) held.closedUrls = [...held.closedUrls, tab.url].slice(-MAX_CLOSED_URLS);
      for (const tabSet of tabSets) {
        // After a lost connection the tab may still be there.
        if (!disconnected) tabSet.opened.delete(tab.id);
        tabSet.loss = disconnected || reason.details.released ? reason : undefined;
      }
    }
  }

  private find(id: number | undefined): PageEntry | undefined {
    return this.manager.browser?.list().find((page) => page.id === id);
  }

  private currentSet(caller: Caller): TabSet {
    return this.of(caller).tabSets.at(-1) as TabSet;
  }

  private of(caller: Caller): CallerTabs {
    const held = this.callerTabs.get(caller.id) ?? {
      tabSets: [new TabSet(DEFAULT_TAB_SET, false)],
      closedUrls: [],
      opening: new SerialQueue(),
    };
    this.callerTabs.set(caller.id, held);
    return held;
  }
}

/** The tab that a caller is about to navigate, and how it was obtained. */
export interface AcquiredTab {
  tab: Tab;
  /** It is the user's, and already shows the page. */
  adopted?: boolean;
  /** The caller's previous tab, if it was lost to a disconnect or a detach. */
  lost?: { tabId: number | undefined; cause: string };
}
