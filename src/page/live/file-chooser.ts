import { ignore } from '../../base/errors';
import { Disposables } from '../../base/events';
import type { Tab } from '../../browser/tab';
import type { Session } from '../../cdp/session';

/** A browser without a window has no file dialog, so `choose` stands in for it after the user's own click or key. */
export class FileChooser extends Disposables {
  private readonly sessions = new Set<Session>();
  private expected = false;

  constructor(tab: Tab, choose: (several: boolean) => PromiseLike<string[] | undefined>) {
    super();
    const answer = async (session: Session, backendNodeId: number, several: boolean) => {
      const files = await choose(several);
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

  /** Call it before each press. An agent's action switches the interception off when it ends. */
  expect(): void {
    this.expected = true;
    for (const session of this.sessions) session.post('Page.setInterceptFileChooserDialog', { enabled: true });
  }
}
