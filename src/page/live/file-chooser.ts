import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import type { Tab } from '../../browser/tab';
import type { CdpSession } from '../../cdp/session';

const CHOOSER_TIMEOUT_MS = 1000;

/** A browser without a window has no file dialog, so `choose` stands in for it after the user's own click or key. */
export class FileChooser extends Disposables {
  private readonly sessions = new Set<CdpSession>();
  private expected = false;

  constructor(tab: Tab, choose: (several: boolean) => PromiseLike<string[] | undefined>) {
    super();
    const answer = async (session: CdpSession, backendNodeId: number, several: boolean) => {
      const files = await choose(several);
      tab.state.actionHistory.chosenFiles = files;
      if (files) await session.send('DOM.setFileInputFiles', { backendNodeId, files });
    };
    this.add(
      tab.eachTarget(({ session, type }) => {
        if (type !== 'page' && type !== 'iframe') return;
        this.sessions.add(session);
        this.add(
          session.closed.on(() => this.sessions.delete(session)),
          session.on('Page.fileChooserOpened', ({ backendNodeId, mode }) => {
            if (this.expected && backendNodeId) answer(session, backendNodeId, mode === 'selectMultiple').catch(ignore);
            this.expected = false;
          }),
        );
      }),
    );
  }

  /** Await this before each press: tool actions turn interception off, and input events can overtake the CDP command. */
  async expect(): Promise<void> {
    this.expected = true;
    const sent = [...this.sessions].map((session) =>
      session.send('Page.setInterceptFileChooserDialog', { enabled: true }),
    );
    await within(CHOOSER_TIMEOUT_MS, Promise.allSettled(sent));
  }
}
