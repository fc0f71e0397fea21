import { parse, type AnyNode, type Node } from 'acorn';
import { full } from 'acorn-walk';

/** From one position to another, as [line, column] from 1. */
export type Range = [start: [number, number], end: [number, number]];

/** The parts of a script whose exceptions it catches, and its functions, which a `try` around them does not cover. */
export interface Catching {
  guarded: Range[];
  functions: Range[];
  /** The start of each function's body. */
  bodies: Range[0][];
}

function rangeOf({ loc }: Node): Range {
  const { start, end } = loc ?? { start: { line: 0, column: 0 }, end: { line: 0, column: 0 } };
  return [
    [start.line, start.column + 1],
    [end.line, end.column + 1],
  ];
}

/** For `x.catch(f)`, `x.then(f, g)` and `Promise.allSettled(x)`: the code whose rejection is handled. */
function handledBy(node: AnyNode): AnyNode | undefined {
  if (node.type !== 'CallExpression' || node.callee.type !== 'MemberExpression') return undefined;
  const { object, property } = node.callee;
  const name = property.type === 'Identifier' ? property.name : '';
  if (name === 'allSettled') return node;
  return name === 'catch' || (name === 'then' && node.arguments.length > 1) ? object : undefined;
}

/** Empty for code that does not parse. */
export function catchingIn(source: string): Catching {
  const found: Catching = { guarded: [], functions: [], bodies: [] };
  const lenient = { ecmaVersion: 'latest', locations: true, allowReturnOutsideFunction: true } as const;
  let program: Node;
  try {
    program = parse(source, { ...lenient, allowAwaitOutsideFunction: true, allowImportExportEverywhere: true });
  } catch {
    return found;
  }
  const callbacks = new Set<Node>();
  const functions: Node[] = [];
  full(program, (node) => {
    if ('params' in node) {
      functions.push(node);
      found.bodies.push(rangeOf(node.body)[0]);
    }
    if (node.type === 'TryStatement' && node.handler) found.guarded.push(rangeOf(node.block));
    // An awaiting caller's position is that of its `await`.
    if (node.type === 'AwaitExpression' && handledBy(node.argument))
      found.guarded.push([rangeOf(node)[0], rangeOf(node.argument)[0]]);
    const handled = handledBy(node);
    if (!handled) return;
    found.guarded.push(rangeOf(handled));
    // The callbacks earlier in the chain are covered too.
    for (
      let link = handled;
      link.type === 'CallExpression' && link.callee.type === 'MemberExpression';
      link = link.callee.object
    )
      for (const argument of link.arguments) callbacks.add(argument);
  });
  found.functions = functions.filter((node) => !callbacks.has(node)).map(rangeOf);
  return found;
}

export const compare = (a: Range[0], b: Range[0]) => a[0] - b[0] || a[1] - b[1];

const around = (ranges: Range[], at: Range[0]) =>
  ranges.filter(([start, end]) => compare(start, at) <= 0 && compare(at, end) < 0);

/** The innermost function at a position. The list has each function before those around it. */
export const functionAround = ({ functions }: Catching, line: number, column: number): Range | undefined =>
  around(functions, [line, column])[0];

/** Whether an exception that passes this position is caught in the same function. */
export function isGuarded(catching: Catching, line: number, column: number): boolean {
  const [functionStart = [0, 0]] = functionAround(catching, line, column) ?? [];
  return around(catching.guarded, [line, column]).some(([start]) => compare(functionStart, start) <= 0);
}
