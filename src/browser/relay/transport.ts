import type { WebSocket } from 'ws';
import { ToolError, ignore, messageOf } from '../../base/errors';
import { Emitter } from '../../base/events';
import { listenInTurns } from '../../cdp/paced-socket';
import type { Transport } from '../../cdp/transport';
import { CLOSED_BY_USER, type CompanionMessage, type RelayCalls, type RelayPage } from '../../protocol/relay';
import { explainRefusal } from './refusals';

interface Command {
  id: number;
  method: string;
  params?: { targetId?: string; sessionId?: string; besideTargetId?: string };
  sessionId?: string;
}

const DETACH_REASONS = {
  closed: undefined,
  user: 'The user released the tab from the companion',
  browser: 'Chrome took the tab from the companion: it crashed, or shows a page or frame that extensions may not debug',
};

// The tab's session is about to end, which fails the command with the real cause.
const DETACHING = /^(Detached while handling|Debugger is not attached|No tab with given id)/;

type OnReply = (error: string | undefined, result: unknown) => void;

/** Makes the companion look like a CDP socket, by emulating the browser-level commands that `chrome.debugger` lacks. */
export class RelayTransport implements Transport {
  readonly received = new Emitter<string>();
  readonly closed = new Emitter<ToolError | undefined>();
  readonly explain = explainRefusal;
  private pages = new Map<number, RelayPage>();
  /** We generate the id of a tab's own session. Its frames and workers keep Chrome's ids. */
  private readonly sessions = new Map<string, { tabId: number; isTab: boolean }>();
  private readonly downloads = new Map<string, string>();
  private readonly waiting = new Map<number, OnReply>();
  private lastId = 0;

  constructor(private readonly socket: WebSocket) {
    listenInTurns(socket, {
      message: (text) => {
        try {
          this.receive(JSON.parse(text) as CompanionMessage);
        } catch {
          socket.terminate();
        }
      },
      close: (code) => this.closed.emit(lostCompanion(code)),
    });
  }

  send(text: string): void {
    const { id, method, params, sessionId } = JSON.parse(text) as Command;
    const reply: OnReply = (error, result) =>
      this.deliver(error === undefined ? { id, result: result ?? {} } : { id, error: { message: reasonOf(error) } });
    const session = this.sessions.get(sessionId ?? '');
    if (session) {
      // A callback, not a promise, so that the reply stays in order with the events.
      this.request(
        'send',
        { tabId: session.tabId, sessionId: session.isTab ? undefined : sessionId, method, params },
        (error, result) => DETACHING.test(error ?? '') || reply(error, result),
      );
    } else {
      (sessionId ? Promise.reject(new Error('The session has ended')) : this.answer(method, params)).then(
        (result) => reply(undefined, result),
        (error: unknown) => reply(messageOf(error), undefined),
      );
    }
  }

  close(): void {
    this.socket.terminate();
  }

  private async answer(method: string, params: Command['params'] = {}): Promise<object | void> {
    switch (method) {
      case 'Browser.getVersion': {
        const userAgent = await this.call('userAgent', {});
        return { userAgent, product: /Edg\/\S+/.exec(userAgent)?.[0] ?? /\w*Chrome\/\S+/.exec(userAgent)?.[0] };
      }
      case 'Target.setDiscoverTargets':
      case 'Target.getTargets':
        await this.call('announcePages', {});
        return { targetInfos: [...this.pages.values()].map((page) => this.infoOf(page)) };
      case 'Target.createTarget': {
        const tabId = await this.call('open', { besideTabId: this.find(params.besideTargetId)?.tabId });
        return { targetId: this.pages.get(tabId)?.targetId };
      }
      case 'Target.attachToTarget': {
        const page = this.page(params.targetId);
        await this.call('attach', { tabId: page.tabId });
        const sessionId = `tab-${page.tabId}-${++this.lastId}`;
        this.sessions.set(sessionId, { tabId: page.tabId, isTab: true });
        this.announce('Target.attachedToTarget', { sessionId, targetInfo: this.infoOf(page) });
        return { sessionId };
      }
      case 'Target.detachFromTarget':
        return this.call('detach', { tabId: this.sessions.get(params.sessionId ?? '')?.tabId ?? -1 });
      case 'Target.closeTarget':
        // Not awaited: the companion replies once the tab has closed, which a beforeunload dialog can delay.
        return void this.call('close', { tabId: this.page(params.targetId).tabId }).catch(ignore);
      default:
        throw new Error('Not allowed');
    }
  }

  private receive(message: CompanionMessage): void {
    if (message.kind === 'reply') {
      this.waiting.get(message.id)?.(message.error, message.result);
      this.waiting.delete(message.id);
    } else if (message.kind === 'pages') this.notePages(message.pages);
    else if (message.kind === 'event') this.forward(message);
    else if (message.kind === 'detached') {
      const sessionId = this.sessionOf(message.tabId);
      for (const [id, { tabId }] of this.sessions) if (tabId === message.tabId) this.sessions.delete(id);
      const reason = DETACH_REASONS[message.cause];
      if (sessionId) this.announce('Target.detachedFromTarget', { sessionId, reason });
    }
  }

  private forward({ tabId, sessionId, method, params = {} }: Extract<CompanionMessage, { kind: 'event' }>): void {
    const { sessionId: child = '', guid = '', url = '', state } = params as Record<string, string | undefined>;
    if (method === 'Target.attachedToTarget') this.sessions.set(child, { tabId, isTab: false });
    else if (method === 'Target.detachedFromTarget') this.sessions.delete(child);
    else if (method === 'Page.downloadWillBegin') {
      this.downloads.set(guid, url);
      this.announce('Browser.downloadWillBegin', params);
    } else if (method === 'Page.downloadProgress' && state !== 'inProgress') {
      void this.call('downloadPath', { url: this.downloads.get(guid) ?? '' })
        .catch(ignore)
        .then((filePath) => this.announce('Browser.downloadProgress', { ...params, filePath }));
      this.downloads.delete(guid);
    }
    const to = sessionId ?? this.sessionOf(tabId);
    if (to) this.deliver({ method, params, sessionId: to });
  }

  private notePages(pages: RelayPage[]): void {
    const before = this.pages;
    this.pages = new Map(pages.map((page) => [page.tabId, page]));
    for (const { tabId, targetId } of before.values()) {
      if (this.pages.get(tabId)?.targetId !== targetId) this.announce('Target.targetDestroyed', { targetId });
    }
    for (const page of pages) {
      if (JSON.stringify(page) === JSON.stringify(before.get(page.tabId))) continue;
      this.announce('Target.targetInfoChanged', { targetInfo: this.infoOf(page) });
    }
  }

  private infoOf({ targetId, url, title, openerTabId = -1 }: RelayPage) {
    return { type: 'page', targetId, url, title, openerId: this.pages.get(openerTabId)?.targetId };
  }

  private find(targetId: string | undefined): RelayPage | undefined {
    return [...this.pages.values()].find((page) => page.targetId === targetId);
  }

  private page(targetId: string | undefined): RelayPage {
    const page = this.find(targetId);
    if (!page) throw new Error('No target with given id found');
    return page;
  }

  private sessionOf(tabId: number): string | undefined {
    for (const [id, session] of this.sessions) if (session.isTab && session.tabId === tabId) return id;
    return undefined;
  }

  private request<C extends keyof RelayCalls>(call: C, args: Parameters<RelayCalls[C]>[0], onReply: OnReply): void {
    this.waiting.set(++this.lastId, onReply);
    this.socket.send(JSON.stringify({ id: this.lastId, call, args }));
  }

  private call<C extends keyof RelayCalls>(call: C, args: Parameters<RelayCalls[C]>[0]) {
    return new Promise<Awaited<ReturnType<RelayCalls[C]>>>((resolve, reject) =>
      this.request(call, args, (error, result) =>
        error === undefined ? resolve(result as never) : reject(new Error(error)),
      ),
    );
  }

  private announce(method: string, params: object): void {
    this.deliver({ method, params });
  }

  private deliver(message: object): void {
    this.received.emit(JSON.stringify(message));
  }
}

/** `chrome.debugger` reports a protocol error as a JSON string. */
function reasonOf(error: string): string {
  try {
    return (JSON.parse(error) as { message?: string }).message ?? error;
  } catch {
    return error;
  }
}

function lostCompanion(code: number): ToolError {
  return code === CLOSED_BY_USER
    ? new ToolError('E_SESSION_EXPIRED', 'The user disconnected the companion', 'Ask them to connect it in its popup.')
    : new ToolError(
        'E_SESSION_EXPIRED',
        'The link to the companion dropped: the browser exited, or stopped the extension',
        'Call navigate, which waits for it to reconnect.',
      );
}
