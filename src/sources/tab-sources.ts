import { pathToFileURL } from 'node:url';
import { within } from '../base/async';
import type { BoundedBuffer } from '../base/bounded-buffer';
import { ignore, messageOf } from '../base/errors';
import type { Logger } from '../base/log';
import { clip } from '../base/text';
import type { Tab } from '../browser/tab';
import type { EventOf, CdpSession } from '../cdp/session';
import type { SourceFrame, StackFrame } from '../protocol/monitor';
import { Code, unmapped } from './code';
import { mapUrlIn } from './fetch-map';
import { MapLoader } from './map-loader';
import { isLibrary, isLoadable, isLocal } from './names';
import type { Rewrites } from './rewrites';
import { MAX_MAP_SIZE, SourceMap } from './source-map';
import { SourceText } from './source-text';
import type { Workspace } from './workspace';

/** What the tabs of one runtime share. */
export interface SourceStore {
  workspace: Workspace;
  rewrites: Rewrites;
  codes: BoundedBuffer<{ id: number; code: Code }>;
  nextId(): number;
  /** A logical clock: the latest record id. A frame is mapped with the version that was loaded at its record's id. */
  moment(): number;
  log: Logger;
}

/** A script or stylesheet as the browser has it. */
export interface Served {
  url: string;
  text?: string;
  /** From a header or from the browser. By default, the comment in the text. */
  mapUrl?: string;
  isDocument?: boolean;
}

export interface Resolution {
  frames: SourceFrame[];
  /** No frame was left unmapped by the timeout. */
  complete: boolean;
}

/** One version of the code at an address. */
interface Version {
  id: number;
  moment: number;
  response?: { session: CdpSession; requestId: string; mapUrl?: string; isDocument: boolean };
  reading?: Promise<Code>;
}

const CODE_TYPES = new Set(['Script', 'Stylesheet', 'Document']);
const MAX_URLS = 5000;
const MAX_VERSIONS = 4;
const RESOLVE_TIMEOUT_MS = 3000;
const LARGE_MAP = { worthWaitingFromMs: 1000, timeoutMs: 10_000 };

const withoutFragment = (url: string) => url.split('#', 1)[0] ?? url;
const textOf = (content: string, base64: boolean) => (base64 ? Buffer.from(content, 'base64').toString() : content);

/** The scripts and stylesheets of one tab. Nothing is read until a position in it is wanted. */
export class TabSources {
  private readonly versions = new Map<string, Version[]>();
  /** The marker of each response that the tracer has rewritten, by request. The network keeps only the server's body. */
  private readonly rewritten = new Map<string, string>();
  private readonly sessions = new Set<CdpSession>();
  /** When the current document was loaded. Script ids are valid only within one document. */
  private pageMoment = 0;
  private readonly maps: MapLoader;
  private pageTime = 0;

  constructor(
    private readonly tab: Tab,
    private readonly store: SourceStore,
  ) {
    this.maps = new MapLoader(tab, store.workspace);
    tab.eachTarget(({ session }) => {
      this.sessions.add(session);
      session.closed.on(() => this.sessions.delete(session));
      session.on('Network.responseReceived', (event) => CODE_TYPES.has(event.type) && this.noteLoad(session, event));
    });
    tab.frames.navigated.on(({ frame, newDocument }) => {
      if (newDocument && !frame.parent) [this.pageMoment, this.pageTime] = [store.moment(), Date.now()];
    });
  }

  /** The addresses of the scripts, stylesheets and documents loaded so far, oldest first. */
  urls(): string[] {
    return [...this.versions].filter(([, versions]) => versions.at(-1)?.response).map(([url]) => url);
  }

  /**
   * A stack in the user's sources, as they were at `moment`. What is not mapped within `ms` stays at its URL, except
   * that a large map gets longer. Frames whose address shows them to be a library's are not mapped, but for the first.
   */
  async resolve(frames: StackFrame[], { moment = Infinity, ms = RESOLVE_TIMEOUT_MS } = {}): Promise<Resolution> {
    const started = performance.now();
    const resolved = frames.map(unmapped);
    const hasOwn = resolved.some((frame) => !frame.library);
    const mapping = frames.map(async (frame, index) => {
      if (isLibrary(frame.url) && (hasOwn || index > 0)) return;
      resolved[index] = await (await this.code(frame.url, { moment, scriptId: frame.scriptId })).original(frame);
    });
    const mapped = Promise.allSettled(mapping);
    let complete = (await within(ms, mapped)) !== undefined;
    // A short timeout is for a page that may not answer at all.
    if (!complete && ms >= LARGE_MAP.worthWaitingFromMs && this.maps.wasLoadingLarge(started))
      complete = (await within(LARGE_MAP.timeoutMs, mapped)) !== undefined;
    return { frames: [...resolved], complete };
  }

  /** A position that a build tool gave, and so is in a source file already. */
  async written(at: StackFrame, ms = RESOLVE_TIMEOUT_MS): Promise<Resolution> {
    const { url } = at;
    const found = await within(ms, this.store.workspace.locate(url, undefined, isLocal(this.tab.url)));
    // Angular names the source file, but counts a syntax error's line in its compiler's output.
    const { line, column } = found && at.code ? found.text.locate(at.code, at) : at;
    const frame = { path: found?.path ?? url, file: found?.file, line, column, code: found?.text.code(line, column) };
    return { frames: [{ ...frame, library: isLibrary(url) }], complete: found !== undefined };
  }

  /** The script, stylesheet or document at an address: by default, its latest version. It never rejects. */
  code(address: string, { moment = Infinity, scriptId }: { moment?: number; scriptId?: string } = {}): Promise<Code> {
    const url = withoutFragment(address);
    const loads = this.versions.get(url);
    // Evaluated code keeps its address through a hot reload, and only its id tells the versions apart.
    const key = loads
      ? url
      : `${url} ${scriptId ?? (isLoadable(url) ? '' : `at ${Math.min(moment, this.store.moment())}`)}`;
    const versions = this.versions.get(key) ?? [];
    let version = versions.findLast((one) => one.moment < moment) ?? versions[0];
    const isOfThisPage = moment > this.pageMoment;
    if (!version || (!loads && isOfThisPage && version.moment < this.pageMoment)) {
      version = this.addVersion(key, { moment: Math.min(moment - 1, this.store.moment()) });
    }
    const held = this.store.codes.get(version.id)?.code;
    if (held) return Promise.resolve(held);
    const isLatest = isOfThisPage && (!loads || version === loads.at(-1));
    const reading = version;
    return (reading.reading ??= this.read(url, reading, isLatest, scriptId)
      .then(async (served) => {
        const code = await this.codeFrom(served ?? { url });
        this.store.codes.put({ id: reading.id, code }, code.bytes);
        return code;
      })
      .finally(() => (reading.reading = undefined)));
  }

  /** For a caller that already has the text or the map's address from the browser. The result is not cached. */
  async codeFrom({ url, text, mapUrl, isDocument }: Served): Promise<Code> {
    const { workspace, rewrites, log } = this.store;
    const rewritten = text && rewrites.codeOf(text);
    if (rewritten) return rewritten;
    const base = isLoadable(url) ? url : this.tab.url;
    const local = isLocal(base);
    // A comment in a document belongs to one of its inline scripts, whose lines are counted differently.
    const named = mapUrl || (isDocument || !text ? undefined : mapUrlIn(text));
    let map: SourceMap | undefined;
    try {
      if (named) map = await this.maps.load(named, { url, base, text });
    } catch (error) {
      log.debug(
        `The source map of ${clip(url.replace(/\?.*/s, ''), 200)} was not used: ${clip(messageOf(error), 200)}`,
      );
    }
    if (!map && text && !isDocument) map = await this.mapOnDisk(url, text, local).catch(ignore);
    return Object.assign(new Code(url, map, map ? undefined : text, workspace, local, isDocument), {
      loadedAt: this.pageTime,
    });
  }

  /** A build may write its maps without naming or serving them. */
  private async mapOnDisk(url: string, text: string, local: boolean): Promise<SourceMap | undefined> {
    if (isLibrary(url)) return undefined;
    const built = await this.store.workspace.locate(url, new SourceText(text), local);
    const map = built?.isCurrent ? await this.store.workspace.read(`${built.file}.map`, MAX_MAP_SIZE) : undefined;
    return map === undefined ? undefined : SourceMap.parse(map, pathToFileURL(`${built?.file}.map`).href);
  }

  noteRewritten(requestId: string, marker: string): void {
    this.rewritten.set(requestId, marker);
    if (this.rewritten.size > MAX_URLS) this.rewritten.delete(this.rewritten.keys().next().value ?? '');
  }

  private noteLoad(session: CdpSession, { requestId, response, type }: EventOf<'Network.responseReceived'>): void {
    if (response.url.startsWith('data:')) return;
    const header = Object.keys(response.headers).find((name) => /^(x-)?sourcemap$/i.test(name));
    const mapUrl = header && response.headers[header];
    this.addVersion(withoutFragment(response.url), {
      moment: this.store.moment(),
      response: { session, requestId, mapUrl, isDocument: type === 'Document' },
    });
  }

  private addVersion(key: string, fields: Omit<Version, 'id'>): Version {
    const version = { id: this.store.nextId(), ...fields };
    const versions = [...(this.versions.get(key) ?? []), version];
    // The oldest stays as a marker, so that its frames are not mapped with a later version.
    const [gone] = versions.length > MAX_VERSIONS ? versions.splice(1, 1) : [];
    if (gone && versions[0]) {
      for (const { id } of [gone, versions[0]]) this.store.codes.delete(id);
      versions[0] = { id: this.store.nextId(), moment: 0 };
    }
    this.versions.delete(key);
    this.versions.set(key, versions);
    if (this.versions.size > MAX_URLS) this.versions.delete(this.versions.keys().next().value ?? '');
    return version;
  }

  /** Reads a version's text from the cheapest source that has it. The page itself has only the latest version. */
  private async read(
    url: string,
    { response }: Version,
    isLatest: boolean,
    scriptId?: string,
  ): Promise<Served | undefined> {
    const known = { url, mapUrl: response?.mapUrl, isDocument: response?.isDocument };
    const marker = this.rewritten.get(response?.requestId ?? '');
    if (marker) return { ...known, text: marker };
    const body = await response?.session
      .send('Network.getResponseBody', { requestId: response.requestId })
      .catch(ignore);
    if (body?.body) return { ...known, text: textOf(body.body, body.base64Encoded) };
    if (!isLatest) return undefined;
    for (const frame of isLoadable(url) ? this.tab.frames.main.subtree() : []) {
      const resource = await frame.session.send('Page.getResourceContent', { frameId: frame.id, url }).catch(ignore);
      const isDocument = withoutFragment(frame.url) === url;
      if (resource?.content) return { ...known, isDocument, text: textOf(resource.content, resource.base64Encoded) };
    }
    for (const session of this.sessions) {
      const script = await this.askDebugger(session, url, scriptId).catch(ignore);
      if (script) return script;
    }
    return undefined;
  }

  private async askDebugger(session: CdpSession, url: string, scriptId?: string): Promise<Served | undefined> {
    const shared = this.tab.state.session(session).debugger;
    const hold = shared.hold({ pauses: false });
    try {
      await hold.ready;
      const named = [...shared.scripts.values()].filter((script) => script.url === url);
      const newest = named.sort((a, b) => Number(b.scriptId) - Number(a.scriptId))[0];
      const script = scriptId ? named.find((one) => one.scriptId === scriptId) : newest;
      if (!script) return undefined;
      const { scriptSource } = await session.send('Debugger.getScriptSource', { scriptId: script.scriptId });
      // An inline script's positions count from the top of its document.
      const padding = script.hasSourceURL ? '' : '\n'.repeat(script.startLine) + ' '.repeat(script.startColumn);
      return { url, text: padding + scriptSource, mapUrl: script.sourceMapURL, isDocument: padding !== '' };
    } finally {
      hold.dispose();
    }
  }
}
