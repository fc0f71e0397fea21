import { MASK_MARGIN, type Masker } from '../base/secrets';
import { head } from '../base/text';
import type { RichText, Span, Table } from '../protocol/console';

/** Where the spans are in the masked text. Nothing if a secret is known only from the text around a span. */
function maskedSpans(text: string, spans: Span[], masked: string, masker: Masker): Span[] | undefined {
  let [joined, from] = ['', 0];
  const moved = spans.map((span) => {
    const start = (joined += masker.maskText(text.slice(from, span.start))).length;
    joined += masker.maskText(text.slice(span.start, (from = span.end)));
    return { ...span, start, end: joined.length };
  });
  return joined + masker.maskText(text.slice(from)) === masked ? moved : undefined;
}

/** The start of a message, masked. */
export function shownText({ text: whole, spans: all }: RichText, masker: Masker, length: number): RichText {
  const start = head(whole, length + MASK_MARGIN);
  const masked = masker.maskText(start);
  const spans = masked === start || !all ? all : maskedSpans(start, all, masked, masker);
  const text = head(masked, length);
  const remaining = masked.length - text.length + whole.length - start.length;
  if (!remaining) return { text, spans };
  const kept = spans?.filter((span) => span.start < text.length);
  return { text, spans: kept?.map((span) => ({ ...span, end: Math.min(span.end, text.length) })), remaining };
}

/** A cell is masked by the name of its column, or of its row when it is in no column. */
export function maskedTable({ columns, rows, cut }: Table, masker: Masker): Table {
  const mask = (name: string, cell: string) => {
    const text = cell.startsWith('"') ? (JSON.parse(cell) as string) : cell;
    const masked = masker.mask({ [name]: text })[name];
    return masked === text ? cell : JSON.stringify(masked);
  };
  return {
    cut,
    columns: columns.map((name) => name && masker.maskText(name)),
    rows: rows.map(({ name, cells }) => ({
      name: masker.maskText(name),
      cells: Array.from(cells, (cell, at) => cell && mask(columns[at] ?? name, cell)),
    })),
  };
}
