import type { Protocol } from 'devtools-protocol';
import { ToolError, ignore } from '../base/errors';
import type { CdpSession } from '../cdp/session';
import type { Tab } from './tab';

/** Enables interception without pausing anything. With no pattern at all, Chrome would not set it up. */
export const NO_REQUEST = { urlPattern: 'none:' };

interface SharedWorker {
  info: Protocol.Target.TargetInfo;
  /** Only ever one: attaching to a worker that has ended, and that another session keeps listed, crashes Chrome. */
  session?: CdpSession;
  attaching?: boolean;
  ended?: boolean;
  /** Each tab has a fork of the session, which closes when the tab leaves the worker's origin. */
  members: Map<Tab, CdpSession>;
}

const LEFT = new ToolError('E_SESSION_EXPIRED', 'The tab no longer uses this shared worker', 'Open its page again.');
const originOf = (url: string) => (URL.canParse(url) ? new URL(url).origin : undefined);

/** Gives each shared worker to the tabs that can use it. Chrome does not say which do, so those are all of its origin. */
export class SharedWorkers {
  private readonly workers = new Map<string, SharedWorker>();

  constructor(
    private readonly root: CdpSession,
    private readonly tabsIn: (browserContextId: string | undefined) => Tab[],
  ) {
    root.on('Target.targetDestroyed', ({ targetId }) => this.workers.delete(targetId));
  }

  announced(info: Protocol.Target.TargetInfo): SharedWorker {
    const worker = this.workers.get(info.targetId) ?? { info, members: new Map() };
    this.workers.set(info.targetId, worker);
    return worker;
  }

  attached(session: CdpSession, info: Protocol.Target.TargetInfo): void {
    const worker = Object.assign(this.announced(info), { session, ended: false });
    // Chrome intercepts a worker's requests only if this is enabled before its script has loaded.
    session.post('Fetch.enable', { patterns: [NO_REQUEST] });
    session.on('Inspector.targetCrashed', () => (worker.ended = true));
    session.on('Inspector.targetReloadedAfterCrash', () => (worker.ended = false));
    session.closed.on(() => worker.session === session && this.forget(worker));
    if (!this.usersOf(worker).length) session.post('Runtime.runIfWaitingForDebugger');
    this.assign(worker);
  }

  /** Call it when a tab has come, gone or navigated. */
  update(): void {
    for (const worker of this.workers.values()) this.assign(worker);
  }

  private usersOf({ info }: SharedWorker): Tab[] {
    const origin = originOf(info.url);
    return this.tabsIn(info.browserContextId).filter((tab) =>
      tab.frames.main.subtree().some((frame) => originOf(frame.siteUrl) === origin),
    );
  }

  private assign(worker: SharedWorker): void {
    const { members, session, info } = worker;
    const { type, url, targetId } = info;
    const users = this.usersOf(worker);
    for (const [tab, fork] of members) if (!users.includes(tab) && members.delete(tab)) fork.close(LEFT);
    if (!session) {
      if (!users.length || worker.attaching || worker.ended) return;
      worker.attaching = true;
      const attach = this.root.send('Target.attachToTarget', { targetId, flatten: true });
      void attach.catch(ignore).then(() => (worker.attaching = false));
    } else if (!users.length) {
      this.forget(worker);
      this.root.post('Target.detachFromTarget', { sessionId: session.id });
    } else {
      for (const tab of users.filter((user) => !members.has(user))) {
        const fork = session.fork();
        members.set(tab, fork);
        void tab.adopt({ session: fork, fetchSession: session, type, url, targetId });
      }
    }
  }

  private forget(worker: SharedWorker): void {
    worker.session = undefined;
    worker.members.clear();
  }
}
