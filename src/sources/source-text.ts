import { head, withoutBom } from '../base/text';

const MAX_CODE_LENGTH = 160;
const EXCERPT = { before: 30, length: 100 };
const MIN_DISTINCTIVE_LINE_LENGTH = 4;

/** A file's text, by line. Files that differ only in line endings or a byte-order mark are equal. */
export class SourceText {
  readonly lines: readonly string[];

  constructor(text: string) {
    this.lines = withoutBom(text).split(/\r\n?|\n/);
  }

  /** The line to show for a position. Of a long one, the part around the column. */
  code(line: number, column: number): string | undefined {
    const text = this.lines[line - 1] ?? '';
    const trimmed = text.trim();
    if (trimmed.length <= MAX_CODE_LENGTH) return structuredClone(trimmed) || undefined;
    const start = Math.max(0, Math.min(column - 1 - EXCERPT.before, text.length - EXCERPT.length));
    const part = head(text.slice(start), EXCERPT.length);
    const marked = `${text.slice(0, start).trim() ? '…' : ''}${part.trim()}${start + EXCERPT.length < text.length ? '…' : ''}`;
    return structuredClone(marked.toWellFormed());
  }

  /** From 0 to 1: how many lines the two share, out of the shorter one's. Only equal texts reach 1. */
  similarity(other: SourceText): number {
    const telling = ({ lines }: SourceText) =>
      new Set(lines.map((line) => line.trim()).filter((line) => line.length >= MIN_DISTINCTIVE_LINE_LENGTH));
    const [mine, theirs] = [telling(this), telling(other)];
    const length = Math.max(this.lines.length, other.lines.length);
    let index = 0;
    while (index < length && (this.lines[index] ?? '') === (other.lines[index] ?? '')) index++;
    if (index === length) return 1;
    const shared = [...mine].filter((line) => theirs.has(line)).length;
    const [fewer, more] = [Math.min(mine.size, theirs.size), Math.max(mine.size, theirs.size)];
    return shared && (0.9 * shared) / fewer + (0.09 * shared) / more;
  }

  /** Where a line of another version of the file is in this one: the equal line whose neighbours agree best. */
  find(other: SourceText, line: number): number | undefined {
    const agrees = (mine: number, step: number) =>
      this.lines[mine + step]?.trim() === other.lines[line - 1 + step]?.trim();
    if (!other.lines[line - 1]?.trim()) return undefined;
    let best: { line: number; score: number } | undefined;
    for (let index = 0; index < this.lines.length; index++) {
      if (!agrees(index, 0)) continue;
      const distance = Math.abs(index + 1 - line) / (this.lines.length + line);
      const score = [-3, -2, -1, 1, 2, 3].filter((step) => agrees(index, step)).length - distance;
      if (!best || score > best.score) best = { line: index + 1, score };
    }
    return best?.line;
  }

  /** The position of a line that was seen at `near` in a reformatted copy. Line 0 if this text has no such line. */
  locate(code: string, near: { line: number; column: number }): { line: number; column: number } {
    const bare = (text: string) => text.replace(/[\s;]/g, '');
    const matches = this.lines.flatMap((text, index) => (bare(text) === bare(code) ? index + 1 : []));
    const [line = 0] = matches.sort((a, b) => Math.abs(a - near.line) - Math.abs(b - near.line));
    return { line, column: line ? Math.max(1, near.column + this.indent(line) - code.search(/\S/)) : 0 };
  }

  indent(line: number): number {
    return Math.max(0, this.lines[line - 1]?.search(/\S/) ?? 0);
  }
}
