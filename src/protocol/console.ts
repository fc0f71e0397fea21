// What the Console shows beyond a message's text, and the page's values that it opens.

export type ValueType =
  | 'string'
  | 'number'
  | 'bigint'
  | 'boolean'
  | 'symbol'
  | 'undefined'
  | 'null'
  | 'function'
  | 'object'
  | 'node'
  | 'error';

/** A part of a message's text that is a value, or has a style. */
export interface Span {
  start: number;
  end: number;
  /** As the page wrote it. The panel decides which of it is safe. */
  css?: string;
  type?: ValueType;
  /** For an object: its place among the call's arguments. */
  arg?: number;
}

export interface Table {
  /** `null` heads the values that are no objects. */
  columns: (string | null)[];
  rows: { name: string; cells: (string | null | undefined)[] }[];
  /** Rows or columns are left out. */
  cut: boolean;
}

export interface MessageDisplay {
  spans?: Span[];
  /** The id of the message that heads its group. */
  parent?: number;
  /** `group`, `collapsed` (a group too), `trace`, and `dir`, which shows an element as an object. */
  call?: 'group' | 'collapsed' | 'trace' | 'dir';
  table?: Table;
  /** Equal text does not show that its values are equal. */
  unique?: boolean;
}

/** The members in a preview. `length` is given for a list, whose holes then read `empty`, as in DevTools. */
export function memberTexts(
  { parts, more }: { parts: [name: string | null, text: string][]; more: boolean },
  length: number | undefined,
  keyText: (name: string) => string,
): string[] {
  const [items, named]: [string[], string[]] = [[], []];
  let next = 0;
  const skipTo = (index: number) => index > next && items.push(index - next > 1 ? `empty × ${index - next}` : 'empty');
  for (const [name, text] of parts) {
    if (name === null) items.push(text);
    else if (length === undefined || !/^\d+$/.test(name)) named.push(`${keyText(name)}: ${text}`);
    else {
      skipTo(Number(name));
      items.push(text);
      next = Number(name) + 1;
    }
  }
  if (!more) skipTo(length ?? 0);
  return [...items, ...named];
}

export interface RichText {
  text: string;
  spans?: Span[];
  /** How many characters follow. */
  remaining?: number;
}

export interface MessageContent extends RichText {
  /** The errors inside it, which `text` then leaves out. */
  causes?: { label: string; depth: number; text: string }[];
  table?: Table;
}

/** A value in the page. */
export interface ValueNode {
  name?: string;
  text: string;
  /** An `accessor` has a getter that has not run. A `range` stands for some of a long list's members. */
  type: ValueType | 'accessor' | 'range';
  /** Names it in requests. */
  handle?: number;
  /** It has members to ask for. */
  opens?: boolean;
  /** For a string: how many characters follow. */
  remaining?: number;
  /** `entry` is a key of a Map or the like. `hidden` is not enumerable, or is internal. */
  role?: 'entry' | 'hidden';
  /** It was thrown. */
  threw?: boolean;
  /** For a logged object: its place among the call's arguments. */
  arg?: number;
}

export interface Evaluation {
  value: ValueNode;
  /** The id of the newest record once the code had run. */
  after: number;
  /** The code called `clear()`. */
  cleared: boolean;
}

/** A frame or a worker, in which the prompt can run code. */
export interface PromptTarget {
  id: string;
  label: string;
  /** How many frames it is inside. */
  depth: number;
}

/** What an object has many of, which the Console lists in ranges. */
export interface Members {
  kind: 'indexes' | 'entries' | 'items' | 'children' | 'keys';
  count: number;
}

/** The longest text that the Console shows. Copy gives the rest. */
export const MAX_SHOWN_LENGTH = 1_000_000;
