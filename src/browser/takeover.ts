// Take Over: while the user operates a tab, agents may read it and nothing more.
import { ToolError } from '../base/errors';
import type { Browser } from './browser';
import type { Caller } from './ownership';
import type { Tab } from './tab';

export const rootOf = (tab: Tab): Tab => (tab.opener && !tab.opener.isClosed ? rootOf(tab.opener) : tab);

/** A tab with its popups and openers. They can script each other, and a sign-in needs them all. */
export function familyOf(tab: Tab, browser: Browser | undefined): Tab[] {
  const first = (one: Tab): Tab => (one.opener ? first(one.opener) : one);
  return browser?.tabs().filter((other) => first(other) === first(tab)) ?? [];
}

export const isHeldFrom = (tab: Tab | undefined, caller: Caller): boolean => Boolean(tab?.takenOver) && !caller.person;

export function takenOverError({ id }: Tab, remedy = 'Reading still works.'): ToolError {
  return new ToolError('E_TAB_BUSY', `The user has taken over tab ${id}`, `${remedy} Ask the user to hand it back.`);
}

export function checkNotHeld(tab: Tab | undefined, caller: Caller, remedy?: string): void {
  if (tab && isHeldFrom(tab, caller)) throw takenOverError(tab, remedy);
}

/** Cookies ignore the port and can cover subdomains. Two labels err on the safe side for suffixes such as `co.uk`. */
function siteOf(url: string): string | undefined {
  if (!/^(https?|file):/.test(url) || !URL.canParse(url)) return undefined;
  const { hostname } = new URL(url);
  return /^[\d.]+$/.test(hostname) ? hostname : hostname.split('.').slice(-2).join('.');
}

const frameUrls = (tab: Tab) => tab.frames.main.subtree().map((frame) => frame.siteUrl);

interface CallScope {
  services: { browsers: { browser: Browser | undefined } };
  caller: Caller;
}

/** The held tab whose cookies, storage and permissions `tab` shares at these addresses. */
export function heldOnSite({ services, caller }: CallScope, tab: Tab, urls = frameUrls(tab)): Tab | undefined {
  const sites = urls.flatMap((url) => siteOf(url) ?? []);
  return services.browsers.browser
    ?.tabs()
    .filter((other) => isHeldFrom(other, caller) && other.contextId === tab.contextId)
    .find((held) => frameUrls(held).some((url) => sites.some((site) => site === siteOf(url))));
}

/** For what would reach a held tab from another one: scripts, cookies, storage and permissions. */
export function checkSiteNotHeld(call: CallScope, tab: Tab, urls?: string[]): void {
  const held = heldOnSite(call, tab, urls);
  if (held)
    throw takenOverError(held, `Tab ${tab.id} shares its cookies and storage; a session with isolated=true would not.`);
}

/** Runs at once, or when the user hands the tab back or closes it. */
export function afterHandBack(tab: Tab | undefined, step: () => void): void {
  if (!tab?.takenOver || tab.isClosed) return step();
  const run = () => {
    for (const watch of watches) watch.dispose();
    step();
  };
  const watches = [tab.changed.on(() => tab.takenOver || run()), tab.session.closed.on(run)];
}
