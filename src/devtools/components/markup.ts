// Where an element comes from when no framework rendered it: the document's markup, or a script.
import { within } from '../../base/async';
import type { PageDocument } from '../../page/document';
import type { Sketch } from '../../protocol/components';
import type { SourceFrame } from '../../protocol/monitor';
import type { Code } from '../../sources/code';
import { LineIndex } from '../../sources/line-index';
import { isLibrary, isLocal } from '../../sources/names';
import type { TabSources } from '../../sources/tab-sources';
import { placeOf, type Place } from './places';
import { isLibraryScript } from './reader';
import { bestMatches, parentsOf, siblingsOf, type Match, type Tag } from './tag-match';
import { markupTags, tagsInStrings } from './tags';

interface File {
  text: string;
  frameAt(offset: number): Promise<SourceFrame>;
}

const MAX_TEXT_LENGTH = 1_000_000;
const MAX_SCRIPTS = 60;
const MAX_FILES_OF_A_BUNDLE = 300;
const SCRIPTS_TIMEOUT_MS = 2000;
/** The parser adds these where the markup leaves them out. */
const IMPLIED = /^(html|body|tbody)$/;
/** A matching name alone scores 4. */
const MIN_DISTINCTIVE_SCORE = 6;
const STATEMENTS_AFTER_CREATION = 400;

async function filesOf(code: Code): Promise<File[]> {
  const indexes = code.map?.sources.flatMap((name, index) => (isLibrary(name) ? [] : index)) ?? [-1];
  const read = async (source: number): Promise<File[]> => {
    const original = await code.source(source);
    const text = original.library ? undefined : original.text?.lines.join('\n');
    if (!text || text.length > MAX_TEXT_LENGTH) return [];
    return [{ text, frameAt: (offset) => code.frameAt({ ...new LineIndex(text).position(offset), source }) }];
  };
  return (await Promise.all(indexes.slice(0, MAX_FILES_OF_A_BUNDLE).map(read))).flat();
}

/** A script may have added an element just like one in the markup, so a likeness alone is not enough. */
function isWritten({ tag, score, conflicts, hasSameText }: Match, sketch: Sketch, tags: Tag[]): boolean {
  if (sketch.attributes.id) return tag.attributes.get('id') === sketch.attributes.id;
  const named = (names: string[]) => names.filter((name) => !IMPLIED.test(name));
  const written = named(parentsOf(tag).map(({ name }) => name.toLowerCase()));
  const rendered = named(sketch.parents?.map((parent) => parent.tag) ?? []);
  const isCloned = (one: Tag | undefined): boolean => !!one && (one.name === 'template' || isCloned(one.parent));
  if (isCloned(tag.parent)) {
    const isRoot = tag.parent?.name === 'template';
    return !conflicts && (isRoot ? score >= MIN_DISTINCTIVE_SCORE : written[0] === rendered[0]);
  }
  if (rendered.some((name, depth) => name !== written[depth]) || (!rendered.length && written.length)) return false;
  const siblings = siblingsOf(tag, tags);
  const [index = 0, count] = sketch.sibling ?? [];
  if (siblings.length === count) return siblings[index] === tag || !conflicts;
  return !conflicts && (hasSameText || (score >= MIN_DISTINCTIVE_SCORE && siblings[index] === tag));
}

/** Where `createElement` makes the tag, and the statements after it give the element's id, class or text. */
function creations({ text }: File, { tag, attributes, text: content }: Sketch): number[] {
  const marks = [attributes.id, ...(attributes.class?.split(/\s+/) ?? []), content].filter((mark) => !!mark);
  const calls = [...text.matchAll(/createElement\(\s*['"`]([\w-]+)['"`]/g)];
  return calls.flatMap(({ 1: name, index }, at) => {
    const after = text.slice(index, Math.min(calls[at + 1]?.index ?? Infinity, index + STATEMENTS_AFTER_CREATION));
    const literals = [...after.matchAll(/['"`]([^'"`\n]+)['"`]/g)].slice(1).map(([, value = '']) => value);
    const words = [...literals, ...literals.flatMap((value) => value.split(' '))];
    return name?.toLowerCase() === tag && marks.some((mark) => words.includes(mark ?? '')) ? index : [];
  });
}

async function inScripts(files: File[], sketch: Sketch): Promise<Place | undefined> {
  const found = files.flatMap((file) => {
    const matches = bestMatches(tagsInStrings(file.text), sketch);
    const inStrings = matches.filter(({ conflicts, score }) => !conflicts && score >= MIN_DISTINCTIVE_SCORE);
    return [...inStrings.map(({ tag }) => tag.start), ...creations(file, sketch)].map((offset) => ({ file, offset }));
  });
  const [only] = found;
  return only && found.length === 1 ? { source: await only.file.frameAt(only.offset) } : undefined;
}

export async function plainPlace(
  doc: PageDocument,
  sources: TabSources,
  sketch: Sketch,
): Promise<(Place & { by: 'markup' | 'script' }) | undefined> {
  const { url } = doc.frame;
  const [page] = await filesOf(await sources.code(url));
  const tags = markupTags(page?.text ?? '');
  const written = bestMatches(tags, sketch).filter((match) => isWritten(match, sketch, tags));
  const inMarkup = page && (await placeOf(written, ({ start }) => page.frameAt(start)));
  if (inMarkup) return { ...inMarkup, by: 'markup' };
  if (!isLocal(url)) return undefined;

  const urls = sources
    .urls()
    .filter((one) => isLocal(one) && !isLibraryScript(one) && /\.[cm]?[jt]sx?(\?|$)/.test(one));
  const reading = Promise.all(urls.slice(-MAX_SCRIPTS).map(async (one) => filesOf(await sources.code(one))));
  const scripts = (await within(SCRIPTS_TIMEOUT_MS, reading))?.flat() ?? [];
  // Only what is inside the page's script elements, with the offsets kept.
  const inline = page?.text.replace(/(^|<\/script>)[^]*?(<script[^>]*>|$)/gi, (markup) => ' '.repeat(markup.length));
  const files = [...new Map(scripts.map((file) => [file.text, file])).values()];
  const place = await inScripts(page && inline ? [{ ...page, text: inline }, ...files] : files, sketch);
  return place && { ...place, by: 'script' };
}
