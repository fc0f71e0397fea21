import type { Secrets } from '../base/secrets';
import { parseProxy, splitLogin, type Login } from '../browser/logins';
import type { BrowserManager } from '../browser/manager';
import type { Tab } from '../browser/tab';
import type { Interception } from './interceptor';

const MAX_REMEMBERED_ATTEMPTS = 200;

/** Answers the challenges of servers and proxies. A login goes only to its own origin, in its own browser context. */
export class Logins {
  /** From URLs that were opened, by browser context and origin. */
  private readonly given = new Map<string | undefined, Map<string, Login>>();

  constructor(private readonly engine: { browsers: BrowserManager; secrets: Secrets }) {}

  async remember(tab: Tab, origin: string, login: Login): Promise<void> {
    const known = this.given.get(tab.contextId) ?? new Map<string, Login>();
    this.given.set(tab.contextId, known.set(origin, login));
    await this.cover(tab);
  }

  /** Nothing is intercepted until there is a login to give. */
  async cover(tab: Tab): Promise<void> {
    const { proxy, servers } = this.known(tab);
    if (!proxy && !servers.size) return;
    for (const login of [proxy, ...servers.values()]) if (login) this.engine.secrets.remember(login.password);
    const patterns = proxy ? ['*'] : [...servers.keys()].map((origin) => `${origin}/*`);
    const earlier = tab.state.loginInterception;
    const interception = Object.assign(earlier ?? this.interception(tab), { patterns });
    tab.state.loginInterception = interception;
    await (earlier ? tab.state.interceptor.refresh() : tab.state.interceptor.add(interception).ready);
  }

  private known(tab: Tab): { proxy?: Login; servers: Map<string, Login> } {
    const { proxy, httpAuth } = this.engine.browsers.options;
    const configured = httpAuth
      .map(splitLogin)
      .flatMap(({ url, login }) => (login ? [[new URL(url).origin, login] as const] : []));
    return {
      proxy: proxy ? parseProxy(proxy).login : undefined,
      servers: new Map([...configured, ...(this.given.get(tab.contextId) ?? [])]),
    };
  }

  private interception(tab: Tab): Interception {
    let tried: string[] = [];
    return {
      onAuth: ({ requestId, authChallenge: { source, origin } }) => {
        const { proxy, servers } = this.known(tab);
        const login = source === 'Proxy' ? proxy : servers.get(origin);
        if (!login) return undefined;
        // A second challenge means that the login is wrong. Cancelling shows the server's own 401 or 407.
        const attempt = `${requestId} ${source} ${origin}`;
        if (tried.includes(attempt)) return { response: 'CancelAuth' };
        tried = [...tried, attempt].slice(-MAX_REMEMBERED_ATTEMPTS);
        return { response: 'ProvideCredentials', ...login };
      },
    };
  }
}
