import { deferred } from '../base/async';
import { ToolError } from '../base/errors';
import { clip } from '../base/text';
import { CdpError } from '../cdp/session';
import { LeavingWatchdog } from './leaving';
import type { Operation } from './operation';
import { Traffic } from '../network/traffic';

export type LoadState = 'domcontentloaded' | 'load' | 'networkidle';
export type HistoryStep = 'back' | 'forward' | 'reload';

const IDLE_MS = 500;
const REMEDIES: [RegExp, string][] = [
  [/CONNECTION_REFUSED/, 'Nothing listens there. Start the server, or check the port.'],
  [/INTERNET_DISCONNECTED/, 'The browser is offline. If emulate made it so, call that with network=none.'],
  [/NAME_NOT_RESOLVED|ADDRESS_UNREACHABLE/, 'Check the host name and the network.'],
  [/SSL_PROTOCOL_ERROR/, 'The server may speak plain HTTP. Try http:// instead.'],
  [/CERT_/, 'The certificate is not trusted. The user can allow it with --ignore-https-errors.'],
  [/FILE_NOT_FOUND/, 'Check the path. A relative one starts at the workspace folder.'],
  [/UNSAFE_PORT/, 'Chrome refuses this port. Serve on another.'],
  [/HTTP_RESPONSE_CODE_FAILURE/, 'The server sent an error with an empty body. Check the path and its log.'],
  [/INVALID_AUTH_CREDENTIALS/, 'The server wants a login. Give it as user:password@ in the URL.'],
  [/ABORTED/, 'The server sent no page, or the navigation was called off. The earlier page is still shown.'],
];

function navigationFailed(url: string, reason: string): ToolError {
  const remedy = REMEDIES.find(([pattern]) => pattern.test(reason))?.[1] ?? 'Check the address and the server.';
  return new ToolError('E_NAV_FAILED', `${clip(url, 300)} did not load: ${reason}`, remedy, { url, reason });
}

/** One navigation of a tab's main frame, from its start until the page has reached a state. */
export class PageLoad {
  /** The new page was loaded twice, because a termination meant for the earlier page may have reached it. */
  reloaded = false;
  private readonly traffic: Traffic;
  private earlier;
  private moved = false;
  private watchdog: LeavingWatchdog | undefined;

  constructor(
    private readonly op: Operation,
    private readonly state: LoadState,
  ) {
    this.traffic = op.tab.state.traffic;
    this.earlier = op.tab.frames.main.document;
  }

  /** A script of the earlier page never returned, and had to be terminated. */
  get stoppedScript(): boolean {
    return this.watchdog?.stoppedScript ?? false;
  }

  async open(url: string): Promise<void> {
    // A tool may open tabs of its own, which no call has entered.
    const guard = this.op.tab.state.navigationGuard;
    const entered = guard.enter(this.op.sites);
    await Promise.all([entered.ready, guard.expect(url)]);
    return this.follow(url, async () => {
      const { errorText, isDownload, loaderId } = await this.op
        .send('Page.navigate', { url })
        .catch((error: unknown) => {
          throw error instanceof CdpError ? navigationFailed(url, error.reason) : error;
        });
      if (isDownload) return false;
      // Navigating to the current fragment may fire no event.
      if (!errorText) return loaderId !== undefined || this.op.tab.url !== url || this.until(() => this.moved, IDLE_MS);
      // The error page commits a moment later. Wait for it, so that the next call does not race with it.
      if (!errorText.includes('ABORTED')) await this.until(() => this.moved, IDLE_MS);
      const status = this.traffic.answered.findLast(
        (exchange) => exchange.startedAt >= this.traffic.actionStartedAt,
      )?.status;
      throw navigationFailed(url, status ? `HTTP ${status}, ${errorText}` : errorText);
    }).finally(() => entered.dispose());
  }

  async step(step: HistoryStep): Promise<void> {
    const { op } = this;
    if (step === 'reload') return this.follow(op.tab.url, () => this.startReload());
    const { currentIndex, entries } = await op.send('Page.getNavigationHistory');
    const index = currentIndex + (step === 'back' ? -1 : 1);
    const entry = entries[index];
    if (!entry || (index === 0 && entry.url === 'about:blank')) {
      throw new ToolError('E_NAV_FAILED', `There is no page to go ${step} to`, 'Navigate to a URL.');
    }
    op.sites.checkRead(entry.url);
    return this.follow(entry.url, () => op.send('Page.navigateToHistoryEntry', { entryId: entry.id }).then(() => true));
  }

  private startReload(): Promise<boolean> {
    return this.op.send('Page.reload').then(() => true);
  }

  /** `start` says whether there is a navigation to wait for. */
  private async follow(url: string, start: () => Promise<boolean>): Promise<void> {
    if (!(await this.load(url, start)).interrupted) return;
    [this.earlier, this.moved, this.reloaded] = [this.op.tab.frames.main.document, false, true];
    await this.load(url, () => this.startReload());
  }

  private async load(url: string, start: () => Promise<boolean>): Promise<{ interrupted: boolean }> {
    const { op, traffic } = this;
    const { frames, session } = op.tab;
    const watchdog = (this.watchdog = new LeavingWatchdog(op.tab));
    const refusal = deferred<never>();
    const refusals = op.tab.state.navigationGuard.refused.on(({ error }) => {
      if (!this.moved)
        refusal.reject(new ToolError(error.code, `${clip(url, 300)} redirects, and ${error.problem}`, error.remedy));
    });
    let interrupted = false;
    const watch = frames.navigated.on(({ frame, newDocument }) => {
      if (newDocument && !frame.parent && watchdog.isTerminating) interrupted = true;
      // The old page may still rewrite its address while the new one is on its way.
      if (newDocument ? !frame.parent : !frames.main.pending) this.moved = true;
      if (this.moved) watchdog.dispose();
    });
    op.explainTimeout = () => {
      if (this.moved)
        return new ToolError(
          'E_NAV_TIMEOUT',
          `${clip(url, 300)} opened, but did not reach ${this.state} in time`,
          'See what is still loading with page_network.',
        );
      // Until it is stopped, Chrome holds back every command to the page.
      session.post('Page.stopLoading');
      if (watchdog.isFrozen)
        return new ToolError(
          'E_NAV_TIMEOUT',
          'The page is frozen by a script that could not be stopped in time',
          'Call again with a longer timeout, or close the tab with tabs.',
        );
      return new ToolError(
        'E_NAV_TIMEOUT',
        `${clip(url, 300)} did not answer in time, and loading was stopped`,
        'Check the server, or give a longer timeout.',
      );
    };
    try {
      if (!(await Promise.race([start(), refusal.promise]))) return { interrupted };
      const event = this.state === 'domcontentloaded' ? 'DOMContentLoaded' : 'load';
      const hasLoaded = () =>
        this.moved && (frames.main.document === this.earlier || frames.main.document.reached.has(event));
      await Promise.race([this.until(hasLoaded), refusal.promise]);
      const { unreachableUrl } = frames.main.document;
      if (unreachableUrl)
        throw navigationFailed(
          unreachableUrl,
          traffic.answered.findLast((exchange) => exchange.failure)?.failure ?? 'the browser shows its error page',
        );
      if (this.state === 'networkidle') await this.networkIdle();
      return { interrupted };
    } finally {
      for (const listener of [watch, watchdog, refusals]) listener.dispose();
      op.explainTimeout = undefined;
    }
  }

  /** Streams and polling do not count, or such a page would never be idle. */
  private async networkIdle(): Promise<void> {
    const { traffic } = this;
    for (
      let busyAt = performance.now();
      performance.now() - Math.max(busyAt, traffic.lastStartedAt) < IDLE_MS;
      await this.op.sleep(IDLE_MS / 10)
    ) {
      if (traffic.awaited(traffic.actionStartedAt).length) busyAt = performance.now();
    }
  }

  private until(condition: () => boolean, ms?: number): Promise<boolean> {
    return this.op.until(condition, [this.op.tab.frames.changed], ms);
  }
}
