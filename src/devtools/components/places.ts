import type { Clue, Owner, Site } from '../../protocol/components';
import type { SourceFrame } from '../../protocol/monitor';
import { LineIndex } from '../../sources/line-index';
import { isLibrary, isLoadable, isLocal } from '../../sources/names';
import type { Position } from '../../sources/source-map';
import { parseStack } from '../../sources/stack';
import type { Workspace } from '../../sources/workspace';
import { positionFrom } from '../functions';
import { isLibraryScript, type ComponentReader } from './reader';
import { bestMatches, type Match, type Tag } from './tag-match';
import { callTags, markupTags, tagsInStrings } from './tags';

/** A place in the user's source. */
export interface Place {
  source: SourceFrame;
  /** Only the file is known. */
  file_only?: true;
  /** It is where the component is defined, because the tag was not found. */
  definition?: true;
  /** Other lines that fit as well. */
  or_lines?: number[];
}

type ClueOf<K extends Clue['kind']> = Extract<Clue, { kind: K }>;

const MAX_SCRIPT_LENGTH = 2_000_000;
const MAX_PARSED_SCRIPTS = 50;
const MAX_ALTERNATIVES = 3;
const GENERATED = /(^|\/)\.(svelte-kit|nuxt|next)\//;
/** React's own frames at the top of an element's stack, and those of a runtime that wraps it, such as Emotion's. */
const ELEMENT_FACTORY = /(^|\.)(jsx(s|DEV)?|createElement|fakeJSXCallSite)\d*( |$)/;

/** The first match, with the lines of the others. */
export async function placeOf(
  matches: Match[],
  frameOf: (tag: Tag) => Promise<SourceFrame>,
): Promise<Place | undefined> {
  const [source, ...others] = await Promise.all(matches.slice(0, MAX_ALTERNATIVES + 1).map(({ tag }) => frameOf(tag)));
  if (!source || source.library) return undefined;
  if (matches.length > MAX_ALTERNATIVES + 1) return { source: { ...source, code: undefined }, file_only: true };
  const lines = [...new Set(others.map(({ line }) => line))].filter((line) => line !== source.line);
  return { source, or_lines: lines.length ? lines : undefined };
}

/** The element calls of the scripts that were parsed last, by document and script id. */
export type ParsedScripts = Map<string, Promise<{ tags: Tag[]; index: LineIndex }>>;

/** Turns what frameworks tell into places in the user's files. */
export class Places {
  constructor(
    private readonly reader: ComponentReader,
    private readonly workspace: Workspace,
  ) {}

  /** Where the user wrote the tag. Undefined if a library did, or if it cannot be found. */
  async ofClue(site: Site): Promise<Place | undefined> {
    const { clue } = site;
    if (clue?.kind === 'template') return this.inTemplate(clue, site);
    if (clue?.kind === 'call') return this.inScript(clue);
    const source = clue && (await (clue.kind === 'stack' ? this.ofStack(clue.stack) : this.inFile(clue.file, clue)));
    return source && { source };
  }

  async ofDefinition({ source, fileOnly }: Omit<Owner, 'id'>): Promise<Place | undefined> {
    if (!source) return undefined;
    const found = source.file ? undefined : await this.inFile(source.path, source);
    // Code that was compiled without a source map, such as an imported SVG, has other lines than its file.
    const isCompiled = isLoadable(source.path) && !!found?.file;
    const shown = found?.file ? found : source;
    return fileOnly || isCompiled
      ? { source: { ...shown, line: 1, column: 1, code: undefined }, file_only: true }
      : { source: shown, definition: true };
  }

  async ofStack(stack: string): Promise<SourceFrame | undefined> {
    const frame = parseStack(stack).frames.find(({ name = '' }) => !ELEMENT_FACTORY.test(name));
    if (!frame || isLibraryScript(frame.url) || /^(about|rsc):.*node_modules/.test(frame.url)) return undefined;
    const { sources } = this.reader.op.tab.state;
    const source = await (await sources.code(frame.url)).original(frame);
    return source.library ? undefined : source;
  }

  private locate(file: string) {
    return this.workspace.locate(file, undefined, isLocal(this.reader.op.tab.url));
  }

  private async inFile(file: string, { line, column }: Position): Promise<SourceFrame | undefined> {
    if (isLibrary(file) || GENERATED.test(file)) return undefined;
    const found = await this.locate(file);
    const code = found?.text.code(line, column);
    return { path: found?.path ?? file, file: found?.file, line, column, code, library: false };
  }

  private async inTemplate(
    { sketch, file, near }: ClueOf<'template'>,
    { owner, optional }: Site,
  ): Promise<Place | undefined> {
    const code = near && (await this.reader.codeAt(near));
    const mapped = near && code?.map?.original(positionFrom(near));
    const found = file ? await this.locate(file) : undefined;
    const original = mapped && (await code?.source(mapped.source));
    const text = (found ?? original)?.text?.lines.join('\n');
    const path = found?.path ?? original?.path ?? owner?.source?.path;
    if (!text || !path) return undefined;
    const index = new LineIndex(text);
    const tags = /\.[cm]?[jt]sx?$/.test(path) ? tagsInStrings(text) : markupTags(text);
    const offset = mapped ? index.offset(mapped) : -1;
    const atOffset = tags.filter(({ start, end }) => start <= offset && offset <= end);
    const exact = bestMatches(atOffset, sketch).filter(({ conflicts }) => !conflicts);
    const matches = exact.length
      ? exact
      : bestMatches(tags, sketch).filter(({ score, conflicts }) => score > 0 && !(optional && conflicts));
    return placeOf(matches, async ({ start }) => {
      const at = index.position(start);
      if (mapped && code) return code.frameAt({ ...at, source: mapped.source });
      return { path, file: found?.file, ...at, code: found?.text.code(at.line, at.column), library: false };
    });
  }

  private async inScript({ sketch, within, length }: ClueOf<'call'>): Promise<Place | undefined> {
    const parse = async () => {
      const text = (await this.reader.textOf(within)).replace(/\n\/\/# sourceMappingURL=data:.*/, '');
      return { tags: text.length <= MAX_SCRIPT_LENGTH ? callTags(text) : [], index: new LineIndex(text) };
    };
    const { op, doc } = this.reader;
    const [parsed, key] = [op.tab.state.session(doc.session).parsedScripts, `${doc.serial} ${within.scriptId}`];
    const parsing = parsed.get(key) ?? parse();
    parsing.catch(() => parsed.delete(key));
    parsed.set(key, parsing);
    if (parsed.size > MAX_PARSED_SCRIPTS) parsed.delete(parsed.keys().next().value ?? '');
    const [script, code] = await Promise.all([parsing, this.reader.codeAt(within)]);
    if (!script || !code) return undefined;
    const all = bestMatches(script.tags, sketch, true).filter(({ conflicts, score }) => !conflicts && score > 0);
    // A helper elsewhere in the file may have written it, but among equals the component's own tag wins.
    const from = script.index.offset(positionFrom(within));
    const inside = all.filter(({ tag }) => tag.start >= from && tag.start < from + length);
    return placeOf(inside.length ? inside : all, ({ start }) => code.original(script.index.position(start)));
  }
}
