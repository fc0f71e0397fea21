import path from 'node:path';
import { readFiles } from '../../frameworks/project';

/** Shorter lines, such as `return (`, stand in many files, so their text identifies none. */
const MIN_CODE_LENGTH = 12;

/** Some servers return a script's result as a JSON string. */
const unescaped = (text) => text.replaceAll(/\\(["\\n])/g, (_, letter) => (letter === 'n' ? '\n' : letter));

/** The one rule for every server: a result has the file's name, with the line's number or the line's text. */
export function namesLine(result, { file, line, code }) {
  const name = path.posix.basename(file);
  if (new RegExp(`(?<![\\w-])${name.replaceAll('.', '\\.')}(\\?[\\w=&]*)?:${line}(?!\\d)`).test(result)) return true;
  const hasCode = code.length >= MIN_CODE_LENGTH && (result.includes(code) || unescaped(result).includes(code));
  return hasCode && result.includes(name);
}

/** An app's own code, against which results are judged. */
export class Sources {
  constructor(folder) {
    const all = Object.entries(readFiles(folder)).filter(([file]) => /\.(js|tsx?|vue)$/.test(file));
    this.texts = new Map(all.map(([file, bytes]) => [file, String(bytes)]));
    this.lines = [...this.texts].flatMap(([file, text]) =>
      text.split('\n').map((code, index) => ({ file, line: index + 1, code: code.trim() })),
    );
  }

  lineWith(file, part) {
    const found = this.lines.filter((line) => line.file === file && line.code.includes(part));
    if (found.length !== 1) throw new Error(`${file} has ${found.length} lines with ${part}`);
    return found[0];
  }

  importsOf(file) {
    const specifiers = [...this.texts.get(file).matchAll(/from '(\.[^']+|@\/[^']+)'/g)].map((match) => match[1]);
    const stems = specifiers.map((one) => (one.startsWith('@/') ? one.slice(2) : path.posix.join(file, '..', one)));
    return [...this.texts.keys()].filter((one) => stems.includes(one) || stems.includes(one.replace(/\.\w+$/, '')));
  }

  /**
   * The file that a reader who never takes a wrong turn opens next: of those that the results name or import, the one
   * with the shortest chain of imports to `goal`.
   */
  nextToRead(results, goal) {
    const text = results.join('\n');
    const files = [...this.texts.keys()];
    const isRead = (file) => unescaped(text).includes(this.texts.get(file).trim());
    const named = files.filter((file) => text.includes(path.posix.basename(file)));
    const known = new Set([...named, ...files.filter(isRead).flatMap((file) => this.importsOf(file))]);
    const leading = new Set([goal]);
    for (const file of leading) {
      if (known.has(file)) return isRead(file) ? undefined : file;
      for (const importer of files) if (this.importsOf(importer).includes(file)) leading.add(importer);
    }
  }
}
