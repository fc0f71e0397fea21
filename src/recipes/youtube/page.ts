import * as z from 'zod';
import { allUnder, assignedObject, stringAt } from '../json';
import { changed } from '../obstacles';
import type { Visit } from '../visit';
import { SITE } from './addresses';
import { continuationOf, saysNothing, videosIn, type ListedVideo } from './data';

const MAX_VIDEOS = 500;
const MAX_EMPTY_PAGES = 3;
const MS_PER_VIDEO = 100;

export const maxVideos = (usual: number) => z.int().min(1).max(MAX_VIDEOS).default(usual).describe(`Default ${usual}`);
export const timeForVideos = ({ max }: { max: number }) => max * MS_PER_VIDEO;

/** The data that YouTube embeds in a page, and the API that continues it. Neither needs the page to be drawn. */
export class YouTubePage {
  readonly data: unknown;
  readonly language: string | undefined;
  private readonly context: unknown;

  static async read(visit: Visit): Promise<YouTubePage> {
    return new YouTubePage(visit, await visit.scripts(['ytInitialData', 'ytInitialPlayerResponse', 'INNERTUBE_']));
  }

  private constructor(
    private readonly visit: Visit,
    private readonly scripts: string[],
  ) {
    this.data = assignedObject(scripts, 'ytInitialData');
    this.context = assignedObject(scripts, 'INNERTUBE_CONTEXT');
    this.language = stringAt(this.context, 'client.hl');
  }

  player(): unknown {
    return assignedObject(this.scripts, 'ytInitialPlayerResponse');
  }

  /** Requests a continuation, with the page's own client context. */
  async continue(endpoint: string, continuation: string): Promise<unknown> {
    const { context } = this;
    if (!context) throw changed(SITE, 'settings for its API');
    const key = this.scripts.map((text) => /"INNERTUBE_API_KEY"\s*:\s*"([\w-]+)"/.exec(text)?.[1]).find(Boolean);
    const path = `/youtubei/v1/${endpoint}${key ? `?key=${key}` : ''}`;
    return this.visit.fetchJson('further page', path, { json: { context, continuation } });
  }

  /** Follows a list until it has `max` videos or ends. Only those of its first page are in the tab, to be clicked. */
  async videos(first: unknown, endpoint: string, max: number) {
    const found = new Map<string, ListedVideo & { target: string | null }>();
    const add = (list: unknown, isShown: boolean) => {
      for (const video of videosIn(list)) {
        if (!found.has(video.id)) found.set(video.id, { ...video, target: isShown ? `a[href*="${video.id}"]` : null });
      }
    };
    add(first, true);
    let token = continuationOf(first);
    for (let fruitless = 0; token && found.size < max && fruitless < MAX_EMPTY_PAGES;) {
      const reply = await this.continue(endpoint, token);
      const list = allUnder(reply, ['continuationItems']);
      // The reply after the last page may be an action without items.
      if (!list.length && !allUnder(reply, ['appendContinuationItemsAction']).length)
        throw changed(SITE, 'further page');
      const before = found.size;
      add(list, false);
      fruitless = found.size > before ? 0 : fruitless + 1;
      token = continuationOf(list);
    }
    if (!found.size && !saysNothing(first)) throw await this.visit.explain('videos');
    return [...found.values()].slice(0, max);
  }
}
