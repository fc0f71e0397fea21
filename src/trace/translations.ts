import type { Trail } from '../protocol/trace';
import { messageFiles, messagesIn, type Message } from './message-files';
import type { RecordingReader, SourceLine } from './reader';
import { MIN_SHOWN_SCORE, type Hop } from './trail';

const MAX_LINE_LENGTH = 500;
const MAX_RANKING_WORDS = 10;
const MAX_MESSAGES = 2;
const QUOTED = /(["'`])((?:(?!\1)[^\\]){1,200})\1/g;
/** Placeholders, tags and the addresses of Markdown links. */
const NOT_SHOWN = /\{+[^{}]*\}+|%\w|<[^<>]*>|\]\([^()]*\)/g;
const PLURAL_SUFFIX = /_(zero|one|two|few|many|other|plural)$/;

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const dotted = (key: string) => key.replace(PLURAL_SUFFIX, '').replaceAll(':', '.');
const countIn = (text: string, words: string[]) => words.filter((word) => text.includes(word)).length;

/** In a template, a key's quotes are inside those of an attribute. */
const quotedIn = (code: string): string[] =>
  [...code.matchAll(QUOTED)].flatMap(([, , inner = '']) => [inner, ...quotedIn(inner)]);

/** The strings on the trail, as values and in its lines' code. */
async function keysOn(reader: RecordingReader, { hops, writtenAt }: Trail): Promise<string[]> {
  const likely = hops.filter(({ score }) => score >= MIN_SHOWN_SCORE);
  const places = [...(writtenAt ? [writtenAt] : []), ...likely.map(({ at }) => at)];
  const code = await Promise.all(places.map(async (at) => (await reader.sourceText(at)).slice(0, MAX_LINE_LENGTH)));
  const values = likely.flatMap(({ value, operands }) => [value, ...operands.map((one) => one.value)]);
  return [...new Set([...values, ...code].flatMap(quotedIn).map(dotted))];
}

/** How much of a key agrees. A library may be given the start of a key beforehand, or take it from the file's name. */
function sharedKeyLength(message: Message, keys: string[]): number {
  const own = dotted(message.key);
  const shared = keys.filter((key) => `.${own}`.endsWith(`.${key}`) || key.endsWith(`.${own}`));
  return Math.max(0, ...shared.map((key) => Math.min(key.length, own.length)));
}

/** The words of a message's longest paragraph or plural form that is all on the page, and has to do with `asked`. */
function shownWords({ text }: Message, shown: string, asked: string[]): string[] {
  const forms = text.split(/[\n|]/).map((form) => wordsOf(form.replace(NOT_SHOWN, ' ')));
  const fitting = forms.filter(
    (words) => countIn(shown, words) === words.length && (!asked.length || countIn(words.join(' '), asked)),
  );
  return fitting.sort((a, b) => b.join('').length - a.join('').length)[0] ?? [];
}

function lineWith(words: string[], [first = '']: string[], { file, line: start, lastLine }: Message): SourceLine {
  const own = file.text.lines.slice(start - 1, lastLine).map((text) => text.toLowerCase());
  const counts = own.map((text) => countIn(text, words));
  const at = Math.max(0, counts.indexOf(Math.max(...counts)));
  const [line, column] = [start + at, Math.max(0, own[at]?.indexOf(first) ?? 0) + 1];
  return { path: file.path, file: file.file, line, column, code: file.text.code(line, column) };
}

/** The messages whose key is a string on the trail, and that read as the page does, which tells the languages apart. */
export async function translationHops(reader: RecordingReader, trail: Trail, value = ''): Promise<Hop[]> {
  const shown = (trail.text ?? value).toLowerCase();
  const files = shown && trail.found !== 'absent' ? await messageFiles(reader.workspace) : [];
  if (!files.length) return [];
  const keys = await keysOn(reader, trail);
  const names = keys.map((key) => key.slice(key.lastIndexOf('.') + 1));
  const [asked, start] = [trail.found === 'other' ? [] : wordsOf(value), wordsOf(shown).slice(0, MAX_RANKING_WORDS)];
  const rank = (content: string) => countIn(content, names) && 1 + countIn(content.toLowerCase(), start);
  const found = (await messagesIn(reader.workspace, files, rank)).flatMap((message) => {
    const keyLength = sharedKeyLength(message, keys);
    const words = keyLength ? shownWords(message, shown, asked) : [];
    return words.length ? { message, words, keyLength, length: words.join('').length } : [];
  });
  const [first] = found.sort((a, b) => b.length - a.length || b.keyLength - a.keyLength);
  const best = found.filter(({ length, keyLength }) => length === first?.length && keyLength === first.keyLength);
  // More than a few are a text that many languages share, and any choice among them would be a guess.
  return (best.length > MAX_MESSAGES ? [] : best).map(({ message, words }) => ({
    ...reader.masked(lineWith(words, asked, message)),
    value: reader.value(JSON.stringify(message.text)),
    values: [],
    inferred: true,
  }));
}
