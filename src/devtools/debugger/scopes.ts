import { parse, type AnyNode, type Identifier, type Pattern } from 'acorn';

/** A range of code with the names that it declares, each at the offset of its declaration. */
export interface Scope {
  start: number;
  end: number;
  isFunction: boolean;
  names: [name: string, offset: number][];
}

const FUNCTIONS = new Set(['FunctionDeclaration', 'FunctionExpression', 'ArrowFunctionExpression']);
const BLOCKS = /^(BlockStatement|StaticBlock|For(In|Of)?Statement|SwitchStatement|CatchClause|ClassExpression)$/;

export function parseCode(source: string): AnyNode {
  const lenient = { ecmaVersion: 'latest', allowAwaitOutsideFunction: true, checkPrivateFields: false } as const;
  try {
    return parse(source, { ...lenient, sourceType: 'module' });
  } catch {
    return parse(source, lenient);
  }
}

export function childrenOf(node: AnyNode): AnyNode[] {
  return Object.values(node)
    .flat()
    .filter((child: unknown): child is AnyNode => typeof (child as AnyNode | null)?.type === 'string');
}

function identifiersIn(pattern: Pattern | null | undefined): Identifier[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern];
    case 'ObjectPattern':
      return pattern.properties.flatMap((part) => identifiersIn(part.type === 'Property' ? part.value : part));
    case 'ArrayPattern':
      return pattern.elements.flatMap(identifiersIn);
    case 'RestElement':
      return identifiersIn(pattern.argument);
    case 'AssignmentPattern':
      return identifiersIn(pattern.left);
    default:
      return [];
  }
}

/** Every scope of a program, each before those inside it. */
export function scopesOf(program: AnyNode): Scope[] {
  const top: Scope = { start: 0, end: Infinity, isFunction: false, names: [] };
  const scopes = [top];
  const declare = (scope: Scope, ...patterns: (Pattern | null | undefined)[]) => {
    for (const { name, start } of patterns.flatMap(identifiersIn)) scope.names.push([name, start]);
  };
  const visit = (node: AnyNode, outer: Scope, hoisted: Scope) => {
    const isFunction = FUNCTIONS.has(node.type);
    const opens = isFunction || BLOCKS.test(node.type);
    const scope = opens ? { start: node.start, end: node.end, isFunction, names: [] } : outer;
    if (opens) scopes.push(scope);
    if ('id' in node && node.type !== 'VariableDeclarator')
      declare(node.type.endsWith('Declaration') ? outer : scope, node.id);
    if ('params' in node) declare(scope, ...node.params);
    else if (node.type === 'CatchClause') declare(scope, node.param);
    else if (node.type === 'ImportDeclaration') declare(scope, ...node.specifiers.map(({ local }) => local));
    else if (node.type === 'VariableDeclaration')
      for (const { id } of node.declarations) declare(node.kind === 'var' ? hoisted : scope, id);
    for (const child of childrenOf(node)) visit(child, scope, isFunction ? scope : hoisted);
  };
  visit(program, top, top);
  return scopes.sort((a, b) => a.start - b.start || b.end - a.end);
}

/** None for code that does not parse. */
export function scopesIn(source: string): Scope[] {
  try {
    return scopesOf(parseCode(source));
  } catch {
    return [];
  }
}

/** The scopes around an offset, outermost first. */
export function scopesAround(scopes: Scope[], offset: number): Scope[] {
  return scopes.filter(({ start, end }) => start <= offset && offset < end);
}
