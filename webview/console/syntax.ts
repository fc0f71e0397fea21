import { parse, tokTypes, tokenizer, type Token } from 'acorn';

const OPTIONS = { ecmaVersion: 'latest', allowAwaitOutsideFunction: true } as const;
const { name, dot, questionDot, parenL, parenR, bracketL, bracketR, string, regexp } = tokTypes;

export const KEYWORDS =
  'async await class const delete false for function if instanceof let new null return this true typeof while'.split(
    ' ',
  );

function syntaxError(code: string): (Error & { pos: number }) | undefined {
  try {
    parse(code, OPTIONS);
    return undefined;
  } catch (error) {
    return error as Error & { pos: number };
  }
}

function endsEarly(code: string): boolean {
  const error = syntaxError(code);
  return error !== undefined && (error.pos >= code.length || /^Unterminated (template|comment)/.test(error.message));
}

/** Whether more lines could complete the code, so that Enter should add one. */
export function isIncomplete(code: string): boolean {
  if (!/^\s*\{/.test(code)) return endsEarly(code);
  return syntaxError(`(${code}\n)`) !== undefined && (endsEarly(code) || endsEarly(`(${code}`));
}

const isDot = (token?: Token) => token?.type === dot || token?.type === questionDot;
const isWord = (token?: Token) => token?.type === name || Boolean(token?.type.keyword);
const isCloser = (token?: Token) => token?.type === parenR || token?.type === bracketR;

/** The first token of the chain of names, calls and indexes that ends before `end`. */
function chainStart(tokens: Token[], end: number): number | undefined {
  for (let first = end; ;) {
    const token = tokens[--first];
    if (isCloser(token)) {
      for (let open = 1; open > 0;) {
        const inner = tokens[--first];
        if (!inner) return undefined;
        open += isCloser(inner) ? 1 : inner.type === parenL || inner.type === bracketL ? -1 : 0;
      }
      const before = tokens[first - 1];
      if (before?.type === name || isCloser(before) || (isWord(before) && isDot(tokens[first - 2]))) continue;
    } else if (!isWord(token) && token?.type !== string && token?.type !== regexp) return undefined;
    if (!isDot(tokens[first - 1])) return tokens[first - 1]?.type === tokTypes._new ? first - 1 : first;
    first--;
  }
}

/**
 * The name that is being typed at the end of the code, and the expression whose member it is, if any.
 * Nothing in a string or a comment, or where a name is being declared.
 */
export function completionAt(code: string): { expression: string; prefix: string } | undefined {
  let tokens: Token[];
  let inComment = false;
  const onComment = (isBlock: boolean, _text: string, _start: number, end: number) =>
    (inComment = !isBlock && end === code.length);
  try {
    tokens = [...tokenizer(code, { ...OPTIONS, onComment })];
  } catch {
    return undefined;
  }
  const textOf = (token?: Token) => (token ? code.slice(token.start, token.end) : '');
  const prefix = isWord(tokens.at(-1)) && tokens.at(-1)?.end === code.length ? textOf(tokens.pop()) : '';
  const before = tokens.at(-1);
  if (inComment || /^(?:let|const|var|function|class)$/.test(textOf(before))) return undefined;
  if (!isDot(before)) return { expression: '', prefix };
  const first = tokens[chainStart(tokens, tokens.length - 1) ?? -1];
  return first && { expression: code.slice(first.start, before?.start).trim(), prefix };
}

/** The names that fit: those with the prefix, then those that have it in another case or further in. */
export function ranked(names: string[], prefix: string): string[] {
  const lower = prefix.toLowerCase();
  const words = [...new Set(names)].filter((one) => /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(one));
  const tests = [
    (one: string) => one === prefix,
    (one: string) => one.startsWith(prefix),
    (one: string) => one.toLowerCase().startsWith(lower),
    (one: string) => prefix.length > 2 && one.toLowerCase().includes(lower),
  ];
  return [...new Set(tests.flatMap((test) => words.filter(test)))];
}
