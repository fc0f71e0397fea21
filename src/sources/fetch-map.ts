import { fileURLToPath } from 'node:url';
import { ignore } from '../base/errors';
import type { Tab } from '../browser/tab';
import { isLocal } from './names';
import { MAX_MAP_SIZE } from './source-map';
import type { Workspace } from './workspace';

const FETCH_TIMEOUT_MS = 30_000;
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

async function collect(chunks: AsyncIterable<Uint8Array>, onProgress?: (bytes: number) => void): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    if ((size += chunk.length) > MAX_MAP_SIZE) throw new Error('it is too large');
    parts.push(chunk);
    onProgress?.(size);
  }
  return Buffer.concat(parts.splice(0));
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
  onProgress?: (bytes: number) => void,
): Promise<string | Buffer> {
  if (url.startsWith('data:')) return decodeDataUrl(url);
  if (url.startsWith('file:') && from.startsWith('file:')) {
    const text = await workspace.read(fileURLToPath(url), MAX_MAP_SIZE);
    if (text !== undefined) return text;
  }
  if (!/^https?:/.test(url) || (isLocal(url) && !isLocal(from))) throw new Error('it is out of reach');
  // The browser has the page's cookies, proxy and certificates.
  const request = { url, frameId: tab.frames.main.id, options: { disableCache: true, includeCredentials: true } };
  const reply = await tab.session
    .send('Network.loadNetworkResource', request, { timeout: FETCH_TIMEOUT_MS })
    .catch(ignore);
  if (reply?.resource.stream) return collect(readStream(tab, reply.resource.stream), onProgress);
  // The browser's fetch fails under a strict Content Security Policy, and once the tab has closed.
  if (reply || !isLocal(url) || new URL(url).origin !== new URL(from).origin) throw new Error('it did not load');
  const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  if (!response.ok || !response.body) throw new Error(`its server answered ${response.status}`);
  return collect(response.body, onProgress);
}
