import type { SourceText } from './source-text';

/** A string, number, boolean or null in a JSON or YAML file. */
export interface DataEntry {
  /** Its keys and indexes, joined by dots. */
  key: string;
  value: unknown;
  line: number;
  column: number;
}

async function jsonEntries(text: string): Promise<DataEntry[]> {
  const { visit } = await import('jsonc-parser');
  const entries: DataEntry[] = [];
  visit(text, {
    onLiteralValue: (value: unknown, _offset, _length, line, column, path) =>
      void entries.push({ key: path().join('.'), value, line: line + 1, column: column + 1 }),
  });
  return entries;
}

async function yamlEntries(text: string): Promise<DataEntry[]> {
  const { LineCounter, isMap, isScalar, isSeq, parseDocument } = await import('yaml');
  const lineCounter = new LineCounter();
  const walk = (node: unknown, keys: string[]): DataEntry[] => {
    if (isMap(node)) return node.items.flatMap(({ key, value }) => walk(value, [...keys, String(key)]));
    if (isSeq(node)) return node.items.flatMap((item, index) => walk(item, [...keys, String(index)]));
    if (!isScalar(node) || !node.range) return [];
    const { line, col } = lineCounter.linePos(node.range[0]);
    return [{ key: keys.join('.'), value: node.value, line, column: col }];
  };
  return walk(parseDocument(text, { lineCounter, uniqueKeys: false }).contents, []);
}

/** The entries of a file, in order. Of a malformed one, those that can be read. */
export function dataEntries(name: string, { lines }: SourceText): Promise<DataEntry[]> {
  return (/\.json$/i.test(name) ? jsonEntries : yamlEntries)(lines.join('\n'));
}
