import path from 'node:path';
import type { SourceFrame, StackFrame } from '../protocol/monitor';
import { RECORDER } from '../protocol/trace-sites';
import { isLibrary, labelOf, pathOf, segmentsOf } from './names';
import type { ColumnShifts } from './rewrites';
import type { OriginalPosition, Position, SourceMap } from './source-map';
import { SourceText } from './source-text';
import { stalenessOf, type Staleness } from './staleness';
import type { Workspace, WorkspaceFile } from './workspace';

/** One file that a script or stylesheet was made from. */
export interface Original {
  /** As results show it. */
  path: string;
  library: boolean;
  /** What was compiled, or failing that what is on disk. */
  text?: SourceText;
  workspace?: WorkspaceFile;
}

const UNMAPPED = -1;
const RECORDER_CALL = new RegExp(`${RECORDER}\\.\\w\\.`, 'g');
const STALE_CHECK_TTL_MS = 200;
const MAX_SKIPPED_LINES = 20;
const MAX_MINIFIED_NAME_LENGTH = 2;

/** A frame at its generated position, for code that cannot be mapped. */
export function unmapped({ url, line, column, name }: StackFrame): SourceFrame {
  return { path: url, line, column, name, library: isLibrary(url) };
}

/** One version of a script, stylesheet or document, and its mapping to and from the user's files. Positions count from 1. */
export class Code {
  readonly bytes: number;
  /** When the page that runs it was loaded, in Unix time. */
  loadedAt = Date.now();
  private readonly staleChecks = new Map<number, { at: number; verdict: Promise<Staleness | undefined> }>();
  private readonly originals = new Map<number, Promise<Original>>();

  constructor(
    readonly url: string,
    readonly map: SourceMap | undefined,
    /** What the browser ran. It is kept only where there is no map. */
    private readonly served: string | undefined,
    private readonly workspace: Workspace,
    private readonly local: boolean,
    private readonly isDocument = false,
    /** For code that the tracer has rewritten: how it differs from what was served. */
    private readonly shifts?: ColumnShifts,
  ) {
    this.bytes = 1000 + (map?.bytes ?? 2 * (served?.length ?? 0));
  }

  /** The original position of a generated one. What cannot be mapped stays at its URL. */
  async original(at: Position & { name?: string }): Promise<SourceFrame> {
    const served = this.shifts?.before(at) ?? at;
    const mapped = this.map ? this.map.original(at) : { ...served, source: UNMAPPED };
    if (!mapped || this.map?.sources[mapped.source] === '') return unmapped({ ...at, ...served, url: this.url });
    const [frame, stale] = await Promise.all([this.frameAt(mapped, at.name), this.staleness(mapped.source)]);
    // Without the text that was built, the line on disk may be any other.
    return stale ? { ...frame, stale, code: stale === 'edited' ? frame.code : undefined } : frame;
  }

  /** One of the user's files that is newer than this code. */
  async staleSource(): Promise<string | undefined> {
    for (const index of this.map?.sources.keys() ?? [UNMAPPED]) {
      if (isLibrary(this.map?.sources[index] ?? this.url)) continue;
      if (await this.staleness(index)) return (await this.source(index)).workspace?.path;
    }
    return undefined;
  }

  private staleness(index: number): Promise<Staleness | undefined> {
    const known = this.staleChecks.get(index);
    if (known && performance.now() - known.at < STALE_CHECK_TTL_MS) return known.verdict;
    const verdict = this.source(index).then(({ workspace, text }) => {
      if (!workspace || this.isDocument) return undefined;
      const builtFrom = this.map && this.map.content(index) === undefined ? undefined : text;
      const running = { url: this.url, isMapped: this.map !== undefined, loadedAt: this.loadedAt };
      return stalenessOf(this.workspace, { file: workspace.file, builtFrom }, running);
    });
    this.staleChecks.set(index, { at: performance.now(), verdict });
    return verdict;
  }

  /** This code as the tracer has rewritten it. */
  rewritten(shifts: ColumnShifts): Code {
    const map = this.map?.withColumns((line, column) => shifts.after(line, column));
    return new Code(this.url, map, this.served, this.workspace, this.local, this.isDocument, shifts);
  }

  /** A position in one of the sources, as it is in the workspace. */
  async frameAt(mapped: OriginalPosition, name?: string): Promise<SourceFrame> {
    const { path: label, library, text, workspace } = await this.source(mapped.source);
    const { line, column } = mapped;
    const frame = {
      path: label,
      line,
      column,
      library,
      code: text?.code(line, column),
      name: this.nameIn(text, name),
    };
    if (!workspace || !text) return frame;
    const inWorkspace = { ...frame, path: workspace.path, file: workspace.file };
    if (workspace.isCurrent) return inWorkspace;
    // The file was edited since, or its server adds lines.
    const moved = workspace.text.find(text, line);
    if (moved === undefined) return this.map ? inWorkspace : frame;
    return {
      ...inWorkspace,
      line: moved,
      column: Math.max(1, column + workspace.text.indent(moved) - text.indent(line)),
    };
  }

  /** The file behind a generated position, with its text. */
  async sourceAt(at: Position): Promise<Original | undefined> {
    const source = this.map ? this.map.original(at)?.source : UNMAPPED;
    return source === undefined ? undefined : this.source(source);
  }

  /**
   * The generated positions of a line of a file, in generated order, or those of the next line that has code. `file` is
   * absolute, or the end of a path as results show it. Empty if this code was not made from that file.
   */
  async generated(file: string, line: number, column = 1): Promise<Position[]> {
    const positions: Position[] = [];
    for (const source of await this.sourcesOf(file)) {
      const { text, workspace } = await this.source(source);
      const wanted = (workspace && text && !workspace.isCurrent && text.find(workspace.text, line)) || line;
      if (!this.map)
        return wanted <= (text?.lines.length ?? Infinity)
          ? [{ line: wanted, column: (this.shifts?.after(wanted - 1, column - 1) ?? column - 1) + 1 }]
          : [];
      const later = [...this.map.mappings(source)].filter(
        ({ original }) => original.line > wanted || (original.line === wanted && original.column >= column),
      );
      const first = later.reduce((least, { original }) => Math.min(least, original.line), wanted + MAX_SKIPPED_LINES);
      positions.push(...later.filter(({ original }) => original.line === first).map(({ generated }) => generated));
    }
    return positions;
  }

  /** The indexes, in the map, of the sources that are this file. Without a map, the code itself is source -1. */
  async sourcesOf(file: string): Promise<number[]> {
    const wanted = file.replaceAll('\\', '/').replace(/^\.\//, '');
    const named = (this.map?.sources ?? []).flatMap((name, index) =>
      segmentsOf(pathOf(name)).at(-1)?.toLowerCase() === path.posix.basename(wanted).toLowerCase() ? [index] : [],
    );
    const matches = async (source: number) => {
      const { path: label, workspace } = await this.source(source);
      const names = [label, workspace?.file.replaceAll('\\', '/')];
      return names.some((name) => name === wanted || name?.endsWith(`/${wanted}`)) ? [source] : [];
    };
    return (await Promise.all((this.map ? named : [UNMAPPED]).map(matches))).flat();
  }

  source(index: number): Promise<Original> {
    const original = this.originals.get(index) ?? this.describe(index);
    this.originals.set(index, original);
    return original;
  }

  private async describe(index: number): Promise<Original> {
    const name = this.map?.sources[index] ?? this.url;
    const content = this.map ? this.map.content(index) : this.served;
    const text = content === undefined ? undefined : new SourceText(content);
    const library = isLibrary(name) || (this.map?.isIgnored(index) ?? false);
    let workspace: WorkspaceFile | undefined;
    // Without the text to compare, a file of the same name may be unrelated.
    for (const candidate of library || (!this.map && !text) ? [] : this.namesOf(name)) {
      workspace ??= await this.workspace.locate(candidate, text, this.local);
    }
    return { path: this.map || library ? labelOf(name) : name, library, text: text ?? workspace?.text, workspace };
  }

  /** Servers answer `/` with `index.html`, and `/about` with `about.html`. */
  private namesOf(name: string): string[] {
    const bare = name.replace(/[?#].*/s, '');
    if (!this.isDocument || /\.\w+$/.test(pathOf(bare))) return [name];
    return bare.endsWith('/')
      ? [`${bare}index.html`]
      : [`${bare}.html`, `${bare}/index.html`, new URL('/index.html', bare).href];
  }

  /** A minifier's name for a function would only mislead. */
  private nameIn(text: SourceText | undefined, name: string | undefined): string | undefined {
    const own = name?.split(/[. ]/).at(-1) ?? '';
    // V8 names an assigned function after the calls around it too.
    if (!this.map) return this.shifts ? name?.replaceAll(RECORDER_CALL, '') : name;
    return own.length > MAX_MINIFIED_NAME_LENGTH && text?.lines.some((line) => line.includes(own)) ? own : undefined;
  }
}
