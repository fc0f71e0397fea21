import { invalidArgs } from '../../base/errors';
import { quote } from '../../base/text';

export const SITE = 'www.youtube.com';
export const ORIGIN = `https://${SITE}`;
export const VIDEO_ID = /^[\w-]{11}$/;
const HOST = /^(?:[a-z]+\.)?(?:youtube\.com|youtube-nocookie\.com|youtu\.be)$/;

export const watchUrl = (id: string) => `${ORIGIN}/watch?v=${id}`;

/** A link to YouTube, with or without its scheme. */
function youtubeUrl(text: string): URL | undefined {
  const address = /^https?:\/\//i.test(text) ? text : `https://${text}`;
  return URL.canParse(address) && HOST.test(new URL(address).hostname) ? new URL(address) : undefined;
}

export function videoId(given: string): string {
  const url = youtubeUrl(given);
  const inPath = url?.hostname.endsWith('youtu.be') ? /^\/([^/]+)/ : /^\/(?:shorts|embed|live|v)\/([^/]+)/;
  const id = url ? (inPath.exec(url.pathname)?.[1] ?? url.searchParams.get('v')) : given;
  // An embedded playlist has this word, also of 11 letters, in the place of an id.
  if (id && VIDEO_ID.test(id) && id !== 'videoseries') return id;
  throw invalidArgs(
    `${quote(given, 100)} is not a YouTube video`,
    'Give an 11-character id, or a watch, youtu.be, shorts, embed or live link.',
  );
}

/** The address of a channel's list of videos. */
export function channelVideosUrl(given: string): string {
  const isName = /^[\p{L}\p{M}\p{N}_.·-]+$/u.test(given) && !youtubeUrl(given);
  const path = isName ? (/^UC[\w-]{22}$/.test(given) ? `channel/${given}` : `@${given}`) : given;
  const url = youtubeUrl(given) ?? youtubeUrl(`${SITE}/${path.replace(/^\//, '')}`);
  const channel = /^\/(?:@|c\/|user\/|channel\/)[^/]+/.exec(url?.pathname ?? '')?.[0];
  if (channel && !/\s/.test(given)) return `${ORIGIN}${channel}/videos`;
  throw invalidArgs(
    `${quote(given, 100)} is not a YouTube channel`,
    'Give a handle such as @name, or a link with /@, /c/, /user/ or /channel/.',
  );
}
