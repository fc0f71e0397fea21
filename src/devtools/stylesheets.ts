import type { Protocol } from 'devtools-protocol';
import { SerialQueue } from '../base/async';
import { ignore } from '../base/errors';
import type { Disposable } from '../base/events';
import type { CdpSession } from '../cdp/session';
import type { Code } from '../sources/code';
import type { TabSources } from '../sources/tab-sources';

export type SheetHeader = Protocol.CSS.CSSStyleSheetHeader;

/** A session's CSS domain, which is enabled only while it has users. */
export class Stylesheets {
  readonly headers = new Map<string, SheetHeader>();
  /** DOM.getDocument invalidates node ids, so reads are queued. */
  readonly turns = new SerialQueue();
  private holders = 0;
  private enabled: Promise<unknown> = Promise.resolve();

  constructor(private readonly session: CdpSession) {
    session.on('CSS.styleSheetAdded', ({ header }) => this.headers.set(header.styleSheetId, header));
    session.on('CSS.styleSheetRemoved', ({ styleSheetId }) => this.headers.delete(styleSheetId));
  }

  hold(): Disposable & { ready: Promise<unknown> } {
    if (this.holders++ === 0) {
      this.session.post('DOM.enable');
      this.enabled = this.session.send('CSS.enable');
      this.enabled.catch(ignore);
    }
    let held = true;
    const dispose = () => {
      if (held && --this.holders === 0) {
        this.session.post('CSS.disable');
        this.headers.clear();
      }
      held = false;
    };
    return { ready: this.enabled, dispose };
  }

  async text({ styleSheetId }: SheetHeader): Promise<string> {
    return (await this.session.send('CSS.getStyleSheetText', { styleSheetId })).text;
  }

  /** The attributes of its `<style>` or `<link>`. */
  async ownerAttributes({ ownerNode: backendNodeId }: SheetHeader): Promise<Map<string, string>> {
    const owner = backendNodeId && (await this.session.send('DOM.describeNode', { backendNodeId }).catch(ignore));
    const list = (owner && owner.node.attributes) || [];
    return new Map(list.flatMap((name, at) => (at % 2 ? [] : [[name, list[at + 1] ?? '']])));
  }

  /** Maps a stylesheet to the user's files. Positions in a `<style>` of the markup count from the document's top. */
  async code(header: SheetHeader, sources: TabSources): Promise<Code | undefined> {
    const { sourceURL, sourceMapURL: mapUrl } = header;
    if (isInMarkup(header)) return sources.code(sourceURL);
    // Vite puts each file in a style element that names it.
    const viteId = (await this.ownerAttributes(header)).get('data-vite-dev-id');
    const url = viteId ?? (header.isConstructed && !header.hasSourceURL ? '' : sourceURL);
    if (!url && !mapUrl) return undefined;
    const text = await this.text(header);
    return sources.codeFrom({ url, mapUrl, text: mapUrl ? text : withoutScoping(text) });
  }
}

export function isInMarkup({ isInline, hasSourceURL, sourceMapURL, sourceURL }: SheetHeader): boolean {
  return isInline && !hasSourceURL && !sourceMapURL && sourceURL !== '';
}

/** Without what Vue, Svelte and Angular add to the selectors of a component's styles. */
export function withoutScoping(css: string): string {
  return css.replace(/\[data-v-[\da-f]+\]|\[_ng(?:content|host)-[\w-]+\]|:where\(\.svelte-\w+\)|\.svelte-\w+/g, '');
}
