import { oneLine } from '../base/text';
import { dataEntries, type DataEntry } from '../sources/data-entries';
import { isLocal } from '../sources/names';
import type { Workspace, WorkspaceFile } from '../sources/workspace';
import type { SourceLine } from './reader';

/** Finds the line of a JSON or YAML file that a value was read from. No script has such a line. */

const TRANSLATION_FILE = /(^|\/)(locales?|i18n|l10n|intl|langs?|languages|messages|translations?)\/.*\.(json|ya?ml)$/i;
const PLACEHOLDER = /\{+[^{}]*\}+|%\w|<[^<>]*>|\|/;
const MAX_FILES = 1000;
const MAX_FILE_SIZE = 1024 * 1024;
const MAX_PARSED_SIZE = 2 * 1024 * 1024;
const MAX_WORDS = 10;
const MAX_TRANSLATIONS = 2;
const MIN_PART_LENGTH = 2;

const plain = (text: string) => oneLine(text).toLowerCase();
const sharedWords = (words: string[], text: string) => words.filter((word) => text.includes(word)).length;
const dotted = (path: string) => (path.match(/[^.:[\]"]+/g) ?? []).join('.');

function lineIn({ path, file, text }: WorkspaceFile, line: number, column: number): SourceLine {
  return { path, file, line, column, code: text.code(line, column) };
}

/** For a response that is a JSON file of the workspace: the line at `path`, if it still holds the previewed value. */
export async function lineInResponse(workspace: Workspace, url: string, path: string, preview: string) {
  const file = /\.json(\?|$)/i.test(url) ? await workspace.locate(url, undefined, isLocal(url)) : undefined;
  if (!file) return undefined;
  const wanted = dotted(path);
  const entry = (await dataEntries(file.path, file.text)).findLast(({ key }) => dotted(key) === wanted);
  const written = JSON.stringify(entry?.value ?? null);
  const isSame = preview.endsWith('"…') ? written.startsWith(preview.slice(0, -2)) : written === preview;
  return entry && isSame ? lineIn(file, entry.line, entry.column) : undefined;
}

/** A library may be given the start of a key beforehand, or take it from the file's name. */
function isKeyOf({ key }: DataEntry, given: string): boolean {
  const own = `.${dotted(key)}`;
  return own.endsWith(`.${given}`) || `.${given}`.endsWith(own);
}

function isShownAs(message: string, shown: string): boolean {
  const [longest = ''] = message
    .split(PLACEHOLDER)
    .map(plain)
    .sort((a, b) => b.length - a.length);
  return plain(message).includes(shown) || (longest.length >= MIN_PART_LENGTH && shown.includes(longest));
}

/** Of a message that spans lines, the one with the shown text. */
function lineShowing(file: WorkspaceFile, entry: DataEntry, next: DataEntry | undefined, shown: string): SourceLine {
  const own = file.text.lines.slice(entry.line - 1, next && next.line - 1).map((line) => line.toLowerCase());
  const at = own.findIndex((line) => line.includes(shown));
  return at > 0
    ? lineIn(file, entry.line + at, (own[at]?.indexOf(shown) ?? 0) + 1)
    : lineIn(file, entry.line, entry.column);
}

export function translationFiles(workspace: Workspace): Promise<string[]> {
  return workspace.matching(TRANSLATION_FILE).then((files) => files.slice(0, MAX_FILES));
}

/** Parsing every language would take long, so those with the most of the text's words come first. */
async function likeliest(workspace: Workspace, files: string[], shown: string): Promise<string[]> {
  const words = shown.split(' ', MAX_WORDS);
  const ranked: { name: string; size: number; shared: number }[] = [];
  for (const name of files) {
    const content = (await workspace.read(name, MAX_FILE_SIZE))?.toLowerCase();
    if (content) ranked.push({ name, size: content.length, shared: sharedWords(words, content) });
  }
  let left = MAX_PARSED_SIZE;
  return ranked.sort((a, b) => b.shared - a.shared).flatMap(({ name, size }) => ((left -= size) >= 0 ? name : []));
}

/** The messages that have one of the keys and read as `part`. The element's `whole` text tells the languages apart. */
export async function findTranslations(
  workspace: Workspace,
  files: string[],
  keys: string[],
  { part, whole }: { part: string; whole: string },
) {
  const [wanted, shown] = [[...new Set(keys.map(dotted))].filter(Boolean), plain(part)];
  const found: (SourceLine & { key: string; message: string })[] = [];
  for (const name of shown && wanted.length ? await likeliest(workspace, files, shown) : []) {
    const file = await workspace.at(name);
    const entries = file ? await dataEntries(name, file.text) : [];
    for (const [at, entry] of entries.entries()) {
      const { key, value: message } = entry;
      if (file && typeof message === 'string' && wanted.some((one) => isKeyOf(entry, one)) && isShownAs(message, shown))
        found.push({ ...lineShowing(file, entry, entries[at + 1], shown), key, message });
    }
  }
  const words = [...new Set(plain(whole || part).split(' '))];
  const scores = found.map(({ message }) => sharedWords(words, message.toLowerCase()));
  const best = found.filter((_, at) => scores[at] === Math.max(...scores));
  // More than a few are a text that many languages share, and any choice among them would be a guess.
  return best.length > MAX_TRANSLATIONS ? [] : best;
}
