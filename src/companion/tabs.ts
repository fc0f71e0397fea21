/// <reference types="chrome" />
import type { CompanionMessage, DetachCause, RelayCalls, RelayPage } from '../protocol/relay';

/** One connected Web Debug. */
export interface Peer {
  post(message: CompanionMessage): void;
}

const GROUP = { title: 'Web Debug', color: 'orange' } as const;
const TAB_CLOSE_GRACE_MS = 250;
// A click in a window's front tab raises that window, so this page stays in front of an agent's tabs.
const COVER = chrome.runtime.getURL('popup.html#cover');
const ignore = () => undefined;

/** The browser's tabs, and which peer controls which. Chrome gives an extension one CDP session per tab. */
export class Tabs {
  readonly controllers = new Map<number, Peer>();
  private readonly peers = new Set<Peer>();
  private readonly openers = new Map<number, number>();
  private announced: Promise<void> = Promise.resolve();

  constructor() {
    const announce = () => void this.announce();
    chrome.tabs.onUpdated.addListener((_tabId, { url, title }) => (url ?? title) !== undefined && announce());
    chrome.tabs.onRemoved.addListener((tabId, { windowId }) => {
      closeLoneCover(windowId, tabId).catch(ignore);
      this.openers.delete(tabId);
      this.forget(tabId, 'closed');
      announce();
    });
    // A tab's own openerTabId is also set when the user opens a new tab beside it.
    chrome.webNavigation.onCreatedNavigationTarget.addListener(({ tabId, sourceTabId }) => {
      this.openers.set(tabId, sourceTabId);
      announce();
    });
    chrome.debugger.onEvent.addListener(({ tabId = -1, sessionId }, method, params) =>
      this.controllers.get(tabId)?.post({ kind: 'event', tabId, sessionId, method, params }),
    );
    chrome.debugger.onDetach.addListener(({ tabId = -1 }, reason) => {
      if (reason === 'canceled_by_user') return this.forget(tabId, 'user');
      // Chrome also reports "target_closed" for a tab that stays open. A tab that really closes is removed a moment later.
      const settle = () => chrome.tabs.get(tabId).then(() => this.forget(tabId, 'browser'), ignore);
      setTimeout(() => void settle(), TAB_CLOSE_GRACE_MS);
    });
    chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
      // Chrome clears a tab's badge on each navigation.
      if (frameId === 0 && this.controllers.has(tabId)) mark(tabId, true);
    });
  }

  /** Detaches CDP sessions left over from an earlier run of this service worker. */
  async releaseLeftovers(): Promise<void> {
    for (const { tabId, attached } of await chrome.debugger.getTargets()) {
      if (attached && tabId !== undefined)
        await chrome.debugger.detach({ tabId }).then(() => mark(tabId, false), ignore);
    }
  }

  join(peer: Peer): RelayCalls {
    this.peers.add(peer);
    const own = (tabId: number) => {
      if (this.controllers.get(tabId) !== peer) throw new Error('The tab is not under control');
    };
    return {
      userAgent: () => Promise.resolve(navigator.userAgent),
      announcePages: () => this.announce(),
      open: ({ besideTabId }) => this.open(besideTabId),
      close: async ({ tabId }) => {
        own(tabId);
        await chrome.tabs.remove(tabId);
      },
      attach: async ({ tabId }) => {
        if (this.controllers.has(tabId)) throw new Error('Another Web Debug controls this tab');
        await chrome.debugger.attach({ tabId }, '1.3');
        if (!this.peers.has(peer)) return chrome.debugger.detach({ tabId });
        this.controllers.set(tabId, peer);
        mark(tabId, true);
      },
      detach: async ({ tabId }) => {
        own(tabId);
        await this.release(tabId, 'closed');
      },
      send: ({ tabId, sessionId, method, params }) => {
        own(tabId);
        return chrome.debugger.sendCommand({ tabId, sessionId }, method, params as Record<string, unknown>);
      },
      downloadPath: async ({ url }) => {
        const recent = await chrome.downloads.search({ orderBy: ['-startTime'], limit: 20 });
        return recent.find((download) => download.url === url || download.finalUrl === url)?.filename;
      },
    };
  }

  leave(peer: Peer): void {
    this.peers.delete(peer);
    for (const [tabId, controller] of this.controllers) if (controller === peer) void this.release(tabId, 'closed');
  }

  async release(tabId: number, cause: DetachCause): Promise<void> {
    this.forget(tabId, cause);
    await chrome.debugger.detach({ tabId }).catch(ignore);
  }

  private forget(tabId: number, cause: DetachCause): void {
    this.controllers.get(tabId)?.post({ kind: 'detached', tabId, cause });
    if (this.controllers.delete(tabId)) mark(tabId, false);
  }

  private async open(besideTabId: number | undefined): Promise<number> {
    const beside = besideTabId === undefined ? undefined : await chrome.tabs.get(besideTabId).catch(ignore);
    const windowId = beside?.windowId ?? (await chrome.windows.create({ url: COVER, focused: false }))?.id;
    const tab = await chrome.tabs.create({ url: 'about:blank', windowId, active: false });
    if (tab.id === undefined) throw new Error('The browser opened no tab');
    // The tab group is cosmetic, and some browsers lack the API.
    await group(tab.id, tab.windowId).catch(ignore);
    await this.announce();
    return tab.id;
  }

  /** Tab lists are sent in the order they were read, so that a stale list never overwrites a newer one. */
  private announce(): Promise<void> {
    const send = async () => {
      if (!this.peers.size) return;
      const targets = await chrome.debugger.getTargets();
      const pages = targets.flatMap(({ type, id, tabId, url, title }): RelayPage[] =>
        type === 'page' && tabId !== undefined && url !== COVER
          ? [{ tabId, targetId: id, url, title, openerTabId: this.openers.get(tabId) }]
          : [],
      );
      for (const peer of this.peers) peer.post({ kind: 'pages', pages });
    };
    return (this.announced = this.announced.then(send).catch(ignore));
  }
}

async function group(tabId: number, windowId: number): Promise<void> {
  const [existing] = await chrome.tabGroups.query({ windowId, title: GROUP.title });
  const where = existing ? { groupId: existing.id } : { createProperties: { windowId } };
  await chrome.tabGroups.update(await chrome.tabs.group({ tabIds: [tabId], ...where }), GROUP);
}

async function closeLoneCover(windowId: number, closedId: number): Promise<void> {
  const [cover, ...others] = (await chrome.tabs.query({ windowId })).filter(({ id }) => id !== closedId);
  if (cover?.id !== undefined && cover.url === COVER && !others.length) await chrome.tabs.remove(cover.id);
}

function mark(tabId: number, controlled: boolean): void {
  chrome.action.setBadgeText({ tabId, text: controlled ? 'ON' : '' }).catch(ignore);
}
