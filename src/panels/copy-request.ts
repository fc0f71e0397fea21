import type { Body, RequestRecord } from '../protocol/monitor';
import { cmdWord, powerShellString, shellWord } from './shell-quoting';

type Request = Pick<RequestRecord, 'method' | 'url' | 'requestHeaders'>;

/** The client works these out for itself. */
export const COMPUTED = /^(host|content-length|connection|accept-encoding|transfer-encoding)$/;
/** A page may not set these. */
export const FORBIDDEN = /^(sec-|proxy-|(cookie|origin|referer|user-agent)$)/;
/** Linux refuses to start a program with one argument of 128 kB. `printf` is built into the shell. */
const MAX_ARGUMENT_BYTES = 100_000;
const MAX_CMD_LENGTH = 8191;
/** Older versions of curl refuse a line of a config file that is over 100 kB. */
const MAX_CONFIG_BODY_LENGTH = 15_000;
const CONFIG_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '"': '\\"', '\\': '\\\\' };

type CurlOption = [name: string, value?: string];

const headersOf = ({ requestHeaders }: Request) =>
  Object.entries(requestHeaders).filter(([name]) => !COMPUTED.test(name));

/**
 * `--data-raw` and `--globoff` keep curl from reading a file that the body names, and from expanding the address.
 * A binary body is left to the caller.
 */
function curlOptions(request: Request, body: Body | undefined): CurlOption[] {
  const { method, url, requestHeaders } = request;
  const hasBody = body?.text !== undefined;
  const isImplied = !method || method === (hasBody ? 'POST' : 'GET');
  const options: (CurlOption | false)[] = [
    ['globoff'],
    ['url', url],
    !isImplied && (method === 'HEAD' ? ['head'] : ['request', method]),
    ...headersOf(request).map(([name, value]): CurlOption => ['header', value ? `${name}: ${value}` : `${name};`]),
    // Otherwise curl calls it a form.
    hasBody && !('content-type' in requestHeaders) && ['header', 'content-type:'],
    hasBody && !body.base64 && ['data-raw', body.text],
    'accept-encoding' in requestHeaders && ['compressed'],
  ];
  return options.filter((option) => option !== false);
}

function commandLines(options: CurlOption[], quote: (text: string) => string | undefined): string[] {
  const flagOf = (name: string) => ({ header: '-H', request: '-X' })[name] ?? `--${name}`;
  const [globoff, url, ...rest] = options.map(([name, value]) =>
    value === undefined ? flagOf(name) : `${flagOf(name)} ${quote(value)}`,
  );
  return [`curl ${globoff} ${url}`, ...rest];
}

/** For bash and zsh. */
export function asCurl(request: Request, body: Body | undefined): string {
  const { text = '', base64 } = body ?? {};
  const isPiped = base64 === true || Buffer.byteLength(text) > MAX_ARGUMENT_BYTES;
  const lines = commandLines(curlOptions(request, body && { ...body, base64: isPiped }), shellWord);
  const input = isPiped ? `printf %s ${shellWord(text)} | ${base64 ? 'base64 --decode | ' : ''}` : '';
  return input + [...lines, ...(isPiped ? ['--data-binary @-'] : [])].join(' \\\n  ');
}

/**
 * Before 7.3, PowerShell does not escape the quotes in a program's arguments, so page text could become options of
 * curl. Curl reads them from its input instead, which is the same in every version.
 */
export function asPowerShellCurl(request: Request, body: Body | undefined): string {
  const { text = '', base64 } = body ?? {};
  const needsFile = base64 === true || text.length > MAX_CONFIG_BODY_LENGTH || /[^\P{Cc}\n\r\t]/u.test(text);
  const config = curlOptions(request, body && { ...body, base64: needsFile }).map(([name, value]) =>
    value === undefined ? name : `${name} = "${value.replace(/[\n\r\t"\\]/g, (mark) => CONFIG_ESCAPES[mark] ?? '')}"`,
  );
  const bytes = base64 ? text : Buffer.from(text).toString('base64');
  const lines = [
    config.some((line) => /[^ -~]/.test(line)) && '$OutputEncoding = [Text.UTF8Encoding]::new($false)',
    needsFile && '$curlBody = [IO.Path]::GetTempFileName()',
    needsFile && `[IO.File]::WriteAllBytes($curlBody, [Convert]::FromBase64String(${powerShellString(bytes)}))`,
    '@(',
    ...config.map((line) => `  ${powerShellString(line)}`),
    // In Windows PowerShell, `curl` alone is an alias of Invoke-WebRequest.
    `) | & @(Get-Command curl -Type Application)[0] --config -${needsFile ? ' --data-binary "@$curlBody"' : ''}`,
    needsFile && 'Remove-Item $curlBody',
  ];
  return lines.filter(Boolean).join('\n');
}

/** For a cmd.exe prompt. Nothing if the request has what cmd cannot carry. */
export function asCmdCurl(request: Request, body: Body | undefined): string | undefined {
  const options = curlOptions(request, body);
  if (body?.base64 || options.some(([, value = '']) => cmdWord(value) === undefined)) return undefined;
  const command = commandLines(options, cmdWord).join(' ^\n  ');
  return command.length > MAX_CMD_LENGTH ? undefined : command;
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

/** One `name: value` a line. Chrome joins the values of a repeated header with line breaks. */
export const headerLines = (headers: [name: string, value: string][]) =>
  headers.flatMap(([name, values]) => values.split('\n').map((value) => `${name}: ${value}`)).join('\n');
