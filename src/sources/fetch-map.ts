import { fileURLToPath } from 'node:url';
import { ignore } from '../base/errors';
import type { Tab } from '../browser/tab';
import { isLocal } from './names';
import { MAX_MAP_SIZE } from './source-map';
import type { Workspace } from './workspace';

const FETCH_TIMEOUT_MS = 30_000;
const INITIAL_SIZE = 64 * 1024;
const MAP_COMMENT = /^(?:\/\/|\/\*)[#@] ?sourceMappingURL=([^\s'"`*]+)[ \t]*(?:\*\/|\r?$)/m;

/** The address in the last source map comment. One inside a string, as in evaluated modules, does not count. */
export function mapUrlIn(text: string): string | undefined {
  const start = text.lastIndexOf('sourceMappingURL=');
  if (start < 0) return undefined;
  const tail = text.slice(Math.max(0, start - 4)).replace(/^.?(?=\/[/*][#@])/s, '');
  const match = MAP_COMMENT.exec(tail);
  return match?.index === 0 && !match[1]?.includes('\\') ? match[1] : undefined;
}

export function decodeDataUrl(url: string): string | Buffer {
  const comma = url.indexOf(',');
  const payload = url.slice(comma + 1);
  return /;base64$/i.test(url.slice(0, comma)) ? Buffer.from(payload, 'base64') : decodeURIComponent(payload);
}

type OnProgress = (bytes: number) => void;

/** With the size known, the chunks go straight into one buffer, which halves the memory that a large map needs. */
async function collect(chunks: AsyncIterable<Uint8Array>, expected: number, onProgress?: OnProgress): Promise<Buffer> {
  let buffer = Buffer.allocUnsafeSlow(Math.min(expected || INITIAL_SIZE, MAX_MAP_SIZE));
  let size = 0;
  for await (const chunk of chunks) {
    const end = size + chunk.length;
    if (end > MAX_MAP_SIZE) throw new Error('it is too large');
    if (end > buffer.length) {
      // Pages that are never written take no memory.
      const larger = Buffer.allocUnsafeSlow(Math.min(8 * end, MAX_MAP_SIZE));
      buffer.copy(larger, 0, 0, size);
      buffer = larger;
    }
    buffer.set(chunk, size);
    onProgress?.(Math.max((size = end), expected));
  }
  return buffer.subarray(0, size);
}

/** Undefined if the server may answer the browser differently, as when it wants a login or has its own certificate. */
async function fetchDirectly(url: string, onProgress?: OnProgress): Promise<Buffer | undefined> {
  const signal = AbortSignal.timeout(FETCH_TIMEOUT_MS);
  const response = await fetch(url, { redirect: 'error', signal }).catch(ignore);
  signal.throwIfAborted();
  if (!response?.body) return undefined;
  const { ok, headers, body } = response;
  if (ok && !headers.get('content-type')?.includes('html'))
    return collect(body, Number(headers.get('content-length')), onProgress);
  return body.cancel().then(ignore, ignore);
}

async function* readStream({ session }: Tab, handle: string): AsyncGenerator<Uint8Array> {
  try {
    for (let ended = false; !ended;) {
      const { data, base64Encoded, eof } = await session.send('IO.read', { handle, size: 2 ** 21 });
      ended = eof;
      yield Buffer.from(data, base64Encoded ? 'base64' : 'utf8');
    }
  } finally {
    session.post('IO.close', { handle });
  }
}

/** The text of the map that a script or stylesheet at `from` names. It throws if there is none. */
export async function fetchMap(
  url: string,
  from: string,
  tab: Tab,
  workspace: Workspace,
  onProgress?: OnProgress,
): Promise<string | Buffer> {
  if (url.startsWith('data:')) return decodeDataUrl(url);
  if (url.startsWith('file:') && from.startsWith('file:')) {
    const text = await workspace.read(fileURLToPath(url), MAX_MAP_SIZE);
    if (text !== undefined) return text;
  }
  if (!/^https?:/.test(url) || (isLocal(url) && !isLocal(from))) throw new Error('it is out of reach');
  // The browser hands over nothing until it has all of a map, and fails under a strict Content Security Policy.
  const direct = isLocal(url) && new URL(url).origin === new URL(from).origin && (await fetchDirectly(url, onProgress));
  if (direct) return direct;
  // The browser has the page's cookies, proxy and certificates.
  const request = { url, frameId: tab.frames.main.id, options: { disableCache: true, includeCredentials: true } };
  const { resource } = await tab.session.send('Network.loadNetworkResource', request, { timeout: FETCH_TIMEOUT_MS });
  if (!resource.stream) throw new Error('it did not load');
  return collect(readStream(tab, resource.stream), 0, onProgress);
}
