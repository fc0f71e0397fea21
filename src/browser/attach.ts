import { sleep } from '../base/async';
import { ToolError, invalidArgs, messageOf } from '../base/errors';
import { isLoopback } from '../base/loopback';
import { Connection } from '../cdp/connection';
import { openSocket, type Transport } from '../cdp/transport';
import { announcedSockets, chosenDataFolder, dataFolders, type Announcements } from './data-folders';
import type { Attempt, BrowserLink } from './link';
import { WSL_NETWORK, isWsl } from './machine';
import { explainRefusal } from './refusals';
import { UserBrowser } from './user-browser';

const CONNECT_TIMEOUT_MS = 5000;
// A hosted browser is often started by the handshake, and a restarted one has tabs to restore.
const START_TIMEOUT_MS = 25_000;
const CONSENT_TIMEOUT_MS = 300_000;
const HEARTBEAT_MS = 15_000;
const DEFAULT_PORT = '9222';
const CONSENT_PAGE = 'chrome://inspect/#remote-debugging';

interface Opened {
  transport: Transport;
  url: URL;
  /** Its port answers `/json/list`, through which the editor's debugger finds a tab. */
  listsTargets?: boolean;
}

export function endpointUrl(endpoint: string): URL {
  const text = endpoint.trim();
  const address = /^\d+$/.test(text) ? `http://127.0.0.1:${text}` : text.includes('://') ? text : `http://${text}`;
  if (!URL.canParse(address) || !/^(http|ws)s?:/i.test(address)) {
    throw invalidArgs(
      `"${endpoint}" is not a browser endpoint`,
      'Give a port such as 9222, an http: or ws: URL, or auto.',
    );
  }
  return new URL(address);
}

const isLocal = (url: URL) => isLoopback(url.hostname);
const causeOf = (error: unknown) => messageOf((error as Error).cause ?? error) || 'the connection was refused';
const unavailable = (problem: string, remedy: string) => new ToolError('E_DRIVER_UNAVAILABLE', problem, remedy);

function headersFor({ username, password }: URL, { options }: Attempt): Record<string, string> {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64');
  const given = options.endpointHeaders.map((line) => line.split(/:(.*)/s, 2).map((part) => part.trim()));
  return { ...(username && { Authorization: `Basic ${login}` }), ...(Object.fromEntries(given) as object) };
}

function socketsOnThisMachine({ options }: Attempt): Promise<Announcements> {
  const chosen = chosenDataFolder(options.args);
  return announcedSockets(chosen ? [chosen] : dataFolders());
}

/** Chrome shows a consent prompt for each new socket, so there is one attempt with a long timeout. */
async function openWithConsent(url: URL, attempt: Attempt): Promise<Opened> {
  attempt.waitFor(
    unavailable(
      'The browser is asking its user whether to allow debugging',
      'Ask them to choose Allow, then call again.',
    ),
  );
  const { signal } = attempt;
  try {
    return {
      url,
      transport: await openSocket(url.href, { headers: headersFor(url, attempt), timeout: CONSENT_TIMEOUT_MS, signal }),
    };
  } catch (error) {
    if (!/\b403\b/.test(causeOf(error))) throw error;
    throw unavailable('The user declined debugging in the browser', 'Ask them before you call again.');
  }
}

/** Why `auto` found no browser. `unreadable` are the errors from port files that we were not allowed to read. */
export function noneAnnounced(unreadable: string[], platform = process.platform, inWsl = isWsl()): ToolError {
  const byPort = `turn debugging on at ${CONSENT_PAGE} and give the port that it shows to --endpoint`;
  if (unreadable.length) {
    // macOS keeps one app's data from another, unless the user allows it.
    const access =
      platform === 'darwin'
        ? 'Or give the editor or terminal that runs Web Debug Full Disk Access, in System Settings > Privacy & Security.'
        : "Or correct that file's permissions.";
    return unavailable(
      `Web Debug may not read the file in which the browser names its debugging port (${unreadable[0]})`,
      `To do without the file, ${byPort}. ${access}`,
    );
  }
  if (inWsl)
    return unavailable(
      "No browser inside WSL allows debugging, and auto does not look for Windows' browsers",
      `For one of those, ${byPort}. ${WSL_NETWORK}`,
    );
  return unavailable(
    'No running browser on this machine allows debugging',
    `In Chrome 144 or later, turn it on at ${CONSENT_PAGE}, unless the RemoteDebuggingAllowed policy has disabled that switch. Or use --driver extension.`,
  );
}

async function openAnnounced(attempt: Attempt): Promise<Opened> {
  const { sockets, unreadable } = await socketsOnThisMachine(attempt);
  for (const url of sockets) {
    try {
      return await openWithConsent(url, attempt);
    } catch (error) {
      attempt.signal.throwIfAborted();
      if (error instanceof ToolError) throw error;
    }
  }
  throw noneAnnounced(unreadable);
}

async function openEndpoint(endpoint: URL, attempt: Attempt): Promise<Opened> {
  const headers = headersFor(endpoint, attempt);
  const url = Object.assign(new URL(endpoint), { username: '', password: '' });
  const { signal } = attempt;
  const timeout = isLocal(url) ? CONNECT_TIMEOUT_MS : START_TIMEOUT_MS;
  if (url.protocol.startsWith('ws')) {
    const socket = await openSocket(url.href, { headers, timeout: START_TIMEOUT_MS, signal });
    // A browser's own port also serves `/json/list`. A hosted service does not.
    return { url: endpoint, transport: socket, listsTargets: /^ws:.*\/devtools\/browser\/./.test(url.href) };
  }
  const discovery = Object.assign(new URL(url), {
    pathname: url.pathname.replace(/(\/json\/version)?\/?$/, '/json/version'),
  });
  const response = await fetch(discovery, { headers, redirect: 'manual', signal: AbortSignal.timeout(timeout) });
  const { webSocketDebuggerUrl } = ((await response.json().catch(() => null)) ?? {}) as {
    webSocketDebuggerUrl?: string;
  };
  // Behind a forwarded port the browser names its own address, which we cannot reach.
  const socketAt = ({ pathname, search }: URL) =>
    new URL(pathname + (search || url.search), url.href.replace(/^http/, 'ws'));
  if (webSocketDebuggerUrl) {
    const socketUrl = socketAt(new URL(webSocketDebuggerUrl));
    const transport = await openSocket(socketUrl.href, { headers, timeout, signal });
    return { url: socketUrl, transport, listsTargets: socketUrl.protocol === 'ws:' };
  }
  const notBrowser = new Error(`what answers there (HTTP ${response.status}) is not a browser debugging port`);
  if (response.status !== 404) throw notBrowser;
  // The port that `chrome://inspect` opens has no `/json/version`.
  const announced = (await socketsOnThisMachine(attempt)).sockets.find(({ port }) => isLocal(url) && port === url.port);
  return openWithConsent(socketAt(announced ?? new URL('/devtools/browser', url)), attempt).catch((error: unknown) => {
    throw error instanceof ToolError ? error : notBrowser;
  });
}

async function openRestarting(url: URL, attempt: Attempt): Promise<Opened> {
  const isClosed = (error: unknown) => /ECONNREFUSED|was refused/.test(causeOf(error));
  let deadline = 0;
  for (; ; await sleep(100, attempt.signal)) {
    try {
      return await openEndpoint(url, attempt);
    } catch (error) {
      const mayRestart = attempt.options.restartBrowser && isLocal(url) && url.protocol === 'http:';
      if (!mayRestart || !isClosed(error) || (deadline && Date.now() > deadline)) throw error;
    }
    if (deadline) continue;
    await UserBrowser.find(attempt.options).restart(url.port, attempt.log);
    deadline = Date.now() + START_TIMEOUT_MS;
  }
}

async function open(attempt: Attempt): Promise<Opened> {
  const endpoint = attempt.options.endpoint || DEFAULT_PORT;
  if (endpoint.trim().toLowerCase() === 'auto') return openAnnounced(attempt);
  const url = endpointUrl(endpoint);
  return openRestarting(url, attempt).catch((error: unknown) => {
    attempt.signal.throwIfAborted();
    if (error instanceof ToolError) throw error;
    const cause = causeOf(error);
    throw unavailable(
      `No browser answers at ${url.host}: ${cause}`,
      /\b40[13]\b/.test(cause)
        ? 'It wants credentials. Give them in the URL or with --endpoint-header.'
        : `Start Chrome with --remote-debugging-port=${url.port || DEFAULT_PORT} and its own --user-data-dir, or turn on ${CONSENT_PAGE} and use --endpoint auto, or use the launch driver.${isLocal(url) && isWsl() ? ` ${WSL_NETWORK}` : ''}`,
    );
  });
}

/** A heartbeat, since a lost network closes no socket. It also keeps a proxy from closing an idle connection. */
function watchSilence(transport: Transport, connection: Connection): void {
  let silentBeats = 0;
  transport.received.on(() => (silentBeats = 0));
  const timer = setInterval(() => {
    if (++silentBeats < 3) return connection.root.post('Browser.getVersion');
    connection.close(
      new ToolError('E_SESSION_EXPIRED', 'The browser stopped answering', 'Call navigate to connect again.'),
    );
  }, HEARTBEAT_MS).unref();
  connection.root.closed.on(() => clearInterval(timer));
}

export async function attach(attempt: Attempt): Promise<BrowserLink> {
  const { transport, url, listsTargets } = await open(attempt);
  const connection = await Connection.open({ ...transport, explain: explainRefusal }, attempt.log);
  watchSilence(transport, connection);
  attempt.log.info(`Attached to the browser at ${url.host}`);
  return {
    driver: 'attach',
    connection,
    owned: false,
    headless: false,
    description: `attached at ${url.host}`,
    socketUrl: listsTargets ? url.href : undefined,
    stop: () => Promise.resolve(),
  };
}
