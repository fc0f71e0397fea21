import fs from 'node:fs/promises';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Protocol } from 'devtools-protocol';
import { BoundedBuffer } from '../../base/bounded-buffer';
import { ignore } from '../../base/errors';
import { isInside } from '../../base/files';
import { inWorker } from '../../base/in-worker';
import type { CdpSession } from '../../cdp/session';
import type { SourceFrame, StackFrame } from '../../protocol/monitor';
import { Code, unmapped } from '../../sources/code';
import { decodeDataUrl } from '../../sources/fetch-map';
import { isLibrary } from '../../sources/names';
import type { ParsedScript, SharedDebugger } from '../../sources/shared-debugger';
import { MAX_MAP_SIZE, SourceMap } from '../../sources/source-map';
import type { Served } from '../../sources/tab-sources';
import type { Workspace } from '../../sources/workspace';
import { isOwnScript } from '../probe/events';
import { withRealPaths } from '../processes';
import { catchingIn, isGuarded, type Catching, type Range } from './catching';

interface Loaded {
  id: number;
  text: Promise<string | undefined>;
  code: Promise<Code>;
  catching?: Promise<Catching>;
}

const CACHE = { count: 300, bytes: 32 * 1024 * 1024 };
/** A hot update makes a new script with the same address, while requests may still run in the one before. */
const MAX_VERSIONS = 3;
const MAX_SCRIPTS = 10_000;
const MAX_MAIN_THREAD_PARSE_LENGTH = 300_000;
const PARSE_TIMEOUT_MS = 15_000;

/** The debugger names a CommonJS script by its URL, and a stack by its path. */
const asUrl = (name: string) => (path.isAbsolute(name) ? pathToFileURL(name).href : name);

/** One spelling of an address: versions of Node differ in which characters they escape. */
function canonical(name: string): string {
  const url = asUrl(name);
  return url.startsWith('file:') ? unescape(url) : url;
}

const withoutQuery = (name: string) => canonical(name).replace(/\?.*/s, '');

/** The user's scripts in one thread of a server, and their mapping to the workspace's files. */
export class ServerScripts {
  /** The ids of the scripts at each address, oldest first. */
  private readonly versions = new Map<string, string[]>();
  private readonly loaded = new BoundedBuffer<Loaded>(CACHE);

  constructor(
    private readonly session: CdpSession,
    private readonly shared: SharedDebugger,
    private readonly workspace: Workspace,
    private readonly roots: readonly string[],
  ) {
    session.on('Debugger.scriptParsed', (script) => this.note(script));
    session.on('Debugger.scriptFailedToParse', ({ scriptId }) => shared.scripts.delete(scriptId));
  }

  /** A frame in the user's sources. */
  async resolve(frame: StackFrame): Promise<SourceFrame> {
    const code = await this.load(frame)?.code;
    if (!code) return unmapped(frame);
    // What a bundler adds between the user's lines belongs to no source.
    return code.map && !code.map.original(frame) ? { ...unmapped(frame), library: true } : code.original(frame);
  }

  /** A frame of a printed stack trace, which the server may have mapped already. */
  async resolvePrinted(frame: StackFrame): Promise<SourceFrame> {
    if (!isOwnScript(frame.url) || isLibrary(frame.url)) return { ...unmapped(frame), library: true };
    // Nuxt prints `at name file:1:2`, without brackets.
    const locate = (name: string) => this.workspace.locate(name, undefined, true);
    const found =
      (await locate(frame.url)) ?? (frame.url.includes(' ') ? await locate(frame.url.replace(/^\S+ /, '')) : undefined);
    const mapped = await this.resolve(frame);
    // A loader that compiles a file under its own name, as Vite and tsx do, also corrects the stack traces.
    if (!found || (mapped.file && mapped.file !== found.file)) return mapped;
    const { line, column, name } = frame;
    return {
      path: found.path,
      file: found.file,
      line,
      column,
      name,
      code: found.text.code(line, column),
      library: false,
    };
  }

  /** The frame at a debugger's location. None outside the user's scripts. */
  frameAt(
    { scriptId, lineNumber, columnNumber = 0 }: Protocol.Debugger.Location,
    name?: string,
  ): StackFrame | undefined {
    const url = this.shared.scripts.get(scriptId)?.url;
    return url ? { url, scriptId, line: lineNumber + 1, column: columnNumber + 1, name: name || undefined } : undefined;
  }

  /** The index of the first of the user's frames that catches what is thrown through it, or -1. */
  async catcherOf(stack: StackFrame[]): Promise<number> {
    const catches = async (frame: StackFrame) =>
      isGuarded(await this.structureOf(frame), frame.line, frame.column) && !(await this.resolve(frame)).library;
    return (await Promise.all(stack.map(catches))).indexOf(true);
  }

  /** Where the body of each of the user's functions starts, oldest script first. */
  async functionStarts(): Promise<Protocol.Debugger.Location[]> {
    const inScript = async ({ scriptId, url }: ParsedScript) => {
      const [code, { bodies }] = await Promise.all([
        this.load({ url, scriptId })?.code,
        this.structureOf({ url, scriptId }),
      ]);
      const isOwn = ([line, column]: Range[0]) => {
        const { map } = code ?? {};
        // A body's first token may have no mapping of its own.
        const source = (map?.original({ line, column }) ?? map?.original({ line: line + 1, column: 10_000 }))?.source;
        return !map || (source !== undefined && !map.isIgnored(source) && !isLibrary(map.sources[source] ?? ''));
      };
      return bodies
        .filter(isOwn)
        .map(([line, column]) => ({ scriptId, lineNumber: line - 1, columnNumber: column - 1 }));
    };
    return (await Promise.all([...this.shared.scripts.values()].map(inScript))).flat();
  }

  /** The `try` blocks and functions of a frame's script. */
  async structureOf(frame: Pick<StackFrame, 'url' | 'scriptId'>): Promise<Catching> {
    const loaded = this.load(frame);
    const parse = (text = '') =>
      text.length <= MAX_MAIN_THREAD_PARSE_LENGTH
        ? catchingIn(text)
        : inWorker<Catching>('catching', text, AbortSignal.timeout(PARSE_TIMEOUT_MS)).catch(() => catchingIn(''));
    return loaded ? (loaded.catching ??= loaded.text.then(parse)) : catchingIn('');
  }

  /** As `TabSources.codeFrom`. A server's maps are inline or on disk. */
  async codeFrom({ url: name, text, mapUrl }: Served): Promise<Code> {
    const url = asUrl(name);
    const map = mapUrl ? await this.readMap(mapUrl, url).catch(ignore) : undefined;
    return new Code(url, map, map ? undefined : text, this.workspace, true);
  }

  private async readMap(mapUrl: string, url: string): Promise<SourceMap | undefined> {
    if (mapUrl.startsWith('data:')) return SourceMap.parse(decodeDataUrl(mapUrl), url);
    const address = new URL(mapUrl, url);
    // Not through the workspace, which refuses the hidden folders that frameworks build into.
    const isAllowed = (file: string) => withRealPaths(this.roots).some((root) => isInside(root, file));
    const named = fileURLToPath(address);
    const file = isAllowed(named) ? await fs.realpath(named) : undefined;
    if (!file || !isAllowed(file) || (await fs.stat(file)).size > MAX_MAP_SIZE) return undefined;
    return SourceMap.parse(await fs.readFile(file, 'utf8'), address.href);
  }

  /** Keeps only the user's scripts, and of those only the latest versions. Their inline maps are large. */
  private note({ scriptId, url }: ParsedScript): void {
    const { scripts } = this.shared;
    if (!isOwnScript(url) || scripts.size > MAX_SCRIPTS) return void scripts.delete(scriptId);
    const key = withoutQuery(url);
    const ids = [...new Set([...(this.versions.get(key) ?? []), scriptId])].sort((a, b) => Number(a) - Number(b));
    for (const old of ids.splice(0, ids.length - MAX_VERSIONS)) scripts.delete(old);
    this.versions.set(key, ids);
  }

  private load({ url, scriptId }: Pick<StackFrame, 'url' | 'scriptId'>): Loaded | undefined {
    const { scripts } = this.shared;
    const ids = this.versions.get(withoutQuery(url)) ?? [];
    const script = scripts.get(
      scriptId ?? ids.findLast((id) => canonical(scripts.get(id)?.url ?? '') === canonical(url)) ?? '',
    );
    if (!script) return undefined;
    const id = Number(script.scriptId);
    const held = this.loaded.get(id);
    if (held) return held;
    const text = this.session
      .send('Debugger.getScriptSource', { scriptId: script.scriptId })
      .then(({ scriptSource }) => scriptSource.replace(/\/\/[#@] sourceMappingURL=data:.*/, ''), ignore);
    const code = text.then((source) => this.codeFrom({ url: script.url, text: source, mapUrl: script.sourceMapURL }));
    const loaded = { id, text, code };
    this.loaded.put(loaded, 4 * (script.length ?? 0));
    return loaded;
  }
}
