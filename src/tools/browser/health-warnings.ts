import { within } from '../../base/async';
import { ignore } from '../../base/errors';
import type { Browser } from '../../browser/browser';
import { warnsOfLeakedPasswords } from '../../browser/preferences';
import { SIGN_IN_REFUSED, isSignInRefused } from '../../browser/sign-in';
import type { Tab } from '../../browser/tab';
import { pageZoom } from '../../page/zoom';

const ANSWER_TIMEOUT_MS = 1000;

async function aboutLaunch({ link }: Browser, args: string[]): Promise<(string | false | undefined)[]> {
  const { launched, headless } = link;
  if (!launched) return [];
  const { sandbox, chosenProfile, profile } = launched;
  return [
    !sandbox &&
      'The browser runs without its sandbox, as it must for root and in many containers. Open only sites that you trust.',
    chosenProfile &&
      !headless &&
      (await warnsOfLeakedPasswords(profile, args)) &&
      "The profile that you chose warns of leaked passwords. After a test login that dialog can block all input, unseen in screenshots. Turn the warning off in the browser's security settings.",
    chosenProfile &&
      args.includes('--use-mock-keychain') &&
      "With --use-mock-keychain, Chrome deletes this profile's cookies that the real keychain encrypted.",
  ];
}

async function aboutOwnBrowser({ link }: Browser): Promise<(string | false | undefined)[]> {
  if (link.owned) return [];
  const version = await within(ANSWER_TIMEOUT_MS, link.connection.root.send('Browser.getVersion').catch(ignore));
  return [
    version?.userAgent.includes(' Electron/')
      ? 'This is an Electron app, which opens no tabs for agents. Adopt a window with tabs action=select.'
      : 'Web Debug did not launch this browser, so it may upgrade http: addresses to HTTPS, and show password dialogs that block input.',
  ];
}

/** What works now, but may explain a failure or lead to one. */
export async function healthWarnings(browser: Browser, tab: Tab | undefined, args: string[]): Promise<string[]> {
  const zoom = (tab && (await within(ANSWER_TIMEOUT_MS, pageZoom(tab).catch(ignore)))) ?? 1;
  return [
    ...(await aboutLaunch(browser, args)),
    ...(await aboutOwnBrowser(browser)),
    browser.list().some(({ url }) => url.startsWith('edge://force-signin')) &&
      'Edge demands a sign-in, by its BrowserSignin policy. Sign in in its window, or use Chrome.',
    browser.tabs().some((one) => isSignInRefused(browser, one)) && SIGN_IN_REFUSED,
    zoom !== 1 && `The page is zoomed to ${Math.round(zoom * 100)}%. Sizes and positions in results are CSS pixels.`,
  ].filter((warning) => typeof warning === 'string');
}
