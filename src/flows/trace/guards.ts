import type { Disposable } from '../../base/events';
import type { BrowserManager } from '../../browser/manager';
import type { Tab } from '../../browser/tab';
import type { CdpSession } from '../../cdp/session';
import type { PausedRequest } from '../../network/interceptor';

/** Stops the requests of a repetition that its own tab's interception does not see. */

export const SAFE_METHODS = new Set(['GET', 'HEAD', 'OPTIONS']);

type OnRefused = (request: PausedRequest['request']) => void;

/** For good, in all tabs and workers. Chrome asks the browser's session last, so a tab can still answer its own. */
export function refuseChanges(root: CdpSession, onRefused: OnRefused): Promise<unknown> {
  root.on('Fetch.requestPaused', ({ requestId, request }) => {
    if (SAFE_METHODS.has(request.method)) return root.post('Fetch.continueRequest', { requestId });
    onRefused(request);
    root.post('Fetch.failRequest', { requestId, errorReason: 'BlockedByClient' });
  });
  return root.send('Fetch.enable', {});
}

/** Closes each popup of a tab before it loads anything, since a page in it would run with real sockets. */
export function closePopups(browsers: BrowserManager, tab: Tab, onRefused: OnRefused): Disposable {
  return browsers.tabAttached.on((popup) => {
    if (popup.opener !== tab) return;
    popup.state.interceptor.add(
      {
        onRequest({ request }) {
          if (!SAFE_METHODS.has(request.method)) onRefused(request);
          popup.connection.root.post('Target.closeTarget', { targetId: popup.targetId });
          return { fail: 'Aborted' };
        },
      },
      { first: true },
    );
  });
}
