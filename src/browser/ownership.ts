import { SerialQueue } from '../base/async';
import { ToolError, ignore, invalidArgs } from '../base/errors';
import { Emitter } from '../base/events';
import type { Browser, PageEntry } from './browser';
import type { BrowserManager } from './manager';
import type { Tab } from './tab';
import { TabSet } from './tab-set';

/** Whoever calls tools: an editor window, one MCP connection, or the plain HTTP route. */
export interface Caller {
  id: string;
  label: string;
  /** The user at the editor's own commands and panels, not an agent. */
  person?: boolean;
}

interface CallerTabs {
  /** The last is the current one. There is always the default session. */
  sessions: TabSet[];
  closedUrls: string[];
  opening: SerialQueue;
}

export const DEFAULT_SESSION = 'default';
const REMEMBERED_CLOSED_TABS = 10;
const MAX_SESSIONS = 32;

/** Which tab each caller is in, and which tabs it opened. */
export class TabOwnership {
  /** A caller opened or chose a tab, or one of its tabs opened a popup. No page of the caller's has loaded in a new one yet. */
  readonly claimed = new Emitter<{ callerId: string; tab: Tab }>();
  private readonly callerTabs = new Map<string, CallerTabs>();

  constructor(private readonly manager: BrowserManager) {
    manager.tabAttached.on((tab) => {
      for (const [callerId, { sessions }] of this.callerTabs) {
        const session = sessions.find((candidate) => tab.opener && candidate.has(tab.opener.id));
        if (!session) continue;
        session.opened.set(tab.id, tab.targetId);
        this.claimed.emit({ callerId, tab });
      }
      tab.session.closed.on((reason) => this.noteClosed(tab, reason));
    });
  }

  /** The caller's current tab. Once all of its tabs are gone it is the last of them, whose history can still be read. */
  currentId(caller: Caller): number | undefined {
    const { used } = this.session(caller);
    return used.findLast((id) => this.find(id)?.tab) ?? used.at(-1);
  }

  current(caller: Caller): Tab | undefined {
    return this.find(this.currentId(caller))?.tab;
  }

  openedBy(caller: Caller): PageEntry[] {
    return this.of(caller).sessions.flatMap(({ opened }) => [...opened.keys()].flatMap((id) => this.find(id) ?? []));
  }

  /** Whether the tab is the current one of some other caller. */
  isAnothers(caller: Caller, id: number): boolean {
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
  resolve(caller: Caller, id?: number): Tab {
    const tab = id === undefined ? this.current(caller) : this.page(id).tab;
    if (tab) return tab;
    if (id !== undefined) {
      throw new ToolError('E_DENIED', `Tab ${id} is one of the user's own`, 'Adopt it first with tabs action=select.');
    }
    if (this.currentId(caller) === undefined)
      throw new ToolError('E_NO_TAB', 'No page is open', 'Call navigate first.');
    const problem = this.session(caller).loss?.problem ?? 'Your tab or its browser has closed';
    throw new ToolError('E_SESSION_EXPIRED', problem, 'Call navigate to open the page again.');
  }

  /** The caller's current tab, opening one (and the browser) if need be. */
  async ensure(caller: Caller): Promise<Tab> {
    return (await this.arrive(caller)).tab;
  }

  /** As `ensure`, but a caller with no tab adopts one of the user's that is at `url`. */
  arrive(caller: Caller, url?: string): Promise<Arrival> {
    return this.of(caller).opening.run(async () => {
      const current = this.current(caller);
      if (current) return { tab: current };
      const session = this.session(caller);
      const lost = session.loss && { tabId: this.currentId(caller), cause: session.loss.problem };
      const browser = await this.reconnect(caller);
      const regained = this.current(caller);
      const usersOwn = regained || session.isolated || url === undefined ? undefined : browser.uncontrolledAt(url);
      const adopted = usersOwn && (await this.select(caller, usersOwn.id).catch(ignore));
      return { tab: regained ?? adopted ?? (await this.open(caller)), adopted: adopted !== undefined, lost };
    });
  }

  /** Connects, and takes back the caller's tabs that outlived an earlier connection. */
  async reconnect(caller: Caller): Promise<Browser> {
    const browser = await this.manager.connect();
    for (const session of this.of(caller).sessions) {
      for (const tab of await session.regain(browser)) this.claimed.emit({ callerId: caller.id, tab });
    }
    return browser;
  }

  async open(caller: Caller): Promise<Tab> {
    const session = this.session(caller);
    const browser = await this.manager.connect();
    const browserContextId = await session.contextIn(browser);
    const beside = this.openedBy(caller).findLast(
      (page) => !page.tab?.opener && page.tab?.contextId === browserContextId,
    );
    const tab = await browser.openTab({ browserContextId }, beside);
    session.opened.set(tab.id, tab.targetId);
    return this.makeCurrent(caller, session, tab);
  }

  async select(caller: Caller, id: number): Promise<Tab> {
    const browser = await this.manager.connect();
    return this.makeCurrent(caller, this.session(caller), await browser.control(this.page(id).targetId));
  }

  async close(id: number): Promise<void> {
    const page = this.page(id);
    await this.manager.browser?.closePage(page);
  }

  /** The address of the caller's most recently closed tab, once. */
  takeClosedUrl(caller: Caller): string | undefined {
    return this.of(caller).closedUrls.pop();
  }

  /** The caller's sessions, the current one last. */
  sessions(caller: Caller): { name: string; isolated: boolean; pages: PageEntry[] }[] {
    return this.of(caller).sessions.map((session) => ({
      name: session.name,
      isolated: session.isolated,
      pages: this.manager.browser?.list().filter((page) => page.tab && session.has(page.id)) ?? [],
    }));
  }

  /** Makes a session the caller's current one, creating it if need be. Says whether it is new. */
  async openSession(caller: Caller, name: string, isolated?: boolean): Promise<boolean> {
    const held = this.of(caller);
    return held.opening.run(async () => {
      const known = held.sessions.find((session) => session.name === name);
      if (known && isolated !== undefined && isolated !== known.isolated) {
        throw invalidArgs(
          `The session "${name}" exists and is${known.isolated ? '' : ' not'} isolated`,
          'Choose another name.',
        );
      }
      if (!known && held.sessions.length >= MAX_SESSIONS)
        throw invalidArgs(`You have ${MAX_SESSIONS} sessions`, 'Close one first.');
      const session = known ?? new TabSet(name, isolated ?? false);
      if (session.isolated) await session.contextIn(await this.manager.connect());
      held.sessions = [...held.sessions.filter((other) => other !== session), session];
      return !known;
    });
  }

  /** Closes the tabs that a session opened, and returns their ids. The session before it becomes current. */
  async closeSession(caller: Caller, name: string): Promise<number[]> {
    const held = this.of(caller);
    const session = held.sessions.find((candidate) => candidate.name === name);
    if (!session) {
      const names = held.sessions.map((other) => other.name).join(', ');
      throw new ToolError('E_NOT_FOUND', `You have no session "${name}"`, `Sessions: ${names}.`);
    }
    const pages = [...session.opened.keys()].flatMap((id) => this.find(id) ?? []);
    const taken = pages.find((page) => page.tab?.takenOver);
    if (taken && !caller.person)
      throw new ToolError('E_TAB_BUSY', `The user has taken over tab ${taken.id}`, 'Ask the user to hand it back.');
    await Promise.all(pages.map((page) => this.close(page.id)));
    await session.dropContext();
    held.sessions = held.sessions.filter((other) => other !== session);
    if (name === DEFAULT_SESSION) held.sessions.unshift(new TabSet(name, false));
    return pages.map((page) => page.id);
  }

  /** Forgets a caller that has disconnected. Its tabs stay open, but for those of its isolated sessions. */
  release(caller: Caller): void {
    for (const session of this.callerTabs.get(caller.id)?.sessions ?? []) void session.dropContext();
    this.callerTabs.delete(caller.id);
  }

  private makeCurrent(caller: Caller, session: TabSet, tab: Tab): Tab {
    session.used = [...session.used.filter((id) => id !== tab.id && this.find(id)), tab.id];
    session.loss = undefined;
    this.claimed.emit({ callerId: caller.id, tab });
    return tab;
  }

  private noteClosed(tab: Tab, reason: ToolError): void {
    const disconnected = tab.connection.closeReason !== undefined;
    for (const held of this.callerTabs.values()) {
      const sessions = held.sessions.filter((session) => session.has(tab.id));
      if (sessions.length) held.closedUrls = [...held.closedUrls, tab.url].slice(-REMEMBERED_CLOSED_TABS);
      for (const session of sessions) {
        // After a lost connection the tab may still be there.
        if (!disconnected) session.opened.delete(tab.id);
        session.loss = disconnected || reason.details.released ? reason : undefined;
      }
    }
  }

  private find(id: number | undefined): PageEntry | undefined {
    return this.manager.browser?.list().find((page) => page.id === id);
  }

  private session(caller: Caller): TabSet {
    return this.of(caller).sessions.at(-1) as TabSet;
  }

  private of(caller: Caller): CallerTabs {
    const held = this.callerTabs.get(caller.id) ?? {
      sessions: [new TabSet(DEFAULT_SESSION, false)],
      closedUrls: [],
      opening: new SerialQueue(),
    };
    this.callerTabs.set(caller.id, held);
    return held;
  }
}

/** How a caller came by the tab that it is about to navigate. */
export interface Arrival {
  tab: Tab;
  /** It is the user's, and already shows the page. */
  adopted?: boolean;
  /** The caller's earlier tab, if that was taken from it. */
  lost?: { tabId: number | undefined; cause: string };
}
