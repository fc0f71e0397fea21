const TOKEN = /"(?:[^"\\]|\\.)*"?|[{}[\],:]|[^\s"{}[\],:]+/gs;
const MAX_INDENT = 40;

/** A text that was cut cannot be parsed, so it is judged by its start. */
export function isJson(text: string, cut = false): boolean {
  if (cut || !/^\s*[[{]/.test(text)) return /^\s*(\{\s*"|\[\s*[[{"\d])/.test(text);
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Indents JSON without parsing it, so that long numbers keep their digits and a cut text still works. */
export function indentJson(text: string): string {
  const tokens = text.match(TOKEN) ?? [];
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.max(0, Math.min(depth, MAX_INDENT)))}`;
  const opens = (token = '') => token === '{' || token === '[';
  const closes = (token = '') => token === '}' || token === ']';
  const parts = tokens.map((token, index) => {
    if (opens(token)) {
      depth++;
      return closes(tokens[index + 1]) ? token : token + newLine();
    }
    if (closes(token)) {
      depth--;
      return opens(tokens[index - 1]) ? token : newLine() + token;
    }
    return token === ',' ? token + newLine() : token === ':' ? ': ' : token;
  });
  return parts.join('');
}
