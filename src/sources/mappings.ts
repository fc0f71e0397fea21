// A source map's `mappings`, left encoded. Decoded, those of a large bundle take four to twenty times their size.

/** The numbers that the segments add to, and where the next one starts. All count from 0. */
const STATE = ['offset', 'line', 'column', 'source', 'originalLine', 'originalColumn', 'name'] as const;
/** A checkpoint is a state, then the least and the greatest source up to the next checkpoint. */
const CHECKPOINT = STATE.length + 2;
const BLOCK_BYTES = 512;
const [COMMA, SEMICOLON] = [44, 59];

const DIGITS = new Uint8Array(128);
[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach(
  (digit, value) => (DIGITS[digit.charCodeAt(0)] = value),
);

export interface Mappings {
  encoded: Uint8Array<ArrayBuffer>;
  /** Decoding can start at each of these. The bytes from one to the next are a block. */
  checkpoints: Int32Array<ArrayBuffer>;
  /** Each line's segments are in the order of their columns, which the format does not require. */
  sorted: boolean;
}

/** A plain map, or one section of an index map, with the numbers that it starts from. */
export interface Section {
  mappings: string;
  line: number;
  column: number;
  source: number;
  name: number;
}

/** Reads segments one by one, in place. */
class Cursor {
  offset = 0;
  line = 0;
  column = 0;
  source = 0;
  originalLine = 0;
  originalColumn = 0;
  name = 0;
  /** How many numbers the segment has: 1 maps to nothing, 4 to a position, 5 to a name too. 0 is a line's end. */
  fields = 0;

  constructor(private readonly encoded: Uint8Array) {}

  next(end: number): boolean {
    if (this.offset >= end) return false;
    this.fields = 0;
    if (this.encoded[this.offset] === SEMICOLON) {
      this.offset++;
      this.line++;
      this.column = 0;
      return true;
    }
    if (this.hasNumber(end)) this.column += this.number(end);
    if (this.hasNumber(end)) this.source += this.number(end);
    if (this.hasNumber(end)) this.originalLine += this.number(end);
    if (this.hasNumber(end)) this.originalColumn += this.number(end);
    if (this.hasNumber(end)) this.name += this.number(end);
    while (this.hasNumber(end)) this.number(end);
    if (this.offset < end && this.encoded[this.offset] === COMMA) this.offset++;
    return true;
  }

  private hasNumber(end: number): boolean {
    const byte = this.encoded[this.offset];
    return this.offset < end && byte !== COMMA && byte !== SEMICOLON;
  }

  /** A Base64 VLQ: five bits a digit, lowest first, and the sign in the lowest bit. */
  private number(end: number): number {
    let value = 0;
    for (let shift = 0, digit = 32; digit & 32 && this.hasNumber(end); shift += 5) {
      digit = DIGITS[this.encoded[this.offset++] ?? 0] ?? 0;
      value |= (digit & 31) << shift;
    }
    this.fields++;
    return value & 1 ? -(value >>> 1) : value >>> 1;
  }
}

export function indexMappings(sections: Section[]): Mappings {
  const bytes = Buffer.allocUnsafeSlow(sections.reduce((sum, { mappings }) => sum + mappings.length, 0));
  const cursor = new Cursor(bytes);
  const checkpoints: number[] = [];
  let sorted = true;
  for (const { mappings, ...start } of sections) {
    let end = cursor.offset + bytes.write(mappings, cursor.offset, 'latin1');
    // Empty lines at its end may reach into the next section.
    while (end > cursor.offset && bytes[end - 1] === SEMICOLON) end--;
    Object.assign(cursor, start, { originalLine: 0, originalColumn: 0 });
    while (cursor.offset < end) {
      for (const field of STATE) checkpoints.push(cursor[field]);
      let [least, greatest] = [2 ** 31 - 1, -1];
      const blockEnd = cursor.offset + BLOCK_BYTES;
      for (let before = cursor.column; cursor.offset < blockEnd && cursor.next(end); before = cursor.column) {
        if (cursor.fields && cursor.column < before) sorted = false;
        least = Math.min(least, cursor.source);
        greatest = Math.max(greatest, cursor.source);
      }
      checkpoints.push(least, greatest);
    }
  }
  const encoded = new Uint8Array(bytes.buffer, 0, cursor.offset);
  return { encoded, checkpoints: Int32Array.from(checkpoints), sorted };
}

/** The segments of a block. It yields one cursor again and again. */
function* segmentsOf({ encoded, checkpoints }: Mappings, block: number): Generator<Cursor> {
  const cursor = new Cursor(encoded);
  STATE.forEach((field, at) => (cursor[field] = checkpoints[block * CHECKPOINT + at] ?? 0));
  const end = checkpoints[(block + 1) * CHECKPOINT] ?? encoded.length;
  while (cursor.next(end)) if (cursor.fields) yield cursor;
}

export type Segment = Omit<Cursor, 'next' | 'offset'>;

function copyOf({ line, column, source, originalLine, originalColumn, name, fields }: Segment): Segment {
  return { line, column, source, originalLine, originalColumn, name, fields };
}

/** Where a generated column has gone, in code that was rewritten after its map was made. It keeps the order. */
export type Move = (line: number, column: number) => number;

/** The last block that starts at or before a generated position. */
function blockAt({ checkpoints }: Mappings, line: number, column: number, move: Move): number {
  let [low, high] = [0, checkpoints.length / CHECKPOINT];
  while (low < high) {
    const middle = (low + high) >> 1;
    const [startLine = 0, startColumn = 0] = checkpoints.subarray(middle * CHECKPOINT + 1);
    if (startLine < line || (startLine === line && move(line, startColumn) <= column)) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The segment that covers a generated position. */
export function segmentAt(mappings: Mappings, line: number, column: number, move: Move): Segment | undefined {
  const last = blockAt(mappings, line, mappings.sorted ? column : Infinity, move);
  const first = mappings.sorted ? last - 1 : blockAt(mappings, line, -Infinity, move);
  let found: Segment | undefined;
  for (let block = Math.max(0, first); block <= last; block++) {
    for (const segment of segmentsOf(mappings, block)) {
      if (segment.line !== line || move(line, segment.column) > column) continue;
      if (segment.column >= (found?.column ?? -Infinity)) found = copyOf(segment);
    }
  }
  return found;
}

/** The segments of one source, in the order of the map. Each is valid until the next is read. */
export function* segmentsFrom(mappings: Mappings, source: number): Generator<Segment> {
  const { checkpoints } = mappings;
  for (let block = 0, end = CHECKPOINT; end <= checkpoints.length; block++, end += CHECKPOINT) {
    if (source < (checkpoints[end - 2] ?? 0) || source > (checkpoints[end - 1] ?? 0)) continue;
    for (const segment of segmentsOf(mappings, block)) if (segment.source === source) yield segment;
  }
}

/** Every segment, in generated order. */
export function allSegments(mappings: Mappings): Segment[] {
  const all: Segment[] = [];
  for (let block = 0; block * CHECKPOINT < mappings.checkpoints.length; block++)
    for (const segment of segmentsOf(mappings, block)) all.push(copyOf(segment));
  return mappings.sorted ? all : all.sort((a, b) => a.line - b.line || a.column - b.column);
}
