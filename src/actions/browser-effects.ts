import { ignore } from '../base/errors';
import { Disposables, Emitter } from '../base/events';
import type { Browser } from '../browser/browser';
import type { Frame } from '../browser/frames';
import type { Download } from '../browser/tab';
import { PageDocument } from '../page/document';
import type { Operation } from '../page/operation';
import { refOf } from '../page/refs';

// The browser's event for a download comes a moment after the page requests it.
const EVENT_TIMEOUT_MS = 1000;
// A popup needs a window of its own first, which is slow on a busy machine.
const NEW_TAB_TIMEOUT_MS = 3000;
const SMALL_DOWNLOAD_MS = 500;

export interface BrowserEffects {
  new_tabs?: { tab_id: number; url: string }[];
  downloads?: Download[];
  /** The file input whose chooser the action opened. */
  file_chooser?: { ref?: string; unanswerable?: true };
  /** An address that the page asked to go to, such as a mailto: link or one answered with 204, without leaving. */
  not_followed?: string;
}

/** Notes what an action opens outside its page: tabs, downloads and file choosers. */
export class BrowserEffectsWatcher {
  private readonly listeners = new Disposables();
  private readonly noted = new Emitter();
  private readonly askedUrls: string[] = [];
  private readonly earlierPages: Set<number>;
  private readonly downloads: Download[] = [];
  private chooser: { frame?: Frame; backendNodeId?: number } | undefined;
  private abandonedNavigation = false;
  private askedHere: string | undefined;

  constructor(
    private readonly op: Operation,
    private readonly browser: Browser | undefined,
    frames: Frame[],
  ) {
    const { tab } = op;
    this.earlierPages = new Set(browser?.list().map((page) => page.id));
    for (const session of new Set(frames.map((frame) => frame.session))) {
      this.listeners.add(
        session.on('Page.windowOpen', ({ url }) => this.askedUrls.push(url)),
        session.on('Page.frameRequestedNavigation', ({ disposition, url }) => {
          if (disposition === 'currentTab' && !url.startsWith('javascript:')) this.askedHere = url;
          if (/^new/.test(disposition) && !this.askedUrls.includes(url)) this.askedUrls.push(url);
        }),
        session.on(
          'Network.loadingFailed',
          ({ type, canceled }) => (this.abandonedNavigation ||= type === 'Document' && canceled === true),
        ),
        session.on(
          'Page.fileChooserOpened',
          ({ frameId, backendNodeId }) => (this.chooser = { frame: tab.frames.get(frameId), backendNodeId }),
        ),
        // Only while an action runs, so that the user's own clicks still open the chooser.
        { dispose: () => session.post('Page.setInterceptFileChooserDialog', { enabled: false }) },
      );
      session.post('Page.setInterceptFileChooserDialog', { enabled: true });
    }
    this.listeners.add(
      tab.frames.navigated.on(() => (this.askedHere = undefined)),
      tab.startedDownload.on((download) => {
        this.downloads.push(download);
        this.noted.emit();
      }),
    );
  }

  /** Waits briefly for the browser's events about the tabs and downloads that the page requested. */
  async waitForEvents(expectsDownload: boolean, timeoutFor: (ms: number) => number): Promise<void> {
    const { op, browser, downloads } = this;
    if (browser)
      await op.until(
        () => this.newPages().length >= this.askedUrls.length,
        [browser.changed],
        timeoutFor(NEW_TAB_TIMEOUT_MS),
      );
    if (expectsDownload || this.abandonedNavigation) {
      await op.until(
        () => downloads.length,
        [this.noted],
        timeoutFor(expectsDownload ? EVENT_TIMEOUT_MS : EVENT_TIMEOUT_MS / 4),
      );
    }
    await op.until(
      () => downloads.every(({ state }) => state !== 'inProgress'),
      [op.tab.changed],
      timeoutFor(SMALL_DOWNLOAD_MS),
    );
  }

  async report(): Promise<BrowserEffects> {
    const { op, chooser, downloads } = this;
    const tabs = this.newPages().map(({ id, url }, at) => ({
      tab_id: id,
      url: /^(about:blank)?$/.test(url) ? (this.askedUrls[at] ?? 'about:blank') : url,
    }));
    const input =
      chooser?.frame && chooser.backendNodeId
        ? await PageDocument.of(chooser.frame).elementFor(op, chooser.backendNodeId).catch(ignore)
        : undefined;
    return {
      new_tabs: tabs.length ? tabs : undefined,
      downloads: downloads.length ? op.tab.state.actionHistory.reportDownloads(downloads) : undefined,
      not_followed:
        downloads.length || op.tab.dialog || op.tab.pause || op.tab.frames.main.subtree().some((frame) => frame.pending)
          ? undefined
          : this.askedHere,
      // Without an input, it is a picker that the page called by a reference of its own, which Chrome has rejected.
      file_chooser: chooser && {
        ref: input && refOf(op.tab, input),
        unanswerable: chooser.backendNodeId ? undefined : true,
      },
    };
  }

  end(): void {
    this.listeners.dispose();
  }

  // A tab opened by a middle or Control click has no opener, so it is known by its address.
  private newPages() {
    return (this.browser?.list() ?? []).filter(
      ({ id, tab, url }) => !this.earlierPages.has(id) && (tab?.opener === this.op.tab || this.askedUrls.includes(url)),
    );
  }
}
