// Line breaks and other controls act on a terminal as they are pasted, even inside quotes.
const UNSAFE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u;

/** One word for bash or zsh, on one line. */
export function shellWord(text: string): string {
  if (!UNSAFE.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  const escape = (character: string) => Buffer.from(character).toString('hex').replace(/../g, '\\x$&');
  return `$'${text.replace(new RegExp(`${UNSAFE.source}|['\\\\!]`, 'gu'), escape)}'`;
}

/** One PowerShell string, on one line. PowerShell takes typographic quotes for quotes too. */
export function powerShellString(text: string): string {
  if (!UNSAFE.test(text)) return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
  const codes = (character: string) => character.replace(/[^]/g, (unit) => `$([char]${unit.charCodeAt(0)})`);
  return `"${text.replace(/["`$\u201c-\u201e]/g, '`$&').replace(new RegExp(UNSAFE, 'gu'), codes)}"`;
}

/**
 * One argument of a program, typed at a cmd.exe prompt, or nothing for text that cmd cannot carry. A program that reads
 * its arguments in the ANSI code page would get a quote for some other characters, so only ASCII passes.
 */
export function cmdWord(text: string): string | undefined {
  if (/[^ -~]/.test(text)) return undefined;
  // As the C runtime splits a command line: backslashes are special only before a quote.
  const escape = (_all: string, slashes: string, quote: string) => slashes + slashes + (quote && '\\"');
  // A percent sign cannot be escaped. It goes between strings, since no variable's name starts with a quote.
  const strings = text.split('%').map((part) => `"${part.replace(/(\\*)("|$)/g, escape)}"`);
  // With every quote escaped, cmd never enters a string, in which a caret would be text.
  return strings.join('%').replace(/["^&|<>()!]/g, '^$&');
}
