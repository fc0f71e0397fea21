import { ignore } from '../base/errors';
import type { CdpSession } from '../cdp/session';

/** V8 holds the objects of this many console messages itself, so an earlier release would free nothing. */
export const MESSAGES_KEPT_BY_BROWSER = 1000;
const RELEASE_AFTER_MS = 1000;
const RELEASE_DELAY_MS = 20;

/**
 * Frees logged objects, which the browser keeps alive until it is told otherwise. It does so as seldom as it can: a
 * release also takes the objects that are logged while it is on its way, before they have been read.
 */
export class ObjectRelease {
  /** The messages since the first one whose objects are still held. */
  private messages = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly session: CdpSession) {
    session.on('Runtime.executionContextsCleared', () => (this.messages = 0));
  }

  noteMessage(hasObjects: boolean): void {
    if (hasObjects || this.messages) this.messages++;
    if (this.messages <= MESSAGES_KEPT_BY_BROWSER) return;
    this.timer ??= setTimeout(() => {
      // A busy page answers only after its messages so far, whose objects can then still be read.
      void this.session
        .send('Runtime.getIsolateId')
        .catch(ignore)
        .then(() => setTimeout(() => this.release(), RELEASE_DELAY_MS).unref());
    }, RELEASE_AFTER_MS).unref();
  }

  private release(): void {
    this.timer = undefined;
    if (this.messages <= MESSAGES_KEPT_BY_BROWSER) return;
    this.messages = 0;
    this.session.post('Runtime.releaseObjectGroup', { objectGroup: 'console' });
  }
}
