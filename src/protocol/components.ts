import type { SourceFrame } from './monitor';

export type Framework = 'React' | 'Vue' | 'Svelte' | 'Angular';

/** As the debugger counts: from 0. */
export interface ScriptLocation {
  scriptId: string;
  lineNumber: number;
  columnNumber: number;
}

/** Where a function was written. */
export interface Origin {
  library: boolean;
  at?: ScriptLocation;
  source?: SourceFrame;
}

/** What only the debugger can see of an object. The numbers are positions among the objects sent with it. */
export interface InternalsAnswer {
  scopes?: number;
  target?: number;
  handler?: number;
  privates?: [name: string, at: number][];
}

/**
 * A read's result. The page cannot see closures, proxy targets or function locations, so it counts what it missed. The
 * host supplies that and repeats the read.
 */
export interface Reading<T> {
  value: T;
  missing: { origins: number; internals: number };
}

/** A rendered element or component, described so that its tag can be found in source text. */
export interface Sketch {
  tag: string;
  isComponent?: boolean;
  /** Null for a value that is not a string. */
  attributes: Record<string, string | null>;
  text?: string;
  /** Its position among the siblings with its tag, and how many they are. */
  sibling?: [index: number, count: number];
  /** The same among everything that its template rendered. */
  overall?: [index: number, count: number];
  /** What surrounds it in the same template, innermost first. */
  parents?: Sketch[];
}

/** What a framework tells of where a tag is written. */
export type Clue =
  | { kind: 'position'; file: string; line: number; column: number }
  | { kind: 'stack'; stack: string }
  | { kind: 'template'; sketch: Sketch; file?: string; near?: ScriptLocation }
  | { kind: 'call'; sketch: Sketch; within: ScriptLocation; length: number };

/** One of the user's components. `id` holds until the read is released. */
export interface Owner {
  id: number;
  name: string;
  /** Its definition. */
  source?: SourceFrame;
  /** Only the definition's file is known. */
  fileOnly?: boolean;
}

/** A place where an element, or a component around it, is written. */
export interface Site {
  tag: string;
  /** Absent when a library or top-level code wrote it. */
  owner?: Owner;
  clue?: Clue;
  /** It counts only if its clue leads to a line. */
  optional?: boolean;
}

export interface Handler {
  type: string;
  /** The ancestor or component that has it, when the element itself does not. */
  on?: string;
  /** For a component's prop: the position of that component among the sites. */
  site?: number;
  source: SourceFrame;
}

export interface ElementFacts {
  framework?: Framework;
  /** The label of the ancestor that the sites start from, when no framework rendered the element itself. */
  inside?: string;
  /** Innermost first. */
  sites: Site[];
  handlers: Handler[];
  /** For a search of the markup, when there is no framework. */
  sketch?: Sketch;
}

/** Values are keyed by their names, so that masking sees those. */
export interface ComponentState {
  props?: string;
  state?: Record<string, string>;
  context?: Record<string, string>;
  stores?: Record<string, string>;
}

export interface TreeNode extends Omit<Owner, 'id'> {
  framework: Framework;
  /** For a server component: a stack that starts inside it. */
  stack?: string;
  /** Siblings of one type are merged. */
  count: number;
  children: TreeNode[];
}

export interface StateChange {
  /** A component or a store. */
  owner: Omit<Owner, 'id'>;
  /** `1 → 2`, by the path of what changed. */
  values: Record<string, string>;
}

export interface RenderCount {
  framework: Framework;
  owner: Owner;
  count: number;
  /** With what it rendered inside. Absent if the build does not time renders. */
  ms?: number;
  /** Most frequent first. A reason that lies with the parent has the place where the component is written. */
  reasons: { text: string; count: number; site?: Site }[];
}
