import type { RequestRecord, SourceFrame } from '../protocol/monitor';
import { isLibrary } from '../sources/names';
import type { TabSources } from '../sources/tab-sources';

const MAX_SCRIPTS = 300;
const MAX_CACHED = 100;
const SCRIPT = /\.(?:[cm]?[jt]sx?|vue|svelte)(?:\?t=\d+)?$/;
const TRAILING_ID = /(?<=\/)(?:\d+|[\da-f-]{16,})$/i;

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** What the code that makes a request must contain. */
function patternOf({ url, requestHeaders }: RequestRecord): string | undefined {
  if (!URL.canParse(url)) return undefined;
  const { pathname, search } = new URL(url);
  if (requestHeaders['x-sveltekit-action'])
    return search.startsWith('?/') ? `${escaped(search.split('&', 1)[0] ?? '')}["'&]` : '\\buse:enhance\\b';
  const path = pathname.replace(TRAILING_ID, '');
  return path.length > 1 ? `(?<=["'\`}])${escaped(path)}(?=["'\`?]|\\$\\{)` : undefined;
}

async function onlyMatch(sources: TabSources, pattern: string, moment: number): Promise<SourceFrame | undefined> {
  const urls = sources.urls().filter((url) => SCRIPT.test(url) && !isLibrary(url));
  if (urls.length > MAX_SCRIPTS) return undefined;
  const matches = new Map<string, () => Promise<SourceFrame>>();
  for (const code of await Promise.all(urls.map((url) => sources.code(url, { moment })))) {
    const { map } = code;
    for (const [source, name] of map?.sources.entries() ?? []) {
      const text = isLibrary(name) || map?.isIgnored(source) ? '' : (map?.content(source) ?? '');
      for (const { index } of text.matchAll(new RegExp(pattern, 'g'))) {
        const before = text.slice(0, index).split('\n');
        const [line, column] = [before.length, (before.at(-1)?.length ?? 0) + 1];
        matches.set(`${name}:${line}`, () => code.frameAt({ source, line, column }));
        if (matches.size > 1) return undefined;
      }
    }
  }
  const [frameOf] = matches.values();
  return frameOf && { ...(await frameOf()), searched: true };
}

/**
 * Finds the one line of the user's loaded code that has a request's address. It is for requests that a framework makes
 * from a declaration, such as `httpResource` or `use:enhance`, and whose stack therefore has none of that code.
 */
export class AddressSearch {
  private readonly found = new Map<string, Promise<SourceFrame | undefined>>();

  frameOf(request: RequestRecord, sources: TabSources): Promise<SourceFrame | undefined> {
    const pattern = patternOf(request);
    if (!pattern) return Promise.resolve(undefined);
    // The last address changes with each hot update.
    const key = `${request.page} ${sources.urls().at(-1)} ${pattern}`;
    if (this.found.size >= MAX_CACHED) this.found.clear();
    const frame = this.found.get(key) ?? onlyMatch(sources, pattern, request.id);
    this.found.set(key, frame);
    return frame;
  }
}
