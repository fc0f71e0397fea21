import { charsWithinTokens, clip, estimateTokens, head } from '../base/text';
import type { Budget } from './definition';
import { MAX_CHARS, type CommonArguments } from './schema';

const DEFAULT_BUDGET = { chars: 12_000, tokens: 4500 };
const NOTICE = { chars: 90, tokens: 40 };

export function budgetFor({ max_chars, offset }: CommonArguments, json: boolean): Budget {
  if (max_chars === undefined && !json) return { ...DEFAULT_BUDGET, offset };
  return { chars: max_chars ?? MAX_CHARS, tokens: Infinity, offset };
}

export function fits(text: string, budget: Budget): boolean {
  return text.length <= budget.chars && (text.length <= budget.tokens || estimateTokens(text) <= budget.tokens);
}

/** The page of the text that the budget allows, ending at a line where it can, and saying how to get the rest. */
export function fitText(text: string, budget: Budget, paged: boolean): string {
  const offset = budget.offset ?? 0;
  if (offset > 0 && offset >= text.length)
    return `Nothing at offset ${offset}: the result has ${text.length} characters.`;
  const rest = text.slice(offset);
  if (fits(rest, budget)) return rest;
  let page = head(rest, budget.chars - NOTICE.chars);
  if (budget.tokens < page.length) page = head(page, charsWithinTokens(page, budget.tokens - NOTICE.tokens));
  const lineEnd = page.lastIndexOf('\n') + 1;
  if (lineEnd > page.length * 0.8) page = page.slice(0, lineEnd);
  const more = paged ? ` Repeat the call with offset=${offset + page.length}.` : '';
  return `${page}${page.endsWith('\n') ? '' : '\n'}[${rest.length - page.length} more characters.${more}]`;
}

const wellFormed = (_key: string, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value);
export const toJson = (value: unknown): string => JSON.stringify(value, wellFormed) ?? 'null';

/** A copy with no string or array longer than `limit`. */
function shorten(value: unknown, limit: number): unknown {
  if (typeof value === 'string') return clip(value, Math.max(limit, 20));
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.slice(0, limit).map((item) => shorten(item, limit));
  return Object.fromEntries(
    Object.entries(value)
      .slice(0, limit)
      .map(([key, item]) => [key, shorten(item, limit)]),
  );
}

/** The JSON of the largest `attempt(n)`, for n up to `max`, that fits. */
function largestFitting(max: number, chars: number, attempt: (n: number) => object): string | undefined {
  let best: string | undefined;
  for (let low = 1, high = max; low <= high;) {
    const middle = (low + high) >> 1;
    const text = toJson(attempt(middle));
    if (text.length > chars) high = middle - 1;
    else [best, low] = [text, middle + 1];
  }
  return best;
}

/**
 * Valid JSON within the budget. The largest string or array is the one that is paged, so `offset` counts its
 * characters or items, and `truncated` says what is missing.
 */
export function fitJson(data: Record<string, unknown>, { chars, offset = 0 }: Budget): string {
  const whole = toJson(data);
  if (whole.length <= chars && offset === 0) return whole;
  const [field, body] = Object.entries(data)
    .filter((entry): entry is [string, string | unknown[]] => typeof entry[1] === 'string' || Array.isArray(entry[1]))
    .map(([key, value]) => [key, value, toJson(value).length] as const)
    .sort((a, b) => b[2] - a[2])[0] ?? ['', ''];
  const rest = body.slice(offset);
  const page = (count: number) => {
    const kept = typeof rest === 'string' ? head(rest, count) : rest.slice(0, count);
    const omitted = rest.length - kept.length;
    return {
      ...data,
      [field]: kept,
      truncated: omitted ? { field, omitted, next_offset: offset + kept.length } : undefined,
    };
  };
  const all = toJson(page(rest.length));
  if (all.length <= chars) return all;
  const cut = { status: data.status, truncated: { omitted: whole.length } };
  return (
    largestFitting(Math.min(rest.length, chars), chars, page) ??
    largestFitting(chars, chars, (limit) => {
      const { truncated, ...first } = page(Array.isArray(rest) ? 1 : rest.length);
      return {
        ...(shorten(first, limit) as object),
        status: data.status,
        truncated: { ...truncated, shortened_to: limit },
      };
    }) ??
    toJson(cut)
  );
}
