import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { commentsHeader, page, youtubePage } from '../fixtures/sites/pages';
import { useRecipes } from '../support/recipes';

const CORPUS = process.env.WEB_DEBUG_CORPUS;
const YOUTUBE = 'https://www.youtube.com';
const capture = (name) => fs.readFileSync(path.join(CORPUS, 'sites', name), 'utf8');
const youtube = (name) => JSON.parse(capture(`youtube/${name}.json`));

const web = useRecipes();
beforeEach(({ skip }) => skip(!CORPUS, 'WEB_DEBUG_CORPUS is not set'));

const answerGoogle = (name) => web.answer('https://www.google.com/search*', { body: capture(`google/${name}.html`) });
const answerWatch = (player) =>
  web.answer(`${YOUTUBE}/watch*`, youtubePage(youtube('watch-initial-data'), { player: youtube(player) }));

test('googlesearch reads a page of results', async () => {
  await answerGoogle('search_results');
  await web.answer('http://test.test/*', page('Result'));
  const { results } = await web.data('googlesearch', { query: 'fetch' });
  expect(results).toHaveLength(10);
  expect(results.filter(({ description }) => description)).toHaveLength(8);
  expect(results[3]).toMatchObject({ title: 'JavaScript Fetch API', url: 'http://test.test/' });
  expect(results[3].description).toMatch(/^The fetch\(\) method starts/);
  const clicked = await web.data('click', { selector: results[3].target, wait_for_navigation: true });
  expect(clicked).toMatchObject({
    url: 'http://test.test/',
    element: { name: expect.stringContaining(results[3].title) },
  });
});

test('googlesearch tells no results from a captcha', async () => {
  await answerGoogle('search_no_results');
  expect((await web.data('googlesearch', { query: 'x' })).results).toEqual([]);
  await answerGoogle('search_captcha');
  expect((await web.error('googlesearch', { query: 'x' })).details.reason).toBe('captcha');
});

test('youtubesearch reads two pages', async () => {
  await web.answer(`${YOUTUBE}/results*`, youtubePage(youtube('search')));
  await web.answer(`${YOUTUBE}/youtubei/v1/search*`, { body: youtube('search-continuation') });
  const { results } = await web.data('youtubesearch', { query: 'test', max: 49 });
  expect(new Set(results.map(({ url }) => url)).size).toBe(49);
  expect(results[0]).toMatchObject({
    channel: 'Blind Test & Chill',
    views: '390,201 views',
    published: '9 months ago',
    duration: '47:20',
    url: `${YOUTUBE}/watch?v=Z8KYabgkMbw`,
  });
  expect(results[48]).toMatchObject({ views: '26,162 views', url: `${YOUTUBE}/watch?v=ezYffvVRjG4` });
  expect(web.requests.map(({ json }) => json?.continuation.slice(0, 10))).toEqual([undefined, 'Ep0DEgR0ZX']);
});

test('youtuberinfo reads two pages, by the token of the grid', async () => {
  await web.answer(`${YOUTUBE}/@creativecommons/videos`, youtubePage(youtube('channel')));
  await web.answer(`${YOUTUBE}/youtubei/v1/browse*`, { body: youtube('channel-continuation') });
  const { channel, videos } = await web.data('youtuberinfo', { channel: '@creativecommons', max: 60 });
  expect(channel).toEqual({
    name: 'Creative Commons',
    url: `${YOUTUBE}/@creativecommons`,
    subscriber_count: 8840,
    subscriber_count_text: '8.84k subscribers',
  });
  expect(
    videos.filter((video) => video.views_count > 0 && video.duration && /ago$/.test(video.published)),
  ).toHaveLength(60);
  expect(videos[0]).toMatchObject({ views_count: 28, duration: '1:07:34', published: '13 days ago' });
  expect(videos[0].title).toMatch(/^Expert Panel III/);
  expect(videos[59]).toMatchObject({ views_count: 107, url: `${YOUTUBE}/watch?v=9c1Kl8ElHug` });
  expect(web.requests[1].json.continuation).toMatch(/^4qmFsgLZCR/);
});

test('youtubeinfo reads a watch page', async () => {
  await answerWatch('watch-player-response');
  await web.answer(`${YOUTUBE}/youtubei/v1/next*`, commentsHeader('2,741'));
  await web.answer(`${YOUTUBE}/api/timedtext*`, { body: '' });
  const { video } = await web.data('youtubeinfo', { url: 'GJLlxj_dtq8' });
  expect(video).toMatchObject({
    url: `${YOUTUBE}/watch?v=GJLlxj_dtq8`,
    title: expect.stringMatching(/^Surface Go Review/),
    author: 'Dave2D',
    author_url: `${YOUTUBE}/@Dave2D`,
    duration: '5:16',
    duration_seconds: 316,
    like_count: 43_000,
    comment_count: 2741,
    subscriber_count: 3_680_000,
  });
  expect(web.requests.find(({ json }) => json).json.continuation).toMatch(/^Eg0SC0dKTGx4al9kdHE4GAYyJS/);
  expect(video.captions.map((track) => track.language_code).join(' ')).toBe('zh cs en en de hi ja ko es');
  expect(video.captions.filter(({ error }) => error.includes('token'))).toHaveLength(9);

  await web.answer(`${YOUTUBE}/youtubei/v1/next*`, { status: 429 });
  expect(await web.text('youtubeinfo', { url: 'GJLlxj_dtq8' })).toMatch(
    /Comments: 2700\nThe exact count .* rate limit/,
  );
});

test.for([
  ['player-blocked', /^E_SITE_BLOCKED: .* captcha/],
  ['player-unavailable', /^E_NOT_FOUND: .* unavailable/],
  ['player-unplayable', /^E_NOT_FOUND: .*Custom Reason/],
])('youtubeinfo explains %s', async ([player, expected]) => {
  await answerWatch(player);
  expect(await web.failure('youtubeinfo', { url: 'GJLlxj_dtq8' })).toMatch(expected);
});

test("each YouTube recipe names the site's consent page", async () => {
  await web.answer(`${YOUTUBE}/*`, { body: capture('youtube/consent.html') });
  const calls = { youtubesearch: { query: 'x' }, youtubeinfo: { url: 'GJLlxj_dtq8' }, youtuberinfo: { channel: '@x' } };
  for (const [name, args] of Object.entries(calls))
    expect((await web.error(name, args)).details.reason).toBe('consent');
});

/** A widget's reply is given only for the very request and token that were captured. */
async function answerTrends(name) {
  const exchanges = JSON.parse(capture(`trends/${name}.json`));
  const identity = (url) => {
    const { pathname, searchParams } = new URL(url);
    const token = searchParams.get('token');
    return JSON.stringify([pathname, token, token && JSON.parse(searchParams.get('req'))]);
  };
  await web.answer('https://trends.google.com/*', ({ url, method }) => {
    if (!url.includes('/api/')) return page('Trends');
    const exchange = exchanges.find((one) => one.method === method && identity(one.url) === identity(url));
    return exchange ? { body: exchange.body } : { status: 400 };
  });
}

test('googletrends_compare reads a timeline', async () => {
  await answerTrends('interest-over-time');
  const { series } = await web.data('googletrends_compare', { terms: ['pizza', 'bagel'] });
  expect(series.map(({ term, trend }) => [term, trend[0].date, ...trend.map(({ value }) => value)])).toEqual([
    ['pizza', '2021-01-01', 100, 83, 78, 49, 50],
    ['bagel', '2021-01-01', 2, 2, 2, 1, 1],
  ]);
});

test('googletrends reads related queries', async () => {
  await answerTrends('related-queries');
  // That capture has no timeline, so it borrows the other's.
  const { body } = JSON.parse(capture('trends/interest-over-time.json'))[1];
  await web.answer('https://trends.google.com/*/multiline*', { body });
  const { trend, top, rising } = await web.data('googletrends', { query: 'pizza' });
  expect([trend.length, top.length, rising.length]).toEqual([5, 25, 11]);
  expect(top[1]).toEqual({ rank: 2, query: 'pizza near me', interest: 68 });
  expect(rising.slice(0, 2).map(({ change, change_percent }) => [change, change_percent])).toEqual([
    ['breakout', 8550],
    ['+400%', 400],
  ]);
});
