import type { Position } from './source-map';

/** Converts between offsets in a text and positions. */
export class LineIndex {
  private readonly starts = [0];

  constructor(text: string) {
    for (const { index, 0: end } of text.matchAll(/\r\n|[\n\r\u2028\u2029]/g)) this.starts.push(index + end.length);
  }

  offset({ line, column }: Position): number {
    return (this.starts[line - 1] ?? Infinity) + column - 1;
  }

  position(offset: number): Position {
    let [low, high] = [0, this.starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (this.starts[low] ?? 0) + 1 };
  }
}
