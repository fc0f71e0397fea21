import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors';
import { Emitter } from '../base/events';
import type { CdpSession } from '../cdp/session';

/** One loaded document. A frame gets a new one on each navigation, so identity tells documents apart. */
export interface FrameDocument {
  loaderId: string;
  /** Lifecycle events so far, such as `DOMContentLoaded` and `load`. */
  reached: Set<string>;
  /** The address that failed, when this is the browser's error page. */
  unreachableUrl?: string;
  /** Modifier keys that are down, as CDP's bit mask. Kept here so that a key never released ends with the page. */
  heldModifiers?: number;
  /** Its `PageDocument`, which holds the content script and the refs. Read it with `PageDocument.of`. */
  pageDocument?: object;
}

export class Frame {
  url = 'about:blank';
  document: FrameDocument = { loaderId: '', reached: new Set() };
  /** By session, since the events of the process that a frame has left can arrive after those of its new one. */
  readonly contexts = new WeakMap<CdpSession, { id: number; uniqueId: string }>();
  /** A navigation to another document that has started and not yet committed. */
  pending: { url: string; loaderId: string } | undefined;
  readonly children = new Set<Frame>();

  /** The page's own JavaScript world. */
  get context(): { id: number; uniqueId: string } | undefined {
    return this.contexts.get(this.session);
  }

  constructor(
    readonly id: string,
    public session: CdpSession,
    readonly parent: Frame | undefined,
    /** For a popup: the address of the page that opened it. */
    private readonly openerUrl?: string,
  ) {}

  /** The URL that decides this frame's site. `about:` and `data:` frames inherit it from their parent or opener. */
  get siteUrl(): string {
    const inherits = /^(about|data):/.test(this.url);
    return (inherits ? (this.parent?.siteUrl ?? this.openerUrl) : undefined) ?? this.url;
  }

  /** This frame and all inside it, parents first. */
  subtree(): Frame[] {
    return [this, ...[...this.children].flatMap((child) => child.subtree())];
  }
}

/** The frames of one tab, across the sessions of its processes. */
export class FrameTree {
  readonly main: Frame;
  readonly navigated = new Emitter<{ frame: Frame; newDocument: boolean }>();
  /** Any change: a frame came or went, navigated, or reached a lifecycle event. */
  readonly changed = new Emitter();
  private readonly byId = new Map<string, Frame>();

  constructor(mainId: string, session: CdpSession, openerUrl?: string) {
    this.main = new Frame(mainId, session, undefined, openerUrl);
    this.byId.set(mainId, this.main);
  }

  get(id: string): Frame | undefined {
    return this.byId.get(id);
  }

  /** Follows the frames of a page or iframe session. Call it between enabling Page and enabling Runtime. */
  follow(session: CdpSession): Promise<void> {
    session.on('Page.frameAttached', ({ frameId, parentFrameId }) => this.place(session, frameId, parentFrameId));
    session.on('Page.frameDetached', ({ frameId, reason }) => {
      // A swap moves the frame to another process, whose session announces it again.
      if (reason === 'remove') this.remove(this.get(frameId));
    });
    session.on('Page.frameNavigated', ({ frame, type }) => {
      const placed = this.load(session, frame);
      if (!placed) return;
      if (type === 'BackForwardCacheRestore') {
        placed.document.reached = new Set(['DOMContentLoaded', 'load']);
        this.readTree(session).catch(ignore);
      }
      this.navigated.emit({ frame: placed, newDocument: true });
      this.changed.emit();
    });
    session.on('Page.navigatedWithinDocument', ({ frameId, url }) => {
      const frame = this.get(frameId);
      if (!frame) return;
      frame.url = url;
      this.navigated.emit({ frame, newDocument: false });
      this.changed.emit();
    });
    session.on('Page.lifecycleEvent', ({ frameId, loaderId, name }) => {
      const document = this.get(frameId)?.document;
      if (document?.loaderId === loaderId) document.reached.add(name);
      this.changed.emit();
    });
    this.followPending(session);
    this.followContexts(session);
    session.closed.on(() => {
      for (const frame of this.main.subtree()) if (frame.session === session && frame.parent) this.remove(frame);
    });
    return this.readTree(session);
  }

  private followPending(session: CdpSession): void {
    const set = (frame: Frame | undefined, pending?: Frame['pending']) => {
      if (frame) frame.pending = pending;
      this.changed.emit();
    };
    session.on('Page.frameStartedNavigating', ({ frameId, url, loaderId, navigationType }) => {
      if (!/sameDocument/i.test(navigationType)) set(this.get(frameId), { url, loaderId });
    });
    session.on('Page.frameStoppedLoading', ({ frameId }) => set(this.get(frameId)));
    // A download or an empty reply ends a navigation without a new document. Its request has the loader's id.
    session.on('Network.loadingFailed', ({ requestId, canceled }) => {
      const frame = canceled
        ? [...this.byId.values()].find(({ pending }) => pending?.loaderId === requestId)
        : undefined;
      if (frame) set(frame);
    });
  }

  private followContexts(session: CdpSession): void {
    session.on('Runtime.executionContextCreated', ({ context: { id, uniqueId, auxData } }) => {
      const { isDefault, frameId = '' } = (auxData ?? {}) as { isDefault?: boolean; frameId?: string };
      const frame = this.get(frameId);
      if (!isDefault || !frame) return;
      frame.contexts.set(session, { id, uniqueId });
      this.changed.emit();
    });
    const forget = (gone: (frame: Frame) => boolean) => {
      for (const frame of this.byId.values()) if (gone(frame)) frame.contexts.delete(session);
    };
    session.on('Runtime.executionContextDestroyed', ({ executionContextUniqueId }) =>
      forget((frame) => frame.contexts.get(session)?.uniqueId === executionContextUniqueId),
    );
    session.on('Runtime.executionContextsCleared', () => forget(() => true));
  }

  private async readTree(session: CdpSession): Promise<void> {
    const visit = ({ frame, childFrames = [] }: Protocol.Page.FrameTree) => {
      if (this.get(frame.id)?.document.loaderId !== frame.loaderId) this.load(session, frame);
      childFrames.forEach(visit);
    };
    await session.send('Page.getFrameTree', undefined, { onReply: ({ frameTree }) => visit(frameTree) });
  }

  private place(session: CdpSession, id: string, parentId?: string): Frame | undefined {
    let frame = this.get(id);
    const parent = this.get(parentId ?? '');
    if (!frame && parent) {
      frame = new Frame(id, session, parent);
      parent.children.add(frame);
      this.byId.set(id, frame);
    }
    if (frame) frame.session = session;
    return frame;
  }

  private load(session: CdpSession, info: Protocol.Page.Frame): Frame | undefined {
    const frame = this.place(session, info.id, info.parentId);
    if (!frame) return undefined;
    if (frame.document.loaderId) for (const child of frame.children) this.remove(child);
    frame.url = info.unreachableUrl ?? (info.url || 'about:blank') + (info.urlFragment ?? '');
    if (frame.document.loaderId || frame.pending?.loaderId === info.loaderId) frame.pending = undefined;
    frame.document = { loaderId: info.loaderId, reached: new Set(), unreachableUrl: info.unreachableUrl };
    return frame;
  }

  private remove(frame: Frame | undefined): void {
    if (!frame) return;
    frame.parent?.children.delete(frame);
    for (const gone of frame.subtree()) this.byId.delete(gone.id);
    this.changed.emit();
  }
}
