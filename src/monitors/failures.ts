import type { Protocol } from 'devtools-protocol';
import { clip } from '../base/text';
import type { RequestRecord } from '../protocol/monitor';

const CORS_REASONS: Record<string, string> = {
  MissingAllowOriginHeader: 'has no Access-Control-Allow-Origin header',
  AllowOriginMismatch: 'allows another origin',
  MultipleAllowOriginValues: 'has several Access-Control-Allow-Origin values',
  InvalidAllowOriginValue: 'has an invalid Access-Control-Allow-Origin',
  WildcardOriginNotAllowed: 'allows the origin *, which a request with credentials cannot use',
  InvalidAllowCredentials: 'lacks Access-Control-Allow-Credentials: true',
  InvalidStatus: 'has a status that is not 2xx',
  DisallowedRedirect: 'is a redirect',
  MethodDisallowedByPreflightResponse: 'lacks this method in Access-Control-Allow-Methods',
  HeaderDisallowedByPreflightResponse: 'lacks this header in Access-Control-Allow-Headers',
};

const NETWORK_REASONS: Record<string, string> = {
  NAME_NOT_RESOLVED: 'DNS lookup failed',
  NAME_RESOLUTION_FAILED: 'DNS lookup failed',
  INTERNET_DISCONNECTED: 'offline',
  EMPTY_RESPONSE: 'the server closed the connection without answering',
  BLOCKED_BY_ORB: 'blocked, since the cross-origin response is not of the type asked for',
};

function corsReason({ corsError, failedParameter }: Protocol.Network.CorsErrorStatus): string {
  const reason = CORS_REASONS[corsError.replace(/^Preflight/, '')];
  const subject = corsError.includes('Preflight') ? 'the preflight response' : 'the response';
  return `CORS: ${reason ? `${subject} ${reason}` : corsError}${failedParameter ? ` (${failedParameter})` : ''}`;
}

/** Why a request got no usable response, in a few words. */
export function failureReason({
  errorText,
  blockedReason,
  corsErrorStatus,
}: Pick<Protocol.Network.LoadingFailedEvent, 'errorText' | 'blockedReason' | 'corsErrorStatus'>): string {
  if (corsErrorStatus) return corsReason(corsErrorStatus);
  if (blockedReason === 'inspector') return 'blocked by a rule';
  if (blockedReason && blockedReason !== 'other') return `blocked: ${blockedReason}`;
  const reason = NETWORK_REASONS[errorText.replace('net::ERR_', '')];
  return reason ? `${reason} (${errorText})` : errorText || 'blocked';
}

/** Whether a server answered, and the browser kept the answer from the page. */
export function hidesResponse({ corsErrorStatus, errorText }: Protocol.Network.LoadingFailedEvent): boolean {
  const error = corsErrorStatus?.corsError;
  return error
    ? /Allow(Origin|Credentials)|WildcardOrigin/.test(error) && !error.includes('Preflight')
    : errorText.includes('BLOCKED_BY_RESPONSE');
}

function sent({ responseHeaders }: RequestRecord, names: RegExp): string {
  const shown = Object.entries(responseHeaders).filter(([name]) => names.test(name));
  return shown.length ? ` with ${shown.map(([name, value]) => `${name}: ${clip(value, 100)}`).join('; ')}` : '';
}

const CORS_HEADERS = /^(access-control-allow-|location$)/;

/** What the server sent that made the browser block a request. `requests` are those around it, for its preflight. */
export function blockedDetail(record: RequestRecord, requests: () => RequestRecord[]): string | undefined {
  const { failure = '', status, url } = record;
  if (failure.startsWith('CORS: the preflight')) {
    const preflights = requests().filter((one) => one.resourceType === 'preflight' && one.url === url && one.status);
    const distance = ({ time }: RequestRecord) => Math.abs(time - record.time);
    const [preflight] = preflights.sort((a, b) => distance(a) - distance(b));
    return (
      preflight && `The server answered OPTIONS (#${preflight.id}) ${preflight.status}${sent(preflight, CORS_HEADERS)}`
    );
  }
  if (failure === 'blocked: mixed-content') return 'An HTTPS page cannot load it over HTTP';
  if (!status) return undefined;
  if (failure.startsWith('CORS')) {
    const headers = sent(record, CORS_HEADERS);
    // The outcome already has an error status.
    return headers || status < 400 ? `The server answered ${status}${headers}` : undefined;
  }
  if (/^blocked: co(rp|ep|op)/.test(failure)) {
    const needs = /coep/.test(failure) ? ", and the page's Cross-Origin-Embedder-Policy requires it to opt in" : '';
    return `The server answered ${status}${sent(record, /^cross-origin-/)}${needs}`;
  }
  if (failure.includes('BLOCKED_BY_RESPONSE'))
    return `The server answered ${status}${sent(record, /^(x-frame-options|content-security-policy)$/)}`;
  return failure.includes('BLOCKED_BY_ORB')
    ? `The server answered ${status}${sent(record, /^content-type$/)}`
    : undefined;
}
