import { createHash } from 'node:crypto';
import type { Tab } from '../browser/tab';
import { fetchMap } from './fetch-map';
import { SourceMap } from './source-map';
import type { Workspace } from './workspace';

/** A script this long is a bundle, whose map may take seconds to load. */
const BUNDLE_LENGTH = 500_000;
const BUNDLE_MAP_SIZE = 4 * 1024 * 1024;

/** Loads a tab's source maps, each once for a page, although stacks, the debugger and the tracer all ask for it. */
export class MapLoader {
  /** The maps that are known to be large, and are still on their way. */
  private readonly loadingLarge = new Set<Promise<unknown>>();
  private largeLoadedAt = -Infinity;
  /** Weak once loaded: whoever uses a map accounts for its memory. */
  private readonly maps = new Map<string, Promise<SourceMap> | WeakRef<SourceMap>>();

  constructor(
    private readonly tab: Tab,
    private readonly workspace: Workspace,
  ) {
    // A build can change a map and leave its script as it was.
    tab.frames.navigated.on(({ frame, newDocument }) => newDocument && !frame.parent && this.maps.clear());
  }

  /** Whether a large map has been on its way at any time since this `performance.now()`. */
  wasLoadingLarge(since: number): boolean {
    return this.loadingLarge.size > 0 || this.largeLoadedAt > since;
  }

  /** The map that a script with this `text` names. `base` is the address that it is relative to. */
  async load(named: string, script: { url: string; base: string; text?: string }): Promise<SourceMap> {
    const { url, base, text = '' } = script;
    if (named.startsWith('data:')) return SourceMap.parse(await fetchMap(named, base, this.tab, this.workspace), url);
    const address = new URL(named, base).href;
    const key = `${address} ${createHash('sha1').update(text).digest('base64')}`;
    const known = this.maps.get(key);
    const held = known instanceof WeakRef ? known.deref() : known;
    if (held) return held;

    const noteSize = (bytes: number) => void (bytes > BUNDLE_MAP_SIZE && this.loadingLarge.add(loading));
    const loading: Promise<SourceMap> = fetchMap(address, base, this.tab, this.workspace, noteSize).then((content) =>
      SourceMap.parse(content, address),
    );
    if (text.length > BUNDLE_LENGTH) this.loadingLarge.add(loading);
    this.maps.set(key, loading);
    try {
      const map = await loading;
      if (this.maps.get(key) === loading) this.maps.set(key, new WeakRef(map));
      return map;
    } catch (error) {
      this.maps.delete(key);
      throw error;
    } finally {
      if (this.loadingLarge.delete(loading)) this.largeLoadedAt = performance.now();
    }
  }
}
