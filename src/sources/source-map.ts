import { SerialQueue } from '../base/async';
import { inWorker } from '../base/in-worker';
import { SEGMENT, decodeMap, type MapData } from './map-data';

/** Lines and columns count from 1. The browser's protocol counts from 0. */
export interface Position {
  line: number;
  column: number;
}

export interface OriginalPosition extends Position {
  /** An index into the map's `sources`. */
  source: number;
  /** The identifier there, as it was written. */
  name?: string;
}

export const MAX_MAP_SIZE = 64 * 1024 * 1024;
const MAX_MAIN_THREAD_SIZE = 512 * 1024;
const WORKER_TIMEOUT_MS = 20_000;
const WORKER_HEAP_MB = 1024;
const workers = new SerialQueue();

const decodeInWorker = (text: string, mapUrl: string) =>
  inWorker<MapData>('source-map', { text, mapUrl }, AbortSignal.timeout(WORKER_TIMEOUT_MS), WORKER_HEAP_MB);

export class SourceMap {
  readonly sources: readonly string[];
  /** Roughly what it takes in memory. */
  readonly bytes: number;

  /** It rejects a map that is broken or too large. A large one is decoded in a worker. */
  static async parse(text: string, mapUrl: string): Promise<SourceMap> {
    if (text.length > MAX_MAP_SIZE) throw new Error('it is too large');
    const isSmall = text.length <= MAX_MAIN_THREAD_SIZE;
    return new SourceMap(isSmall ? decodeMap(text, mapUrl) : await workers.run(() => decodeInWorker(text, mapUrl)));
  }

  private constructor(readonly data: MapData) {
    this.sources = data.sources;
    const textBytes = data.contents.reduce((sum, content) => sum + (content?.length ?? 0), 0);
    this.bytes = data.segments.byteLength + data.lineStarts.byteLength + textBytes + 32 * data.names.length;
  }

  /** The same map, for code whose columns have moved. `move` counts from 0. */
  withColumns(move: (line: number, column: number) => number): SourceMap {
    const { lineStarts } = this.data;
    const segments = this.data.segments.slice();
    for (let index = 0, row = 0; index * SEGMENT < segments.length; index++) {
      while ((lineStarts[row + 1] ?? Infinity) <= index) row++;
      segments[index * SEGMENT] = move(row, this.field(index, 0));
    }
    return new SourceMap({ ...this.data, segments });
  }

  content(source: number): string | undefined {
    return this.data.contents[source];
  }

  isIgnored(source: number): boolean {
    return this.data.ignored.includes(source);
  }

  /** The original position of a generated one. */
  original({ line, column }: Position): OriginalPosition | undefined {
    const first = this.data.lineStarts[line - 1] ?? 0;
    let [low, high] = [first, this.data.lineStarts[line] ?? first];
    if (line < 1) return undefined;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.field(middle, 0) < column) low = middle + 1;
      else high = middle;
    }
    return low > first ? this.originalOf(low - 1) : undefined;
  }

  /** Every mapping of a source, or of one of its lines, in generated order. */
  *mappings(source: number, line?: number): Generator<{ generated: Position; original: OriginalPosition }> {
    const { lineStarts, segments } = this.data;
    for (let index = 0, row = 0; index * SEGMENT < segments.length; index++) {
      if (this.field(index, 1) !== source || (line !== undefined && this.field(index, 2) !== line - 1)) continue;
      while ((lineStarts[row + 1] ?? Infinity) <= index) row++;
      const original = this.originalOf(index);
      if (original) yield { generated: { line: row + 1, column: this.field(index, 0) + 1 }, original };
    }
  }

  private field(segment: number, offset: number): number {
    return this.data.segments[segment * SEGMENT + offset] ?? -1;
  }

  private originalOf(segment: number): OriginalPosition | undefined {
    const [source, line, column] = [this.field(segment, 1), this.field(segment, 2), this.field(segment, 3)];
    if (this.sources[source] === undefined || line < 0 || column < 0) return undefined;
    return { source, line: line + 1, column: column + 1, name: this.data.names[this.field(segment, 4)] };
  }
}
