import { BoundedBuffer } from '../base/bounded-buffer';
import { OPERAND_NAMES } from '../protocol/trace-sites';
import type { Code } from './code';
import type { Position } from './source-map';

const LIMITS = { count: 10_000, bytes: 128 * 1024 * 1024 };
// The quotes are escaped in a bundle of evaluated modules, so there the marker counts only for the module.
const MARKER = /\/\*web-debug "trace" (\d+)\*\//;

/** The comment by which a rewritten script is known again, whether its text comes from the network or the debugger. */
export const rewriteMarker = (id: number) => `/*web-debug "trace" ${id}*/`;

/** A message as V8 would have worded it for the code as it was served. */
export const withoutTracerNames = (message: string) => message.replaceAll(`${OPERAND_NAMES}.`, '');

/** Where text was inserted into a script. Lines never move. */
export class ColumnShifts {
  /** For each line, from 0, the column and length of each insertion and the total length before it. */
  private readonly lines = new Map<number, { column: number; length: number; earlier: number }[]>();

  /** `insertions` holds a line, a column and a length for each, in order. */
  constructor(insertions: Int32Array) {
    for (let at = 0; at < insertions.length; at += 3) {
      const [line = 0, column = 0, length = 0] = insertions.subarray(at, at + 3);
      const own = this.lines.get(line) ?? [];
      const last = own.at(-1);
      own.push({ column, length, earlier: last ? last.earlier + last.length : 0 });
      this.lines.set(line, own);
    }
  }

  /** Where a column has gone, counting from 0. What was inserted exactly there counts as part of it. */
  after(line: number, column: number): number {
    const last = this.lastWhere(line, (insertion) => insertion.column < column);
    return column + (last ? last.earlier + last.length : 0);
  }

  /** Where a position was. One inside an insertion goes to the place of that insertion. */
  before({ line, column }: Position): Position {
    const last = this.lastWhere(line - 1, (insertion) => insertion.column + insertion.earlier < column);
    return { line, column: last ? Math.max(last.column + 1, column - last.earlier - last.length) : column };
  }

  private lastWhere(line: number, test: (insertion: { column: number; earlier: number }) => boolean) {
    const own = this.lines.get(line) ?? [];
    let [low, high] = [0, own.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const insertion = own[middle];
      if (insertion && test(insertion)) low = middle + 1;
      else high = middle;
    }
    return own[low - 1];
  }
}

/** The scripts that the tracer has rewritten, so that positions in them still lead to the user's files. */
export class Rewrites {
  private readonly known = new BoundedBuffer<{ id: number; served: Code; insertions: Int32Array }>(LIMITS);

  add(id: number, served: Code, insertions: Int32Array): void {
    this.known.put({ id, served, insertions }, served.bytes + insertions.byteLength);
  }

  /** A rewritten script as its server sent it. */
  served(id: number): Code | undefined {
    return this.known.get(id)?.served;
  }

  /** Undefined unless the text is that of a rewritten script. */
  codeOf(text: string): Code | undefined {
    const entry = this.known.get(Number(MARKER.exec(text)?.[1]));
    return entry?.served.rewritten(new ColumnShifts(entry.insertions));
  }
}
