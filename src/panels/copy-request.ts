import type { Body, RequestRecord } from '../protocol/monitor';

type Request = Pick<RequestRecord, 'method' | 'url' | 'requestHeaders'>;

/** The client works these out for itself. */
const COMPUTED = /^(host|content-length|connection|accept-encoding|transfer-encoding)$/;
/** A page may not set these. */
const FORBIDDEN = /^(sec-|proxy-|(cookie|origin|referer|user-agent)$)/;
// Line breaks and other controls act on a terminal as they are pasted, even inside quotes.
const UNSAFE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u;

/** One word for bash or zsh, on one line. */
export function shellWord(text: string): string {
  if (!UNSAFE.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  const escape = (character: string) => Buffer.from(character).toString('hex').replace(/../g, '\\x$&');
  return `$'${text.replace(new RegExp(`${UNSAFE.source}|['\\\\!]`, 'gu'), escape)}'`;
}

const headersOf = ({ requestHeaders }: Request) =>
  Object.entries(requestHeaders).filter(([name]) => !COMPUTED.test(name));

/** `--data-raw` and `--globoff` keep curl from reading a file that the body names, and from expanding the address. */
export function asCurl(request: Request, body: Body | undefined): string {
  const { method, url, requestHeaders } = request;
  const hasBody = body?.text !== undefined;
  const isImplied = !method || method === (hasBody ? 'POST' : 'GET');
  const words = [
    `curl --globoff --url ${shellWord(url)}`,
    !isImplied && (method === 'HEAD' ? '--head' : `-X ${shellWord(method)}`),
    ...headersOf(request).map(([name, value]) => `-H ${shellWord(value ? `${name}: ${value}` : `${name};`)}`),
    hasBody && (body.base64 ? '--data-binary @-' : `--data-raw ${shellWord(body.text ?? '')}`),
    'accept-encoding' in requestHeaders && '--compressed',
  ];
  const input = hasBody && body.base64 ? `printf %s ${shellWord(body.text ?? '')} | base64 --decode | ` : '';
  return input + words.filter(Boolean).join(' \\\n  ');
}

export function asFetch(request: Request, body: Body | undefined): string {
  const json = (value: unknown) => JSON.stringify(value, null, 2);
  const headers = Object.fromEntries(headersOf(request).filter(([name]) => !FORBIDDEN.test(name)));
  const content = body?.base64 ? `Uint8Array.from(atob(${json(body.text)}), (c) => c.charCodeAt(0))` : json(body?.text);
  const options = [
    `method: ${json(request.method || 'GET')}`,
    `headers: ${json(headers).replaceAll('\n', '\n  ')}`,
    body?.text !== undefined && `body: ${content}`,
    'cookie' in request.requestHeaders && 'credentials: "include"',
  ];
  return `await fetch(${json(request.url)}, {\n  ${options.filter(Boolean).join(',\n  ')},\n});`;
}
