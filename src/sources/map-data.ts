import { TraceMap } from '@jridgewell/trace-mapping';
import { indexMappings, type Mappings, type Section } from './mappings';

/** A source map. What is large is in typed arrays, which are compact and move between threads without a copy. */
export interface MapData {
  /** Resolved against the map's address. Empty where the map names none. */
  sources: string[];
  /** The sources' texts in UTF-8, one after another, and where each is. */
  contents: Uint8Array<ArrayBuffer>;
  contentRanges: ([start: number, end: number] | undefined)[];
  names: string[];
  ignored: number[];
  mappings: Mappings;
}

const MAX_LINES = 5_000_000;

interface RawMap {
  version?: unknown;
  mappings?: unknown;
  sections?: { offset: { line: number; column: number }; map: RawMap }[];
}

/** The plain maps in a map, each with the generated position that it starts at. */
function* partsOf(map: RawMap, line = 0, column = 0): Generator<{ map: RawMap; line: number; column: number }> {
  if (map.version !== 3) throw new Error('its version is not 3');
  if (!(line >= 0 && line < MAX_LINES && column >= 0)) throw new Error('a section has a bad offset');
  if (map.sections) {
    for (const { map: part, offset } of map.sections)
      yield* partsOf(part, line + offset.line, (offset.line ? 0 : column) + offset.column);
  } else if (typeof map.mappings !== 'string' || /[^A-Za-z\d+/,;]/.test(map.mappings)) throw new Error('bad mappings');
  else yield { map, line, column };
}

function pack(texts: unknown[]): Pick<MapData, 'contents' | 'contentRanges'> {
  const size = texts.reduce<number>((sum, text) => sum + (typeof text === 'string' ? Buffer.byteLength(text) : 0), 0);
  const contents = Buffer.allocUnsafeSlow(size);
  let end = 0;
  const contentRanges = texts.map((text): [number, number] | undefined =>
    typeof text === 'string' ? [end, (end += contents.write(text, end))] : undefined,
  );
  return { contents, contentRanges };
}

/** Reads a plain or an index map. It throws if the text is neither. */
export function decodeMap(text: string, mapUrl: string): MapData {
  const raw = JSON.parse(text.replace(/^\uFEFF?(\)\]\}'.*)?/, '')) as RawMap;
  const data = { sources: [] as string[], names: [] as string[], ignored: [] as number[] };
  const texts: unknown[] = [];
  const sections: Section[] = [];
  for (const { map, line, column } of partsOf(raw)) {
    const part = new TraceMap({ ...map, mappings: '' } as ConstructorParameters<typeof TraceMap>[0], mapUrl);
    const source = data.sources.length;
    sections.push({ mappings: map.mappings as string, line, column, source, name: data.names.length });
    part.resolvedSources.forEach((resolved, index) => {
      data.sources.push(part.sources[index] ? resolved : '');
      texts.push(part.sourcesContent?.[index]);
    });
    for (const name of part.names) data.names.push(String(name));
    for (const index of Array.isArray(part.ignoreList) ? part.ignoreList : []) data.ignored.push(source + index);
  }
  return { ...data, ...pack(texts), mappings: indexMappings(sections) };
}
