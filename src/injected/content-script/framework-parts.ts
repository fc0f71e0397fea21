const ANNOUNCER_IDS = new Set(['__next-route-announcer__', 'svelte-announcer', 'gatsby-announcer']);
const ANNOUNCER_CLASS = /\b(nuxt|astro)-route-announcer\b/;
const DEV_TOOLS = 'nextjs-portal, [data-nextjs-dev-overlay], #nuxt-devtools-container';

/** A router's live region, which repeats the new page's title for screen readers. */
export function isRouteAnnouncer(element: Element): boolean {
  const { localName } = element;
  if (localName === 'next-route-announcer') return true;
  const mayBe = localName === 'div' || localName === 'span' || localName === 'p';
  return mayBe && (ANNOUNCER_IDS.has(element.id) || ANNOUNCER_CLASS.test(element.className));
}

/** Whether an element's changes are a framework's own business: it is in a route announcer or a development overlay. */
export function isInFrameworkPart(element: Element): boolean {
  const root = element.getRootNode();
  const outer = root instanceof ShadowRoot ? root.host : element;
  return [outer, outer.parentElement].some((one) => one && isRouteAnnouncer(one)) || outer.closest(DEV_TOOLS) !== null;
}
