import type { Trail } from '../protocol/trace';
import { findTranslations, translationFiles } from './data-files';
import type { RecordingReader } from './reader';
import { MIN_SHOWN_SCORE, type Hop } from './trail';

const MAX_LINE_LENGTH = 500;
const QUOTED = /(["'`])((?:(?!\1)[^\\]){1,200})\1/g;

/** The messages in the workspace's translation files that a string on the trail is the key of, and that read as shown. */
export async function translationHops(
  reader: RecordingReader,
  { hops, writtenAt, found, text = '' }: Trail,
  asked: string | undefined,
): Promise<Hop[]> {
  const files = found === 'absent' ? [] : await translationFiles(reader.workspace);
  if (!files.length) return [];
  const likely = hops.filter(({ score }) => score >= MIN_SHOWN_SCORE);
  const places = [...(writtenAt ? [writtenAt] : []), ...likely.map(({ at }) => at)];
  const texts = [
    ...likely.flatMap(({ value, operands }) => [value, ...operands.map((one) => one.value)]),
    ...(await Promise.all(places.map((at) => reader.sourceText(at)))).map((line) => line.slice(0, MAX_LINE_LENGTH)),
  ];
  // In a template, the key's quotes are inside those of an attribute.
  const quotedIn = (code: string): string[] =>
    [...code.matchAll(QUOTED)].flatMap(([, , inner = '']) => [inner, ...quotedIn(inner)]);
  const shown = { part: asked === undefined || found === 'other' ? text : asked, whole: text };
  const messages = await findTranslations(reader.workspace, files, texts.flatMap(quotedIn), shown);
  return messages.map(({ key, message, ...line }) => {
    const value = JSON.stringify(message);
    reader.noteNamed(key, value);
    return { ...reader.masked(line), value: reader.value(value), values: [], inferred: true };
  });
}
