import { isApiCall } from '../network/request-fields';
import type { CookieProblem, RequestRecord } from '../protocol/monitor';
import { isLocal } from '../sources/names';
import { blockedDetail } from './failures';
import type { TabHistory } from './history';

/** 419 is Laravel's status for a missing session. */
export const isDenied = ({ status = 0 }: Pick<RequestRecord, 'status'>) => [401, 403, 419].includes(status);

/** A host's last two labels, which is near enough to its site to tell an app's API from a tracker. */
const siteOf = (url: string) => (URL.canParse(url) ? new URL(url).hostname.split('.').slice(-2).join('.') : url);

/** The cookie problems that may explain a symptom. Third parties lose cookies all the time, and so do paths by design. */
export function tellingCookies(request: RequestRecord): CookieProblem[] | undefined {
  const { cookies, url, pageUrl, resourceType } = request;
  if (!cookies || isDenied(request)) return cookies;
  const isOwn = isLocal(url) || siteOf(url) === siteOf(pageUrl);
  if (!isOwn || !(isApiCall(request) || resourceType === 'document')) return undefined;
  const telling = cookies.filter(({ problem, http_only }) => problem === 'rejected' || http_only);
  return telling.length ? telling : undefined;
}

/** Why a request failed, beyond its outcome. */
export function reasonsOf(request: RequestRecord, history: TabHistory): { detail?: string; cookies?: CookieProblem[] } {
  return { detail: blockedDetail(request, () => history.requests()), cookies: tellingCookies(request) };
}
