import { SerialQueue, deferred, within } from '../base/async';
import { ignore } from '../base/errors';
import type { Connection } from '../cdp/connection';

const OPEN_TIMEOUT_MS = 5000;
const COVER = `data:text/html,${encodeURIComponent(
  '<title>Web Debug</title><p>An agent works in the other tabs of this window. Pick one to watch it.</p><a href="about:blank">New tab</a>',
)}`;
const [CONTROL, META] = [2, 4];

interface AgentWindow {
  coverId: string;
  tabs: Set<string>;
  opening: SerialQueue;
}

/**
 * The windows that agents get in an attached browser. A click in a window's front tab raises that window, so a cover
 * stays in front. The protocol cannot put a tab in a given window, but Control+Enter on the cover's link does.
 */
export class AgentWindows {
  private readonly windows = new Set<AgentWindow>();
  private userAgent: Promise<string> | undefined;

  constructor(private readonly connection: Connection) {
    connection.root.on('Target.targetDestroyed', ({ targetId }) => {
      for (const window of this.windows) {
        if (window.coverId === targetId) this.windows.delete(window);
        else if (window.tabs.delete(targetId)) void window.opening.run(async () => this.closeIfEmpty(window));
      }
    });
  }

  isCover({ targetId, url }: { targetId: string; url: string }): boolean {
    return url === COVER || [...this.windows].some(({ coverId }) => coverId === targetId);
  }

  /** Opens a blank tab in the window of the tab `besideId`, or else in a new one, and returns its target. */
  async openTab(browserContextId: string | undefined, besideId = ''): Promise<string> {
    const { root } = this.connection;
    const newWindow = async (url: string) =>
      (
        await root.send('Target.createTarget', {
          url,
          browserContextId,
          newWindow: true,
          background: true,
          focus: false,
        })
      ).targetId;
    const userAgent = await (this.userAgent ??= root.send('Browser.getVersion').then((version) => version.userAgent));
    if (userAgent.includes('Headless')) return newWindow('about:blank');

    const window = [...this.windows].find(({ tabs }) => tabs.has(besideId)) ?? {
      coverId: await newWindow(COVER),
      tabs: new Set<string>(),
      opening: new SerialQueue(),
    };
    this.windows.add(window);
    const opened = await window.opening.run(async () => {
      const targetId = await this.followLink(window.coverId, userAgent.includes('Macintosh') ? META : CONTROL).catch(
        ignore,
      );
      if (targetId) window.tabs.add(targetId);
      this.closeIfEmpty(window);
      return targetId;
    });
    // The user may have navigated the cover tab elsewhere.
    return opened ?? newWindow('about:blank');
  }

  private closeIfEmpty({ tabs, coverId }: AgentWindow): void {
    const { root } = this.connection;
    const close = (url: string) => url === COVER && root.post('Target.closeTarget', { targetId: coverId });
    if (!tabs.size)
      root.send('Target.getTargetInfo', { targetId: coverId }).then(({ targetInfo }) => close(targetInfo.url), ignore);
  }

  private async followLink(coverId: string, modifiers: number): Promise<string | undefined> {
    const { root } = this.connection;
    const windowOf = async (targetId: string) => (await root.send('Browser.getWindowForTarget', { targetId })).windowId;
    const windowId = await windowOf(coverId);
    const { sessionId } = await root.send('Target.attachToTarget', { targetId: coverId, flatten: true });
    const cover = this.connection.session(sessionId);
    const opened = deferred<string | undefined>();
    const watch = root.on('Target.targetCreated', ({ targetInfo: { type, targetId } }) => {
      if (type === 'page') windowOf(targetId).then((id) => id === windowId && opened.resolve(targetId), ignore);
    });
    const press = async () => {
      const expression = 'location.protocol === "data:" && !!document.links[0] && (document.links[0].focus(), true)';
      for (const deadline = Date.now() + OPEN_TIMEOUT_MS; Date.now() < deadline; await within(10, opened.promise)) {
        if (!(await cover?.send('Runtime.evaluate', { expression }).catch(ignore))?.result.value) continue;
        await cover?.send('Input.dispatchKeyEvent', {
          type: 'keyDown',
          key: 'Enter',
          windowsVirtualKeyCode: 13,
          modifiers,
        });
        return true;
      }
      return false;
    };
    try {
      // A window that has never had the focus takes no keys otherwise.
      cover?.post('Emulation.setFocusEmulationEnabled', { enabled: true });
      return (await press()) ? await within(OPEN_TIMEOUT_MS, opened.promise) : undefined;
    } finally {
      watch.dispose();
      root.post('Target.detachFromTarget', { sessionId });
    }
  }
}
