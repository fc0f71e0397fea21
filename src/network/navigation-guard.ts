import { toToolError, type ToolError } from '../base/errors';
import { Emitter, type Disposable } from '../base/events';
import type { Tab } from '../browser/tab';
import type { Answer, Interception, Interceptor, PausedRequest } from './interceptor';

export interface NavigationPolicy {
  /** Only some sites are allowed. */
  readonly confined: boolean;
  /** Throws if the address may not be opened. */
  checkRead(url: string): void;
}

/**
 * Stops a redirect, a link or a script from loading what the agent could not open itself: another site in the tab, or a
 * private file in any frame, where a screenshot would show it. Nothing is intercepted until one of those can happen.
 */
export class NavigationGuard {
  readonly refused = new Emitter<{ url: string; error: ToolError }>();
  private policy: NavigationPolicy | undefined;
  private coversFiles = false;
  private calls = 0;
  private added: Disposable | undefined;
  private readonly interception: Interception = {
    resourceType: 'Document',
    patterns: [],
    onRequest: (paused) => this.onRequest(paused),
  };

  constructor(
    private readonly tab: Tab,
    private readonly interceptor: Interceptor,
    private readonly opener: NavigationGuard | undefined,
  ) {
    this.policy = opener?.policy;
    this.coversFiles = opener?.coversFiles ?? false;
    void this.apply();
  }

  /** Applies a call's policy, which stays in force after the call. Dispose the result when the call ends. */
  enter(policy: NavigationPolicy): Disposable & { ready: Promise<unknown> | undefined } {
    this.policy = policy;
    this.calls++;
    return { ready: this.expect(this.tab.url), dispose: () => void this.calls-- };
  }

  /** Call it before opening an address. Only a file can load other files. */
  expect(url: string): Promise<unknown> | undefined {
    this.coversFiles ||= url.startsWith('file:');
    return this.apply();
  }

  private apply(): Promise<unknown> | undefined {
    const patterns = this.policy?.confined ? ['*'] : this.coversFiles ? ['file:*'] : [];
    if (patterns[0] === this.interception.patterns?.[0]) return undefined;
    this.interception.patterns = patterns;
    if (!patterns.length) return void this.added?.dispose();
    const added = (this.added = this.interceptor.add(this.interception));
    return added.ready;
  }

  /** The user may go anywhere, such as to a sign-in page. Between calls, a page that they can see is taken to be theirs. */
  private isUsersNavigation(): boolean {
    const { takenOver, streaming, defaultViewport } = this.tab;
    return takenOver || (!this.calls && !this.opener?.calls && (streaming || !defaultViewport));
  }

  private onRequest({ request: { url }, resourceType, frameId }: PausedRequest): Answer | undefined {
    if (resourceType !== 'Document') return undefined;
    const isMain = frameId === this.tab.frames.main.id;
    if (isMain ? this.isUsersNavigation() : !url.startsWith('file:')) return undefined;
    try {
      return void this.policy?.checkRead(url);
    } catch (error) {
      if (isMain) for (const guard of [this, this.opener]) guard?.refused.emit({ url, error: toToolError(error) });
      // Unlike other reasons, this one shows no error page, so the tab stays usable.
      return { fail: 'Aborted' };
    }
  }
}
