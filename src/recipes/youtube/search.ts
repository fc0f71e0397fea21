import * as z from 'zod';
import { quote } from '../../base/text';
import { at, firstUnder } from '../json';
import { defineRecipe, facts, queryText, renderList } from '../recipe';
import { ORIGIN } from './addresses';
import { YouTubePage, maxVideos, timeForVideos } from './page';

/** The values of `sp`, which is how the site's filter menu writes each choice. */
const FILTERS = {
  relevance: { any: '', today: 'EgIIAg==', week: 'EgIIAw==', month: 'EgIIBA==', year: 'EgIIBQ==' },
  popularity: { any: 'CAM=', today: 'CAMSBAgCEAE=', week: 'CAMSBAgDEAE=', month: 'CAMSBAgEEAE=', year: 'CAMSBAgFEAE=' },
};

export const youtubeSearch = defineRecipe({
  name: 'youtubesearch',
  title: 'Search YouTube',
  description: 'Search YouTube videos in your tab: title, channel, views, age, length, URL and a target for click.',
  schema: () =>
    z.object({
      query: queryText(),
      time: z.enum(['any', 'today', 'week', 'month', 'year']).default('any').describe('Upload date'),
      sort: z.enum(['relevance', 'popularity']).default('relevance'),
      max: maxVideos(5),
    }),
  address({ query, time, sort }) {
    const sp = FILTERS[sort][time];
    return `${ORIGIN}/results?${new URLSearchParams({ search_query: query, ...(sp && { sp }) }).toString()}`;
  },
  extraTime: timeForVideos,
  announce: ({ query }) => `Searching YouTube for ${query}`,
  async read(visit, { max }) {
    const page = await YouTubePage.read(visit);
    const contents = at(page.data, 'contents');
    const videos = await page.videos(firstUnder(contents, 'primaryContents') ?? contents, 'search', max);
    return { results: videos.map(({ id: _id, ...video }) => video) };
  },
  render: ({ tab_id, results }) =>
    renderList(tab_id, results, ({ title, url, channel, views, published, duration }) => [
      quote(title),
      facts(url, channel && quote(channel), views, published, duration),
    ]),
});
