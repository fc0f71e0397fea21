import { parse, type AnyNode, type Identifier, type Pattern, type Program } from 'acorn';
import type { KeyPath } from '../../protocol/trace-sites';

const MAX_OPERAND_NAME_LENGTH = 200;

/** A response does not say whether it is a module, and only a classic script may be sloppy. */
export function parseScript(text: string): Program {
  const options = { ecmaVersion: 'latest', ranges: true, preserveParens: true, allowHashBang: true } as const;
  try {
    return parse(text, { ...options, sourceType: 'script' });
  } catch {
    return parse(text, { ...options, sourceType: 'module' });
  }
}

export function unwrap(node: AnyNode): AnyNode {
  if (node.type === 'ParenthesizedExpression') return unwrap(node.expression);
  // Next.js names a hook's callback by writing it as `{ "name": () => … }["name"]`.
  const object = node.type === 'MemberExpression' && node.property.type === 'Literal' ? unwrap(node.object) : undefined;
  const [only, other] = object?.type === 'ObjectExpression' ? object.properties : [];
  return only?.type === 'Property' &&
    !other &&
    only.kind === 'init' &&
    !only.computed &&
    /Function/.test(only.value.type)
    ? only.value
    : node;
}

/** These take their name from the variable or key beside them, and would lose it inside a call. */
export function isFunctionOrClass(node: AnyNode): boolean {
  return /^(ArrowFunction|Function|Class)Expression$/.test(unwrap(node).type);
}

/** The key of a property or a member expression, unless it is only known at run time. */
export function staticKey(key: AnyNode, computed: boolean): string | null {
  if (key.type === 'Literal') return String(key.value);
  if (key.type === 'PrivateIdentifier') return `#${key.name}`;
  return key.type === 'Identifier' && !computed ? key.name : null;
}

/** Whether an optional chain can short-circuit at or before this link. */
export function mayShortCircuit(node: AnyNode): boolean {
  if (node.type === 'MemberExpression') return node.optional || mayShortCircuit(node.object);
  return node.type === 'CallExpression' && (node.optional || mayShortCircuit(node.callee));
}

export function followsCall(node: AnyNode): boolean {
  return node.type === 'MemberExpression' ? followsCall(node.object) : node.type === 'CallExpression';
}

/** An expression as V8 prints it in a TypeError. */
export function operandName(given: AnyNode): string {
  const print = (inner: AnyNode): string => {
    const node = unwrap(inner);
    if (node.type === 'Identifier') return node.name;
    if (node.type === 'ThisExpression') return 'this';
    if (node.type === 'Literal') return node.raw ?? '';
    if (node.type === 'CallExpression') return `${print(node.callee)}(...)`;
    if (node.type === 'ChainExpression') return print(node.expression);
    if (node.type !== 'MemberExpression') return '(intermediate value)';
    const isName = !node.computed || (node.property.type === 'Literal' && typeof node.property.value === 'string');
    return isName
      ? `${print(node.object)}${node.optional ? '?' : ''}.${staticKey(node.property, node.computed)}`
      : `${print(node.object)}${node.optional ? '?.' : ''}[${print(node.property)}]`;
  };
  const name = print(given);
  return name.length > MAX_OPERAND_NAME_LENGTH ? '(intermediate value)' : name;
}

/** The variables that a pattern assigns to, each with its way into the value. */
export function variablesIn(pattern: Pattern | AnyNode, path: KeyPath = []): [Identifier, KeyPath][] {
  switch (pattern.type) {
    case 'Identifier':
      return [[pattern, path]];
    case 'AssignmentPattern':
      return variablesIn(pattern.left, path);
    case 'RestElement':
      return variablesIn(pattern.argument, path);
    case 'ArrayPattern':
      return pattern.elements.flatMap((element, index) =>
        element ? variablesIn(element, [...path, element.type === 'RestElement' ? null : String(index)]) : [],
      );
    case 'ObjectPattern':
      return pattern.properties.flatMap((property) =>
        property.type === 'RestElement'
          ? variablesIn(property, path)
          : variablesIn(property.value, [...path, staticKey(property.key, property.computed)]),
      );
    default:
      return [];
  }
}

export function childrenOf(node: AnyNode): AnyNode[] {
  const isNode = (value: unknown): value is AnyNode => typeof (value as AnyNode | null)?.type === 'string';
  return Object.values(node)
    .flat()
    .filter(isNode)
    .sort((a, b) => a.start - b.start);
}

/** Whether a statement can leave the block that it is in, and so decides whether the rest of the block runs. */
export function mayExit(node: AnyNode | null | undefined): boolean {
  if (!node) return false;
  if (node.type === 'BlockStatement') return node.body.some(mayExit);
  if (node.type === 'IfStatement') return mayExit(node.consequent) || mayExit(node.alternate);
  return /^(Return|Throw|Break|Continue)Statement$/.test(node.type);
}

/** JSON that stays on one line, and is safe inside a script element and in any character encoding. */
export function inlineJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[<\u007f-\uffff]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Vite puts `import.meta.env = {…}` before a module's first line, and leaves it out of the source map. */
export function setsImportMeta(node: AnyNode): boolean {
  if (node.type !== 'ExpressionStatement' || node.expression.type !== 'AssignmentExpression') return false;
  const { left } = node.expression;
  return left.type === 'MemberExpression' && left.object.type === 'MetaProperty';
}
