/** What a rewritten script tells the recorder about itself. A site is one expression, function or exit in it. */

/** The global that rewritten code reports to. */
export const RECORDER = '__wd';
/** Rewritten code assigns an operand to `__wd$["cart.items"]`, because V8 words its TypeErrors after the target. */
export const OPERAND_NAMES = '__wd$';
/** Each traced function has one variable with this prefix, which holds its call. */
export const FRAME_PREFIX = '__wdf';
/** Where there is no recorder, as in a worker, each call hands its value back. */
export const PASS_THROUGH = `globalThis.${RECORDER}??=new Proxy({},{get:()=>(s,v)=>v});globalThis.${OPERAND_NAMES}??=Object.create(null);`;

export const SITE_KINDS = [
  /** `name` is its JSON, or `undefined`. */
  'literal',
  /** `detail` lists its parameters. */
  'function',
  /** `detail` is the index of its binding, unless it is a global or an import. */
  'variable',
  /** Children: the object, and the key if it is computed. */
  'member',
  /** Children: the callee, then the arguments. */
  'call',
  /** Children: the receiver, then the arguments. */
  'method',
  'new',
  /** An operator or a template literal. */
  'operation',
  /** Children: the test and the two branches. */
  'conditional',
  'logical',
  /** `detail` has the key of each child, and null for a spread or a computed key. */
  'object',
  'array',
  'spread',
  /** Children: the target, then the value unless the operator is `++` or `--`. */
  'assign',
  /** Also `yield`, and anything else that stands for its one child. */
  'await',
  'return',
  'throw',
  /** The end of a function's body. */
  'end',
  'other',
] as const;
export type SiteKind = (typeof SITE_KINDS)[number];

export const SITE_FLAGS = {
  /** Its values are recorded. The others are known only by their children. */
  recorded: 1,
  /** The test of an `if`, a loop, a `switch` or a conditional expression. */
  test: 2,
  /** The test of a loop. */
  loop: 4,
  /** A whole statement. */
  statement: 8,
  async: 16,
  /** The discriminant of a `switch`. */
  switch: 32,
  /** A `return` or `throw` inside a branch of its guard, and not merely after it. */
  early: 64,
};

/** The way into a destructured value. `*` is any element of it, and null a step that cannot be told. */
export type KeyPath = (string | null)[];

/** A variable that a parameter declares. */
export type Parameter = [name: string, argument: number, path: KeyPath, source: number, line: number, column: number];

/** Sites refer to each other by their index in the script, and -1 is none. A position counts from 1 in a source file. */
export type SiteRow = [
  kind: number,
  flags: number,
  /** The function that it is in. */
  owner: number,
  /** The nearest test that decides whether it runs. */
  guard: number,
  source: number,
  line: number,
  column: number,
  name: string,
  children: number[],
  detail?: number | Parameter[] | (string | null)[],
];

/** A variable, the function that declares it, its place among that function's parameters, and what assigns to it. */
export type BindingRow = [name: string, owner: number, parameter: number, writes: [site: number, path: KeyPath][]];

export interface SiteTable {
  sites: SiteRow[];
  bindings: BindingRow[];
}
