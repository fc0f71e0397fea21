import { SerialQueue } from '../base/async';
import { inWorker } from '../base/in-worker';
import { decodeMap, type MapData } from './map-data';
import { segmentAt, segmentsFrom, type Move, type Segment } from './mappings';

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
/** A larger map is decoded in a worker. */
const LARGE_MAP_SIZE = 512 * 1024;
const WORKER_TIMEOUT_MS = 60_000;
const WORKER_HEAP_MB = 1024;
const workers = new SerialQueue();

function decodeInWorker(content: string | Buffer, mapUrl: string): Promise<MapData> {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const signal = AbortSignal.timeout(WORKER_TIMEOUT_MS);
  return inWorker('source-map', { bytes, mapUrl }, signal, WORKER_HEAP_MB, [bytes.buffer as ArrayBuffer]);
}

export class SourceMap {
  readonly sources: readonly string[];
  /** Roughly what it takes in memory. */
  readonly bytes: number;

  /** It rejects a map that is broken or too large. A large buffer is moved to a worker, and is empty afterwards. */
  static async parse(content: string | Buffer, mapUrl: string): Promise<SourceMap> {
    if (content.length > MAX_MAP_SIZE) throw new Error('it is too large');
    if (content.length <= LARGE_MAP_SIZE) return new SourceMap(decodeMap(content.toString(), mapUrl));
    return new SourceMap(await workers.run(() => decodeInWorker(content, mapUrl)));
  }

  private constructor(
    readonly data: MapData,
    private readonly move: Move = (_line, column) => column,
  ) {
    const { contents, mappings, names, sources } = data;
    this.sources = sources;
    this.bytes =
      contents.byteLength + mappings.encoded.byteLength + mappings.checkpoints.byteLength + 32 * names.length;
  }

  /** The same map, for code whose columns have moved. `move` counts from 0. */
  withColumns(move: Move): SourceMap {
    return new SourceMap(this.data, move);
  }

  content(source: number): string | undefined {
    const { contents, contentRanges } = this.data;
    return contentRanges[source] && Buffer.from(contents.buffer).toString('utf8', ...contentRanges[source]);
  }

  isIgnored(source: number): boolean {
    return this.data.ignored.includes(source);
  }

  /** The original position of a generated one. */
  original({ line, column }: Position): OriginalPosition | undefined {
    const segment = segmentAt(this.data.mappings, line - 1, column - 1, this.move);
    return segment && this.originalOf(segment);
  }

  /** Every mapping of a source, or of one of its lines, in generated order. */
  *mappings(source: number, line?: number): Generator<{ generated: Position; original: OriginalPosition }> {
    for (const segment of segmentsFrom(this.data.mappings, source)) {
      const original = (line === undefined || segment.originalLine === line - 1) && this.originalOf(segment);
      if (original)
        yield { generated: { line: segment.line + 1, column: this.move(segment.line, segment.column) + 1 }, original };
    }
  }

  private originalOf({ fields, source, originalLine, originalColumn, name }: Segment): OriginalPosition | undefined {
    if (fields < 4 || this.sources[source] === undefined || originalLine < 0 || originalColumn < 0) return undefined;
    const identifier = fields > 4 ? this.data.names[name] : undefined;
    return { source, line: originalLine + 1, column: originalColumn + 1, name: identifier };
  }
}
