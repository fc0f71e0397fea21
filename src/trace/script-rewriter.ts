import { createHash, randomInt } from 'node:crypto';
import { parseExpressionAt, type Literal } from 'acorn';
import { SerialQueue } from '../base/async';
import { BoundedBuffer } from '../base/bounded-buffer';
import { WorkerQueue } from '../base/in-worker';
import type { Code } from '../sources/code';
import { mapUrlIn } from '../sources/fetch-map';
import { isLibrary } from '../sources/names';
import type { Sources } from '../sources/sources';
import type { Served, TabSources } from '../sources/tab-sources';
import type { Rewritten } from './rewrite/rewrite';
import type { WorkerJob } from './rewrite/rewrite.worker';

export const MAX_SCRIPT_MB = 20;
const REWRITE_TIMEOUT_MS = 20_000;
const CACHE = { count: 5000, bytes: 64 * 1024 * 1024 };
// How webpack's development builds hold each module.
const EVALUATED_MODULE = /(\beval\((?:__webpack_require__\.ts\()?)("[^"\\\n]*(?:\\.[^"\\\n]*)*")/g;
const VENDORED = /\.min\.js(\?|$)/;

/** What became of a script: its new text, or why the user's code in it cannot be traced. Neither, if it holds none. */
export interface Outcome {
  text?: string;
  /** Its id among the rewritten scripts. A bundle of evaluated modules has none of its own. */
  id?: number;
  problem?: string;
}

/** Rewrites the scripts that hold the user's code, for all tabs, and remembers the results. */
export class ScriptRewriter {
  private readonly worker = new WorkerQueue<WorkerJob, Rewritten | { error: string }>('rewrite');
  private readonly numbering = new SerialQueue();
  private readonly cache = new BoundedBuffer<{ id: number; text: string }>(CACHE);
  private readonly idsByHash = new Map<string, number>();
  // A page in the user's own browser may still hold the scripts of an earlier engine.
  private lastId = randomInt(1e6) * 1000;
  private nextSite = 0;

  constructor(readonly sources: Sources) {}

  async rewrite(served: Served & { text: string }, tab: TabSources): Promise<Outcome> {
    const { text } = served;
    if (served.isDocument || !text.includes('//# sourceURL=')) return this.rewriteScript(served, tab);
    const modules = [...text.matchAll(EVALUATED_MODULE)];
    if (!modules.length) return this.rewriteScript(served, tab);
    const outcomes = await Promise.all(modules.map(([, , literal = '']) => this.rewriteModule(literal, tab)));
    const problem = outcomes.find((outcome) => outcome.problem)?.problem;
    if (!outcomes.some((outcome) => outcome.text)) return { problem };
    let index = 0;
    const replace = (call: string, start: string) => {
      const rewritten = outcomes[index++]?.text;
      return rewritten ? start + JSON.stringify(rewritten) : call;
    };
    return { text: text.replace(EVALUATED_MODULE, replace), problem };
  }

  dispose(): void {
    this.worker.dispose();
  }

  private async rewriteModule(literal: string, tab: TabSources): Promise<Outcome> {
    const url = /^\/\/# sourceURL=([^\\]+)/.exec(literal.slice(literal.lastIndexOf('//# sourceURL=')))?.[1];
    if (!url || isLibrary(url)) return {};
    const { value: text } = parseExpressionAt(literal, 0, { ecmaVersion: 'latest' }) as Literal & { value: string };
    return this.rewriteScript({ url, text, mapUrl: mapUrlIn(text) }, tab);
  }

  private async rewriteScript(served: Served & { text: string }, tab: TabSources): Promise<Outcome> {
    const { url, text, isDocument } = served;
    // A separate source map can change while its script does not.
    const isSelfContained = isDocument === true || (served.mapUrl ?? mapUrlIn(text) ?? 'data:').startsWith('data:');
    const hash = createHash('sha1').update(`${url}\n`).update(text).digest('base64');
    const cached = this.cache.get(this.idsByHash.get(hash) ?? -1);
    if (cached && this.sources.rewrites.served(cached.id)) return cached;

    const code = await tab.codeFrom(served);
    const own = await ownSources(code);
    if (!own.includes(true)) return {};
    if (text.length > MAX_SCRIPT_MB * 1024 * 1024) return { problem: `it is over ${MAX_SCRIPT_MB} MB` };
    const map = code.map && { mappings: code.map.data.mappings, own };
    const id = ++this.lastId;
    const result = await this.numbering.run(async () => {
      const job = { id, base: this.nextSite, text, map, isDocument };
      const done = await this.worker
        .run(job, AbortSignal.timeout(REWRITE_TIMEOUT_MS))
        .catch(() => ({ error: 'it took too long' }));
      if ('count' in done) this.nextSite += done.count;
      return done;
    });
    if ('error' in result) return { problem: `it could not be rewritten: ${result.error}` };
    if (!result.count) return {};
    this.sources.rewrites.add(id, code, result.shifts);
    if (isSelfContained) {
      if (this.idsByHash.size >= CACHE.count) this.idsByHash.clear();
      this.idsByHash.set(hash, id);
      this.cache.put({ id, text: result.text }, result.text.length);
    }
    return { id, text: result.text };
  }
}

/** For each source of a script, whether it is a file of the workspace. */
async function ownSources(code: Code): Promise<boolean[]> {
  const { map, url } = code;
  if (!map) return [!VENDORED.test(url) && (await code.source(-1)).workspace !== undefined];
  const isOwn = async (name: string, index: number) =>
    name !== '' && !isLibrary(name) && !map.isIgnored(index) && (await code.source(index)).workspace !== undefined;
  return Promise.all(map.sources.map(isOwn));
}
