import type { Protocol } from 'devtools-protocol';
import { clip } from '../base/text';
import type { CookieProblem } from '../protocol/monitor';

type Blocked = Protocol.Network.SetCookieBlockedReason | Protocol.Network.CookieBlockedReason;

/** A cookie's name and attributes, without its value. */
export interface CookieLine {
  name: string;
  attributes: Map<string, string>;
}

const MAX_NAME_LENGTH = 60;
const THIRD_PARTY = 'the browser blocks third-party cookies';
const NONE_WITHOUT_SECURE = 'SameSite=None needs Secure';

const REASONS: Partial<Record<Blocked, string>> = {
  SecureOnly: 'it is Secure, and the connection is not HTTPS',
  SameSiteNoneInsecure: NONE_WITHOUT_SECURE,
  UserPreferences: "the browser's settings block it",
  ThirdPartyPhaseout: THIRD_PARTY,
  SyntaxError: 'its Set-Cookie header is malformed',
  OverwriteSecure: 'it would overwrite a Secure cookie from a connection that is not HTTPS',
  InvalidPrefix: '__Secure- needs Secure, and __Host- also needs Path=/ and no Domain',
  NameValuePairExceedsMaxSize: 'its name and value are over 4,096 bytes',
  DisallowedCharacter: 'it has a control character',
  PortMismatch: 'it was set on another port',
  SchemeMismatch: 'it was set over another scheme',
};

export function parseCookieLine(line: string): CookieLine {
  const [pair = '', ...rest] = line.split(';');
  const attributes = rest.map((part) => {
    const [name = '', ...value] = part.split('=');
    return [name.trim().toLowerCase(), value.join('=').trim()] as const;
  });
  // A pair without "=" is all value, which may be a secret.
  const name = pair.includes('=') ? pair.slice(0, pair.indexOf('=')).trim() : '';
  return { name: clip(name, MAX_NAME_LENGTH) || '(unnamed)', attributes: new Map(attributes) };
}

/** A Set-Cookie header that removes its cookie. */
export function isDeletion({ attributes }: CookieLine): boolean {
  const maxAge = attributes.get('max-age');
  return maxAge ? Number(maxAge) <= 0 : Date.parse(attributes.get('expires') ?? '') <= Date.now();
}

function sameSiteReason(sameSite: string | undefined, message: 'request' | 'response'): string {
  const value = { lax: 'Lax', strict: 'Strict' }[sameSite?.toLowerCase() ?? ''];
  return `${value ? `SameSite=${value}` : 'no SameSite, so Lax,'} in a cross-site ${message}`;
}

function rejectionReason(reasons: Blocked[], { attributes }: CookieLine, isCrossSite: boolean): string {
  const sameSite = attributes.get('samesite');
  const isThirdParty = isCrossSite && reasons.some((one) => one === 'UserPreferences' || one === 'ThirdPartyPhaseout');
  // Chrome gives only the third-party block, although the cookie would fail without it too.
  if (isThirdParty && sameSite?.toLowerCase() === 'none')
    return attributes.has('secure') ? THIRD_PARTY : NONE_WITHOUT_SECURE;
  if (isThirdParty || reasons.some((reason) => /SameSite(?!None)/.test(reason)))
    return sameSiteReason(sameSite, 'response');
  if (reasons.includes('InvalidDomain'))
    return `Domain=${clip(attributes.get('domain') ?? '', MAX_NAME_LENGTH)} does not match the host`;
  return reasons.map((reason) => REASONS[reason] ?? reason).join(', and ');
}

/** The cookies of a response that the browser refused to store. */
export function rejectedCookies(
  blocked: Protocol.Network.BlockedSetCookieWithReason[],
  isCrossSite: boolean,
): CookieProblem[] {
  return blocked.map(({ cookieLine, blockedReasons }) => {
    const line = parseCookieLine(cookieLine);
    return { name: line.name, problem: 'rejected', reason: rejectionReason(blockedReasons, line, isCrossSite) };
  });
}

export function unsentCookie({ name, httpOnly }: Protocol.Network.Cookie, reason: string): CookieProblem {
  return { name: clip(name, MAX_NAME_LENGTH), problem: 'not sent', reason, http_only: httpOnly || undefined };
}

/** The stored cookies of a request's host that the browser left out of it. */
export function withheldCookies(
  associated: Protocol.Network.AssociatedCookie[],
  isCrossSite: boolean,
): CookieProblem[] {
  const sent = new Set(associated.filter((one) => !one.blockedReasons.length).map(({ cookie }) => cookie.name));
  return associated.flatMap(({ cookie, blockedReasons: reasons }) => {
    if (sent.has(cookie.name) || reasons.includes('DomainMismatch')) return [];
    // Usually by design, so it counts for less than the other reasons.
    if (reasons.includes('NotOnPath'))
      return { ...unsentCookie(cookie, `its Path is ${clip(cookie.path, MAX_NAME_LENGTH)}`), http_only: undefined };
    if (reasons.some((reason) => /SameSite(?!None)/.test(reason)))
      return unsentCookie(cookie, sameSiteReason(cookie.sameSite, 'request'));
    const texts = reasons.map((one) =>
      one === 'UserPreferences' && isCrossSite ? THIRD_PARTY : (REASONS[one] ?? one),
    );
    return unsentCookie(cookie, [...new Set(texts)].join(', and '));
  });
}

/** One line for each reason: `sid, csrf were rejected: …`. */
export function cookieLines(problems: CookieProblem[] = []): string[] {
  const groups = new Map<string, Set<string>>();
  for (const { name, problem, reason } of problems) {
    const key = `${problem}: ${reason}`;
    groups.set(key, (groups.get(key) ?? new Set()).add(name));
  }
  return [...groups].map(([text, names]) =>
    names.size > 1 ? `Cookies ${[...names].join(', ')} were ${text}` : `Cookie ${[...names].join()} was ${text}`,
  );
}
