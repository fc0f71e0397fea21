import type { Protocol } from 'devtools-protocol';
import { ignore } from '../../base/errors';
import type { CdpSession } from '../../cdp/session';
import type { Code } from '../../sources/code';
import { isLibrary } from '../../sources/names';
import type { ParsedScript } from '../../sources/shared-debugger';
import type { Position } from '../../sources/source-map';
import type { TabSources } from '../../sources/tab-sources';
import { positionFrom } from '../functions';
import { LineIndex } from '../../sources/line-index';
import { inWorker } from '../../base/in-worker';
import type { Renames } from './expressions';
import { scopesAround, scopesIn, type Scope } from './scopes';

/** A variable that can be in scope at some place. */
export interface Binding {
  generated: string;
  original: string;
  offset: number;
}

/** Where a breakpoint goes in one script. */
export interface Site {
  at: Position;
  /** The line of the user's file, which is a later one if the line asked for has no code. */
  line: number;
  /** The column of a function on the same line, whose calls do not pass this place. */
  innerColumn?: number;
}

const MAX_MAIN_THREAD_PARSE_LENGTH = 300_000;
const PARSE_TIMEOUT_MS = 15_000;
const MAX_SKIPPED_LINES = 20;
const MAX_MINIFIED_NAME_LENGTH = 2;
// Mappings of one line that lie further apart than this are looked up separately.
const MAX_MAPPING_DISTANCE = 400;

/** One script in a debugged page, with the mapping between its code and the user's sources. */
export class Script {
  readonly isInline: boolean;
  private loading: Promise<{ code: Code; text: string; lines: LineIndex }> | undefined;
  private parsing: Promise<Scope[]> | undefined;
  private hiding: Promise<unknown> | undefined;

  constructor(
    readonly parsed: ParsedScript,
    private readonly session: CdpSession,
    private readonly sources: Pick<TabSources, 'codeFrom'>,
  ) {
    this.isInline = !parsed.hasSourceURL && parsed.startLine + parsed.startColumn > 0;
  }

  async code(): Promise<Code> {
    return (await this.load()).code;
  }

  async offset(at: Position): Promise<number> {
    return (await this.load()).lines.offset(at);
  }

  /** The first place to stop on a line of a file, or on the next line that has one. */
  async site(file: string, line: number, column?: number): Promise<Site | undefined> {
    const code = await this.code();
    for (let wanted = line; wanted <= line + MAX_SKIPPED_LINES; wanted++) {
      const mapped = await code.generated(file, wanted, wanted === line ? column : undefined);
      const [first] = mapped;
      const { startLine, endLine } = this.parsed;
      if (!first || (this.isInline && (first.line <= startLine || first.line > endLine + 1))) return undefined;
      const written = await code.original(first);
      const stops = await Promise.all(
        (await this.stopsNear(mapped)).map(async (at) => ({ at, frame: await code.original(at) })),
      );
      const least = written.line === line ? (column ?? 1) : 1;
      const [stop, ...others] = stops.filter(
        ({ frame }) => frame.path === written.path && frame.line === written.line && frame.column >= least,
      );
      wanted = Math.max(wanted, written.line);
      if (!stop) continue;
      const depths = await Promise.all([stop, ...others].map(({ at }) => this.functionDepth(at)));
      const inner = others.find((_, at) => (depths[at + 1] ?? 0) > (depths[0] ?? 0));
      return { at: stop.at, line: written.line, innerColumn: inner?.frame.column };
    }
    return undefined;
  }

  /** The variables declared around a place, outermost first. None where names cannot have changed. */
  async bindings(at: Position): Promise<Binding[]> {
    const { code, lines, text: served } = await this.load();
    const { map } = code;
    if (!map) return [];
    const declared = scopesAround(await this.scopes(), lines.offset(at)).flatMap(({ names }) => names);
    const bindings: Binding[] = [];
    for (const [generated, offset] of declared) {
      const mapped = map.original(lines.position(offset));
      // A bundle's top level holds its libraries' variables too, whose names could clash with the user's.
      if (!mapped || this.isLibrarySource(code, mapped.source)) continue;
      const isExact = JSON.stringify(map.original(lines.position(offset - 1))) !== JSON.stringify(mapped);
      const written = async () => {
        const text = (await code.source(mapped.source)).text?.lines[mapped.line - 1] ?? '';
        const word = /^[\w$]+/.exec(text.slice(mapped.column - 1, mapped.column + 200))?.[0];
        return generated.length > MAX_MINIFIED_NAME_LENGTH && text.includes(generated) ? undefined : word;
      };
      // `{title}` becomes `{title:e}`, with one mapping for both names.
      const key = /([\w$]+):$/.exec(served.slice(Math.max(0, offset - 100), offset))?.[1];
      const name = mapped.name ?? (await written());
      const original = isExact || name === key ? name : undefined;
      bindings.push({ generated, original: original ?? generated, offset });
    }
    return bindings;
  }

  /** The generated name of each source variable at a position. One that a minified name shadows cannot be evaluated. */
  async renames(at: Position): Promise<Renames> {
    const all = await this.bindings(at);
    const innermost = new Map(all.map((binding) => [binding.generated, binding]));
    const bindings = all.filter((binding) => innermost.get(binding.generated) === binding);
    return new Map(bindings.map(({ original, generated }) => [original, generated]));
  }

  /** Blackboxes the library ranges of a bundle, so that steps do not stop in them. */
  hideLibraries(): Promise<unknown> {
    const hide = async () => {
      if (isLibrary(this.parsed.url)) return;
      const { code, lines } = await this.load();
      const { map } = code;
      if (!map?.sources.some((_, source) => this.isLibrarySource(code, source))) return;
      const edges: number[] = [];
      for (const { start, end, isFunction } of await this.scopes()) {
        const reached = edges.at(-1) ?? -2;
        if (!isFunction || start < reached) continue;
        const [first, last] = [start, end - 1].map((offset) => map.original(lines.position(offset))?.source);
        if (first === undefined || first !== last || !this.isLibrarySource(code, first)) continue;
        // A range must begin before its function does, so adjacent ranges are merged.
        if (start - 1 <= reached) edges.splice(-1, 1, end);
        else edges.push(Math.max(0, start - 1), end);
      }
      const positions = edges.map((offset) => locationOf(lines.position(offset)));
      await this.session.send('Debugger.setBlackboxedRanges', { scriptId: this.parsed.scriptId, positions });
    };
    return (this.hiding ??= hide().catch(ignore));
  }

  private isLibrarySource({ map }: Code, source: number): boolean {
    return map !== undefined && (map.isIgnored(source) || isLibrary(map.sources[source] ?? ''));
  }

  private async functionDepth(at: Position): Promise<number> {
    const offset = await this.offset(at);
    return scopesAround(await this.scopes(), offset).filter(({ isFunction, start }) => isFunction && start < offset)
      .length;
  }

  private async stopsNear(positions: Position[]): Promise<Position[]> {
    const { scriptId } = this.parsed;
    const { code } = await this.load();
    const spans: { start: Position; end: Position }[] = [];
    for (const at of positions) {
      const end = code.map ? { ...at, column: at.column + MAX_MAPPING_DISTANCE } : { line: at.line + 1, column: 1 };
      const last = spans.at(-1);
      if (last?.end.line === at.line && at.column <= last.end.column) last.end = end;
      else spans.push({ start: at, end });
    }
    const ask = ({ start, end }: (typeof spans)[number]) =>
      this.session.send('Debugger.getPossibleBreakpoints', {
        start: { scriptId, ...locationOf(start) },
        end: { scriptId, ...locationOf(end) },
      });
    return (await Promise.all(spans.map(ask))).flatMap(({ locations }) => locations.map(positionFrom));
  }

  private scopes(): Promise<Scope[]> {
    return (this.parsing ??= this.load().then(({ text }) => {
      const code = text.replace(/\/\/[#@] sourceMappingURL=data:.*/, '');
      if (code.length <= MAX_MAIN_THREAD_PARSE_LENGTH) return scopesIn(code);
      return inWorker<Scope[]>('scopes', code, AbortSignal.timeout(PARSE_TIMEOUT_MS)).catch(() => []);
    }));
  }

  // Uses only the Debugger domain: no other answers while a script is paused before its start.
  private load() {
    const read = async () => {
      const { scriptId, url, sourceMapURL, startLine, startColumn } = this.parsed;
      const { scriptSource } = await this.session.send('Debugger.getScriptSource', { scriptId });
      const text = (this.isInline ? '\n'.repeat(startLine) + ' '.repeat(startColumn) : '') + scriptSource;
      const served = this.isInline ? { isDocument: true } : { mapUrl: sourceMapURL };
      return { code: await this.sources.codeFrom({ url, text, ...served }), text, lines: new LineIndex(text) };
    };
    return (this.loading ??= read());
  }
}

export function locationOf({ line, column }: Position): Protocol.Debugger.ScriptPosition {
  return { lineNumber: line - 1, columnNumber: column - 1 };
}
