import type { TabHistory } from '../../monitors/history';
import type { SignIn } from '../../protocol/live';

const originOf = (url: string) => (URL.canParse(url) ? new URL(url).origin : '');

/**
 * The page's latest HTTP authentication challenge. It is read from the log, because answering challenges as they come
 * would mean pausing every request. Like a browser, it does not ask for another origin's images or scripts.
 */
export function challengeIn(history: TabHistory, pageUrl: string): SignIn | undefined {
  const requests = history.requests(history.pageStart - 1);
  const asking = requests.findLast(
    ({ status, responseHeaders, resourceType, url }) =>
      status === 401 &&
      /\b(basic|digest)\b/i.test(responseHeaders['www-authenticate'] ?? '') &&
      (['document', 'fetch', 'xhr'].includes(resourceType) || originOf(url) === originOf(pageUrl)),
  );
  if (!asking || requests.some(({ id, url, status = 401 }) => id > asking.id && url === asking.url && status !== 401))
    return undefined;
  return { id: asking.id, origin: originOf(asking.url), reloads: !['fetch', 'xhr'].includes(asking.resourceType) };
}
