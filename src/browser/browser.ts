import type { Protocol } from 'devtools-protocol';
import { within } from '../base/async';
import { ToolError } from '../base/errors';
import { Emitter } from '../base/events';
import type { Session } from '../cdp/session';
import { watchDownloads } from './downloads';
import type { BrowserLink } from './link';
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
}

/** One connected browser and its pages. In a browser that is not ours, a page is controlled only when asked for. */
export class Browser {
  readonly tabAttached = new Emitter<Tab>();
  readonly changed = new Emitter();
  private readonly pages = new Map<string, PageEntry>();
  private readonly wanted = new Set<string>();
  private readonly root: Session;

  constructor(
    readonly link: BrowserLink,
    private readonly nextTabId: () => number,
  ) {
    this.root = link.connection.root;
  }

  async start(downloadFolder: string): Promise<void> {
    const { root } = this;
    root.on('Target.targetCreated', ({ targetInfo }) => this.note(targetInfo));
    root.on('Target.targetInfoChanged', ({ targetInfo }) => this.note(targetInfo));
    root.on('Target.targetDestroyed', ({ targetId }) => {
      if (this.pages.delete(targetId)) this.changed.emit();
    });
    root.on('Target.attachedToTarget', (event) => this.onAttached(event));
    watchDownloads(root, this.link.owned ? downloadFolder : undefined, (frameId) =>
      this.tabs().find((tab) => tab.frames.get(frameId)),
    );
    await Promise.all([
      root.send('Target.setDiscoverTargets', { discover: true, filter: [{ type: 'page' }] }),
      root.send('Target.setAutoAttach', {
        autoAttach: true,
        waitForDebuggerOnStart: true,
        flatten: true,
        filter: [{ type: 'page' }, { type: 'shared_worker' }],
      }),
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

  async openTab(options: Omit<Protocol.Target.CreateTargetRequest, 'url'> = {}): Promise<Tab> {
    const { targetId } = await this.root.send('Target.createTarget', { ...options, url: 'about:blank' });
    return this.control(targetId);
  }

  async control(targetId: string): Promise<Tab> {
    if (!this.pages.get(targetId)?.tab) {
      this.wanted.add(targetId);
      await this.root
        .send('Target.attachToTarget', { targetId, flatten: true })
        .finally(() => this.wanted.delete(targetId));
    }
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

  private note({ type, subtype, targetId, url, title }: Protocol.Target.TargetInfo): PageEntry | undefined {
    if (type !== 'page' || subtype || url.startsWith('devtools:')) return undefined;
    const page = this.pages.get(targetId) ?? { id: this.nextTabId(), targetId, url, title };
    this.pages.set(targetId, Object.assign(page, { url, title }));
    if (page.tab && page.tab.title !== title) page.tab.update({ title });
    this.changed.emit();
    return page;
  }

  private onAttached({ sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent): void {
    const session = this.link.connection.session(sessionId);
    if (!session) return;
    const { type, url, targetId, openerId = '' } = targetInfo;
    const target = { session, type, url, targetId };
    const page = this.note(targetInfo);
    const opener = this.pages.get(openerId)?.tab;
    const workerHost = type === 'shared_worker' && this.tabs().findLast((tab) => sameOrigin(tab.url, url));

    if (workerHost) void workerHost.adopt(target);
    else if (page && !page.tab && (this.link.owned || opener || this.wanted.has(targetId))) {
      const viewport = this.link.headless ? HEADLESS_VIEWPORT : undefined;
      const tab = new Tab(page.id, this.link.connection, target, opener, viewport, (created) => {
        page.tab = created;
        created.title = page.title;
        this.tabAttached.emit(created);
      });
      session.closed.on(() => {
        page.tab = undefined;
        this.changed.emit();
      });
      opener?.openedPopup.emit(tab);
      this.changed.emit();
    } else {
      session.post('Runtime.runIfWaitingForDebugger');
      this.root.post('Target.detachFromTarget', { sessionId });
    }
  }
}

function sameOrigin(a: string, b: string): boolean {
  return URL.canParse(a) && URL.canParse(b) && new URL(a).origin === new URL(b).origin;
}
