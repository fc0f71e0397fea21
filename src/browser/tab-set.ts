import { ignore, type ToolError } from '../base/errors';
import type { Browser } from './browser';
import type { Tab } from './tab';

/** What the `session` tool calls a session: a named set of tabs, with its own cookies and storage if isolated. */
export class TabSet {
  /** Tabs that the caller has worked in; the last is its current one. */
  used: number[] = [];
  /** The target of each tab that it opened, by tab id. */
  readonly opened = new Map<number, string>();
  /** Why its tab was lost, unless it was simply closed. */
  loss: ToolError | undefined;
  private context: { browser: Browser; id: Promise<string> } | undefined;

  constructor(
    readonly name: string,
    readonly isolated: boolean,
  ) {}

  has(id: number): boolean {
    return this.opened.has(id) || this.used.includes(id);
  }

  /** The browser context for its tabs. An isolated one ends with its connection, and is then created again. */
  async contextIn(browser: Browser): Promise<string | undefined> {
    if (this.isolated && this.context?.browser !== browser) this.context = { browser, id: browser.createContext() };
    return this.context?.id;
  }

  async dropContext(): Promise<void> {
    const { context } = this;
    this.context = undefined;
    await context?.id.then((id) => context.browser.disposeContext(id)).catch(ignore);
  }

  /** Reattaches the tabs that it opened over an earlier connection. They get new ids. */
  async reattach(browser: Browser): Promise<Tab[]> {
    const reattached: Tab[] = [];
    for (const [id, targetId] of [...this.opened]) {
      const page = browser.list().find((candidate) => candidate.targetId === targetId);
      if (page?.id === id || !this.opened.delete(id)) continue;
      const tab = page && (await browser.control(targetId).catch(ignore));
      if (!tab) continue;
      this.opened.set(tab.id, targetId);
      this.used = this.used.map((used) => (used === id ? tab.id : used));
      this.loss = undefined;
      reattached.push(tab);
    }
    return reattached;
  }
}
