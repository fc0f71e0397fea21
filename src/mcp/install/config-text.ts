// Reads and replaces our entry in the text of a client's configuration, and leaves every other character as it is.
import { isDeepStrictEqual } from 'node:util';
import { parse as parseToml, patch as patchToml } from '@decimalturn/toml-patch';
import { applyEdits, modify, parse as parseJsonc, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { PRODUCT_NAME } from '../../base/product';
import { withoutBom } from '../../base/text';

export type Table = Record<string, unknown>;

interface Format {
  /** The key that holds the servers. */
  servers: string;
  parse(text: string): unknown;
  /** `updated` is the whole configuration with the new `entry`. */
  write(text: string, change: { before: Table | undefined; entry: Table; updated: Table; eol: string }): string;
}

export const isTable = (value: unknown): value is Table =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const json: Format = {
  servers: 'mcpServers',
  parse(text) {
    const errors: ParseError[] = [];
    const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (!first) return value ?? {};
    throw new Error(`${printParseErrorCode(first.error)} on line ${text.slice(0, first.offset).split('\n').length}`);
  },
  write(text, { before, entry, eol }) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const formattingOptions = { eol, insertSpaces: !indent.includes('\t'), tabSize: indent.length };
    // A new member goes first: after the last one, it would come between that and a comment on its line.
    const set = (current: string, keys: string[], value: unknown) =>
      applyEdits(
        current,
        modify(current, [this.servers, PRODUCT_NAME, ...keys], value, {
          formattingOptions,
          getInsertionIndex: () => 0,
        }),
      );
    const hasObject = parseJsonc(text) !== undefined;
    if (!before) return set(hasObject ? text : `${text.trimEnd()}${text.trim() && eol}{}${eol}`, [], entry);
    return Object.keys({ ...before, ...entry })
      .filter((key) => !isDeepStrictEqual(plain(before[key]), plain(entry[key])))
      .reduce((current, key) => set(current, [key], entry[key]), text);
  },
};

/** Our entry as TOML tables. JSON's strings and lists of strings are also valid TOML. */
export function tomlTables({ env, ...fields }: Table): string {
  const table = (name: string, values: object) =>
    `[${name}]\n${Object.entries(values)
      .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
      .join('')}`;
  const name = `${toml.servers}.${PRODUCT_NAME}`;
  return table(name, fields) + (isTable(env) ? `\n${table(`${name}.env`, env)}` : '');
}

const toml: Format = {
  servers: 'mcp_servers',
  parse: (text): unknown => parseToml(text),
  write(text, { before, entry, updated, eol }) {
    // A table cannot extend an inline one.
    if (before || /^\s*["']?mcp_servers["']?\s*=/m.test(text)) return patchToml(text, updated);
    const gap = text ? (text.endsWith('\n') ? eol : eol + eol) : '';
    return text + gap + tomlTables(entry).replaceAll('\n', eol);
  },
};

const formatOf = (file: string) => (file.endsWith('.toml') ? toml : json);

/** Without the parsers' own prototypes, so that values can be compared. */
const plain = (value: unknown): unknown => structuredClone(value);

function read(text: string, format: Format): { all: Table; servers: Table; entry: Table | undefined } {
  const all = format.parse(withoutBom(text));
  if (!isTable(all)) throw new Error('it is not an object');
  const { [format.servers]: servers = {} } = all;
  if (!isTable(servers)) throw new Error(`${format.servers} is not an object`);
  const entry = servers[PRODUCT_NAME];
  return { all, servers, entry: isTable(entry) ? entry : undefined };
}

/** Our entry, if there is one. It throws if the text is not valid. */
export const entryIn = (file: string, text: string) => read(text, formatOf(file)).entry;

export function withEntry(file: string, text: string, entry: Table): string {
  const format = formatOf(file);
  const { all, servers, entry: before } = read(text, format);
  if (isDeepStrictEqual(plain(before), plain(entry))) return text;
  const updated = { ...all, [format.servers]: { ...servers, [PRODUCT_NAME]: entry } };
  const body = withoutBom(text);
  const written = format.write(body, { before, entry, updated, eol: body.includes('\r\n') ? '\r\n' : '\n' });
  // With a repeated key, for one, the edit would go where the client does not look.
  if (!isDeepStrictEqual(plain(format.parse(written)), plain(updated)))
    throw new Error(`${format.servers} or ${PRODUCT_NAME} is repeated, or written in a form that cannot be edited`);
  return text.slice(0, text.length - body.length) + written;
}
