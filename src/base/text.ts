/** The first `max` UTF-16 units, without splitting a surrogate pair. */
export function head(text: string, max: number): string {
  if (text.length <= max) return text;
  const last = text.charCodeAt(max - 1);
  return text.slice(0, Math.max(0, last >= 0xd800 && last <= 0xdbff ? max - 1 : max));
}

/** At most `max` units, ending in an ellipsis when cut. */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${head(text, max - 1)}…`;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Page text in a result: quoted, so that it cannot pass for a line of ours. */
export function quote(text: string, max = Infinity): string {
  return JSON.stringify(clip(text, max).toWellFormed());
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** Joins the parts that are present, one a line. */
export function lines(...parts: (string | false | undefined | null)[]): string {
  return parts.filter(Boolean).join('\n');
}

/** Windows tools often save UTF-16, with a byte order mark. */
export function encodingOf(bytes: Buffer): string {
  return { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
}

/** A copy, because a V8 substring keeps its whole parent string in memory. */
export function copyOf(text: string): string {
  return Buffer.from(text).toString();
}

export function withoutBom(text: string): string {
  return text.replace(/^\uFEFF/, '');
}

// Roughly how tokenizers cut text: the start of a word, a later word in camel case, a few letters of what is no word
// (as in base64), up to three digits, up to two marks, or one other character.
const TOKEN =
  / ?(?<![A-Za-z\d])[A-Z]?[a-z]{1,7}|[A-Z][a-z]{3,7}|[a-z]{1,2}| ?[A-Z]{1,2}|\d{1,3}| ?[!-/:-@[-`{-~]{1,2}|\s{1,8}|[^]/g;

// A call of the regular expression costs more than a token does, so a long text is counted in runs.
const RUN_LENGTH = 32;
const TOKEN_RUN = new RegExp(`(?:${TOKEN.source}){1,${RUN_LENGTH}}`, 'y');
const HIGH_SURROGATE = /[\ud800-\udbff]/g;

function scanTokens(text: string, maxTokens: number, start = 0): { tokens: number; chars: number } {
  let tokens = 0;
  for (TOKEN.lastIndex = start; tokens < maxTokens;) {
    if (!TOKEN.test(text)) return { tokens, chars: text.length };
    // An emoji or a rare character takes up to three tokens for its two halves.
    tokens += text.charCodeAt(TOKEN.lastIndex - 1) >> 10 === 0x36 ? 2 : 1;
  }
  return { tokens, chars: TOKEN.lastIndex };
}

/** An estimate that errs on the high side for prose, code, tables and CJK. */
export function estimateTokens(text: string): number {
  let [tokens, counted] = [0, 0];
  for (TOKEN_RUN.lastIndex = 0; TOKEN_RUN.test(text) && TOKEN_RUN.lastIndex < text.length; tokens += RUN_LENGTH)
    counted = TOKEN_RUN.lastIndex;
  const surrogates = text.slice(0, counted).match(HIGH_SURROGATE)?.length ?? 0;
  return tokens + surrogates + scanTokens(text, Infinity, counted).tokens;
}

/** How many leading characters of the text fit in `tokens` estimated tokens. */
export function charsWithinTokens(text: string, tokens: number): number {
  return scanTokens(text, tokens).chars;
}

/** At most `max` characters, in a string of its own: a mere slice would keep the whole text in memory. */
export function truncate(text: string, max: number): string {
  if (text.length <= max) return text;
  return `${copyOf(text.slice(0, max))}… (${text.length - max} more characters)`;
}
