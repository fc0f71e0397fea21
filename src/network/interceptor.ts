import type { Protocol } from 'devtools-protocol';
import { within } from '../base/async';
import { ignore } from '../base/errors';
import { Emitter, type Disposable } from '../base/events';
import { isLoopback } from '../base/loopback';
import { NO_REQUEST } from '../browser/shared-workers';
import type { Tab, TabTarget } from '../browser/tab';
import type { CdpSession } from '../cdp/session';

export type PausedRequest = Protocol.Fetch.RequestPausedEvent;

type GivenResponse = Omit<Protocol.Fetch.FulfillRequestRequest, 'requestId'>;

export type Answer =
  | { respond: GivenResponse }
  | { fail: Protocol.Network.ErrorReason }
  /** Adds or replaces these request headers, for this hop alone. Later interceptions are still asked. */
  | { headers: Record<string, string> };

type Maybe<T> = T | undefined | Promise<T | undefined>;

export interface Interception {
  /** The addresses to pause, where `*` is anything and `?` one character. It may be shown others too. Default: all. */
  patterns?: string[];
  /** Narrows the patterns to one type of resource. */
  resourceType?: Protocol.Network.ResourceType;
  /** Without an answer the request goes on. */
  onRequest?(request: PausedRequest): Maybe<Answer>;
  /** The addresses whose responses `holdResponse` is shown. It may be shown others too. */
  heldPatterns?: string[];
  /** A server's response, or its failure, reaches the page once this has resolved. */
  holdResponse?(response: PausedRequest): Promise<void>;
  /** The kinds of resource whose responses `onResponse` is shown. */
  responseTypes?: Protocol.Network.ResourceType[];
  /** Returns another body for a server's response. Without one, or if it throws, the response goes on as it is. */
  onResponse?(response: PausedRequest, body: () => Promise<Buffer>): Promise<Buffer | undefined>;
  /** A server's or a proxy's challenge. Without an answer the browser deals with it. */
  onAuth?(challenge: Protocol.Fetch.AuthRequiredEvent): Maybe<Protocol.Fetch.AuthChallengeResponse>;
}

const SETUP_TIMEOUT_MS = 1000;
/** The type of a shared worker's script, which is paused until the worker's own requests can be. */
const WORKER_SCRIPT = 'Other';

/** The interceptors of the tabs that use a shared worker. They have one Fetch configuration, and the first answers. */
const sharers = new WeakMap<CdpSession, Set<Interceptor>>();

/** A session has one Fetch configuration and one cache switch, so all who need them in a tab share this. */
export class Interceptor {
  /** The browser's id of a request that got our response, not a server's. */
  readonly answered = new Emitter<string>();
  private interceptions = new Set<Interception>();
  private readonly sessions = new Set<CdpSession>();
  private readonly fetchSessions = new Set<CdpSession>();
  /** The Fetch session of each shared worker, and whether its script is known to have loaded after Fetch was enabled. */
  private readonly sharedWorkers = new Map<CdpSession, boolean>();
  private pausesWorkerScripts = false;
  private readonly cacheDisabledBy = new Set<unknown>();
  private readonly workersBypassedBy = new Set<unknown>();

  constructor(private readonly tab: Tab) {
    tab.eachTarget((target) => {
      const { session } = target;
      this.sessions.add(session);
      session.closed.on(() => this.sessions.delete(session));
      if (target.fetchSession) this.share(target, target.fetchSession);
      else {
        this.fetchSessions.add(session);
        session.closed.on(() => this.fetchSessions.delete(session));
        this.listen(session);
        if (this.interceptions.size || this.pausesWorkerScripts) this.configure(session).catch(ignore);
      }
      if (this.cacheDisabledBy.size) session.post('Network.setCacheDisabled', { cacheDisabled: true });
      if (this.workersBypassedBy.size) session.post('Network.setBypassServiceWorker', { bypass: true });
    });
  }

  /** Covers the page, its frames and its workers. Commands sent to the tab afterwards come after it, `ready` or not. */
  add(interception: Interception, { first = false } = {}): Disposable & { ready: Promise<unknown> } {
    this.interceptions = new Set(first ? [interception, ...this.interceptions] : [...this.interceptions, interception]);
    return { ready: this.refresh(), dispose: () => this.interceptions.delete(interception) && void this.refresh() };
  }

  /** Takes on another tab's mocks, extra headers and logins. */
  inherit(other: Interceptor): Promise<unknown> {
    for (const interception of other.interceptions) if (!interception.onResponse) this.interceptions.add(interception);
    return this.refresh();
  }

  /** Applies the interceptions' patterns, after they have changed. */
  refresh(): Promise<unknown> {
    const sessions = [...this.fetchSessions, ...this.sharedWorkers.keys()];
    return within(SETUP_TIMEOUT_MS, Promise.allSettled(sessions.map((session) => this.configure(session))));
  }

  /** A shared worker started while nothing was intercepted, so Chrome may let its requests pass until it restarts. */
  get mayMissSharedWorker(): boolean {
    return [...this.sharedWorkers.values()].includes(false);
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

  private listen(session: CdpSession): Disposable[] {
    const answers = () => this.interceptorsOf(session)[0] === this;
    return [
      session.on('Fetch.requestPaused', (paused) => {
        const isResponse = paused.responseStatusCode !== undefined || paused.responseErrorReason !== undefined;
        if (answers()) void (isResponse ? this.onResponse(session, paused) : this.onRequest(session, paused));
      }),
      session.on('Fetch.authRequired', (challenge) => answers() && void this.onAuth(session, challenge)),
    ];
  }

  private share({ session }: TabTarget, fetchSession: CdpSession): void {
    const others = sharers.get(fetchSession) ?? new Set();
    const isCovered = others.size
      ? [...others].some((other) => other.sharedWorkers.get(fetchSession))
      : this.interceptions.size > 0 || this.pausesWorkerScripts;
    sharers.set(fetchSession, others.add(this));
    this.sharedWorkers.set(fetchSession, isCovered);
    const listeners = this.listen(fetchSession);
    session.closed.on(() => {
      for (const listener of listeners) listener.dispose();
      others.delete(this);
      this.sharedWorkers.delete(fetchSession);
      this.configure(fetchSession).catch(ignore);
    });
    this.pausesWorkerScripts = true;
    void this.refresh();
  }

  private interceptorsOf(session: CdpSession): Interceptor[] {
    return [...(sharers.get(session) ?? [this])];
  }

  private interceptionsOf(session: CdpSession): Interception[] {
    return this.interceptorsOf(session).flatMap((interceptor) => [...interceptor.interceptions]);
  }

  private configure(session: CdpSession): Promise<unknown> {
    const all = this.interceptionsOf(session);
    const isShared = sharers.has(session);
    if (!all.length && !isShared && !this.pausesWorkerScripts) return session.send('Fetch.disable');
    const types = new Set(all.flatMap((interception) => interception.responseTypes ?? []));
    return session.send('Fetch.enable', {
      patterns: [
        isShared ? NO_REQUEST : { resourceType: WORKER_SCRIPT },
        ...all.flatMap(({ patterns = ['*'], resourceType }) =>
          patterns.map((urlPattern) => ({ urlPattern, resourceType })),
        ),
        ...all.flatMap(({ heldPatterns = [] }) =>
          heldPatterns.map((urlPattern) => ({ urlPattern, requestStage: 'Response' as const })),
        ),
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
      // Commands are answered in order, so a worker that was announced before this request is set up by then.
      if (paused.resourceType === WORKER_SCRIPT)
        await this.tab.connection.root.send('Browser.getVersion').catch(ignore);
      for (const interception of this.interceptionsOf(session)) {
        const answer = await interception.onRequest?.(paused);
        if (!answer) continue;
        if ('fail' in answer) return session.post('Fetch.failRequest', { requestId, errorReason: answer.fail });
        if ('respond' in answer) {
          if (networkId) for (const { answered } of this.interceptorsOf(session)) answered.emit(networkId);
          if (paused.resourceType === 'Document') await this.keepLoopbackAccess(request.url);
          return void (await session.send('Fetch.fulfillRequest', {
            requestId,
            ...(await this.filtered(session, paused, answer.respond)),
          }));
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

  /** Chrome does not pause a response that was given to it, so `onResponse` is shown it here. */
  private async filtered(session: CdpSession, paused: PausedRequest, response: GivenResponse): Promise<GivenResponse> {
    const { responseCode, responseHeaders = [], body = '' } = response;
    const handler = responseCode === 200 ? this.responseHandler(session, paused) : undefined;
    if (!handler) return response;
    const bytes = Buffer.from(body, 'base64');
    const length = { name: 'content-length', value: String(bytes.length) };
    const shown = { ...paused, responseHeaders: [...responseHeaders, length] };
    const replaced = await handler.onResponse?.(shown, () => Promise.resolve(bytes)).catch(ignore);
    return replaced ? { ...response, body: replaced.toString('base64') } : response;
  }

  private responseHandler(session: CdpSession, { resourceType }: PausedRequest): Interception | undefined {
    return this.interceptionsOf(session).find(({ responseTypes }) => responseTypes?.includes(resourceType));
  }

  private async onResponse(session: CdpSession, paused: PausedRequest): Promise<void> {
    const { requestId, request, resourceType, responseStatusCode: responseCode, responseHeaders = [] } = paused;
    const read = async () => {
      const { body, base64Encoded } = await session.send('Fetch.getResponseBody', { requestId });
      return Buffer.from(body, base64Encoded ? 'base64' : 'utf8');
    };
    await Promise.allSettled(this.interceptionsOf(session).map(async (one) => one.holdResponse?.(paused)));
    const handler = this.responseHandler(session, paused);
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
      for (const interception of this.interceptionsOf(session)) answer ??= await interception.onAuth?.(challenge);
    } catch {
      answer = { response: 'CancelAuth' };
    }
    const authChallengeResponse = answer ?? { response: 'Default' };
    session.post('Fetch.continueWithAuth', { requestId: challenge.requestId, authChallengeResponse });
  }
}
