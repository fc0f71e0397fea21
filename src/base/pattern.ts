import { RE2JS } from 're2js';
import { invalidArgs, messageOf } from './errors';
import { quote } from './text';

const MAX_PATTERN_LENGTH = 1000;

/** A caller's regular expression. It ignores case and runs in linear time. */
function compile(pattern: string, field: string): RE2JS {
  const forms = `Give a regular expression of up to ${MAX_PATTERN_LENGTH} characters, without lookaround or backreferences.`;
  if (pattern.length > MAX_PATTERN_LENGTH) throw invalidArgs(`${field} is too long`, forms);
  try {
    return RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
  } catch (error) {
    throw invalidArgs(
      `${field} ${quote(pattern, 80)} is not a valid pattern: ${messageOf(error).replace('(?i)', '')}`,
      forms,
    );
  }
}

export function compilePattern(pattern: string, field: string): (text: string) => boolean {
  const compiled = compile(pattern, field);
  return (text) => compiled.test(text);
}

/** Gives the pattern's first group, or its whole match if it has none. */
export function capturePattern(pattern: string, field: string): (text: string) => string | undefined {
  const compiled = compile(pattern, field);
  return (text) => {
    const matcher = compiled.matcher(text);
    return matcher.find() ? (matcher.group(Math.min(1, compiled.groupCount())) ?? undefined) : undefined;
  };
}

/** Part of an address; the whole of one, where `*` stands for anything; or a regular expression after `re:`. */
export function addressPattern(pattern: string, field: string): (url: string) => boolean {
  if (pattern.startsWith('re:')) return compilePattern(pattern.slice(3), field);
  if (!pattern.includes('*')) return (url) => url.includes(pattern);
  const start = pattern.startsWith('/') ? '' : '^';
  return compilePattern(
    `${start}${pattern
      .split(/\*+/)
      .map((part) => RE2JS.quote(part))
      .join('.*')}$`,
    field,
  );
}
