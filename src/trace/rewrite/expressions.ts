import type { AnyNode, CallExpression, MemberExpression, NewExpression, ObjectExpression } from 'acorn';
import { OPERAND_NAMES, RECORDER, SITE_FLAGS, type SiteKind, type SiteRow } from '../../protocol/trace-sites';
import type { Insertions } from './insertions';
import type { Origins } from './origins';
import type { Context, SiteTableBuilder } from './site-table';
import {
  childrenOf,
  followsCall,
  inlineJson,
  isFunctionOrClass,
  mayShortCircuit,
  operandName,
  staticKey,
  unwrap,
  variablesIn,
} from './syntax';

/** What the two halves of the rewriter share. */
export interface Script {
  /** The number of its first site, among those of all scripts. */
  base: number;
  sites: SiteTableBuilder;
  insertions: Insertions;
  origins: Origins;
}

/** How an expression is used, which decides whether and how it is wrapped. */
export interface Use {
  /** Its value is recorded even if it is a literal. */
  always?: boolean;
  /** It is a reference or a link of an optional chain, which a call around it would break. */
  bare?: boolean;
  /** V8 may quote it in a TypeError. */
  quoted?: boolean;
  /** V8 places an error at the name after a parenthesis or a variable, but at the dot after a call. */
  parenthesized?: boolean;
  statement?: boolean;
  test?: boolean;
  /** The variable or key that it is assigned to, which names a function. */
  name?: string;
}

type Declarations = (node: AnyNode, context: Context, name?: string) => number;

interface Described {
  kind: SiteKind;
  name?: string;
  /** The part whose position stands for the whole. */
  at?: AnyNode;
  detail?: number;
  /** Visits the children, and returns their sites. */
  fill?: (row: SiteRow, index: number) => number[];
}

const MAX_LITERAL_LENGTH = 300;

/** Wraps each expression in a call that records its value and returns it. Nothing is moved or evaluated twice. */
export class ExpressionRewriter {
  constructor(
    private readonly script: Script,
    /** Rewrites a function or a class. */
    private readonly declaration: Declarations,
  ) {}

  /** Returns the expression's site. */
  visit(given: AnyNode, context: Context, use: Use = {}): number {
    const { sites, insertions, origins } = this.script;
    const node = unwrap(given);
    if (origins.isLibrary(node.start, node.end)) return -1;
    if (node.type === 'ChainExpression') return this.visit(node.expression, context, use);
    if (isFunctionOrClass(node)) return this.declaration(node, context, use.name);

    const { kind, name, at = node, detail, fill } = this.describe(node, context, use);
    const [index, row] = sites.add(kind, context, origins.of(at.start, node.end), name);
    if (detail !== undefined) row.push(detail);
    const isStatic = kind === 'literal' && !use.always && !use.statement;
    const wraps = !context.silent && !use.bare && !isStatic && kind !== 'spread' && node.type !== 'Super';
    const isList = given.type === 'SequenceExpression';
    if (wraps) {
      const named = use.quoted ? `(${OPERAND_NAMES}[${inlineJson(operandName(node))}]=` : use.parenthesized ? '(' : ' ';
      insertions.add(
        given.start,
        `${named}${this.open(use.statement ? 's' : use.test ? 't' : 'v', index)}${isList ? '(' : ''}`,
      );
      row[1] |=
        SITE_FLAGS.recorded | (use.statement && kind !== 'logical' && kind !== 'await' ? SITE_FLAGS.statement : 0);
    }
    row[8] = fill?.(row, index) ?? [];
    if (wraps)
      insertions.add(
        given.end,
        `${isList ? ')' : ''}${this.close(context)}${use.quoted || use.parenthesized ? ')' : ''}`,
      );
    return index;
  }

  /** The start of a call to the recorder. The value follows. */
  open(method: string, site: number): string {
    return `${RECORDER}.${method}(${this.script.base + site},`;
  }

  close({ frame }: Context): string {
    return frame ? `,${frame})` : ')';
  }

  /** Visits a test, and returns the context of the code that it guards. */
  test(node: AnyNode, context: Context, flags = 0): Context {
    const guard = this.visit(node, context, { always: true, test: true });
    this.script.sites.flag(guard, SITE_FLAGS.test | flags);
    return guard < 0 ? context : { ...context, guard, isAfterGuard: false };
  }

  /** Traces the functions in a pattern's defaults and keys, and nothing else of it. */
  pattern(node: AnyNode, context: Context): void {
    if (isFunctionOrClass(node)) this.declaration(unwrap(node), { ...context, silent: true });
    else for (const child of childrenOf(node)) this.pattern(child, context);
  }

  private describe(node: AnyNode, context: Context, { statement, name }: Use): Described {
    const { sites } = this.script;
    const each = (nodes: AnyNode[], use?: Use) => () => nodes.map((child) => this.visit(child, context, use));
    switch (node.type) {
      case 'Literal': {
        const isPlain = !node.regex && node.bigint === undefined && node.end - node.start <= MAX_LITERAL_LENGTH;
        return isPlain ? { kind: 'literal', name: JSON.stringify(node.value) } : { kind: 'other', name: 'literal' };
      }
      case 'Identifier':
        if (node.name === 'undefined' && !sites.isDeclared(node)) return { kind: 'literal', name: node.name };
        return { kind: 'variable', name: node.name, detail: sites.binding(node) };
      case 'MetaProperty':
        return { kind: 'variable', name: `${node.meta.name}.${node.property.name}` };
      case 'ThisExpression':
        return { kind: 'variable', name: 'this' };
      case 'MemberExpression':
        return this.member(node, context);
      case 'CallExpression':
      case 'NewExpression':
        return this.call(node, context, name);
      case 'TemplateLiteral':
        if (node.expressions.length) return { kind: 'operation', name: '`', fill: each(node.expressions) };
        return node.end - node.start <= MAX_LITERAL_LENGTH
          ? { kind: 'literal', name: JSON.stringify(node.quasis[0]?.value.cooked) }
          : { kind: 'other', name: 'literal' };
      case 'TaggedTemplateExpression': {
        const fill = () => [this.visit(node.tag, { ...context, silent: true }), ...each(node.quasi.expressions)()];
        return { kind: 'call', name: operandName(node.tag), fill };
      }
      case 'BinaryExpression': {
        const operands = node.left.type === 'PrivateIdentifier' ? [node.right] : [node.left, node.right];
        return { kind: 'operation', name: node.operator, fill: each(operands) };
      }
      case 'UnaryExpression': {
        const argument = unwrap(node.argument);
        // Minifiers write `undefined`, `true` and `false` like this.
        if (argument.type === 'Literal' && typeof argument.value === 'number' && /^(void|!|-)$/.test(node.operator)) {
          const value = { void: undefined, '!': !argument.value, '-': -argument.value }[node.operator as string];
          return { kind: 'literal', name: JSON.stringify(value) ?? 'undefined' };
        }
        const mayBeUndeclared = argument.type === 'Identifier' && !sites.isDeclared(argument);
        const bare = node.operator === 'delete' || (node.operator === 'typeof' && mayBeUndeclared);
        return { kind: 'operation', name: node.operator, fill: each([argument], { bare }) };
      }
      case 'LogicalExpression': {
        const fill = () => {
          const guard = this.visit(node.left, context, { always: true, test: statement });
          // Minifiers write `if (a) b()` as `a && b()`.
          if (statement) sites.flag(guard, SITE_FLAGS.test);
          return [guard, this.visit(node.right, guard < 0 ? context : { ...context, guard }, { statement })];
        };
        return { kind: 'logical', name: node.operator, fill };
      }
      case 'ConditionalExpression': {
        const fill = () => {
          const guarded = this.test(node.test, context);
          const test = guarded === context ? -1 : guarded.guard;
          return [test, this.visit(node.consequent, guarded), this.visit(node.alternate, guarded)];
        };
        return { kind: 'conditional', fill };
      }
      case 'ObjectExpression':
        return { kind: 'object', fill: (row) => this.properties(node, row, context) };
      case 'ArrayExpression':
        return { kind: 'array', fill: () => node.elements.map((one) => (one ? this.visit(one, context) : -1)) };
      case 'SpreadElement':
        return { kind: 'spread', fill: each([node.argument], { quoted: true }) };
      case 'AssignmentExpression':
      case 'UpdateExpression': {
        const [target, value] = 'left' in node ? [unwrap(node.left), node.right] : [unwrap(node.argument)];
        const isPattern = /Pattern$/.test(target.type);
        const fill = (_row: SiteRow, index: number) => {
          const written = isPattern ? (this.pattern(target, context), -1) : this.visit(target, context, { bare: true });
          for (const [variable, path] of variablesIn(target)) sites.noteWrite(variable, index, path);
          const name = operandName(target).split('.').at(-1);
          return value ? [written, this.visit(value, context, { name, quoted: isPattern })] : [written];
        };
        return { kind: 'assign', name: 'prefix' in node && !node.prefix ? `_${node.operator}` : node.operator, fill };
      }
      case 'AwaitExpression':
      case 'YieldExpression':
        return {
          kind: 'await',
          name: 'await',
          fill: (_row, index) => this.suspension(node, index, context, statement),
        };
      case 'SequenceExpression':
        return {
          kind: 'await',
          fill: () =>
            node.expressions
              .map((one, at, all) => this.visit(one, context, { statement: statement || at < all.length - 1 }))
              .slice(-1),
        };
      case 'ImportExpression':
        return { kind: 'other', fill: () => (this.pattern(node, context), []) };
      default:
        return { kind: 'other' };
    }
  }

  private member(node: MemberExpression, context: Context): Described {
    const key = staticKey(node.property, node.computed);
    const fill = () => [
      this.visit(node.object, context, {
        bare: !node.optional && mayShortCircuit(node.object),
        parenthesized: !followsCall(node.object),
      }),
      ...(key === null ? [this.visit(node.property, context)] : []),
    ];
    return { kind: 'member', name: key ?? '', at: node.property, fill };
  }

  /** The callee stays a reference, so that `this` and a direct `eval` keep their meaning. */
  private call(node: CallExpression | NewExpression, context: Context, assignedTo?: string): Described {
    const callee = unwrap(node.callee);
    // `const onClick = useCallback(() => …)` names its function, and so does a compiled class field.
    const [, key] = node.arguments[0]?.type === 'ThisExpression' ? node.arguments : [];
    const name =
      key?.type === 'Literal'
        ? String(key.value)
        : callee.type === 'Identifier' || callee.type === 'SequenceExpression'
          ? assignedTo
          : undefined;
    const args = () => node.arguments.map((argument) => this.visit(argument, context, { name }));
    const silent = { ...context, silent: true };
    if (node.type === 'NewExpression') {
      const fill = () => [this.visit(callee, silent), ...args()];
      return { kind: 'new', name: operandName(callee).split('.').at(-1), fill };
    }
    const head = callee.type === 'MemberExpression' ? callee.object : callee;
    // A variable can be read once more beforehand, which leaves V8's wording of a TypeError exactly as it was.
    const readsAhead = (head.type === 'Identifier' || head.type === 'ThisExpression') && !context.silent;
    const fill = (row: SiteRow) => {
      const isAhead = readsAhead && (row[1] & SITE_FLAGS.recorded) !== 0;
      const children = isAhead ? [this.readAhead(head, node, context)] : [];
      if (callee.type === 'MemberExpression') {
        const bare = !callee.optional && mayShortCircuit(head);
        if (!isAhead) children.push(this.visit(head, context, { bare, quoted: true }));
        if (callee.computed) this.visit(callee.property, context, { quoted: true });
      } else if (!isAhead) {
        const isCall = callee.type === 'CallExpression' && !mayShortCircuit(callee);
        children.push(this.visit(callee, isCall || isFunctionOrClass(callee) ? context : silent, { quoted: isCall }));
      }
      children.push(...args());
      if (isAhead) this.script.insertions.add(node.end, ')');
      return children;
    };
    if (callee.type === 'MemberExpression')
      return { kind: 'method', name: staticKey(callee.property, callee.computed) ?? '', at: callee.property, fill };
    // Bundlers call an import as `(0, module.name)()`.
    const named = callee.type === 'SequenceExpression' ? (callee.expressions.at(-1) ?? callee) : callee;
    return { kind: 'call', name: operandName(named).split('.').at(-1), fill };
  }

  private readAhead(head: AnyNode, call: AnyNode, context: Context): number {
    const site = this.visit(head, context, { bare: true });
    const name = head.type === 'Identifier' ? head.name : 'this';
    this.script.sites.flag(site, SITE_FLAGS.recorded);
    this.script.insertions.add(call.start, site < 0 ? '(' : `(${this.open('v', site)}${name}${this.close(context)},`);
    return site;
  }

  private properties(node: ObjectExpression, row: SiteRow, context: Context): number[] {
    const keys: (string | null)[] = [];
    row.push(keys);
    return node.properties.map((property) => {
      if (property.type === 'SpreadElement') return (keys.push(null), this.visit(property, context));
      const key = staticKey(property.key, property.computed);
      keys.push(key);
      if (property.computed) this.visit(property.key, context);
      // Spelled out, `__proto__` would set the prototype.
      const bare = property.shorthand && key === '__proto__';
      if (property.shorthand && !bare && !context.silent) this.script.insertions.add(property.start, `${key}:`);
      return this.visit(property.value, context, { bare, name: key ?? undefined });
    });
  }

  /** The recorder must know when a function stops running, to tell who calls the next one. */
  private suspension(
    node: AnyNode & { argument?: AnyNode | null },
    site: number,
    context: Context,
    statement?: boolean,
  ): number[] {
    const { argument } = node;
    if (!argument) return [];
    const isSilent = context.silent === true || ('delegate' in node && node.delegate);
    if (!isSilent) this.script.insertions.add(argument.start, ` ${this.open('w', site)}`);
    const child = this.visit(argument, context, { quoted: isSilent, statement });
    if (!isSilent) this.script.insertions.add(argument.end, this.close(context));
    return [child];
  }
}
