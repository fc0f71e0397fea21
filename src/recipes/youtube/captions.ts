import { invalidArgs, type ToolError } from '../../base/errors';
import { oneLine, quote } from '../../base/text';
import { listAt, parseJson, stringAt } from '../json';
import { orSiteError } from '../obstacles';
import { inParallel } from '../parallel';
import type { Visit } from '../visit';
import { ORIGIN } from './addresses';
import { textAt } from './data';

const MAX_CONCURRENT_DOWNLOADS = 4;
const NEEDS_TOKEN =
  "YouTube gives this track only to its own player, which holds a token for it. Open the video's transcript in the page.";

type Outcome = { text: string; error: null } | { text: null; error: string };

const failed = (error: string): Outcome => ({ text: null, error });

/** The words of a track in the json3 format. The segments of one event carry their own spaces. */
function captionText(track: unknown): string {
  const words = (event: unknown) => listAt(event, 'segs').map((segment) => stringAt(segment, 'utf8') ?? '');
  const events = listAt(track, 'events').map((event) => words(event).join(''));
  return oneLine(events.join(' '));
}

function tracksOf(player: unknown, language: string | undefined) {
  const tracks = listAt(player, 'captions.playerCaptionsTracklistRenderer.captionTracks').map((track) => ({
    language_code: stringAt(track, 'languageCode') ?? '',
    name: textAt(track, 'name'),
    kind: stringAt(track, 'kind') ?? null,
    address: stringAt(track, 'baseUrl') ?? '',
  }));
  if (!language || !tracks.length) return tracks;
  const wanted = tracks.filter((track) =>
    `${track.language_code}-`.toLowerCase().startsWith(`${language.toLowerCase()}-`),
  );
  if (wanted.length) return wanted;
  const codes = new Set(tracks.map((track) => track.language_code));
  throw invalidArgs(`The video has no captions in ${quote(language)}`, `Valid: ${[...codes].join(', ')}.`);
}

async function download(visit: Visit, address: string): Promise<Outcome> {
  const url = address && URL.canParse(address, ORIGIN) ? new URL(address, ORIGIN) : undefined;
  if (url?.origin !== ORIGIN) return failed('The track has no address on YouTube.');
  url.searchParams.set('fmt', 'json3');
  const { status, text: body } = await visit.fetch(url.href);
  const text = captionText(parseJson(body));
  if (text) return { text, error: null };
  if (!body && url.searchParams.getAll('exp').some((names) => names.split(',').includes('xpe')))
    return failed(NEEDS_TOKEN);
  return failed(`YouTube sent no text for this track (HTTP ${status}).`);
}

/** Every track, or those of one language. A track that fails gets its own error, and the others are still returned. */
export function readCaptions(visit: Visit, player: unknown, language?: string) {
  let rateLimit: ToolError | undefined;
  return inParallel(tracksOf(player, language), MAX_CONCURRENT_DOWNLOADS, async ({ address, ...track }) => {
    const outcome = rateLimit ?? (await orSiteError(download(visit, address)));
    if (!(outcome instanceof Error)) return { ...track, ...outcome };
    if (outcome.details.reason === 'rate_limit') rateLimit = outcome;
    return { ...track, ...failed(outcome.message) };
  });
}
