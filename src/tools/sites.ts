import { existsSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { ToolError, invalidArgs } from '../base/errors';
import { isLoopback } from '../base/loopback';
import { clip } from '../base/text';
import { isUiPort } from '../base/ui-ports';
import type { SiteAccess } from '../page/operation';
import type { PathGuard } from './paths';

const HOST_AND_PORT = /^(\[[\da-f:]+\]|[\w.-]+)(:\d+)?(?=$|[/?#])/i;
const PAGE_FILE = /\.(html?|xhtml|svg|xml|json|txt|md|pdf|png|jpe?g|gif|webp)$/i;
const OPENABLE = ['http:', 'https:', 'file:', 'data:'];

/** The origin that a page belongs to, if it is a web origin outside this machine. */
export function remoteOrigin(url: string): string | undefined {
  const origin = URL.canParse(url) ? new URL(url).origin : '';
  if (!/^https?:/.test(origin)) return undefined;
  return isLoopback(new URL(origin).hostname) ? undefined : origin;
}

/** Origins that the user has allowed an agent to act in, and those that a refused call would have needed. */
export class Approvals {
  readonly granted = new Set<string>();
  readonly wanted = new Set<string>();

  grant(origins: string[]): void {
    for (const origin of origins) this.granted.add(origin);
    this.wanted.clear();
  }
}

/** Decides what one call may open, read and act in. */
export class SitePolicy implements SiteAccess {
  /** A call checks its page's address many times. */
  private lastReadable: string | undefined;

  constructor(
    private readonly paths: PathGuard,
    /** When there are any, nothing else outside this machine may be reached. */
    private readonly allowedSites: readonly string[],
    private readonly approvals?: Approvals,
  ) {}

  get confined(): boolean {
    return this.allowedSites.length > 0;
  }

  /** The URL that an address means, as a person would type it: `localhost:3000`, `example.com`, `src/index.html`. */
  resolveUrl(address: string): string {
    const url = this.parse(address.trim().replace(/[\t\r\n]/g, ''));
    if (!OPENABLE.includes(url.protocol) && url.href !== 'about:blank') throw refusedScheme(url);
    this.checkRead(url.href);
    return url.href;
  }

  mayRead(url: string): boolean {
    try {
      this.checkRead(url);
      return true;
    } catch {
      return false;
    }
  }

  mayAct(url: string): boolean {
    return this.mayRead(url) && !this.unapproved(url);
  }

  checkRead(address: string): void {
    if (address === this.lastReadable || !URL.canParse(address)) return;
    const url = new URL(address);
    if (url.protocol === 'file:') this.paths.readable(filePath(url));
    else if (![...OPENABLE, 'blob:', 'about:', 'chrome-error:'].includes(url.protocol)) throw refusedScheme(url);
    const origin = remoteOrigin(address);
    if (!origin && url.protocol === 'http:' && isUiPort(this.paths.stateFolder, url.port || '80'))
      throw new ToolError(
        'E_DENIED',
        `${url.origin} is the user's view of Web Debug's panels`,
        'Open the app instead.',
      );
    if (origin && this.allowedSites.length && !this.allowedSites.some((site) => sameSite(site, origin))) {
      throw new ToolError(
        'E_DENIED',
        `${origin} is not an allowed site`,
        'Only the user can add it, with --allow-site or the webDebug.allowSites setting.',
      );
    }
    // What a path leads to can change.
    if (url.protocol !== 'file:') this.lastReadable = address;
  }

  checkAct(url: string): void {
    this.checkRead(url);
    const origin = this.unapproved(url);
    if (!origin) return;
    this.approvals?.wanted.add(origin);
    throw new ToolError(
      'E_DENIED',
      `The user has not approved acting in ${origin}`,
      'Call again, and the user will be asked.',
      { origin },
    );
  }

  /** The origin that the user would have to approve before an action at this address. */
  unapproved(url: string): string | undefined {
    const origin = this.approvals && remoteOrigin(url);
    return origin && !this.approvals?.granted.has(origin) ? origin : undefined;
  }

  private parse(address: string): URL {
    const [, host, port] = HOST_AND_PORT.exec(address) ?? [];
    const hasScheme = /^[a-z][a-z\d+.-]+:/i.test(address) && (!port || host?.toLowerCase() === 'javascript');
    let text = address;
    if (!hasScheme && address) {
      const [file = '', rest = ''] = address.split(/(?=[?#])(.*)/s);
      const resolved = this.paths.absolute(file);
      const isLocalHost = host !== undefined && isLoopback(host);
      const isHost = host !== undefined && (port || /^[^.].*[.:]/.test(host)) && !PAGE_FILE.test(host);
      if (isLocalHost || (isHost && !existsSync(resolved))) {
        text = `${isLocalHost || port || /^[\d.]+$/.test(host) ? 'http' : 'https'}://${address}`;
      } else text = pathToFileURL(resolved).href + rest;
    }
    if (URL.canParse(text)) return new URL(text);
    throw invalidArgs(
      `"${clip(address, 100)}" is not a URL`,
      'Give one such as localhost:3000, https://example.com or index.html.',
    );
  }
}

function filePath(url: URL): string {
  try {
    return fileURLToPath(url);
  } catch {
    throw new ToolError('E_DENIED', `${clip(url.href, 100)} is not a file of this machine`, 'Open a workspace file.');
  }
}

function sameSite(allowed: string, origin: string): boolean {
  const address = allowed.includes('://') ? allowed : `${new URL(origin).protocol}//${allowed}`;
  return URL.canParse(address) && new URL(address).origin === origin;
}

function refusedScheme(url: URL): ToolError {
  return new ToolError(
    'E_DENIED',
    `${url.protocol} URLs are refused`,
    'Use an http: or https: URL, or a workspace file.',
  );
}
