import type { Protocol } from 'devtools-protocol';
import { ignore, invalidArgs } from '../../base/errors';
import { quote } from '../../base/text';
import { CdpError } from '../../cdp/session';
import type { Operation } from '../../page/operation';

export type Cookie = Protocol.Network.Cookie;

export function appliesTo({ domain }: Pick<Cookie, 'domain'>, url: string): boolean {
  const host = URL.canParse(url) ? new URL(url).hostname : '';
  return domain.startsWith('.') ? `.${host}`.endsWith(domain) : host === domain;
}

/** The cookies of these addresses' hosts, on every path. The rest of the profile's never leave this function. */
export async function cookiesOf(op: Operation, urls: string[]): Promise<Cookie[]> {
  const all = await op.send('Network.getAllCookies').catch(ignore);
  const { cookies } = all ?? (await op.send('Network.getCookies', { urls }));
  return cookies
    .filter((cookie) => urls.some((url) => appliesTo(cookie, url)))
    .sort((a, b) => a.name.localeCompare(b.name));
}

export function attributesOf({
  domain,
  path,
  httpOnly,
  secure,
  sameSite,
  session,
  expires,
  partitionKey,
}: Cookie): string {
  const expiry = session ? 'session' : `until ${new Date(expires * 1000).toISOString().slice(0, 16)}Z`;
  return [
    domain + path,
    httpOnly && 'HttpOnly',
    secure && 'Secure',
    sameSite && `SameSite=${sameSite}`,
    partitionKey && `Partitioned for ${partitionKey.topLevelSite}`,
    expiry,
  ]
    .filter(Boolean)
    .join(', ');
}

export async function deleteCookies(op: Operation, cookies: Cookie[]): Promise<void> {
  await Promise.all(
    cookies.map(({ name, domain, path, partitionKey }) =>
      op.send('Network.deleteCookies', { name, domain, path, partitionKey }),
    ),
  );
}

/** The browser takes all of them or none. */
export async function setCookies(
  op: Operation,
  cookies: Protocol.Network.CookieParam[],
  remedy = 'Check their names, domains and Secure flags. Nothing was changed.',
): Promise<void> {
  await op.send('Network.setCookies', { cookies }).catch((error: unknown) => {
    if (!(error instanceof CdpError)) throw error;
    throw invalidArgs(`The browser refused the cookies: ${error.reason}`, remedy);
  });
}

/** A cookie that was read, in the form that sets it. */
export function settable(cookie: Cookie): Protocol.Network.CookieParam {
  const { name, value, domain, path, secure, httpOnly, sameSite, partitionKey, session, expires } = cookie;
  return {
    name,
    value,
    domain,
    path,
    secure,
    httpOnly,
    sameSite,
    partitionKey,
    expires: session ? undefined : expires,
  };
}

/** Reads `value; Path=/; HttpOnly`, as in a Set-Cookie header. With no attributes, a cookie of that name keeps its own. */
export function parseCookie(name: string, text: string, url: string, existing?: Cookie): Protocol.Network.CookieParam {
  const [value = '', ...attributes] = text.split(';').map((part) => part.trim());
  if (existing && !attributes.some(Boolean)) return { ...settable(existing), name, value };
  const cookie: Protocol.Network.CookieParam = { name, value, url, path: '/' };
  for (const attribute of attributes.filter(Boolean)) {
    const [key = '', setting = ''] = attribute.split(/\s*=\s*(.*)/s);
    const sameSite = (['Strict', 'Lax', 'None'] as const).find((one) => one.toLowerCase() === setting.toLowerCase());
    const domain = `.${setting.replace(/^\./, '')}`;
    const expiring = (expires: number) => Number.isFinite(expires) && { expires };
    const change = new Map<string, Partial<Protocol.Network.CookieParam> | false | undefined>([
      ['path', { path: setting }],
      ['domain', appliesTo({ domain }, url) && { domain }],
      ['secure', { secure: true }],
      ['httponly', { httpOnly: true }],
      ['samesite', sameSite && { sameSite }],
      ['max-age', expiring(Date.now() / 1000 + Number(setting || NaN))],
      ['expires', expiring(Date.parse(setting) / 1000)],
    ]).get(key.toLowerCase());
    if (!change) {
      const remedy =
        "After the value may come Path, Domain (the page's), Secure, HttpOnly, SameSite, Max-Age and Expires.";
      throw invalidArgs(`${quote(attribute, 60)} is not a usable cookie attribute`, remedy);
    }
    Object.assign(cookie, change);
  }
  return cookie;
}
