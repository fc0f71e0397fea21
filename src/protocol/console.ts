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
