import type { AnyNode, Identifier, Program } from 'acorn';
import { analyze, type Variable } from 'eslint-scope';
import {
  SITE_KINDS,
  type BindingRow,
  type KeyPath,
  type SiteKind,
  type SiteRow,
  type SiteTable,
} from '../../protocol/trace-sites';
import type { Origin } from './origins';

/** Where in a script the rewriter is. */
export interface Context {
  /** The site of the function, or -1 at the top level. */
  owner: number;
  guard: number;
  /** The guard is an earlier `if` that could have left the block. */
  isAfterGuard?: boolean;
  /** The variable that holds the function's call. The top level has none. */
  frame?: string;
  /** Only the functions in it are traced: it runs outside the call of the function around it, or cannot be wrapped. */
  silent?: boolean;
}

/** Collects the sites and variables of one script. */
export class SiteTableBuilder {
  readonly table: SiteTable = { sites: [], bindings: [] };
  private readonly variables = new Map<unknown, Variable>();
  private readonly bindings = new Map<Variable, number>();
  private readonly functions = new Map<unknown, number>();

  constructor(program: Program) {
    // As a module, so that top-level names resolve too. A direct eval would otherwise leave every name around it open.
    const options = { ecmaVersion: 2022, sourceType: 'module', ignoreEval: true, fallback: 'iteration' } as const;
    for (const { variables } of analyze(program as never, options).scopes) {
      for (const variable of variables) {
        if (!variable.defs.length || variable.defs[0]?.type === 'ImportBinding') continue;
        for (const identifier of variable.identifiers) this.variables.set(identifier, variable);
        for (const { identifier } of variable.references) this.variables.set(identifier, variable);
      }
    }
  }

  /** A site is numbered before its children, which are added to its row afterwards. */
  add(kind: SiteKind, { owner, guard }: Context, origin: Origin, name = ''): [index: number, row: SiteRow] {
    const row: SiteRow = [SITE_KINDS.indexOf(kind), 0, owner, guard, ...origin, name, []];
    return [this.table.sites.push(row) - 1, row];
  }

  flag(site: number, flags: number): void {
    const row = this.table.sites[site];
    if (row) row[1] |= flags;
  }

  noteFunction(node: AnyNode, site: number): void {
    this.functions.set(node, site);
  }

  isDeclared(identifier: Identifier): boolean {
    return this.variables.has(identifier);
  }

  /** The index of an identifier's variable. A global or an import has none. */
  binding(identifier: Identifier): number | undefined {
    const variable = this.variables.get(identifier);
    if (!variable) return undefined;
    let index = this.bindings.get(variable);
    if (index === undefined) {
      const owner = this.functions.get(variable.scope.variableScope.block) ?? -1;
      index = this.table.bindings.push([variable.name, owner, -1, []]) - 1;
      this.bindings.set(variable, index);
    }
    return index;
  }

  noteWrite(identifier: Identifier, site: number, path: KeyPath): void {
    if (site >= 0) this.row(identifier)?.[3].push([site, path]);
  }

  noteParameter(identifier: Identifier, slot: number): void {
    const row = this.row(identifier);
    if (row) row[2] = slot;
  }

  private row(identifier: Identifier): BindingRow | undefined {
    return this.table.bindings[this.binding(identifier) ?? -1];
  }
}
