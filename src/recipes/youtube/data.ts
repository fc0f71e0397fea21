import { oneLine } from '../../base/text';
import { allUnder, at, firstUnder, listAt, stringAt } from '../json';
import { ORIGIN, VIDEO_ID, watchUrl } from './addresses';

export interface ListedVideo {
  id: string;
  title: string;
  channel: string | null;
  views: string | null;
  published: string | null;
  duration: string | null;
  url: string;
}

const VIDEOS = ['videoRenderer', 'gridVideoRenderer', 'lockupViewModel'];
const ADVERTS = ['adSlotRenderer', 'searchPyvRenderer'];
const VIEWS = /view|watching|aufruf|vue|vista|visualiza|观看|觀看|視聴|조회|просмотр/i;

export function textOf(node: unknown): string | null {
  const runs = listAt(node, 'runs').map((run) => stringAt(run, 'text') ?? '');
  const text = typeof node === 'string' ? node : (stringAt(node, 'simpleText') ?? stringAt(node, 'content'));
  return oneLine(text ?? runs.join('')) || null;
}

export const textAt = (data: unknown, path: string) => textOf(at(data, path));

export const linkOf = (node: unknown) => stringAt(node, 'commandMetadata.webCommandMetadata.url');

/** The lines of small print under a title, each as its parts. */
export function metadataRows(node: unknown): string[][] {
  return listAt(firstUnder(node, 'contentMetadataViewModel'), 'metadataRows')
    .map((row) => listAt(row, 'metadataParts').flatMap((part) => textAt(part, 'text') ?? []))
    .filter((parts) => parts.length > 0);
}

function fromRenderer(video: unknown) {
  return {
    id: stringAt(video, 'videoId'),
    title: textAt(video, 'title'),
    channel: textAt(video, 'ownerText') ?? textAt(video, 'longBylineText'),
    views: textAt(video, 'viewCountText'),
    published: textAt(video, 'publishedTimeText'),
    duration: textAt(video, 'lengthText') ?? textAt(firstUnder(video, 'thumbnailOverlayTimeStatusRenderer'), 'text'),
  };
}

function fromLockup(video: unknown) {
  const rows = metadataRows(at(video, 'metadata'));
  const [first = null, second = null] = rows.at(-1) ?? [];
  // Views come before the age in every language. Only a lone part has to be recognised by its words.
  const hasViews = second !== null || VIEWS.test(first ?? '');
  const badges = allUnder(at(video, 'contentImage'), ['thumbnailBadgeViewModel']).map((badge) => textAt(badge, 'text'));
  return {
    id: stringAt(video, 'contentId'),
    title: textAt(video, 'metadata.lockupMetadataViewModel.title'),
    channel: (rows.length > 1 && rows[0]?.[0]) || null,
    views: hasViews ? first : null,
    published: second ?? (hasViews ? null : first),
    duration: badges.find((text) => /\p{Nd}[:.]\p{Nd}/u.test(text ?? '')) ?? null,
  };
}

/** The videos of a list, in any of its layouts, without adverts and playlists. */
export function videosIn(list: unknown): ListedVideo[] {
  return allUnder(list, VIDEOS, ADVERTS).flatMap((video) => {
    const { id, title, ...rest } = at(video, 'contentId') ? fromLockup(video) : fromRenderer(video);
    if (!id || !title || !VIDEO_ID.test(id)) return [];
    const isShort = linkOf(at(video, 'navigationEndpoint'))?.startsWith('/shorts/');
    return { id, title, ...rest, url: isShort ? `${ORIGIN}/shorts/${id}` : watchUrl(id) };
  });
}

/** The token for the rest of a list. Sorting chips and side panels have tokens too, which lead elsewhere. */
export function continuationOf(list: unknown): string | undefined {
  const item = allUnder(list, ['continuationItemRenderer'], [...VIDEOS, 'header']).at(-1);
  return stringAt(firstUnder(item, 'continuationCommand'), 'token');
}

/** Whether the list holds YouTube's notice that there is nothing, or nothing more, to show. */
export const saysNothing = (list: unknown) => allUnder(list, ['backgroundPromoRenderer', 'messageRenderer']).length > 0;
