import type { Browser } from './browser';
import type { Tab } from './tab';

const GOOGLE_REFUSAL = /^https:\/\/accounts\.google\.com\/(v\d\/)?signin\/(v\d\/)?(deniedsignin)?rejected\b/;

export const SIGN_IN_REFUSED =
  'Google refused the sign-in, as it does in a browser launched for automation. Ask the user to sign in in their own browser, and to connect it with Web Debug: Attach to Browser (--endpoint) or the companion extension (--driver extension).';

/** Whether a tab shows Google's "Couldn't sign you in" in a browser that we launched, where `navigator.webdriver` is true. */
export function isSignInRefused(browser: Browser | undefined, tab: Tab): boolean {
  return browser?.link.owned === true && GOOGLE_REFUSAL.test(tab.url);
}

/** The same for a tab or its popups, since a sign-in often runs in one. */
export function isSignInRefusedFor(browser: Browser | undefined, tab: Tab): boolean {
  return (browser?.tabs() ?? []).some((one) => (one === tab || one.opener === tab) && isSignInRefused(browser, one));
}
