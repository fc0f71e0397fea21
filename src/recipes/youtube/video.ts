import * as z from 'zod';
import { ToolError } from '../../base/errors';
import { lines, quote } from '../../base/text';
import { parseCount } from '../counts';
import { allUnder, at, firstUnder, stringAt } from '../json';
import { blocked, changed, orSiteError } from '../obstacles';
import { defineRecipe, facts, queryText } from '../recipe';
import { ORIGIN, SITE, videoId, watchUrl } from './addresses';
import { readCaptions } from './captions';
import { continuationOf, linkOf, textAt, textOf } from './data';
import { YouTubePage } from './page';

const STATUSES_WITH_DETAILS = ['OK', 'LOGIN_REQUIRED', 'LIVE_STREAM_OFFLINE'];
// The check for bots links to this help article in every language.
const BOT_CHECK = /not a bot|answer\/3037019/;
const MAX_COMMENT_REQUESTS = 4;

/** Why YouTube will not describe the video, if it says so. */
function refusalOf(player: unknown): ToolError | undefined {
  const playability = at(player, 'playabilityStatus');
  const status = stringAt(playability, 'status');
  const reason = quote(textAt(playability, 'reason') ?? status ?? '', 200);
  if (status === 'LOGIN_REQUIRED') {
    if (BOT_CHECK.test(JSON.stringify(playability))) return blocked(SITE, 'captcha', reason);
    if (!at(player, 'videoDetails')) return blocked(SITE, 'sign_in', reason);
  }
  if (!status || STATUSES_WITH_DETAILS.includes(status)) return undefined;
  return new ToolError('E_NOT_FOUND', `YouTube does not show this video: ${reason}`, 'Check the link.', { status });
}

function clock(seconds: number): string {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const parts = hours ? [hours, minutes, seconds % 60] : [minutes, seconds % 60];
  return parts.map((part, index) => String(part).padStart(index ? 2 : 1, '0')).join(':');
}

function likesIn(data: unknown): string | null {
  // Summaries and comments have like buttons of their own.
  const actions = firstUnder(data, 'videoPrimaryInfoRenderer') ?? data;
  const button = allUnder(actions, ['buttonViewModel']).find((one) => at(one, 'iconName') === 'LIKE');
  const state = at(firstUnder(data, 'likeButtonStateData'), 'likeCount');
  const texts = [
    at(button, 'title'),
    typeof state === 'number' ? String(state) : state,
    at(button, 'accessibilityText'),
  ];
  return texts.map(textOf).find((text) => /\p{Nd}/u.test(text ?? '')) ?? null;
}

export function parseVideo(player: unknown, data: unknown, language?: string) {
  const details = at(player, 'videoDetails');
  const [id, title] = [stringAt(details, 'videoId'), textAt(details, 'title')];
  if (!id || !title || !data) return undefined;
  const owner = firstUnder(data, 'videoOwnerRenderer');
  const channelId = stringAt(details, 'channelId');
  const authorPath = linkOf(at(owner, 'navigationEndpoint')) ?? (channelId && `/channel/${channelId}`);
  // A live stream has a length of 0.
  const seconds = Number(at(details, 'lengthSeconds')) || null;
  const [likes, subscribers] = [likesIn(data), textAt(owner, 'subscriberCountText')];
  return {
    url: watchUrl(id),
    title,
    author: textAt(owner, 'title') ?? textAt(details, 'author'),
    author_url: authorPath?.startsWith('/') ? ORIGIN + authorPath : null,
    duration: seconds === null ? null : clock(seconds),
    duration_seconds: seconds,
    like_count: parseCount(likes, language),
    like_count_text: likes,
    subscriber_count: parseCount(subscribers, language),
    subscriber_count_text: subscribers,
  };
}

const isAboutComments = (node: unknown) => stringAt(node, 'targetId')?.endsWith('comments-section');

/** The exact count, from the head of the comments. Null if the video has none to load. */
async function exactComments(page: YouTubePage): Promise<string | null> {
  const sections = allUnder(page.data, ['itemSectionRenderer']).filter(isAboutComments);
  const tokens = sections.flatMap((section) => continuationOf(section) ?? []);
  for (const token of tokens.slice(0, MAX_COMMENT_REQUESTS)) {
    const count = textAt(firstUnder(await page.continue('next', token), 'commentsHeaderRenderer'), 'countText');
    if (count) return count;
  }
  if (tokens.length) throw changed(SITE, 'count of comments');
  return null;
}

async function readComments(page: YouTubePage) {
  const exact = await orSiteError(exactComments(page));
  const panel = allUnder(page.data, ['engagementPanelSectionListRenderer']).find(isAboutComments);
  const text = typeof exact === 'string' ? exact : textOf(firstUnder(at(panel, 'header'), 'contextualInfo'));
  return {
    comment_count: parseCount(text, page.language),
    comment_count_text: text,
    comment_count_error: exact instanceof ToolError ? exact.message : undefined,
  };
}

export const youtubeVideo = defineRecipe({
  name: 'youtubeinfo',
  title: 'Read YouTube Video',
  description:
    "A YouTube video's author, length, likes, comment and subscriber counts and full captions, read in your tab.",
  schema: () =>
    z.object({
      url: queryText().describe('Link or 11-character id'),
      language: z.string().trim().max(35).optional().describe('Only captions in this language, such as en'),
    }),
  address: ({ url }) => watchUrl(videoId(url)),
  extraTime: () => 30_000,
  announce: ({ url }) => `Reading the YouTube video ${url}`,
  async read(visit, { language }) {
    const page = await YouTubePage.read(visit);
    const player = page.player();
    const refusal = refusalOf(player);
    if (refusal) throw refusal;
    const video = parseVideo(player, page.data, page.language);
    if (!video) throw await visit.explain('video details');
    const [captions, comments] = await Promise.all([readCaptions(visit, player, language), readComments(page)]);
    // Without this, a video whose captions are withheld would pass for one that has none.
    const restriction = textAt(player, 'playabilityStatus.reason') ?? undefined;
    return { video: { ...video, ...comments, restriction, captions } };
  },
  render: ({ tab_id, video }) =>
    lines(
      facts(quote(video.title), video.url, video.duration, `tab ${tab_id}`),
      facts(video.author && `By ${quote(video.author)}`, video.author_url, video.subscriber_count_text),
      facts(`Likes: ${video.like_count ?? 'not shown'}`, `Comments: ${video.comment_count ?? 'not shown'}`),
      video.comment_count_error && `The exact count of comments is unknown. ${video.comment_count_error}`,
      video.restriction && `YouTube says ${quote(video.restriction)}, and may withhold captions.`,
      `Captions: ${video.captions.map((track) => track.language_code).join(', ') || 'none'}`,
      ...video.captions.map(
        ({ language_code, name, text, error }) =>
          `[${language_code}${name ? ` ${quote(name)}` : ''}] ${text === null ? error : quote(text)}`,
      ),
    ),
});
