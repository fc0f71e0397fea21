import { LineIndex } from '../../sources/line-index';
import { allSegments, type Mappings, type Segment } from '../../sources/mappings';

/** A script's mappings, and which of its sources are the user's. */
export interface OwnSources {
  mappings: Mappings;
  own: boolean[];
}

export type Origin = [source: number, line: number, column: number];
export const NO_ORIGIN: Origin = [-1, 0, 0];

/** Where each part of a script was written. Without a map, all of it is the user's, as source -1. */
export class Origins {
  private readonly lines: LineIndex;
  private readonly segments: Segment[];
  private readonly offsets: number[] = [];
  /** How many of the segments before each are the user's, and how many are a library's. */
  private readonly ownBefore = [0];
  private readonly libraryBefore = [0];

  constructor(
    text: string,
    private readonly map: OwnSources | undefined,
  ) {
    this.lines = new LineIndex(text);
    this.segments = map ? allSegments(map.mappings) : [];
    this.segments.forEach(({ line, column }, index) => {
      const isOwn = map?.own[this.sourceOf(index)];
      this.offsets.push(this.lines.offset({ line: line + 1, column: column + 1 }));
      this.ownBefore.push((this.ownBefore[index] ?? 0) + Number(isOwn === true));
      this.libraryBefore.push((this.libraryBefore[index] ?? 0) + Number(isOwn === false));
    });
  }

  hasOwn(start: number, end: number): boolean {
    return !this.map || this.count(this.ownBefore, start, end) > 0;
  }

  isLibrary(start: number, end: number): boolean {
    return !this.hasOwn(start, end) && this.count(this.libraryBefore, start, end) > 0;
  }

  /** The origin of the code at `start`. Compiled templates map only parts of an expression, so one up to `end` will do. */
  of(start: number, end: number): Origin {
    if (!this.map) {
      const { line, column } = this.lines.position(start);
      return [-1, line, column];
    }
    const next = this.firstFrom(start);
    let index = next;
    while ((this.offsets[index] ?? end) < end && !this.map.own[this.sourceOf(index)]) index++;
    if ((this.offsets[index] ?? end) >= end) index = this.covering(start, next);
    const [source, segment] = [this.sourceOf(index), this.segments[index]];
    return segment && this.map.own[source] ? [source, segment.originalLine + 1, segment.originalColumn + 1] : NO_ORIGIN;
  }

  private count(before: number[], start: number, end: number): number {
    const next = this.firstFrom(start);
    const covering = this.offsets[next] === start ? -1 : this.covering(start, next);
    return (before[this.firstFrom(end)] ?? 0) - (before[covering < 0 ? next : covering] ?? 0);
  }

  /** A segment reaches to the next one, or to the end of its line. */
  private covering(offset: number, next: number): number {
    const lineStart = offset - this.lines.position(offset).column + 1;
    return (this.offsets[next - 1] ?? -1) >= lineStart ? next - 1 : -1;
  }

  private firstFrom(offset: number): number {
    let [low, high] = [0, this.offsets.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.offsets[middle] ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private sourceOf(index: number): number {
    const segment = this.segments[index];
    return segment && segment.fields >= 4 ? segment.source : -1;
  }
}
