import { ignore, type ToolError } from '../base/errors';
import type { Browser } from './browser';
import type { Tab } from './tab';

/** One of a caller's named sessions: its tabs and, if it is isolated, its own cookies and storage. */
export class TabSet {
  /** Tabs that the caller has worked in; the last is its current one. */
  used: number[] = [];
  /** The target of each tab that it opened, by tab id. */
  readonly opened = new Map<number, string>();
  /** Why its tab went, unless it was simply closed. */
  loss: ToolError | undefined;
  private context: { browser: Browser; id: Promise<string> } | undefined;

  constructor(
    readonly name: string,
    readonly isolated: boolean,
  ) {}

  has(id: number): boolean {
    return this.opened.has(id) || this.used.includes(id);
  }

  /** The browser context for its tabs. An isolated one goes with its connection, and is then made anew. */
  async contextIn(browser: Browser): Promise<string | undefined> {
    if (this.isolated && this.context?.browser !== browser) this.context = { browser, id: browser.createContext() };
    return this.context?.id;
  }

  async dropContext(): Promise<void> {
    const { context } = this;
    this.context = undefined;
    await context?.id.then((id) => context.browser.disposeContext(id)).catch(ignore);
  }

  /** Controls again the tabs that it opened over an earlier connection. They have new ids. */
  async regain(browser: Browser): Promise<Tab[]> {
    const regained: Tab[] = [];
    for (const [id, targetId] of [...this.opened]) {
      const page = browser.list().find((candidate) => candidate.targetId === targetId);
      if (page?.id === id || !this.opened.delete(id)) continue;
      const tab = page && (await browser.control(targetId).catch(ignore));
      if (!tab) continue;
      this.opened.set(tab.id, targetId);
      this.used = this.used.map((used) => (used === id ? tab.id : used));
      this.loss = undefined;
      regained.push(tab);
    }
    return regained;
  }
}
