import { AnyMap, decodedMappings } from '@jridgewell/trace-mapping';

/** Numbers in a segment: generated column, source, original line, original column, name. All from 0; -1 is none. */
export const SEGMENT = 5;

/** A decoded source map. Flat arrays take a tenth of the memory of nested ones, and move between threads freely. */
export interface MapData {
  /** Resolved against the map's address. Empty where the map names none. */
  sources: string[];
  contents: (string | undefined)[];
  names: string[];
  ignored: number[];
  /** Where each generated line's segments start, and where the last one's end. */
  lineStarts: Uint32Array<ArrayBuffer>;
  segments: Int32Array<ArrayBuffer>;
}

// An index map's offsets would otherwise make a few bytes ask for gigabytes of empty lines.
const MAX_LINES = 5_000_000;

interface RawMap {
  version?: unknown;
  mappings?: unknown;
  sections?: { offset: { line: number }; map: RawMap }[];
}

function check(map: RawMap, firstLine = 0): void {
  if (map.version !== 3) throw new Error('its version is not 3');
  if (!(firstLine >= 0 && firstLine < MAX_LINES)) throw new Error('a section has a bad offset');
  if (map.sections) for (const section of map.sections) check(section.map, firstLine + section.offset.line);
  else if (typeof map.mappings !== 'string' || /[^A-Za-z\d+/,;]/.test(map.mappings)) throw new Error('bad mappings');
}

/** Reads a plain or an index map. It throws if the text is neither. */
export function decodeMap(text: string, mapUrl: string): MapData {
  const raw = JSON.parse(text.replace(/^\uFEFF?(\)\]\}'.*)?/, '')) as RawMap;
  check(raw);
  const map = new AnyMap(raw as ConstructorParameters<typeof AnyMap>[0], mapUrl);
  const lines = decodedMappings(map);
  const lineStarts = new Uint32Array(lines.length + 1);
  const segments = new Int32Array(SEGMENT * lines.reduce((sum, line) => sum + line.length, 0)).fill(-1);
  let count = 0;
  lines.forEach((line, index) => {
    for (const segment of line) segments.set(segment, SEGMENT * count++);
    lineStarts[index + 1] = count;
  });
  return {
    sources: map.resolvedSources.map((source, index) => (map.sources[index] ? source : '')),
    contents: Array.from(map.sourcesContent ?? [], (content) => (typeof content === 'string' ? content : undefined)),
    names: Array.from(map.names, String),
    ignored: Array.isArray(map.ignoreList) ? map.ignoreList : [],
    lineStarts,
    segments,
  };
}
