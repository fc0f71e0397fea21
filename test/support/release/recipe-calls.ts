import * as site from '../../fixtures/sites/pages';

const { page, idOf, youtubePage, trendsReply } = site;
const YOUTUBE = 'https://www.youtube.com';
const TRENDS = 'https://trends.google.com/trends';

const track = (languageCode, baseUrl) => ({ languageCode, baseUrl, kind: 'asr', name: { simpleText: languageCode } });
const player = site.playerData([track('en', `${YOUTUBE}/api/timedtext?lang=en`), track('fr', 'https://shop.test/')]);
const post = { title: 'Rye', path: '/r/bread/comments/a/', preview: 'Dense', votes: '3', comments: '7' };
const widgets = ['TIMESERIES', 'RELATED_QUERIES'].map((id) => ({ id, token: id, request: { id } }));
const timelineData = [{ time: '1767312000', value: [60, 4], isPartial: true }];
const ranked = { rankedKeyword: [{ query: 'rye', value: 100, formattedValue: '+100%' }] };

const RESPONSES = {
  'https://www.google.com/*': page(`<div id="rso">${site.googleResult('One', 'https://shop.test/', 'First')}</div>`),
  'https://www.reddit.com/*': page(site.redditPost(post)),
  [`${YOUTUBE}/results*`]: youtubePage(site.searchData(site.videoItem(1))),
  [`${YOUTUBE}/@kitchen/videos`]: youtubePage(site.channelData([site.lockupItem(1, 'Rye', ['5 views', '2 days ago'])])),
  [`${YOUTUBE}/watch*`]: youtubePage(site.watchData(), { player }),
  [`${YOUTUBE}/youtubei/v1/next*`]: site.commentsHeader('27'),
  [`${YOUTUBE}/api/timedtext*`]: { body: { events: [{ segs: [{ utf8: 'Mix' }] }] } },
  [`${TRENDS}/`]: page('Trends'),
  [`${TRENDS}/api/explore*`]: trendsReply({ widgets }),
  [`${TRENDS}/api/*/multiline*`]: trendsReply({ default: { timelineData } }),
  [`${TRENDS}/api/*/relatedsearches*`]: trendsReply({ default: { rankedList: [ranked, ranked] } }),
};

/** Every recipe, with the product's own mocks in place of the sites. */
export async function recipes({ call }) {
  for (const [url, response] of Object.entries(RESPONSES))
    await call('page_monitor', { command: 'mock', url, response });
  for (const name of ['googlesearch', 'redditsearch', 'youtubesearch']) await call(name, { query: 'bread' });
  await call('youtubeinfo', { url: idOf(1) });
  await call('youtuberinfo', { channel: '@kitchen' });
  await call('googletrends', { query: 'bread' });
  await call('googletrends_compare', { terms: ['bread', 'rice'] });
}
