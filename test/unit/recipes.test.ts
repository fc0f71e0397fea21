import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { parseCount } from '../../src/recipes/counts';
import { assignedObject } from '../../src/recipes/json';
import { obstacleIn } from '../../src/recipes/obstacles';
import { channelVideosUrl, videoId } from '../../src/recipes/youtube/addresses';
import { parseChannel } from '../../src/recipes/youtube/channel';
import { continuationOf, videosIn } from '../../src/recipes/youtube/data';
import { parseVideo } from '../../src/recipes/youtube/video';
import { registry } from '../../src/runtime/registry';
import { playerData } from '../fixtures/sites/pages';
import { startEngine } from '../support/engine';

const SEEDED = { seed: 8, numRuns: 500 };

describe('the toolset', () => {
  const [off, on] = [startEngine(), startEngine({ toolsets: ['recipes'] })];
  const names = (tools) => tools.map(({ name }) => name);
  afterAll(() => Promise.all([off.stop(), on.stop()]));

  test('adds nothing to the default list, and says how to turn it on', async () => {
    expect(names(off.runtime.dispatcher.tools())).toEqual(names(registry));
    expect(await off.failure('googlesearch', { query: 'x' })).toMatch(/recipes toolset is off.*--toolsets/);
    expect(names(on.runtime.dispatcher.tools()).join(' ')).toBe(
      'googlesearch redditsearch youtubesearch youtubeinfo youtuberinfo googletrends googletrends_compare',
    );
  });

  test.each([
    ['youtubesearch', { query: 'x', time: 'hour' }, 'any, today, week, month, year'],
    ['youtubesearch', { query: 'x', sort: 'date' }, 'relevance, popularity'],
    ['youtubesearch', { query: 'x', max: 0 }, 'max'],
    ['youtuberinfo', { channel: '@x', max: 501 }, '500'],
    ['googletrends', { query: 'x', date: 'now 7-d' }, 'today 1-m, today 3-m, today 12-m, today 5-y, all'],
    ['googletrends', { query: 'x', geo: 'UK' }, /Worldwide.*US-CA.* GA GB GD /],
    ['googletrends_compare', { terms: ['x'], geo: 'Germany' }, ' DE '],
    ['googletrends_compare', { terms: [...'abcdef'] }, '5'],
    ['googlesearch', { query: '  ' }, 'query'],
    ['youtubeinfo', { url: 'https://example.com/watch?v=abcdefghijk' }, '11-character id'],
    ['youtuberinfo', { channel: 'https://example.com/@name' }, 'Give a handle'],
  ])('%s refuses %j before a browser starts', async (name, args, expected) => {
    const text = await on.failure(name, args);
    expect(text).toMatch(/^E_INVALID_ARGS/);
    expect(text).toMatch(expected);
    expect(on.runtime.browsers.browser).toBeUndefined();
  });
});

describe('counts', () => {
  test.each([
    ['1.2K', undefined, 1200],
    ['1,2 k', undefined, 1200],
    ['2.34万位订阅者', undefined, 23_400],
    ['1.5亿次观看', undefined, 150_000_000],
    ['4.1B views', 'en', 4_100_000_000],
    ['4,1 B görüntüleme', 'tr', 4100],
    ['1,2\u00a0M de vues', 'fr', 1_200_000],
    ['1\u202f234\u202f567 vues', 'fr', 1_234_567],
    ['1.234 Aufrufe', 'de', 1234],
    ['3,68 Mio. Abonnenten', 'de', 3_680_000],
    ['12 mil visualizações', 'pt', 12_000],
    ['1,2 mil. zhlédnutí', 'cs', 1_200_000],
    ['1,2 тыс. просмотров', 'ru', 1200],
    ['조회수 1.2만회', 'ko', 12_000],
    ['チャンネル登録者数 368万人', 'ja', 3_680_000],
    ['12 lakh views', 'en-IN', 1_200_000],
    ['12,34,567 views', 'en-IN', 1_234_567],
    ['١٫٢ ألف مشاهدة', 'ar', 1200],
    ['12 Kommentare', 'de', 12],
    ['5 members', 'not a language', 5],
    ['No views', 'en', 0],
    ['Like', 'en', null],
    ['1.2 zillion', 'en', null],
  ])('%s in %s is %s', (text, language, expected) => expect(parseCount(text, language)).toBe(expected));

  test('reads back whole and shortened numbers in many languages', () => {
    const languages =
      'en en-GB en-IN de fr es es-419 pt it nl sv da fi pl cs ru uk tr id vi th hi bn ar fa ja ko zh zh-TW sw';
    const counts = fc.tuple(fc.integer({ min: 0, max: 999 }), fc.integer({ min: 0, max: 8 }));
    const property = fc.property(fc.constantFrom(...languages.split(' ')), counts, (language, [digits, power]) => {
      const value = digits * 10 ** power;
      for (const options of [{}, { notation: 'compact', maximumSignificantDigits: 3 }]) {
        const text = new Intl.NumberFormat(language, options).format(value);
        expect(parseCount(text, language), text).toBe(value);
      }
    });
    fc.assert(property, { ...SEEDED, numRuns: 2000 });
  });
});

describe('YouTube addresses', () => {
  test.each([
    'abc_DEF-123',
    'https://www.youtube.com/watch?list=PL1&v=abc_DEF-123#t=1',
    'youtu.be/abc_DEF-123?si=x',
    'https://m.youtube.com/shorts/abc_DEF-123/',
    'https://www.youtube-nocookie.com/embed/abc_DEF-123',
    'HTTP://YouTube.com/live/abc_DEF-123',
  ])('%s names the video', (given) => expect(videoId(given)).toBe('abc_DEF-123'));

  test.each([
    ['@name', '/@name'],
    ['some.name', '/@some.name'],
    ['@厨房', '/@%E5%8E%A8%E6%88%BF'],
    ['https://www.youtube.com/@name/shorts?x=1', '/@name'],
    ['youtube.com/c/Name', '/c/Name'],
    ['/user/name/', '/user/name'],
    [`UC${'a'.repeat(22)}`, `/channel/UC${'a'.repeat(22)}`],
  ])('%s names the channel', (given, path) =>
    expect(channelVideosUrl(given)).toBe(`https://www.youtube.com${path}/videos`),
  );

  test('any text is refused or stays on a channel page', () => {
    const parts = fc.array(fc.constantFrom('@', '/', '..', 'c/', '\\', '?', '#', 'a', ':', 'youtube.com', '%2e'));
    const property = fc.property(parts, (given) => {
      let url;
      try {
        url = new URL(channelVideosUrl(given.join(''))).href;
      } catch (error) {
        return error.code === 'E_INVALID_ARGS';
      }
      return /^https:\/\/www\.youtube\.com\/(@|c\/)[^/?#]+\/videos$/.test(url);
    });
    fc.assert(property, SEEDED);
  });
});

describe('page data', () => {
  test('an embedded object comes back whole, whatever its strings hold', () => {
    const awkward = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', ';', 'data = {"a":1}') });
    const forms = fc.constantFrom('var data = ', 'window["data"]=', 'set({"data":');
    const property = fc.property(awkward, fc.jsonValue(), forms, (text, value, form) => {
      const json = JSON.stringify({ text, value });
      const scripts = [`var other = ${JSON.stringify({ text })}; data = null;`, `${form}${json};next({})`];
      expect(assignedObject(scripts, 'data')).toEqual(JSON.parse(json));
    });
    fc.assert(property, SEEDED);
  });

  test('data of any shape gives well-formed videos or none', () => {
    const key = fc.constantFrom(
      ...'videoRenderer lockupViewModel videoId contentId title runs text metadata header'.split(' '),
    );
    const values = [fc.constantFrom('abc_DEF-123', '', null, 3)];
    const property = fc.property(fc.anything({ key, values, maxDepth: 4 }), (data) => {
      parseChannel(data);
      continuationOf(data);
      expect(parseVideo(data, data)).toBeUndefined();
      for (const video of videosIn(data)) expect(video).toMatchObject({ id: 'abc_DEF-123', title: expect.any(String) });
    });
    fc.assert(property, SEEDED);
  });

  test('older layouts give likes and subscribers too', () => {
    const likes = (data) => parseVideo(playerData(), data).like_count;
    const buttonViewModel = { iconName: 'LIKE', title: 'Like', accessibilityText: 'along with 1,234 other people' };
    expect(likes({ buttonViewModel })).toBe(1234);
    expect(likes({ buttonViewModel, likeButtonStateData: { likeCount: 56 } })).toBe(56);
    const c4TabbedHeaderRenderer = { title: 'Kitchen', subscriberCountText: { simpleText: '1.2M subscribers' } };
    expect(parseChannel({ header: { c4TabbedHeaderRenderer } })).toMatchObject({
      name: 'Kitchen',
      subscriber_count: 1_200_000,
    });
  });

  test("a block's words count only on a page that says little else", () => {
    const [url, text] = ['https://www.reddit.com/search/', 'Prove your humanity'];
    expect(obstacleIn({ url, text })).toBe('captcha');
    expect(obstacleIn({ url, text: text + ' and more'.repeat(300) })).toBeUndefined();
  });
});
