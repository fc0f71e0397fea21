import type { Protocol } from 'devtools-protocol';
import { copyOf, head } from '../base/text';
import type { Span, Table, ValueType } from '../protocol/console';
import { AnsiReader } from './ansi';
import { MAX_MESSAGE_LENGTH, propertyText } from './console-text';

type Value = Protocol.Runtime.RemoteObject;

const MAX_SPANS = 500;
const MAX_CSS_LENGTH = 1000;
const MAX_TABLE_COLUMNS = 20;
const LITERAL = /^(?:-?\d+(?:\.\d+)?|true|false|null|undefined|NaN)$/;

/** Whether a string reads like a value of another type. */
const isLikeLiteral = (text: string) => text.length < 25 && LITERAL.test(text);

export interface Formatted {
  text: string;
  spans?: Span[];
}

export function typeOf({ type, subtype }: Pick<Value, 'type' | 'subtype'>): ValueType {
  return subtype === 'null' || subtype === 'node' || subtype === 'error' ? subtype : type;
}

/**
 * The line that a console shows for a call, given the text of each argument, and where its values and styles are.
 * The browser has already converted the arguments of `%s`, `%d` and `%f`.
 */
export function formatCall(values: Value[], texts: string[], lead = ''): Formatted {
  const [format = ''] = texts;
  const startsWithString = values[0]?.type === 'string';
  const hasFormat = startsWithString && !isLikeLiteral(format);
  if (hasFormat && texts.length === 1 && !format.includes('\x1b')) return { text: lead + format };
  const spans: Span[] = [];
  let [text, css, next] = [lead, '', hasFormat ? 1 : 0];
  let ansi: AnsiReader | undefined;

  function add(piece: string, style: string, type?: ValueType, arg?: number): void {
    if (piece && (style || type) && spans.length < MAX_SPANS)
      spans.push({ start: text.length, end: text.length + piece.length, css: style || undefined, type, arg });
    text += piece;
  }
  function addText(piece: string): void {
    if (!ansi && !piece.includes('\x1b')) return add(piece, css);
    // What lies beyond is cut from the record anyway.
    const start = head(piece, 10 * MAX_MESSAGE_LENGTH);
    for (const part of (ansi ??= new AnsiReader()).read(start))
      add(part.text, [css, part.css].filter(Boolean).join(';'));
    text += piece.slice(start.length);
  }
  function addValue(quoted: boolean): void {
    const arg = next++;
    const [value, shown = ''] = [values[arg], texts[arg]];
    if (!value || (value.type === 'string' && !quoted))
      return isLikeLiteral(shown) ? add(shown, '', 'string') : addText(shown);
    const type = typeOf(value);
    const opens = value.objectId && type !== 'symbol';
    add(type === 'string' ? JSON.stringify(shown) : shown, '', type, opens ? arg : undefined);
  }

  const pieces = !hasFormat ? [] : texts.length > 1 && format.includes('%') ? format.split(/(%[sdifoOc%])/) : [format];
  pieces.forEach((piece, index) => {
    if (index % 2 === 0) addText(piece);
    else if (piece === '%%') addText('%');
    else if (next >= texts.length) addText(piece);
    else if (piece === '%c') css = copyOf(head(texts[next++] ?? '', MAX_CSS_LENGTH));
    else if (piece === '%o' || piece === '%O') addValue(true);
    else addText(texts[next++] ?? '');
  });
  css = '';
  // As in DevTools, strings are quoted unless the call starts with one.
  while (next < texts.length) {
    if (next) text += ' ';
    addValue(!startsWithString);
  }
  return { text, spans: spans.length ? spans : undefined };
}

/** The spans that still hold once the text has been shortened or reworded. */
export function spansWithin({ text, spans }: Formatted, changed: string): Span[] | undefined {
  if (!spans || changed === text) return spans;
  let same = 0;
  while (same < changed.length && changed[same] === text[same]) same++;
  return spans.filter(({ start }) => start < same).map((span) => ({ ...span, end: Math.min(span.end, same) }));
}

/** What `console.table` was given, as it was at the call. The browser sends up to 1,000 rows, with the chosen columns. */
export function tableOf(preview: Protocol.Runtime.ObjectPreview | undefined): Table | undefined {
  const columns: (string | null)[] = [];
  let cut = preview?.overflow ?? false;
  const rows = preview?.properties.map((row) => {
    const cells: (string | null)[] = [];
    const members = row.valuePreview?.properties;
    for (const item of members?.length ? members : row.valuePreview && row.type === 'object' ? [] : [row]) {
      const name = item === row ? null : item.name;
      if (!columns.includes(name) && columns.length < MAX_TABLE_COLUMNS) columns.push(name);
      if (columns.includes(name)) cells[columns.indexOf(name)] = propertyText(item);
      else cut = true;
    }
    return { name: row.name, cells };
  });
  return rows?.length && !preview?.entries ? { columns, rows, cut } : undefined;
}
