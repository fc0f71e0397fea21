import type { AnyNode, Class, Function as FunctionNode, VariableDeclaration } from 'acorn';
import { FRAME_PREFIX, SITE_FLAGS, type KeyPath, type Parameter } from '../../protocol/trace-sites';
import { ExpressionRewriter, type Script } from './expressions';
import type { Context } from './site-table';
import { childrenOf, isFunctionOrClass, mayExit, setsImportMeta, staticKey, unwrap, variablesIn } from './syntax';

/** Rewrites a script's statements and functions, so that each call, branch and exit is recorded. */
export class StatementRewriter {
  private readonly expressions: ExpressionRewriter;

  constructor(private readonly script: Script) {
    this.expressions = new ExpressionRewriter(script, (node, context, name) => this.declaration(node, context, name));
  }

  block(statements: AnyNode[], outer: Context): void {
    let context = outer;
    for (const statement of statements) context = this.statement(statement, context) ?? context;
  }

  /** Returns the context of the statements after it, if it decides whether they run. */
  private statement(node: AnyNode, context: Context): Context | undefined {
    const { expressions } = this;
    const { origins, sites } = this.script;
    const isBoilerplate = context.owner < 0 && (!origins.hasOwn(node.start, node.end) || setsImportMeta(node));
    if (isBoilerplate || origins.isLibrary(node.start, node.end)) return undefined;
    switch (node.type) {
      case 'ExpressionStatement':
        if (node.directive === undefined) expressions.visit(node.expression, context, { statement: true });
        break;
      case 'VariableDeclaration':
        this.variables(node, context);
        break;
      case 'FunctionDeclaration':
      case 'ClassDeclaration': {
        const site = this.declaration(node, context);
        if (node.id) sites.noteWrite(node.id, site, []);
        break;
      }
      case 'ReturnStatement':
      case 'ThrowStatement':
        this.exit(node, node.argument, context);
        break;
      case 'IfStatement': {
        const guarded = expressions.test(node.test, context);
        const inner = this.statement(node.consequent, guarded);
        const other = node.alternate ? this.statement(node.alternate, guarded) : undefined;
        return mayExit(node) ? { ...(other ?? inner ?? guarded), isAfterGuard: true } : undefined;
      }
      case 'SwitchStatement': {
        const guarded = expressions.test(node.discriminant, context, SITE_FLAGS.switch);
        for (const { consequent } of node.cases) this.block(consequent, guarded);
        break;
      }
      case 'ForStatement': {
        if (node.init?.type === 'VariableDeclaration') this.variables(node.init, context);
        else if (node.init) expressions.visit(node.init, context);
        const guarded = node.test ? expressions.test(node.test, context, SITE_FLAGS.loop) : context;
        if (node.update) expressions.visit(node.update, guarded);
        this.statement(node.body, guarded);
        break;
      }
      case 'WhileStatement':
        this.statement(node.body, expressions.test(node.test, context, SITE_FLAGS.loop));
        break;
      case 'DoWhileStatement':
        this.statement(node.body, context);
        expressions.test(node.test, context, SITE_FLAGS.loop);
        break;
      case 'ForInStatement':
      case 'ForOfStatement': {
        const target = node.left.type === 'VariableDeclaration' ? node.left.declarations[0]?.id : node.left;
        const isOf = node.type === 'ForOfStatement';
        const list = expressions.visit(node.right, context, { always: true, quoted: isOf });
        if (target) this.assigns(target, list, [isOf ? '*' : null]);
        this.statement(node.body, list < 0 ? context : { ...context, guard: list });
        break;
      }
      case 'BlockStatement':
        this.block(node.body, context);
        break;
      case 'TryStatement':
        for (const part of [node.block, node.handler?.body, node.finalizer]) if (part) this.block(part.body, context);
        break;
      case 'LabeledStatement':
        this.statement(node.body, context);
        break;
      case 'ExportNamedDeclaration':
      case 'ExportDefaultDeclaration':
        if (node.declaration?.type.endsWith('Declaration')) this.statement(node.declaration, context);
        else if (node.declaration) expressions.visit(node.declaration, context, { always: true });
        break;
      // The body of a `with` is left alone: its object would be asked for the recorder's names.
    }
    return undefined;
  }

  private variables({ declarations }: VariableDeclaration, context: Context): void {
    for (const { id, init } of declarations) {
      this.expressions.pattern(id, context);
      if (!init) continue;
      const name = id.type === 'Identifier' ? id.name : undefined;
      this.assigns(id, this.expressions.visit(init, context, { always: true, name, quoted: !name }), []);
    }
  }

  private assigns(pattern: AnyNode, site: number, path: KeyPath): void {
    for (const [variable, inner] of variablesIn(pattern, path)) this.script.sites.noteWrite(variable, site, inner);
  }

  /** A `return`, a `throw`, or the body of an arrow function. */
  private exit(node: AnyNode, value: AnyNode | null | undefined, context: Context): void {
    const { sites, insertions, origins } = this.script;
    const { expressions } = this;
    if (context.silent) return void (value && expressions.visit(value, context));
    const isThrow = node.type === 'ThrowStatement';
    const [site, row] = sites.add(isThrow ? 'throw' : 'return', context, origins.of(node.start, node.end));
    row[1] = SITE_FLAGS.recorded | (context.isAfterGuard ? 0 : SITE_FLAGS.early);
    const open = ` ${expressions.open(isThrow ? 'v' : 'r', site)}`;
    if (!value) {
      // The statement may have ended only because a line break followed `return`.
      const end = node.end === node.start + 'return'.length ? ';' : '';
      insertions.add(node.start + 'return'.length, `${open}void 0${expressions.close(context)}${end}`);
      return;
    }
    const isList = value.type === 'SequenceExpression';
    insertions.add(value.start, isList ? `${open}(` : open);
    row[8] = [expressions.visit(value, context)];
    insertions.add(value.end, `${isList ? ')' : ''}${expressions.close(context)}`);
  }

  private declaration(node: AnyNode, context: Context, name?: string): number {
    if (!this.script.origins.hasOwn(node.start, node.end)) return -1;
    if (node.type.startsWith('Class')) this.class(node as Class, context);
    else return this.function(node as FunctionNode & AnyNode, context, name);
    return -1;
  }

  private class({ superClass, body }: Class, context: Context): void {
    if (superClass) this.expressions.pattern(superClass, context);
    for (const member of body.body) {
      if (member.type === 'StaticBlock') {
        for (const child of childrenOf(member)) this.expressions.pattern(child, context);
        continue;
      }
      const name = staticKey(member.key, member.computed) ?? undefined;
      if (!member.value) continue;
      if (isFunctionOrClass(member.value)) this.declaration(unwrap(member.value), context, name);
      else if (name && this.script.origins.hasOwn(member.start, member.end)) this.field(member.value, name, context);
    }
  }

  /** A field's value is worked out for each instance, so it becomes a function that assigns to `this`. */
  private field(value: AnyNode, name: string, outer: Context): void {
    const { sites, insertions, origins } = this.script;
    const { expressions } = this;
    const origin = origins.of(value.start, value.end);
    const [owner, ownerRow] = sites.add('function', outer, origin, 'constructor');
    ownerRow.push([]);
    const context = { owner, guard: -1, frame: FRAME_PREFIX + (this.script.base + owner) };
    const [[self], [target, targetRow], [assign, assignRow], [end]] = [
      sites.add('variable', context, origin, 'this'),
      sites.add('member', context, origin, name),
      sites.add('assign', context, origin, '='),
      sites.add('end', context, origin),
    ];
    for (const site of [self, assign, end]) sites.flag(site, SITE_FLAGS.recorded);
    const close = expressions.close(context);
    const readThis = `${expressions.open('v', self)}this${close}`;
    insertions.add(
      value.start,
      `(${context.frame}=>(${readThis},${expressions.open('r', end)}${expressions.open('v', assign)}`,
    );
    targetRow[8] = [self];
    assignRow[8] = [target, expressions.visit(value, context, { name })];
    insertions.add(value.end, `${close}${close}))(${expressions.open('e', owner)}[]${expressions.close(outer)})`);
  }

  private function(node: FunctionNode & AnyNode, outer: Context, name = ''): number {
    const { sites, insertions, origins, base } = this.script;
    const { expressions } = this;
    const [owner, row] = sites.add(
      'function',
      outer,
      origins.of((node.id ?? node).start, node.end),
      node.id?.name ?? name,
    );
    sites.noteFunction(node, owner);
    if (node.async) row[1] = SITE_FLAGS.async;
    const parameters: Parameter[] = [];
    node.params.forEach((parameter, argument) => {
      expressions.pattern(parameter, outer);
      for (const [variable, path] of variablesIn(parameter, parameter.type === 'RestElement' ? [null] : [])) {
        sites.noteParameter(variable, parameters.length);
        parameters.push([variable.name, argument, path, ...origins.of(variable.start, variable.end)]);
      }
    });
    row.push(parameters);

    const context = { owner, guard: -1, frame: FRAME_PREFIX + (base + owner) };
    const values = parameters.map(([variable]) => variable).join();
    const enter = `const ${context.frame}=${expressions.open('e', owner)}[${values}]${expressions.close(outer)};`;
    const { body } = node;
    if (body.type !== 'BlockStatement') {
      insertions.add(body.start, `{${enter}return`);
      this.exit(body, body, context);
      insertions.add(body.end, '}');
      return owner;
    }
    // A `let` in the body cannot repeat a parameter's name, so they can all be read here.
    insertions.add(afterDirectives(body.body) ?? body.start + 1, `;${enter}`);
    this.block(body.body, context);
    const [end] = sites.add('end', context, origins.of(body.end - 1, body.end));
    sites.flag(end, SITE_FLAGS.recorded);
    insertions.add(body.end - 1, `;${expressions.open('r', end)}void 0${expressions.close(context)}`);
    return owner;
  }
}

/** `"use strict"` only counts while it comes first. */
export function afterDirectives(statements: AnyNode[]): number | undefined {
  return statements.findLast((one) => one.type === 'ExpressionStatement' && one.directive !== undefined)?.end;
}
