import { describe, expect, test } from 'vitest';
import * as site from '../fixtures/sites/pages';
import { useRecipes } from '../support/recipes';

const { page, idOf, more, continued, videoItem, lockupItem, youtubePage, searchData, channelData, trendsReply } = site;
const GOOGLE = 'https://www.google.com';
const REDDIT = 'https://www.reddit.com';
const YOUTUBE = 'https://www.youtube.com';
const TRENDS = 'https://trends.google.com/trends';
const AWKWARD = `a&b=c #"'\`\${x} </script> 100% 中文+`;
const CALLS = {
  googlesearch: { query: 'bread' },
  redditsearch: { query: 'bread' },
  youtubesearch: { query: 'bread' },
  youtubeinfo: { url: idOf(1) },
  youtuberinfo: { channel: '@kitchen' },
  googletrends: { query: 'bread' },
  googletrends_compare: { terms: ['bread', 'rice'] },
};

const web = useRecipes();
const clickedUrl = async (target) => (await web.data('click', { selector: target, wait_for_navigation: true })).url;

describe('googlesearch', () => {
  test('reads plain, grouped and redirected results, and their targets open them', async () => {
    const results = [
      '<div><p>People also ask</p></div>',
      site.googleResult('One', 'https://one.test/', 'First <em>text</em>'),
      `<div hidden>${site.googleResult('Folded', 'https://folded.test/')}</div>`,
      `<div>${site.googleResult('Two', '/url?q=https://two.test/%3Fa%3D1')}
            ${site.googleResult('Three', 'https://three.test/', 'Third')}</div>`,
      site.googleResult('Four', '/goto?url=CAESopaque'),
    ];
    await web.answer(`${GOOGLE}/search*`, page(`<div id="rso">${results.join('')}</div>`));
    await web.answer('https://three.test/*', page('Three'));
    const data = await web.data('googlesearch', { query: AWKWARD });
    expect(web.requests[0].query).toEqual({ q: AWKWARD });
    expect(data.results.map(({ title, description, url }) => [title, description, url])).toEqual([
      ['One', 'First text', 'https://one.test/'],
      ['Two', null, 'https://two.test/?a=1'],
      ['Three', 'Third', 'https://three.test/'],
      ['Four', null, `${GOOGLE}/goto?url=CAESopaque`],
    ]);
    expect(await clickedUrl(data.results[2].target)).toBe('https://three.test/');
    expect(await web.text('googlesearch', { query: 'x' })).toMatch(
      /^4 results in tab \d+\..*\n1\. "One" target: e\d+\n {3}https:\/\/one.test\/\n {3}"First text"\n/,
    );
  });

  test('waits out a page that moves on by itself, in a tab that is not in front', async () => {
    const results = page(`<div id="rso">${site.googleResult('Prove your humanity', 'https://one.test/')}</div>`);
    const interstitial = page(`<script>setTimeout(() => location.search += '&again=1', 200)</script>`);
    await web.answer(`${GOOGLE}/search*`, ({ query }) => (query.again ? results : interstitial));
    const { tab_id } = await web.data('tabs', { action: 'open' });
    const front = await web.data('tabs', { action: 'open' });
    const data = await web.data('googlesearch', { query: 'x', tab_id });
    expect(data).toMatchObject({ tab_id, results: [{ title: 'Prove your humanity' }] });
    const { tabs } = await web.data('tabs');
    expect(tabs.find((tab) => tab.current)).toMatchObject({ tab_id: front.tab_id, url: 'about:blank' });
  });
});

describe('redditsearch', () => {
  test('reads both kinds of card, with exact counts', async () => {
    const [votes, comments] = [site.redditNumber(12345, '12K'), site.redditNumber(0, '0')];
    const posts = [
      site.redditPost({ title: 'Rye', path: '/r/bread/comments/a/', preview: 'Dense crumb', votes, comments }),
      site.redditPost({ title: 'Spelt', path: '/r/bread/comments/b/', votes: '1,2 k', comments: '7' }),
    ];
    await web.answer(`${REDDIT}/*`, page(posts.join('')));
    const { results } = await web.data('redditsearch', { query: AWKWARD });
    expect(web.requests[0].url).toContain('/search/?q=');
    expect(web.requests[0].query).toEqual({ q: AWKWARD });
    expect(results).toEqual([
      {
        title: 'Rye',
        description: 'Dense crumb',
        published: '2mo ago',
        published_at: '2026-10-13T14:11:34.570Z',
        votes: 12345,
        comments: 0,
        url: `${REDDIT}/r/bread/comments/a/`,
        target: expect.any(String),
      },
      expect.objectContaining({ title: 'Spelt', description: null, votes: 1200, comments: 7 }),
    ]);
    expect(await clickedUrl(results[1].target)).toBe(`${REDDIT}/r/bread/comments/b/`);
    expect(await web.text('redditsearch', { query: 'x' })).toContain('12345 votes · 0 comments · 2026-10-13');
  });

  test('is empty when the site says that nothing matched', async () => {
    await web.answer(`${REDDIT}/*`, page('Hm... we couldn’t find any results for “too many requests”'));
    expect(await web.text('redditsearch', { query: 'too many requests' })).toContain('The site has no results');
  });
});

describe('youtubesearch', () => {
  const answerFirst = (...items) => {
    const body = `<a id="video-title" href="/watch?v=${idOf(1)}">1</a> <a href="/watch?v=${idOf(2)}">2</a>`;
    return web.answer(`${YOUTUBE}/*`, youtubePage(searchData(...items), { body }));
  };

  test('follows continuations only as far as max, without adverts or repeats', async () => {
    const title = 'var ytInitialData = {"a":1};</script> }';
    await answerFirst({ adSlotRenderer: videoItem(9) }, videoItem(1, title), videoItem(2), more('2'));
    await web.answer(`${YOUTUBE}/youtubei/v1/search?key=page-key`, ({ json }) => {
      const next = Number(json.continuation);
      return continued(videoItem(next), videoItem(next + 1), more(String(next + 1)));
    });
    const { results } = await web.data('youtubesearch', { query: AWKWARD, time: 'week', sort: 'popularity', max: 4 });
    expect(web.requests[0].query).toEqual({ search_query: AWKWARD, sp: 'CAMSBAgDEAE=' });
    expect(web.requests.slice(1).map(({ json }) => json)).toEqual(
      ['2', '3'].map((continuation) => ({ context: site.youtubeContext(), continuation })),
    );
    expect(results.map(({ url }) => url.slice(-11))).toEqual([1, 2, 3, 4].map(idOf));
    expect(results[0]).toMatchObject({ title, channel: 'Kitchen', views: '1,234 views', duration: '12:34' });
    expect(results[2].target).toBeNull();
    expect(await clickedUrl(results[1].target)).toBe(results[1].url);
  });

  test('stops at the end of the list, and at one that goes round', async () => {
    await answerFirst(videoItem(1), more('again'));
    for (const reply of [continued(videoItem(2)), continued(videoItem(2), more('again'))]) {
      await web.answer(`${YOUTUBE}/youtubei/*`, reply);
      expect((await web.data('youtubesearch', { query: 'x', max: 500 })).results).toHaveLength(2);
    }
  });

  test.each([
    ['rate limit', { status: 429 }, 'E_SITE_BLOCKED'],
    ['no further page', { body: { unfamiliar: [] } }, 'E_SITE_CHANGED'],
    ['sent to another site', { status: 302, headers: { location: `${GOOGLE}/sorry/index` } }, 'E_NAV_FAILED'],
  ])('a failed continuation is not passed off as the end: %s', async (words, reply, code) => {
    await answerFirst(videoItem(1), more('2'));
    await web.answer(`${GOOGLE}/*`, continued(videoItem(2)));
    await web.answer(`${YOUTUBE}/youtubei/*`, reply);
    expect(await web.error('youtubesearch', { query: 'x' })).toMatchObject({
      code,
      error: expect.stringContaining(words),
    });
    expect(web.requests.filter(({ url }) => url.startsWith(GOOGLE))).toEqual([]);
  });

  test('tells no results from results in a new shape', async () => {
    await answerFirst({ backgroundPromoRenderer: {} });
    expect((await web.data('youtubesearch', { query: 'x' })).results).toEqual([]);
    await answerFirst({ brandNewRenderer: {} });
    expect(await web.failure('youtubesearch', { query: 'x' })).toMatch(/^E_SITE_CHANGED/);
  });

  test('a long list is paged without asking the site again', async () => {
    await answerFirst(...Array.from({ length: 150 }, (_, number) => videoItem(number)));
    const args = { query: 'x', max: 150 };
    const offset = Number(/offset=(\d+)/.exec(await web.text('youtubesearch', args))[1]);
    expect(await web.text('youtubesearch', { ...args, offset, max_chars: 50_000 })).toContain('150. "Video 149"');
    expect(web.requests).toHaveLength(1);
  });
});

describe('youtuberinfo', () => {
  test("reads counts in the page's language, and repairs titles that were cut", async () => {
    const items = [
      lockupItem(1, 'Ekmek…', ['1,5 B görüntüleme', '2 gün önce']),
      lockupItem(2, 'Pide...', ['3 gün önce']),
      more('next'),
    ];
    const data = channelData(items, { counts: ['2,3 Mn abone', '40 video'] });
    await web.answer(`${YOUTUBE}/@kitchen/videos`, youtubePage(data, { hl: 'tr' }));
    await web.answer(`${YOUTUBE}/youtubei/v1/browse*`, ({ json }) =>
      json.continuation === 'next' ? continued({ gridVideoRenderer: videoItem(3).videoRenderer }) : undefined,
    );
    await web.answer(`${YOUTUBE}/oembed*`, ({ query }) =>
      query.url.endsWith(idOf(1)) ? { body: { title: 'Ekmek yapımı' } } : { status: 401 },
    );
    const { channel, videos } = await web.data('youtuberinfo', { channel: 'kitchen' });
    expect(channel).toEqual({
      name: 'Kitchen',
      url: `${YOUTUBE}/@kitchen`,
      subscriber_count: 2_300_000,
      subscriber_count_text: '2,3 Mn abone',
    });
    expect(videos.map((video) => [video.title, video.views_count, video.published, video.duration])).toEqual([
      ['Ekmek yapımı', 1500, '2 gün önce', '4:05'],
      ['Pide...', null, '3 gün önce', '4:05'],
      ['Video 3', 1234, '1 week ago', '12:34'],
    ]);
  });

  test('takes no videos from the home of a channel that has none', async () => {
    await web.answer(`${YOUTUBE}/*`, youtubePage(channelData([videoItem(1)], { tab: 'featured' })));
    expect(await web.data('youtuberinfo', CALLS.youtuberinfo)).toMatchObject({
      channel: { subscriber_count: 12 },
      videos: [],
    });
  });

  test('says that a channel does not exist', async () => {
    const alerts = [{ alertRenderer: { text: { simpleText: 'This channel was removed.' } } }];
    for (const reply of [page('Not found', 404), youtubePage({ alerts })]) {
      await web.answer(`${YOUTUBE}/*`, reply);
      expect(await web.failure('youtuberinfo', CALLS.youtuberinfo)).toMatch(/^E_NOT_FOUND: YouTube has no channel/);
    }
  });
});

describe('youtubeinfo', () => {
  const track = (languageCode, baseUrl = `${YOUTUBE}/api/timedtext?fmt=srv3&lang=${languageCode}`) => ({
    languageCode,
    baseUrl,
    name: { simpleText: languageCode.toUpperCase() },
  });
  const events = [{}, { segs: [{ utf8: 'Mix' }, { utf8: ' the\nflour' }] }, { segs: [{ utf8: 'and wait.' }] }];
  const answerVideo = async (player) => {
    await web.answer(`${YOUTUBE}/watch?v=${idOf(1)}`, youtubePage(site.watchData(), { player }));
    await web.answer(`${YOUTUBE}/youtubei/v1/next*`, ({ json }) =>
      site.commentsHeader(json.continuation === 'comments' ? '2,701' : '5'),
    );
    await web.answer(`${YOUTUBE}/api/timedtext*`, ({ query }) => ({
      body: query.fmt === 'json3' && !query.exp ? { events } : '',
    }));
  };

  test('reads the details and each track, and says why a track is missing', async () => {
    const tracks = [
      { ...track('en'), kind: 'asr' },
      track('de', `${YOUTUBE}/api/timedtext?exp=xpe`),
      track('fr', 'https://elsewhere.test/'),
    ];
    await answerVideo(site.playerData(tracks));
    const { video } = await web.data('youtubeinfo', { url: `youtu.be/${idOf(1)}?t=4` });
    expect(video).toEqual({
      url: `${YOUTUBE}/watch?v=${idOf(1)}`,
      title: 'Bread',
      author: 'Kitchen',
      author_url: `${YOUTUBE}/@kitchen`,
      duration: '1:02:05',
      duration_seconds: 3725,
      like_count: 1200,
      like_count_text: '1.2K',
      comment_count: 2701,
      comment_count_text: '2,701 Comments',
      subscriber_count: 23_400,
      subscriber_count_text: '2.34万位订阅者',
      captions: [
        { language_code: 'en', name: 'EN', kind: 'asr', text: 'Mix the flour and wait.', error: null },
        { language_code: 'de', name: 'DE', kind: null, text: null, error: expect.stringContaining('token') },
        { language_code: 'fr', name: 'FR', kind: null, text: null, error: 'The track has no address on YouTube.' },
      ],
    });
    expect(web.requests.filter(({ url }) => url.includes('/player'))).toEqual([]);
  });

  test('narrows captions to a language, or lists those that there are', async () => {
    await answerVideo(site.playerData([track('de'), track('en-GB')]));
    expect(await web.text('youtubeinfo', { url: idOf(1), language: 'EN' })).toMatch(
      /Likes: 1200 · Comments: 2701\nCaptions: en-GB\n\[en-GB "EN-GB"\] "Mix the flour and wait\."$/,
    );
    expect(await web.failure('youtubeinfo', { url: idOf(1), language: 'fr' })).toContain('Valid: de, en-GB.');
  });

  test('a rate limit is named beside what it cost, and ends the asking', async () => {
    await answerVideo(site.playerData(Array.from({ length: 20 }, () => track('en'))));
    await web.answer('re:timedtext|youtubei', { status: 429 });
    const { video } = await web.data('youtubeinfo', CALLS.youtubeinfo);
    expect(video).toMatchObject({ comment_count: null, comment_count_error: expect.stringContaining('rate limit') });
    expect(video.captions.filter(({ error }) => error.includes('rate limit'))).toHaveLength(20);
    expect(web.requests.filter(({ url }) => url.includes('timedtext'))).toHaveLength(4);
  });

  test.each([
    [{ status: 'LOGIN_REQUIRED', reason: 'Confirm that you are not a bot' }, /^E_SITE_BLOCKED: .* captcha/],
    [{ status: 'LOGIN_REQUIRED', reason: 'Private video' }, /^E_SITE_BLOCKED: .* sign-in \("Private video"\)/],
    [{ status: 'ERROR', reason: 'Removed' }, /^E_NOT_FOUND: .*"Removed"/],
  ])('passes on the refusal %j', async (playabilityStatus, expected) => {
    await answerVideo({ playabilityStatus });
    expect(await web.failure('youtubeinfo', CALLS.youtubeinfo)).toMatch(expected);
  });
});

describe('Google Trends', () => {
  const widgets = ['TIMESERIES', 'RELATED_QUERIES'].map((id) => ({ id, token: `for-${id}`, request: { id } }));
  const answerTrends = async (timelineData, rankedList = []) => {
    await web.answer(`${TRENDS}/`, page('Trends'));
    await web.answer(`${TRENDS}/api/explore*`, trendsReply({ widgets }));
    await web.answer(`${TRENDS}/api/*/multiline*for-TIMESERIES`, trendsReply({ default: { timelineData } }));
    await web.answer(`${TRENDS}/api/*/relatedsearches*for-RELATED_QUERIES`, trendsReply({ default: { rankedList } }));
  };
  const timeline = [
    { time: '1767225600', value: [100, 4] },
    { time: '1767312000', value: [60, 0], isPartial: true },
  ];

  test("googletrends works in a new tab, which is its caller's to close", async () => {
    const rising = [
      { query: 'rye', value: 9000, formattedValue: 'Breakout' },
      { query: 'spelt', value: 1250, formattedValue: '+1,250%' },
    ];
    await answerTrends(timeline, [{ rankedKeyword: [{ query: 'loaf', value: 100 }] }, { rankedKeyword: rising }]);
    const before = await web.data('tabs', { action: 'open' });
    const data = await web.data('googletrends', { query: AWKWARD, geo: 'us-ca', date: 'today 5-y' });
    expect(JSON.parse(web.requests[1].query.req).comparisonItem).toEqual([
      { keyword: AWKWARD, time: 'today 5-y', geo: 'US-CA' },
    ]);
    expect(data).toMatchObject({
      trend: [
        { date: '2026-01-01', value: 100 },
        { date: '2026-01-02', value: 60, partial: true },
      ],
      top: [{ rank: 1, query: 'loaf', interest: 100 }],
      rising: [
        { rank: 1, query: 'rye', change: 'breakout' },
        { rank: 2, query: 'spelt', change: '+1250%' },
      ],
    });
    expect(data.tab_id).not.toBe(before.tab_id);
    const closeAs = async (caller) => (await web.data('tabs', { action: 'close_mine' }, { caller })).closed;
    expect(await closeAs({ id: 'other', label: 'Other' })).toEqual([]);
    expect(await closeAs(web.caller)).toContain(data.tab_id);
  });

  test('googletrends_compare gives each term its series', async () => {
    await answerTrends(timeline);
    expect(await web.text('googletrends_compare', CALLS.googletrends_compare)).toMatch(
      /Worldwide, today 1-m.*\ndate "bread" "rice"\n2026-01-01 100 4\n2026-01-02 60 0 \(partial\)$/,
    );
  });

  test('a call cancelled while the site is silent leaves its tab usable', async () => {
    const cancel = new AbortController();
    await web.answer(`${TRENDS}/`, () => {
      cancel.abort();
      return { ...page('Late'), delay: 100_000 };
    });
    expect(await web.failure('googletrends', CALLS.googletrends, { signal: cancel.signal })).toMatch(/^E_CANCELLED/);
    expect(await web.evaluate('location.href')).toBe('about:blank');
  });

  test('tells too little data from data in a new shape and from a rate limit', async () => {
    await answerTrends([]);
    expect(await web.text('googletrends', CALLS.googletrends)).toContain('too little data');
    await answerTrends([{ when: 1, amounts: [1] }]);
    expect(await web.failure('googletrends', CALLS.googletrends)).toMatch(/^E_SITE_CHANGED/);
    await web.answer(`${TRENDS}/api/widgetdata/*`, page('Error', 429));
    expect((await web.error('googletrends', CALLS.googletrends)).details.reason).toBe('rate_limit');
  });
});

describe('every recipe', () => {
  const toConsent = ({ url }) =>
    url.startsWith('https://consent.')
      ? page('Cookies?')
      : { status: 302, headers: { location: 'https://consent.test/' } };

  test.each([
    ['consent', 'consent page', toConsent],
    ['captcha', 'captcha', page('<form id="captcha-form"></form>', 429)],
    ['rate_limit', 'rate limit', page('Slow down', 429)],
    ['rate_limit', 'HTTP 429', { status: 429 }],
    ['refused', 'refuses', page("You've been blocked by network security.", 403)],
  ])('names a block: %s, "%s"', async (reason, words, response) => {
    await web.answer('https://*', response);
    for (const [name, args] of Object.entries(CALLS)) {
      const { code, error, details } = await web.error(name, args);
      expect({ name, code, details }).toEqual({
        name,
        code: 'E_SITE_BLOCKED',
        details: { reason, tab_id: expect.any(Number) },
      });
      expect(error).toContain(words);
      expect(error).toMatch(/Live View/);
    }
    await web.text('tabs', { action: 'close_mine' });
  });

  test('calls unfamiliar markup changed, never empty', async () => {
    // As separate callers, so that those which wait for the page to render wait together.
    const errors = Object.entries(CALLS).map(async ([name, args]) => {
      const caller = { id: name, label: name };
      await web.answer('https://*', page('<main>A new design</main>'), caller);
      return web.failure(name, { ...args, timeout: 55_000 }, { caller });
    });
    for (const error of await Promise.all(errors)) expect(error).toMatch(/^E_SITE_CHANGED: .*Live View/);
  });

  test('stays within the allowed sites, after a redirect too', async () => {
    const { config } = web.runtime;
    web.runtime.config = { ...config, allowSites: ['www.google.com'] };
    try {
      await web.answer('https://*', toConsent);
      for (const [name, args] of Object.entries(CALLS))
        expect(await web.failure(name, args)).toMatch(/^E_DENIED: .* is not an allowed site/);
      expect(web.requests.filter(({ url }) => /reddit|youtube|trends/.test(url))).toEqual([]);
    } finally {
      web.runtime.config = config;
    }
  });
});
