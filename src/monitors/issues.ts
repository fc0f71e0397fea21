import type { Protocol } from 'devtools-protocol';
import { ignore } from '../base/errors';
import { clip } from '../base/text';
import type { CdpSession } from '../cdp/session';
import type { NewMessage } from './history';

const SCRIPT_COOKIE_REASONS: Partial<Record<Protocol.Audits.CookieExclusionReason, string>> = {
  ExcludeSameSiteNoneInsecure: 'SameSite=None needs Secure',
  ExcludeSameSiteUnspecifiedTreatedAsLax: 'no SameSite, so Lax, in a cross-site frame',
  ExcludeSameSiteLax: 'SameSite=Lax in a cross-site frame',
  ExcludeSameSiteStrict: 'SameSite=Strict in a cross-site frame',
  ExcludeThirdPartyPhaseout: 'the browser blocks third-party cookies',
};

/** The issues that break a page, and that show neither as a console message nor on a request. */
function describe(details: Protocol.Audits.InspectorIssueDetails): string | undefined {
  const { cookieIssueDetails: cookie, heavyAdIssueDetails: ad, partitioningBlobURLIssueDetails: blob } = details;
  const [reason] = cookie?.cookieExclusionReasons ?? [];
  if (reason && cookie?.cookie && cookie.operation === 'SetCookie' && !cookie.request) {
    const name = clip(cookie.cookie.name, 60);
    return `Cookie ${name}, set by a script, was rejected: ${SCRIPT_COOKIE_REASONS[reason] ?? reason}`;
  }
  if (ad?.resolution === 'HeavyAdBlocked') return `A frame was unloaded as a heavy ad (${ad.reason})`;
  if (blob?.partitioningBlobURLInfo === 'BlockedCrossPartitionFetching')
    return `${clip(blob.url, 200)} was blocked, since it was made under another top-level site`;
  return undefined;
}

/** Records Chrome's Issues as warnings. Without `replay`, those from before this session are left out. */
export function watchIssues(session: CdpSession, replay: boolean, add: (message: NewMessage) => void): void {
  let isWanted = replay;
  session.on('Audits.issueAdded', ({ issue }) => {
    const text = isWanted && describe(issue.details);
    if (text) add({ type: 'browser', level: 'warn', text, time: Date.now(), stack: [] });
  });
  session.send('Audits.enable', undefined, { onReply: () => (isWanted = true) }).catch(ignore);
}
