import { ToolError, hasCode } from '../base/errors';

/** A page or a reply that did not hold the data. */
export interface SiteResponse {
  url: string;
  status?: number;
  /** What a person would read there. */
  text: string;
  /** Which of `MARKERS` the page has. */
  markers?: string[];
}

type Obstacle = keyof typeof OBSTACLES;

const MANUAL_REMEDY = 'Ask the user to deal with it in Live View, or attach to their own browser, then call again.';
const OBSTACLES = {
  consent: ['shows a consent page', MANUAL_REMEDY],
  captcha: ['shows a captcha or a check for bots', MANUAL_REMEDY],
  rate_limit: ['has applied a rate limit', "Wait before calling again, or use the user's own browser or Live View."],
  sign_in: ['wants a sign-in', MANUAL_REMEDY],
  refused: ['refuses this browser or network', "Try the user's own browser, or look at the page in Live View."],
} as const;

/** Selectors that identify an obstacle in any language. */
export const MARKERS = {
  consent: 'form[action^="https://consent."]',
  captcha: '#captcha-form, .g-recaptcha, .h-captcha, .cf-turnstile, #challenge-form',
};

// A normal page may contain these words, for example in the query. A block page is short.
const MAX_BLOCK_PAGE_LENGTH = 2000;

export function obstacleIn({ url, status, text, markers = [] }: SiteResponse): Obstacle | undefined {
  const { hostname, pathname } = new URL(url);
  const says = (words: RegExp) => text.length < MAX_BLOCK_PAGE_LENGTH && words.test(text);
  // A captcha is often sent with 429 or 403, and unlike those it is something that the user can solve.
  if (markers.includes('captcha') || pathname.startsWith('/sorry/')) return 'captcha';
  if (markers.includes('consent') || hostname.startsWith('consent.')) return 'consent';
  if (status === 429) return 'rate_limit';
  if (says(/prove your humanity|detected unusual traffic|verify (that )?you are (a )?human/i)) return 'captcha';
  if (says(/too many requests/i)) return 'rate_limit';
  if (status === 401 || hostname.startsWith('accounts.') || /^\/login\b/.test(pathname)) return 'sign_in';
  if (status === 403 || says(/blocked by network security/i)) return 'refused';
  return undefined;
}

export function blocked(site: string, reason: Obstacle, evidence?: string): ToolError {
  const [problem, remedy] = OBSTACLES[reason];
  return new ToolError('E_SITE_BLOCKED', `${site} ${problem}${evidence ? ` (${evidence})` : ''}`, remedy, { reason });
}

export function changed(site: string, missing: string): ToolError {
  return new ToolError(
    'E_SITE_CHANGED',
    `${site} sent no ${missing} that this recipe can read, so its markup may have changed`,
    "Read the page with read_page, or look at it in Live View or the user's own browser.",
    { reason: 'markup' },
  );
}

/** The error for a response that is an obstacle or a failure. Undefined if it is only unrecognised. */
export function refusalIn(site: string, answer: SiteResponse): ToolError | undefined {
  const { status = 200 } = answer;
  const obstacle = obstacleIn(answer);
  if (obstacle) return blocked(site, obstacle, status >= 400 ? `HTTP ${status}` : undefined);
  if (status < 500) return undefined;
  return new ToolError('E_NAV_FAILED', `${site} failed with HTTP ${status}`, 'Try again later.', { status });
}

/** For an optional part of a result: a site error is returned instead of thrown. A timeout or a denial still throws. */
export async function orSiteError<T>(attempt: Promise<T>): Promise<T | ToolError> {
  try {
    return await attempt;
  } catch (error) {
    if (hasCode(error, 'E_SITE_BLOCKED', 'E_SITE_CHANGED', 'E_NAV_FAILED')) return error;
    throw error;
  }
}
