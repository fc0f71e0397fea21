import type { Protocol } from 'devtools-protocol';
import { within } from '../base/async';
import { ignore } from '../base/errors';
import { Emitter, type Disposable } from '../base/events';
import { isLoopback } from '../base/loopback';
import type { Tab } from '../browser/tab';
import type { CdpSession } from '../cdp/session';

export type PausedRequest = Protocol.Fetch.RequestPausedEvent;

export type Answer =
  | { respond: Omit<Protocol.Fetch.FulfillRequestRequest, 'requestId'> }
  | { fail: Protocol.Network.ErrorReason }
  /** Adds or replaces these request headers, for this hop alone. Later interceptions are still asked. */
  | { headers: Record<string, string> };

type Maybe<T> = T | undefined | Promise<T | undefined>;

export interface Interception {
  /** The addresses to pause, where `*` is anything and `?` one character. It may be shown others too. Default: all. */
  patterns?: string[];
  /** Without an answer the request goes on. */
  onRequest?(request: PausedRequest): Maybe<Answer>;
  /** The kinds of resource whose responses `onResponse` is shown. */
  responseTypes?: Protocol.Network.ResourceType[];
  /** Returns another body for a server's response. Without one, or if it throws, the response goes on as it is. */
  onResponse?(response: PausedRequest, body: () => Promise<Buffer>): Promise<Buffer | undefined>;
  /** A server's or a proxy's challenge. Without an answer the browser deals with it. */
  onAuth?(challenge: Protocol.Fetch.AuthRequiredEvent): Maybe<Protocol.Fetch.AuthChallengeResponse>;
}

const SETUP_TIMEOUT_MS = 1000;

/** A session has one Fetch configuration and one cache switch, so all who need them in a tab share this. */
export class Interceptor {
  /** The browser's id of a request that got our response, not a server's. */
  readonly answered = new Emitter<string>();
  private readonly interceptions = new Set<Interception>();
  private readonly sessions = new Set<CdpSession>();
  private readonly cacheDisabledBy = new Set<unknown>();
  private readonly workersBypassedBy = new Set<unknown>();

  constructor(private readonly tab: Tab) {
    tab.eachTarget(({ session }) => {
      this.sessions.add(session);
      session.closed.on(() => this.sessions.delete(session));
      session.on('Fetch.requestPaused', (paused) => {
        const isResponse = paused.responseStatusCode !== undefined || paused.responseErrorReason !== undefined;
        void (isResponse ? this.onResponse(session, paused) : this.onRequest(session, paused));
      });
      session.on('Fetch.authRequired', (challenge) => void this.onAuth(session, challenge));
      if (this.interceptions.size) this.configure(session).catch(ignore);
      if (this.cacheDisabledBy.size) session.post('Network.setCacheDisabled', { cacheDisabled: true });
      if (this.workersBypassedBy.size) session.post('Network.setBypassServiceWorker', { bypass: true });
    });
  }

  /** Covers the page, its frames and its workers. Commands sent to the tab afterwards come after it, `ready` or not. */
  add(interception: Interception): Disposable & { ready: Promise<unknown> } {
    this.interceptions.add(interception);
    return { ready: this.refresh(), dispose: () => this.interceptions.delete(interception) && void this.refresh() };
  }

  /** Applies the interceptions' patterns, after they have changed. */
  refresh(): Promise<unknown> {
    return this.inEachSession((session) => this.configure(session));
  }

  /** The cache is off while any holder wants it so. */
  disableCache(holder: unknown, off: boolean): Promise<unknown> {
    return this.setWhileHeld(this.cacheDisabledBy, holder, off, (session, cacheDisabled) =>
      session.send('Network.setCacheDisabled', { cacheDisabled }),
    );
  }

  bypassServiceWorkers(holder: unknown, on: boolean): Promise<unknown> {
    return this.setWhileHeld(this.workersBypassedBy, holder, on, (session, bypass) =>
      session.send('Network.setBypassServiceWorker', { bypass }),
    );
  }

  private async setWhileHeld(
    holders: Set<unknown>,
    holder: unknown,
    wanted: boolean,
    apply: (session: CdpSession, on: boolean) => Promise<unknown>,
  ): Promise<void> {
    const before = holders.size > 0;
    holders[wanted ? 'add' : 'delete'](holder);
    if (before !== holders.size > 0) await this.inEachSession((session) => apply(session, !before));
  }

  private inEachSession(send: (session: CdpSession) => Promise<unknown>): Promise<unknown> {
    return within(SETUP_TIMEOUT_MS, Promise.allSettled([...this.sessions].map(send)));
  }

  private configure(session: CdpSession): Promise<unknown> {
    const all = [...this.interceptions];
    if (!all.length) return session.send('Fetch.disable');
    const patterns = new Set(all.flatMap((interception) => interception.patterns ?? '*'));
    const types = new Set(all.flatMap((interception) => interception.responseTypes ?? []));
    return session.send('Fetch.enable', {
      patterns: [
        ...[...patterns].map((urlPattern) => ({ urlPattern })),
        ...[...types].map((resourceType) => ({ resourceType, requestStage: 'Response' as const })),
      ],
      handleAuthRequests: all.some((interception) => interception.onAuth),
    });
  }

  /** A mocked document has no IP address, so Local Network Access would treat it as public and block its dev server. */
  private async keepLoopbackAccess(url: string): Promise<void> {
    const { origin, hostname } = new URL(url);
    if (!isLoopback(hostname)) return;
    // The permission's name depends on the Chrome version.
    const grants = ['loopback-network', 'local-network-access'].map((name) =>
      this.tab.connection.root.send('Browser.setPermission', {
        origin,
        permission: { name },
        setting: 'granted',
        browserContextId: this.tab.contextId,
      }),
    );
    await Promise.allSettled(grants);
  }

  private async onRequest(session: CdpSession, paused: PausedRequest): Promise<void> {
    const { requestId, networkId, request } = paused;
    let added: Record<string, string> | undefined;
    try {
      for (const interception of [...this.interceptions]) {
        const answer = await interception.onRequest?.(paused);
        if (!answer) continue;
        if ('fail' in answer) return session.post('Fetch.failRequest', { requestId, errorReason: answer.fail });
        if ('respond' in answer) {
          if (networkId) this.answered.emit(networkId);
          if (paused.resourceType === 'Document') await this.keepLoopbackAccess(request.url);
          return void (await session.send('Fetch.fulfillRequest', { requestId, ...answer.respond }));
        }
        added = { ...added, ...answer.headers };
      }
      const merged = added && [...Object.entries(request.headers), ...Object.entries(added)];
      const headers = merged && [
        ...new Map(merged.map(([name, value]) => [name.toLowerCase(), { name, value }])).values(),
      ];
      await session.send('Fetch.continueRequest', { requestId, headers });
    } catch {
      // Whatever went wrong, the request must not stay paused.
      session.post('Fetch.failRequest', { requestId, errorReason: 'Failed' });
    }
  }

  private async onResponse(session: CdpSession, paused: PausedRequest): Promise<void> {
    const { requestId, request, resourceType, responseStatusCode: responseCode, responseHeaders = [] } = paused;
    const read = async () => {
      const { body, base64Encoded } = await session.send('Fetch.getResponseBody', { requestId });
      return Buffer.from(body, base64Encoded ? 'base64' : 'utf8');
    };
    const handler = [...this.interceptions].find(({ responseTypes }) => responseTypes?.includes(resourceType));
    const body = responseCode === 200 ? await handler?.onResponse?.(paused, read).catch(ignore) : undefined;
    if (!body) return session.post('Fetch.continueRequest', { requestId });
    if (resourceType === 'Document') await this.keepLoopbackAccess(request.url);
    session.post('Fetch.fulfillRequest', {
      requestId,
      responseCode: 200,
      responseHeaders: responseHeaders.filter(({ name }) => !/^content-(length|encoding)$/i.test(name)),
      body: body.toString('base64'),
    });
  }

  private async onAuth(session: CdpSession, challenge: Protocol.Fetch.AuthRequiredEvent): Promise<void> {
    let answer: Protocol.Fetch.AuthChallengeResponse | undefined;
    try {
      for (const interception of [...this.interceptions]) answer ??= await interception.onAuth?.(challenge);
    } catch {
      answer = { response: 'CancelAuth' };
    }
    const authChallengeResponse = answer ?? { response: 'Default' };
    session.post('Fetch.continueWithAuth', { requestId: challenge.requestId, authChallengeResponse });
  }
}
