import fs from 'node:fs/promises';
import { unescape } from 'node:querystring';
import { deferred, sleep, within } from '../base/async';
import { ignore } from '../base/errors';
import { Emitter } from '../base/events';
import type { Tab } from '../browser/tab';
import type { EventOf } from '../cdp/session';
import type { RequestTracker } from '../network/request-tracker';
import { isLocal } from '../sources/names';
import { isReloadChannel, readBuildMessage, type BuildError } from './build-errors';
import { originOf } from './views';

/** `fixed`: the server built the code. `gone`: the page loads without the error, which may only no longer be reached. */
export type BuildEnding = 'fixed' | 'gone';

const MAX_ERRORS = 10;
const MAX_TRACKED = 200;
// A server sends its verdict right after its greeting, in messages of their own.
const GREETING_MS = { quiet: 25, usual: 300, afterFailure: 3000 };

/** A module's address without what Vite adds to defeat the cache. */
const moduleKey = (url: string) => url.replace(/([?&])(t=\d+|import)(&|$)/g, '$1').replace(/[?&]$/, '');

function isModuleAt({ module }: BuildError, url: string): boolean {
  const served = unescape(url.replace(/^https?:\/\/[^/]+(\/@fs)?|\?.*/g, ''));
  return module !== undefined && `/${module.replaceAll('\\', '/').replace(/\?.*/, '')}`.endsWith(served);
}

/** What one document has seen of its development server. */
class PageLoad {
  /** The requests for code that the server answered with an error, by module. */
  readonly failing = new Map<string, string>();
  readonly greeted = deferred();
  hasChannel = false;
  /** The framework whose client is on its way, and will open a channel. */
  client: 'vite' | 'next' | undefined;
  verdict: Promise<void> | undefined;
}

/** Whether the build behind a tab's page is broken, as its development server tells the page. */
export class BuildState {
  readonly changed = new Emitter();
  /** The server sent an error, which it does again for each load. */
  readonly announced = new Emitter<BuildError>();
  readonly ended = new Emitter<BuildError>();
  /** How the last error ended. */
  ending: BuildEnding = 'fixed';
  private known = { origin: '', errors: [] as BuildError[], at: 0 };
  private load = new PageLoad();
  /** By request id. `isLegacy`: webpack-dev-server's own messages, which its middleware repeats in another form. */
  private readonly channels = new Map<string, { isReload: boolean; isLegacy?: boolean }>();

  constructor(
    private readonly tab: Tab,
    requests: RequestTracker,
  ) {
    requests.socketCreated.on(({ event }) => this.noteChannel(event.requestId, event.url));
    requests.requested.on(({ event: { requestId, request, type } }) => {
      if (type === 'EventSource') this.noteChannel(requestId, request.url);
    });
    requests.responded.on(({ event }) => this.onResponse(event));
    tab.eachTarget(({ session }) => {
      session.on('Network.webSocketFrameReceived', (event) =>
        this.onMessage(event.requestId, event.response.payloadData),
      );
      session.on('Network.eventSourceMessageReceived', ({ requestId, data }) => this.onMessage(requestId, data));
    });
  }

  /** What is wrong with the build now. Empty if nothing is, or if the tab is at another site. */
  get errors(): readonly BuildError[] {
    return this.known.origin === originOf(this.tab.url) ? this.known.errors : [];
  }

  /** Whether the last errors were this site's, so that their end is worth telling here. */
  get isOfThisSite(): boolean {
    return this.known.origin === originOf(this.tab.url);
  }

  /**
   * Waits briefly for what the server has to say about a page that has just loaded. Angular tells of an error only
   * once, so the tabs that were open then are asked too.
   */
  async settle(others: BuildState[]): Promise<void> {
    const { load } = this;
    if (load.hasChannel || (load.client && load.failing.size)) await (load.verdict ??= this.awaitVerdict(load, others));
  }

  private async awaitVerdict(load: PageLoad, others: BuildState[]): Promise<void> {
    await within(load.failing.size ? GREETING_MS.afterFailure : GREETING_MS.usual, load.greeted.promise);
    await sleep(GREETING_MS.quiet);
    const origin = originOf(this.tab.url);
    const witness = others.find(
      (other) => other.errors[0]?.module === undefined && other.errors.length && other.known.origin === origin,
    );
    if (load.client === 'vite' && witness && !this.errors.length)
      this.set([...witness.errors], 'fixed', witness.errors);
    const [failed] = load.failing.values();
    if (load.client === 'vite' && failed && !this.errors.length) await this.askAgain(failed);
    else if (load.client === 'vite') await this.dropOutdated(load);
  }

  /** Vite sends an error only to the pages that are connected then, unless there are none. A new request repeats it. */
  private async askAgain(url: string): Promise<void> {
    const { session, frames } = this.tab;
    const options = { disableCache: true, includeCredentials: true };
    const loading = session.send('Network.loadNetworkResource', { frameId: frames.main.id, url, options });
    const reply = await within(GREETING_MS.afterFailure, loading.catch(ignore));
    if (reply?.resource.stream) session.post('IO.close', { handle: reply.resource.stream });
    await sleep(GREETING_MS.quiet);
  }

  /** A fix that came while no page was connected is never announced. */
  private async dropOutdated(load: PageLoad): Promise<void> {
    const { errors, at } = this.known;
    const [whole] = errors.filter(({ module }) => module === undefined);
    const file = whole?.at && (await this.tab.state.sources.written(whole.at)).frames[0]?.file;
    const wasEdited = file && ((await fs.stat(file).catch(ignore))?.mtimeMs ?? Infinity) > at;
    if (wasEdited && load === this.load && errors === this.errors) this.set([], 'gone');
  }

  private noteChannel(requestId: string, url: string): void {
    const isReload = isReloadChannel(url);
    this.load.hasChannel ||= isReload;
    this.channels.set(requestId, { isReload });
    if (this.channels.size > MAX_TRACKED) this.channels.delete(this.channels.keys().next().value ?? '');
  }

  private onResponse({ type, frameId, response: { url, status } }: EventOf<'Network.responseReceived'>): void {
    if (type === 'Document' && frameId === this.tab.frames.main.id) this.startLoad();
    if (!['Document', 'Script', 'Stylesheet'].includes(type) || !isLocal(url)) return;
    const { load } = this;
    if (url.endsWith('/@vite/client')) load.client = 'vite';
    else if (url.includes('/_next/static/') && /hmr|development|webpack\.js/.test(url)) load.client = 'next';
    if (status === 500 && load.failing.size < MAX_TRACKED) load.failing.set(moduleKey(url), url);
    if (status >= 400 || (!load.failing.size && !this.errors.length)) return;
    const hadFailed = load.failing.delete(moduleKey(url));
    const stillFails = (error: BuildError) => [...load.failing.values()].some((failed) => isModuleAt(error, failed));
    // With a query, the module is one block of a component, whose other blocks load well.
    const isServed = (error: BuildError) =>
      isModuleAt(error, url) && !stillFails(error) && !error.module?.includes('?');
    if (hadFailed && !load.failing.size) this.dropModuleErrors('fixed');
    else
      this.set(
        this.errors.filter((error) => !isServed(error)),
        'fixed',
      );
  }

  /** Vite builds a module when it is asked for, so a page that loads whole has met no error. */
  private startLoad(): void {
    const load = (this.load = new PageLoad());
    const { frames } = this.tab;
    const earlier = frames.main.document;
    if (!this.known.errors.length) return;
    const watch = frames.changed.on(() => {
      const { document } = frames.main;
      if (load === this.load && (document === earlier || !document.reached.has('load'))) return;
      watch.dispose();
      if (load === this.load && !load.failing.size) this.dropModuleErrors('gone');
    });
  }

  private onMessage(requestId: string, payload: string): void {
    // A socket that was open before we attached has no known address.
    const channel = this.channels.get(requestId) ?? { isReload: isLocal(this.tab.url) };
    if (!channel.isReload) return;
    const message = readBuildMessage(payload);
    if (message || payload.includes('"connected"')) this.load.greeted.resolve();
    if (message?.type === 'status') {
      channel.isLegacy ||= !message.isMiddleware;
      if (!(channel.isLegacy && message.isMiddleware)) this.set(message.errors, 'fixed', message.errors);
    } else if (message?.type === 'error') {
      const { error } = message;
      const others = this.errors.filter(({ module }) => module !== error.module);
      this.set([...others, error].slice(-MAX_ERRORS), 'fixed', [error]);
    } else if (message) this.onUpdate(message.pruned);
  }

  private onUpdate(pruned: string[]): void {
    const { failing } = this.load;
    for (const [key, url] of failing) if (pruned.includes(new URL(url).pathname)) failing.delete(key);
    this.set(
      this.errors.filter(({ module }) => module !== undefined),
      'fixed',
    );
    if (!failing.size) this.dropModuleErrors('gone');
  }

  private dropModuleErrors(ending: BuildEnding): void {
    this.set(
      this.errors.filter(({ module }) => module === undefined),
      ending,
    );
  }

  private set(errors: BuildError[], ending: BuildEnding, sent: readonly BuildError[] = []): void {
    const before = this.errors;
    if (!sent.length && errors.length === before.length) return;
    this.known = { origin: originOf(this.tab.url), errors, at: sent.length ? Date.now() : this.known.at };
    this.ending = ending;
    for (const error of before) if (!errors.some(({ text }) => text === error.text)) this.ended.emit(error);
    for (const error of sent) this.announced.emit(error);
    this.changed.emit();
  }
}
