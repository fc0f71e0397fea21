import { within } from '../base/async';
import { ignore } from '../base/errors';
import type { Browser } from './browser';

const CHECKS_PER_TIMEOUT = 4;
// Changes with each real key, click or mouse movement between elements, and with each new document.
const INPUT_SO_FAR = 'performance.timeOrigin + ":" + [...performance.eventCounts.values()].reduce((a, b) => a + b, 0)';

/** A fingerprint of the user's input in the browser's window, which changes with each new input. */
async function inputFingerprint(browser: Browser): Promise<string> {
  if (browser.link.headless) return '';
  const counts = browser.tabs().map(async ({ session }) => {
    const reply = await within(1000, session.send('Runtime.evaluate', { expression: INPUT_SO_FAR }).catch(ignore));
    return String(reply?.result.value);
  });
  return (await Promise.all(counts)).join();
}

/** Calls `onIdle` once nobody has used the browser for `ms`. `callsSoFar` is undefined while a call is under way. */
export function watchIdle(
  browser: Browser,
  ms: number,
  callsSoFar: () => number | undefined,
  onIdle: () => void,
): void {
  let earlier: string | undefined;
  let quietChecks = 0;
  const check = async () => {
    const input = await inputFingerprint(browser);
    const calls = callsSoFar();
    const held = browser.tabs().some((tab) => tab.streaming || tab.takenOver || tab.pause);
    const now = held || calls === undefined || browser.downloading ? undefined : `${calls} ${input}`;
    quietChecks = now !== undefined && now === earlier ? quietChecks + 1 : 0;
    earlier = now;
    if (quietChecks >= CHECKS_PER_TIMEOUT) onIdle();
  };
  const timer = setInterval(() => void check(), ms / CHECKS_PER_TIMEOUT).unref();
  browser.link.connection.root.closed.on(() => clearInterval(timer));
}
