import { parseProxy, splitLogin, type Login } from '../browser/logins';
import type { Tab } from '../browser/tab';
import { Interceptor, type Interception } from './interceptor';
import type { Services } from '../tools/definition';

const REMEMBERED_TRIES = 200;

/** Answers the challenges of servers and proxies. A login goes only to its own origin, in its own browser context. */
export class Logins {
  /** From URLs that were opened, by browser context and origin. */
  private readonly given = new Map<string | undefined, Map<string, Login>>();
  private readonly covered = new WeakMap<Tab, Interception>();

  constructor(private readonly services: Services) {}

  async remember(tab: Tab, origin: string, login: Login): Promise<void> {
    const known = this.given.get(tab.contextId) ?? new Map<string, Login>();
    this.given.set(tab.contextId, known.set(origin, login));
    await this.cover(tab);
  }

  /** Nothing is intercepted until there is a login to give. */
  async cover(tab: Tab): Promise<void> {
    const { proxy, servers } = this.known(tab);
    if (!proxy && !servers.size) return;
    for (const login of [proxy, ...servers.values()]) if (login) this.services.secrets.remember(login.password);
    const patterns = proxy ? ['*'] : [...servers.keys()].map((origin) => `${origin}/*`);
    const earlier = this.covered.get(tab);
    const interception = Object.assign(earlier ?? this.interception(tab), { patterns });
    this.covered.set(tab, interception);
    await (earlier ? Interceptor.of(tab).refresh() : Interceptor.of(tab).add(interception).ready);
  }

  private known(tab: Tab): { proxy?: Login; servers: Map<string, Login> } {
    const { proxy, httpAuth } = this.services.browsers.options;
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
        tried = [...tried, attempt].slice(-REMEMBERED_TRIES);
        return { response: 'ProvideCredentials', ...login };
      },
    };
  }
}
