import { ToolError, hasCode } from '../base/errors';
import { DocumentGone, acrossNavigation, mainDocument } from '../page/document';
import { retry } from '../page/locate';
import { PageLoad } from '../page/navigation';
import type { Operation } from '../page/operation';
import { refOf } from '../page/refs';
import { parseJson } from './json';
import { MARKERS, changed, refusalIn, type SiteResponse } from './obstacles';

const RENDER_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 15_000;
const MAX_CARDS = 200;

// These run in an isolated world, out of the page's reach. All that varies reaches them as an argument.
const READ_PAGE = `(markers) => ({
  url: location.href,
  status: performance.getEntriesByType('navigation')[0]?.responseStatus,
  text: document.body?.innerText.slice(0, 20000) ?? '',
  markers: Object.keys(markers).filter((name) => document.querySelector(markers[name])),
})`;
const SCRIPTS = `(words) => [...document.scripts].map(({ text }) => text).filter((text) => words.some((word) => text.includes(word)))`;
const FETCH = `async (url, init, ms) => {
  try {
    const reply = await fetch(url, { ...init, mode: 'same-origin', signal: AbortSignal.timeout(ms) });
    return { url: reply.url, status: reply.status, text: await reply.text() };
  } catch (error) {
    return { failure: error.name };
  }
}`;

/** Where a page keeps its results. */
export interface CardLayout<Field extends string> {
  /** XPath of one element for each result. */
  cards: string;
  /** An XPath step, from a card down to the link that opens it. */
  link: string;
  /** As the `fields` of `query_dom`. */
  fields: Record<Field, string>;
  /** How the site says that nothing matched. */
  nothing: { css: string } | { words: RegExp };
}

export type Card<Field extends string> = Record<Field, string | null> & { target: string; visible: boolean };

interface RequestOptions {
  method?: 'POST';
  json?: object;
  ms?: number;
}

/** A site's page, open in a tab. Whatever it cannot give is an error that says why. */
export class Visit {
  readonly site: string;

  static async open(op: Operation, url: string): Promise<Visit> {
    const visit = new Visit(op, new URL(url));
    await new PageLoad(op, 'domcontentloaded').open(url).catch((error: unknown) => {
      // An error status without a body reaches us as a failed navigation.
      const status = hasCode(error, 'E_NAV_FAILED') && /HTTP (\d+)/.exec(String(error.details.reason))?.[1];
      throw (status && refusalIn(visit.site, { url, status: Number(status), text: '' })) || error;
    });
    return visit;
  }

  private constructor(
    private readonly op: Operation,
    private readonly address: URL,
  ) {
    this.site = address.hostname;
  }

  look(markers: Record<string, string> = {}): Promise<SiteResponse> {
    return acrossNavigation(() => this.run(READ_PAGE, { ...MARKERS, ...markers }));
  }

  /** The error for a page that lacks its data. */
  async explain(missing: string): Promise<ToolError> {
    return refusalIn(this.site, await this.look()) ?? changed(this.site, missing);
  }

  /** The page's inline scripts that hold any of the words. */
  scripts(words: string[]): Promise<string[]> {
    return acrossNavigation(() => this.run(SCRIPTS, words));
  }

  /** Waits for the page to show results. The list is empty only if the site says that there are none. */
  results<Field extends string, Result>(
    layout: CardLayout<Field>,
    parse: (cards: Card<Field>[]) => Result[],
  ): Promise<Result[]> {
    const { nothing } = layout;
    return retry(this.op, RENDER_TIMEOUT_MS, async () => {
      // If the page has navigated by itself, the new page may still be loading its results.
      if (!this.op.tab.frames.main.document.reached.has('DOMContentLoaded')) return changed(this.site, 'whole page');
      // In this order, results that arrive between the two steps are never mistaken for a block page's text.
      const page = await this.look('css' in nothing ? { nothing: nothing.css } : {});
      const results = parse(await acrossNavigation(() => this.cards(layout)));
      if (results.length) return results;
      if ('css' in nothing ? page.markers?.includes('nothing') : nothing.words.test(page.text)) return [];
      const refusal = refusalIn(this.site, page);
      if (refusal) throw refusal;
      return changed(this.site, 'results');
    });
  }

  /** A request to the site, as its page would make it. It cannot leave the page's origin, even by a redirect. */
  async fetch(
    path: string,
    { json, method = json && 'POST', ms = REQUEST_TIMEOUT_MS }: RequestOptions = {},
  ): Promise<SiteResponse> {
    const url = new URL(path, this.address);
    const init = {
      method,
      ...(json && { body: JSON.stringify(json), headers: { 'content-type': 'application/json' } }),
    };
    const reply = await this.run<SiteResponse | { failure: string }>(FETCH, url.href, init, ms);
    if ('failure' in reply) {
      const what =
        reply.failure === 'TimeoutError' ? 'was not answered in time' : 'failed, or was sent to another site';
      throw new ToolError(
        'E_NAV_FAILED',
        `The request for ${url.origin}${url.pathname} ${what}`,
        'See why with page_network. A redirect is often to a consent page or a captcha, which the user can settle in Live View.',
      );
    }
    // The data may quote any words, so only a reply that is a page is checked for a block page's text.
    const refusal = refusalIn(this.site, { ...reply, text: /^\s*</.test(reply.text) ? reply.text : '' });
    if (refusal) throw refusal;
    return reply;
  }

  async fetchJson(what: string, path: string, options?: RequestOptions): Promise<unknown> {
    const { status = 200, text } = await this.fetch(path, options);
    const data = status < 400 ? parseJson(text) : undefined;
    if (data === undefined) throw changed(this.site, status < 400 ? what : `${what} (HTTP ${status})`);
    return data;
  }

  private async cards<Field extends string>({ cards, link, fields }: CardLayout<Field>): Promise<Card<Field>[]> {
    const { op } = this;
    const doc = mainDocument(op);
    const select = async (value: string) => (await doc.call(op, 'select', { kind: 'xpath', value }, MAX_CARDS)).ids;
    const [cardIds, linkIds] = await Promise.all([
      select(`${cards}[descendant::${link}]`),
      select(`${cards}/descendant::${link}[1]`),
    ]);
    // The page is still rendering, and the two lists cannot be paired.
    if (cardIds.length !== linkIds.length) return [];
    const [records, links] = await Promise.all([
      doc.call(op, 'extract', cardIds, fields, false),
      Promise.all(linkIds.map((id) => doc.call(op, 'summarize', id))),
    ]).catch((error: unknown) => {
      if (hasCode(error, 'E_STALE_REF')) throw new DocumentGone();
      throw error;
    });
    return linkIds.map(
      (id, at) => ({ ...records[at], target: refOf(op.tab, { doc, id }), visible: links[at]?.visible }) as Card<Field>,
    );
  }

  private async run<T>(functionDeclaration: string, ...args: unknown[]): Promise<T> {
    const { op } = this;
    const doc = mainDocument(op);
    const world = { frameId: doc.frame.id, worldName: 'web-debug-recipes' };
    const { executionContextId } = await doc.guarded(op.send('Page.createIsolatedWorld', world));
    if (!doc.isCurrent) throw new DocumentGone();
    const { result, exceptionDetails } = await doc.guarded(
      op.send('Runtime.callFunctionOn', {
        functionDeclaration,
        executionContextId,
        arguments: args.map((value) => ({ value })),
        awaitPromise: true,
        returnByValue: true,
        silent: true,
      }),
    );
    if (exceptionDetails) throw new Error(`Reading ${this.site} failed: ${result.description}`);
    return result.value as T;
  }
}
