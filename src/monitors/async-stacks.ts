import type { Disposable } from '../base/events';
import type { Tab } from '../browser/tab';
import type { CdpSession } from '../cdp/session';
import type { RequestTracker } from '../network/request-tracker';
import { isLibrary, isLocal } from '../sources/names';
import { isReloadChannel } from './build-errors';
import { originOf } from './views';

/** Enough to get from an element inside a component library to the user's JSX. */
const MAX_DEPTH = 16;

/**
 * Turns on V8's async stack traces, which lead from a library's callback to the user's call, and from a React warning
 * to the user's JSX. They make promises about 50 times slower, so they are on only for a local site that needs them.
 */
export class AsyncStacks {
  private readonly sessions = new Set<CdpSession>();
  /** The site that they are on for. */
  private origin: string | undefined;
  private suspensions = 0;
  private depth = 0;

  constructor(
    private readonly tab: Tab,
    tracker: RequestTracker,
    private readonly isAllowed: () => boolean,
  ) {
    tab.eachTarget(({ session, type }) => {
      if (type !== 'page' && type !== 'iframe') return;
      this.sessions.add(session);
      session.closed.on(() => this.sessions.delete(session));
    });
    // Only a development server has a reload channel, or serves dependencies as files of their own.
    tracker.socketCreated.on(({ event }) => isReloadChannel(event.url) && this.enable());
    tracker.requested.on(({ event: { type, request } }) => {
      if (type === 'Script' && isLibrary(request.url) && isLocal(request.url)) this.enable();
    });
    tab.frames.navigated.on(({ frame }) => {
      if (frame.parent || originOf(frame.url) === this.origin) return;
      this.origin = undefined;
      this.update();
    });
  }

  /** Turns them on until the tab leaves its site. */
  enable(): void {
    const { url } = this.tab.frames.main;
    this.origin = this.isAllowed() && isLocal(url) ? originOf(url) : undefined;
    this.update();
  }

  /** Keeps them off for a while, since they would distort a profile. */
  suspend(): Disposable {
    let isHeld = true;
    this.suspensions++;
    this.update();
    return {
      dispose: () => {
        if (isHeld) this.suspensions--;
        isHeld = false;
        this.update();
      },
    };
  }

  private update(): void {
    const depth = this.origin !== undefined && !this.suspensions ? MAX_DEPTH : 0;
    if (!depth && !this.depth) return;
    this.depth = depth;
    for (const session of this.sessions) this.tab.state.session(session).debugger.setAsyncDepth(depth);
  }
}
