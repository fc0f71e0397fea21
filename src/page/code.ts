import { parse, type AnyNode, type Program } from 'acorn';

/** Code as the caller wrote it, made ready to run exactly once. */
export interface PreparedCode {
  /** An async function of `element` that runs it and returns its value. */
  asFunction: string;
  /** The same for REPL mode, where top-level declarations persist. Absent if the code must run as a function. */
  asScript?: string;
  /** It is one expression that awaits nothing, so it may be free of side effects. */
  mayOnlyRead: boolean;
}

const FUNCTIONS = ['ArrowFunctionExpression', 'FunctionExpression', 'FunctionDeclaration'];

function tryParse(code: string): Program | undefined {
  try {
    return parse(code, { ecmaVersion: 'latest', allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true });
  } catch {
    return undefined;
  }
}

/** Whether a node of this type occurs outside any function. */
function atTopLevel(node: unknown, type: string): boolean {
  if (typeof node !== 'object' || node === null || FUNCTIONS.includes((node as AnyNode).type)) return false;
  return (node as AnyNode).type === type || Object.values(node).some((child) => atTopLevel(child, type));
}

/** Tells an expression, statements and a function apart by parsing, never by trying one and then another. */
export function prepareCode(code: string): PreparedCode {
  const wrap = (body: string) => `async function(element){${body}\n}`;
  // In parentheses, `{a: 1}` is an object and `function () {}` a value.
  const enclosed = `(${code.replace(/;\s*$/, '')}\n)`;
  const [whole, ...others] = tryParse(enclosed)?.body ?? [];
  if (
    whole?.type === 'ExpressionStatement' &&
    !others.length &&
    whole.expression.start > 0 &&
    whole.expression.end < enclosed.length
  ) {
    const isFunction = FUNCTIONS.includes(whole.expression.type);
    if (isFunction) return { asFunction: wrap(`return ${enclosed}(element)`), mayOnlyRead: false };
    return {
      asFunction: wrap(`return ${enclosed}`),
      asScript: enclosed,
      mayOnlyRead: !atTopLevel(whole, 'AwaitExpression'),
    };
  }
  const program = tryParse(code);
  const last = program?.body.at(-1);
  const body =
    last?.type === 'ExpressionStatement' ? `${code.slice(0, last.start)};return ${code.slice(last.start)}` : code;
  // Code that does not parse is sent as it is, so that the caller gets Chrome's own syntax error.
  return {
    asFunction: wrap(body),
    asScript: atTopLevel(program, 'ReturnStatement') ? undefined : code,
    mayOnlyRead: false,
  };
}
