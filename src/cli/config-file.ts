import { readFileSync, statSync } from 'node:fs';
import { ToolError, invalidArgs, messageOf } from '../base/errors';
import { clip, encodingOf, withoutBom } from '../base/text';

export interface IniEntry {
  /** In lower case, with dashes. */
  key: string;
  /** Undefined for a key that stands alone. */
  value: string | undefined;
  line: number;
}

const MAX_FILE_KB = 256;

/** A comment starts after a space, so that a password or a URL may hold `#` and `;`. Backslashes are plain. */
function valueOf(text: string): string | undefined {
  if (/^["']/.test(text)) return /^(["'])(.*?)\1\s*([#;].*)?$/.exec(text)?.[2];
  const comment = text.search(/\s[#;]/);
  return comment < 0 ? text : text.slice(0, comment).trimEnd();
}

/** The entries of an INI text, in order. Sections only group them. */
export function parseIni(text: string, file: string): IniEntry[] {
  return withoutBom(text)
    .split(/\r\n?|\n/)
    .flatMap((raw, index) => {
      const content = raw.trim();
      if (/^($|[#;]|\[[^\]]*\]\s*($|[#;]))/.test(content)) return [];
      const [, name, given] = /^(?:--)?([a-z][\w-]*)(?:\[\])?\s*(?:[=:](.*)|[#;].*)?$/is.exec(content) ?? [];
      const value = given === undefined ? undefined : valueOf(given.trim());
      if (!name || (given !== undefined && value === undefined)) {
        const fault = name ? 'its quote is not closed' : 'it is not a key = value, a [section] or a comment';
        throw invalidArgs(`${file}, line ${index + 1}: ${fault}`, 'Correct it and try again.');
      }
      const key = name
        .replace(/([a-z])([A-Z])/g, '$1-$2')
        .replaceAll('_', '-')
        .toLowerCase();
      return [{ key: clip(key, 60), value, line: index + 1 }];
    });
}

/** Also reads what Windows saves: UTF-16 with a BOM, or a legacy code page. */
function decode(bytes: Buffer): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder('windows-1252').decode(bytes);
  }
}

export function readIni(file: string): IniEntry[] {
  let bytes: Buffer;
  try {
    if (statSync(file).size > MAX_FILE_KB * 1024) throw new Error(`it is larger than ${MAX_FILE_KB} KB`);
    bytes = readFileSync(file);
  } catch (error) {
    throw new ToolError('E_FILE', `Could not read ${file}: ${messageOf(error)}`, 'Check the path after --config.');
  }
  return parseIni(decode(bytes), file);
}
