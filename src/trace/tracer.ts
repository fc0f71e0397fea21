import { isUtf8 } from 'node:buffer';
import { ignore } from '../base/errors';
import { Disposables, Emitter } from '../base/events';
import type { Tab } from '../browser/tab';
import { callSource } from '../cdp/injected';
import type { PausedRequest } from '../network/interceptor';
import { PASS_THROUGH } from '../protocol/trace-sites';
import { isLibrary } from '../sources/names';
import { rewriteMarker } from '../sources/rewrites';
import type { ScriptRewriter } from './script-rewriter';
import { traceTurbopackUpdates } from './turbopack-updates';

const MAX_UNTRACED = 50;
const HOT_UPDATE = 'a hot update';
// Turbopack names a chunk after the folder that all its modules share.
const LIBRARY_CHUNK = /\/(node_modules_|%5Bturbopack%5D|turbopack-)[^/]*$/;
const INTEGRITY = /<(?:script|link)\b(?=[^>]*\sintegrity\s*=)[^>]*\s(?:src|href)\s*=\s*["']?([^"'\s>]+)/gi;
const SCRIPT_HASH = /'sha(256|384|512)-/;

const headerOf = ({ responseHeaders }: PausedRequest, name: RegExp) =>
  responseHeaders?.find((header) => name.test(header.name))?.value;

/** Makes a tab's documents record what the user's code does, from their next load on. Files on disk are not touched. */
export class Tracer {
  /** Tracing was started or stopped. */
  readonly changed = new Emitter();
  /** Who started it. */
  callerId: string | undefined;
  /** The scripts that hold the user's code and run as they are, each with the reason. */
  readonly untraced = new Map<string, string>();
  /** Scripts that the browser refuses if a byte of them changes. */
  private readonly checked = new Set<string>();
  private running: { owned: Disposables; ready: Promise<unknown> } | undefined;

  constructor(
    private readonly tab: Tab,
    readonly rewriter: ScriptRewriter,
  ) {}

  get isOn(): boolean {
    return this.running !== undefined;
  }

  async start(callerId: string): Promise<void> {
    this.callerId = callerId;
    if (!this.running) {
      this.running = this.listen();
      this.changed.emit();
    }
    await this.running.ready;
  }

  /** Stops tracing and frees the recording. */
  dispose(): void {
    if (!this.running) return;
    this.running.owned.dispose();
    this.running = this.callerId = undefined;
    this.untraced.clear();
    this.checked.clear();
    for (const { session, context } of this.tab.frames.main.subtree()) {
      const request = { expression: callSource('trace-recorder.stop', []), contextId: context?.id, silent: true };
      if (context) session.post('Runtime.evaluate', request);
    }
    this.changed.emit();
  }

  private listen() {
    const { tab } = this;
    const { interceptor } = tab.state;
    const owned = new Disposables();
    const installed: Promise<unknown>[] = [];
    const source = `${callSource('trace-recorder.install', [])};${callSource('turbopack-updates.install', [])}`;
    const onUntraced = () => this.untraced.set(HOT_UPDATE, 'it ran before it could be rewritten (reload the page)');
    const interception = interceptor.add({
      patterns: [],
      responseTypes: ['Script', 'Document'],
      onResponse: (response, body) => this.rewrite(response, body),
    });
    owned.add(
      interception,

      tab.eachTarget(({ session, type }) => {
        // A page may hand the text of a traced function to a worker.
        if (type !== 'page' && type !== 'iframe')
          return session.post('Runtime.evaluate', { expression: PASS_THROUGH, silent: true });
        owned.add(traceTurbopackUpdates(session, tab, this.rewriter, onUntraced));
        const added = session.send('Page.addScriptToEvaluateOnNewDocument', { source }).catch(ignore);
        if (type === 'page') installed.push(added);
        owned.add({
          dispose: () =>
            void added.then((script) => script && session.post('Page.removeScriptToEvaluateOnNewDocument', script)),
        });
      }),
      // A cached script would not be seen, and a rewritten one must not be cached.
      { dispose: () => void interceptor.disableCache(this, false) },
    );
    return { owned, ready: Promise.all([interception.ready, interceptor.disableCache(this, true), ...installed]) };
  }

  private async rewrite(response: PausedRequest, read: () => Promise<Buffer>): Promise<Buffer | undefined> {
    const { url } = response.request;
    const isDocument = response.resourceType === 'Document';
    if (isDocument && response.frameId === this.tab.frames.main.id) this.untraced.delete(HOT_UPDATE);
    if (isLibrary(url) || LIBRARY_CHUNK.test(url) || (isDocument && !(await this.isWholeDocument(response))))
      return undefined;
    const body = await read();
    const text = body.toString();
    if (isDocument)
      for (const [, address = ''] of text.matchAll(INTEGRITY)) this.checked.add(new URL(address, url).href);
    const mapUrl = headerOf(response, /^(x-)?sourcemap$/i);
    const outcome = await this.rewriter.rewrite({ url, text, mapUrl, isDocument }, this.tab.state.sources);
    const isHashed =
      isDocument &&
      SCRIPT_HASH.test(
        `${headerOf(response, /^content-security-policy$/i)} ${/<meta[^>]*content-security-policy[^>]*/i.exec(text)?.[0]}`,
      );
    const obstacle =
      this.checked.has(url) || isHashed ? 'the page checks its hash' : isUtf8(body) ? undefined : 'it is not UTF-8';
    const problem = outcome.problem ?? (outcome.text && obstacle);
    if (!problem) this.untraced.delete(url);
    else if (this.untraced.size < MAX_UNTRACED) this.untraced.set(url, problem);
    if (!outcome.text || obstacle) return undefined;
    if (outcome.id && response.networkId)
      this.tab.state.sources.noteRewritten(response.networkId, rewriteMarker(outcome.id));
    return Buffer.from(outcome.text);
  }

  /** A streamed document must not be held back until its end, unless it is simply a file of the workspace. */
  private async isWholeDocument(response: PausedRequest): Promise<boolean> {
    if (!/html/i.test(headerOf(response, /^content-type$/i) ?? 'html')) return false;
    if (headerOf(response, /^content-length$/i) !== undefined) return true;
    const { pathname } = new URL(response.request.url);
    const name = pathname.endsWith('/') ? `${pathname}index.html` : pathname;
    return (
      /\.html?$/i.test(name) && (await this.rewriter.sources.workspace.locate(name, undefined, true)) !== undefined
    );
  }
}
