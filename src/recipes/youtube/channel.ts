import * as z from 'zod';
import { ToolError } from '../../base/errors';
import { lines, quote } from '../../base/text';
import { parseCount } from '../counts';
import { allUnder, at, firstUnder, stringAt } from '../json';
import { orSiteError } from '../obstacles';
import { inParallel } from '../parallel';
import { defineRecipe, facts, queryText, renderList } from '../recipe';
import type { Visit } from '../visit';
import { channelVideosUrl } from './addresses';
import { linkOf, metadataRows, textAt, textOf, type ListedVideo } from './data';
import { YouTubePage, maxVideos, timeForVideos } from './page';

const SUBSCRIBERS = /subscriber|abonn|suscriptor|inscrit|iscritt|订阅|訂閱|登録者|구독자|подписчик/i;
const TITLE_REQUESTS = { concurrency: 6, ms: 5000 };

function subscribersIn(header: unknown): string | null {
  const rows = metadataRows(header).map((parts) => parts.filter((part) => !part.startsWith('@')));
  // In a language whose word is not known here, they are the first of two counts, before that of videos.
  const byPlace = rows.find((parts) => parts.length === 2 && parts.every((part) => /\p{Nd}/u.test(part)))?.[0];
  const older = textAt(header, 'c4TabbedHeaderRenderer.subscriberCountText');
  return older ?? rows.flat().find((part) => SUBSCRIBERS.test(part)) ?? byPlace ?? null;
}

export function parseChannel(data: unknown, language?: string) {
  const [about, header] = [at(data, 'metadata.channelMetadataRenderer'), at(data, 'header')];
  const name =
    textAt(about, 'title') ??
    textAt(header, 'c4TabbedHeaderRenderer.title') ??
    textAt(firstUnder(header, 'pageHeaderViewModel'), 'title.dynamicTextViewModel.text');
  if (!name) return undefined;
  const url = stringAt(about, 'vanityChannelUrl') ?? stringAt(about, 'channelUrl');
  const subscribers = subscribersIn(header);
  return {
    name,
    url: url?.replace(/^http:/, 'https:') ?? null,
    subscriber_count: parseCount(subscribers, language),
    subscriber_count_text: subscribers,
  };
}

/** The content of the Videos tab. A channel without that tab shows its home, where the videos may be anyone's. */
function videosTab(data: unknown): { content: unknown } | 'none' {
  const tabs = allUnder(at(data, 'contents'), ['tabRenderer']).map((tab) => ({
    content: at(tab, 'content'),
    link: linkOf(at(tab, 'endpoint')),
  }));
  const videos = tabs.find(({ link }) => link?.endsWith('/videos'));
  return videos ?? (tabs.some(({ link }) => link) ? 'none' : { content: at(data, 'contents') });
}

async function whyNoChannel(visit: Visit, data: unknown, channel: string): Promise<ToolError> {
  const alert = textOf(firstUnder(at(data, 'alerts'), 'text'));
  if (!alert && (await visit.look()).status !== 404) return visit.explain('channel');
  const problem = `YouTube has no channel ${quote(channel, 100)}${alert ? `: ${quote(alert, 200)}` : ''}`;
  return new ToolError('E_NOT_FOUND', problem, 'Check the handle, or look for it with youtubesearch.');
}

/** Some versions of the page cut long titles short. One that cannot be repaired keeps its ellipsis. */
async function wholeTitle(visit: Visit, { title, url }: ListedVideo): Promise<string> {
  if (!/(…|\.\.\.)$/.test(title)) return title;
  const path = `/oembed?${new URLSearchParams({ url, format: 'json' }).toString()}`;
  return textAt(await orSiteError(visit.fetchJson('title', path, { ms: TITLE_REQUESTS.ms })), 'title') ?? title;
}

export const youtubeChannel = defineRecipe({
  name: 'youtuberinfo',
  title: 'Read YouTube Channel',
  description: "A YouTube channel's name, subscribers and latest videos, read in your tab.",
  schema: () => z.object({ channel: queryText().describe('@handle or URL'), max: maxVideos(10) }),
  address: ({ channel }) => channelVideosUrl(channel),
  extraTime: timeForVideos,
  announce: ({ channel }) => `Reading the YouTube channel ${channel}`,
  async read(visit, args) {
    const page = await YouTubePage.read(visit);
    const channel = parseChannel(page.data, page.language);
    if (!channel) throw await whyNoChannel(visit, page.data, args.channel);
    const tab = videosTab(page.data);
    const listed = tab === 'none' ? [] : await page.videos(tab.content, 'browse', args.max);
    const videos = await inParallel(listed, TITLE_REQUESTS.concurrency, async (video) => {
      const { url, views, duration, published, target } = video;
      const title = await wholeTitle(visit, video);
      return { title, url, views, views_count: parseCount(views, page.language), duration, published, target };
    });
    return { channel, videos };
  },
  render: ({ tab_id, channel, videos }) =>
    lines(
      facts(quote(channel.name), channel.url, channel.subscriber_count_text),
      renderList(tab_id, videos, ({ title, url, views, published, duration }) => [
        quote(title),
        facts(url, views, published, duration),
      ]),
    ),
});
