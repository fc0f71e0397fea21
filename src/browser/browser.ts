import type { Protocol } from 'devtools-protocol';
import { within } from '../base/async';
import { ToolError, ignore } from '../base/errors';
import { Emitter } from '../base/events';
import type { CdpSession } from '../cdp/session';
import { AgentWindows } from './agent-windows';
import { directDownloads, watchDownloads } from './downloads';
import type { BrowserLink } from './link';
import { unsupported } from './relay/refusals';
import { SharedWorkers } from './shared-workers';
import { Tab, type Viewport } from './tab';

const HEADLESS_VIEWPORT: Viewport = { width: 1280, height: 720, deviceScaleFactor: 1, mobile: false };
const CLOSE_TIMEOUT_MS = 3000;

/** An open page, whether or not we control it. */
export interface PageEntry {
  id: number;
  targetId: string;
  url: string;
  title: string;
  tab?: Tab;
  /** The user or the browser detached our debugger, so it is not adopted again automatically. */
  released?: boolean;
  /** In the user's browser: the controlled tab that opened it. */
  opener?: Tab;
  /** The id of the newest page when this one came under control. Popups that it had opened by then stay the user's. */
  newestPageAtControl?: number;
}

/** One connected browser and its pages. In a browser that is not ours, a page is controlled only when asked for. */
export class Browser {
  readonly tabAttached = new Emitter<Tab>();
  readonly changed = new Emitter();
  private readonly pages = new Map<string, PageEntry>();
  private readonly attaching = new Map<string, Promise<unknown>>();
  private readonly contexts = new Set<string>();
  private readonly root: CdpSession;
  private readonly windows: AgentWindows | undefined;
  private readonly sharedWorkers: SharedWorkers;
  private downloads: ReadonlyMap<string, unknown> = new Map();
  private downloadFolder: string | undefined;
  private newestPage = 0;

  constructor(
    readonly link: BrowserLink,
    private readonly nextTabId: () => number,
    private readonly createTabState: (tab: Tab) => Tab['state'],
  ) {
    this.root = link.connection.root;
    this.sharedWorkers = new SharedWorkers(this.root, (contextId) =>
      this.tabs().filter((tab) => tab.contextId === this.isolatedContext(contextId)),
    );
    if (link.driver === 'attach') this.windows = new AgentWindows(link.connection);
  }

  get downloading(): boolean {
    return this.downloads.size > 0;
  }

  async start(downloadFolder: string): Promise<void> {
    const { root } = this;
    const { owned } = this.link;
    root.on('Target.targetCreated', ({ targetInfo }) => this.onAnnounced(targetInfo));
    root.on('Target.targetInfoChanged', ({ targetInfo }) => targetInfo.type === 'page' && this.onAnnounced(targetInfo));
    root.on('Target.targetDestroyed', ({ targetId }) => {
      if (this.pages.delete(targetId)) this.changed.emit();
    });
    root.on('Target.attachedToTarget', (event) => this.onAttached(event));
    this.downloadFolder = owned ? downloadFolder : undefined;
    directDownloads(root, this.downloadFolder);
    this.downloads = watchDownloads(root, this.downloadFolder, (frameId) =>
      this.tabs().find((tab) => tab.frames.get(frameId)),
    );
    const filter = [{ type: 'page' }, { type: 'shared_worker' }];
    await Promise.all([
      root.send('Target.setDiscoverTargets', { discover: true, filter }),
      // In the user's browser this would touch every tab, and make each new one wait for us.
      owned &&
        root.send('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter }),
    ]);
  }

  list(): PageEntry[] {
    return [...this.pages.values()];
  }

  tabs(): Tab[] {
    return this.list().flatMap((page) => page.tab ?? []);
  }

  /** Reads titles afresh: Chrome does not announce a title that a script has set. */
  async refresh(): Promise<PageEntry[]> {
    const { targetInfos } = await this.root.send('Target.getTargets');
    for (const info of targetInfos) if (this.pages.has(info.targetId)) this.note(info);
    return this.list();
  }

  /** A page at this address that nobody controls. */
  uncontrolledAt(url: string): PageEntry | undefined {
    return this.list().findLast(
      (page) => page.url === url && !page.tab && !page.released && !this.attaching.has(page.targetId),
    );
  }

  /** Settles once a popup that is coming under control has done so. */
  attachmentOf(id: number): Promise<unknown> | undefined {
    return this.attaching.get(this.list().find((page) => page.id === id)?.targetId ?? '')?.catch(ignore);
  }

  /** Creates a browser context with its own cookies and storage. Chrome disposes of it when we disconnect. */
  async createContext(): Promise<string> {
    if (this.link.driver === 'extension') throw unsupported('isolated sessions');
    const { browserContextId } = await this.root.send('Target.createBrowserContext', { disposeOnDetach: true });
    this.contexts.add(browserContextId);
    directDownloads(this.root, this.downloadFolder, browserContextId);
    return browserContextId;
  }

  async disposeContext(browserContextId: string): Promise<void> {
    this.contexts.delete(browserContextId);
    await this.root.send('Target.disposeBrowserContext', { browserContextId });
  }

  /** In the user's browser it opens in a window that takes no focus: that of `beside`, or else a new one. */
  async openTab(options: Omit<Protocol.Target.CreateTargetRequest, 'url'> = {}, beside?: PageEntry): Promise<Tab> {
    const placement = this.link.driver === 'extension' ? { besideTargetId: beside?.targetId } : {};
    const targetId = this.windows
      ? await this.windows.openTab(options.browserContextId, beside?.targetId)
      : (await this.root.send('Target.createTarget', { ...placement, ...options, url: 'about:blank' })).targetId;
    return this.control(targetId);
  }

  async control(targetId: string): Promise<Tab> {
    if (!this.pages.get(targetId)?.tab) await this.attach(targetId);
    const tab = this.pages.get(targetId)?.tab;
    if (!tab) throw new ToolError('E_SESSION_EXPIRED', 'The tab was closed', 'Call tabs to see what is open.');
    return tab;
  }

  async closePage({ id, targetId }: PageEntry): Promise<void> {
    let watch = { dispose() {} };
    const gone = new Promise<true>((resolve) => {
      watch = this.changed.on(() => this.pages.has(targetId) || resolve(true));
    });
    try {
      await this.root.send('Target.closeTarget', { targetId });
      if (await within(CLOSE_TIMEOUT_MS, gone)) return;
      throw new ToolError('E_TIMEOUT', `Tab ${id} has not closed yet`, 'Call tabs to see whether it is still open.');
    } finally {
      watch.dispose();
    }
  }

  private attach(targetId: string): Promise<unknown> {
    const attached =
      this.attaching.get(targetId) ??
      this.root
        .send('Target.attachToTarget', { targetId, flatten: true })
        .finally(() => this.attaching.delete(targetId));
    this.attaching.set(targetId, attached);
    return attached;
  }

  /** In the user's browser there is no auto-attach, so popups of our tabs are attached here, after they have started. */
  private onAnnounced(info: Protocol.Target.TargetInfo): void {
    const page = this.note(info);
    if (this.link.owned) return;
    if (info.type === 'shared_worker') {
      this.sharedWorkers.announced(info);
      return this.sharedWorkers.update();
    }
    const { tab: opener, newestPageAtControl = 0 } = this.pages.get(info.openerId ?? '') ?? {};
    const isNewPopup = page && opener && !page.opener && page.id > newestPageAtControl;
    if (isNewPopup) page.opener = opener;
    if (isNewPopup) this.attach(info.targetId).catch(ignore);
  }

  private isolatedContext(id = ''): string | undefined {
    return this.contexts.has(id) ? id : undefined;
  }

  private note({ type, subtype, targetId, url, title }: Protocol.Target.TargetInfo): PageEntry | undefined {
    if (type !== 'page' || subtype || url.startsWith('devtools:')) return undefined;
    if (this.windows?.isCover({ targetId, url })) {
      if (this.pages.delete(targetId)) this.changed.emit();
      return undefined;
    }
    const page = this.pages.get(targetId) ?? { id: (this.newestPage = this.nextTabId()), targetId, url, title };
    this.pages.set(targetId, Object.assign(page, { url, title }));
    if (page.tab && page.tab.title !== title) page.tab.update({ title });
    this.changed.emit();
    return page;
  }

  private onAttached({ sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent): void {
    const session = this.link.connection.session(sessionId);
    if (!session || this.windows?.isCover(targetInfo)) return;
    if (targetInfo.type === 'shared_worker') return this.sharedWorkers.attached(session, targetInfo);
    const { type, url, targetId, openerId = '' } = targetInfo;
    const target = { session, type, url, targetId, contextId: this.isolatedContext(targetInfo.browserContextId) };
    const page = this.note(targetInfo);
    const opener = this.link.owned ? this.pages.get(openerId)?.tab : page?.opener;

    if (page && !page.tab && (this.link.owned || this.attaching.has(targetId))) {
      const viewport = this.link.headless ? HEADLESS_VIEWPORT : undefined;
      new Tab(page.id, this.link.connection, target, opener, viewport, this.createTabState, (created) => {
        page.tab = created;
        page.newestPageAtControl = this.newestPage;
        created.title = page.title;
        created.frames.navigated.on(({ newDocument }) => newDocument && this.sharedWorkers.update());
        this.tabAttached.emit(created);
      });
      session.closed.on((reason) => {
        page.tab = undefined;
        page.released = reason.details.released === true;
        this.sharedWorkers.update();
        this.changed.emit();
      });
      this.sharedWorkers.update();
      this.changed.emit();
    } else {
      session.post('Runtime.runIfWaitingForDebugger');
      this.root.post('Target.detachFromTarget', { sessionId });
    }
  }
}
