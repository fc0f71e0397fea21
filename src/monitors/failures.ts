import type { Protocol } from 'devtools-protocol';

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
