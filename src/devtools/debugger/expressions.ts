import type { AnyNode } from 'acorn';
import { invalidArgs, messageOf } from '../../base/errors';
import { quote } from '../../base/text';
import { childrenOf, parseCode, scopesAround, scopesOf } from './scopes';

/** From a variable's name in the source to its name in the code that runs. */
export type Renames = ReadonlyMap<string, string>;

const enclose = (expression: string) => `(${expression.replace(/;\s*$/, '')}\n)`;

function tryParse(code: string): AnyNode | undefined {
  try {
    return parseCode(code);
  } catch {
    return undefined;
  }
}

/** The expression in parentheses. It refuses one that does not parse, which in a breakpoint would fail silently. */
export function checkedExpression(expression: string, field: string): string {
  try {
    parseCode(enclose(expression));
    return enclose(expression);
  } catch (error) {
    const reason = messageOf(error).replace(/ \(\d+:\d+\)$/, '');
    throw invalidArgs(`${field} ${quote(expression, 80)} is not JavaScript: ${reason}`, 'Give one expression.');
  }
}

/** An expression, or statements as they are. */
export function evaluable(code: string): string {
  return tryParse(enclose(code)) ? enclose(code) : code;
}

/** The arguments of `console.log` for `a, b.c`, or for a message with `{holes}` as editors write it. */
export function logArguments(expression: string): string {
  if (tryParse(`[${expression}\n]`))
    return `${JSON.stringify(`${expression} =`.replaceAll('%', '%%'))},${expression}\n`;
  const parts = expression.split(/\{([^{}]+)\}/);
  if (parts.length === 1) checkedExpression(expression, 'expression');
  return parts
    .map((part, at) => (at % 2 ? checkedExpression(part, 'expression') : part.trim() && JSON.stringify(part.trim())))
    .filter(Boolean)
    .join();
}

/** Code written with the source's names, rewritten with the minified names. */
export function withGeneratedNames(code: string, renames: Renames): string {
  const program = renames.size ? tryParse(code) : undefined;
  if (!program) return code;
  const scopes = scopesOf(program);
  const taken = new Set(renames.values());
  const edits = new Map<number, { end: number; text: string }>();
  const visit = (node: AnyNode, parent?: AnyNode) => {
    if (node.type !== 'Identifier') {
      const label = 'computed' in node && !node.computed && ('key' in node ? node.key : node.property);
      const isShorthand = node.type === 'Property' && node.shorthand;
      for (const child of childrenOf(node)) if (child !== label || isShorthand) visit(child, node);
      return;
    }
    const { name, start, end } = node;
    const isOwn = scopesAround(scopes, start).some(({ names }) => names.some(([own]) => own === name));
    // The code's own `t` must not capture a variable that the minifier calls `t`.
    const text = isOwn ? (taken.has(name) ? `${name}$own` : undefined) : renames.get(name);
    const isShorthand = parent?.type === 'Property' && parent.shorthand;
    if (text && !edits.has(start)) edits.set(start, { end, text: isShorthand ? `${name}:${text}` : text });
  };
  visit(program);
  return [...edits]
    .sort(([a], [b]) => b - a)
    .reduce((result, [start, { end, text }]) => result.slice(0, start) + text + result.slice(end), code);
}
