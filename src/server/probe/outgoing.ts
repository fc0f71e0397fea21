import { errorMonitor } from 'node:events';
import type { ClientRequest, IncomingMessage } from 'node:http';
import { isLoopback } from '../../base/loopback';
import type { StackFrame } from '../../protocol/monitor';
import type { ServerRequest } from '../../protocol/server';
import { callSites, frameOf, urlOf } from './call-sites';
import { REQUEST_HEADER, isOwnScript, type Emit } from './events';
import { currentRequest, subscribe, type Undo } from './requests';

interface Outgoing {
  method: string;
  origin: string;
  path: string;
  request: ServerRequest | undefined;
  stack: StackFrame[];
}

interface UndiciRequest {
  method: string;
  origin: string | URL;
  path: string;
}

/** `fetch` is about twenty frames deep when it sends. */
const STACK_DEPTH = 40;
const UPSTREAM_INTERVAL_MS = 2000;
const MAX_UPSTREAMS = 100;

/** Reports the server's own requests that fail, and those that reach another local server. */
export function trackOutgoing(emit: Emit): Undo[] {
  const open = new WeakMap<object, Outgoing>();
  const upstreams = new Map<number, number>();

  function begin(handle: object, method: string, origin: string, path: string): void {
    const stack = callSites(STACK_DEPTH).filter((site) => isOwnScript(urlOf(site)));
    open.set(handle, { method, origin, path, request: currentRequest(), stack: stack.map(frameOf) });
    const [, host = '', port] = /^https?:\/\/(.+):(\d+)$/.exec(origin) ?? [];
    if (isLoopback(host)) noteUpstream(Number(port));
  }

  function noteUpstream(port: number): void {
    if (Date.now() - (upstreams.get(port) ?? 0) < UPSTREAM_INTERVAL_MS) return;
    if (upstreams.size >= MAX_UPSTREAMS) upstreams.clear();
    upstreams.set(port, Date.now());
    emit({ type: 'upstream', port });
  }

  function report({ method, origin, path, request, stack }: Outgoing, outcome: string): void {
    emit({
      type: 'outgoing',
      time: Date.now(),
      text: `${method} ${origin}${path.slice(0, 300)} ${outcome}`,
      stack,
      request,
    });
  }

  function answered(handle: object, status: number, headers: unknown[]): void {
    const outgoing = open.get(handle);
    if (!outgoing) return;
    const { request, stack, method, path } = outgoing;
    for (let at = 0; request && at < headers.length; at += 2) {
      if (String(headers[at]) !== REQUEST_HEADER) continue;
      for (const child of String(headers[at + 1]).split(', ')) emit({ type: 'link', key: request.key, child });
    }
    // A proxy hands the status on to the browser, which reports it already.
    const isProxied = !stack.length && request?.method === method && request.url.endsWith(path);
    if (status >= 400 && !isProxied) report(outgoing, `answered ${status}`);
  }

  function failed(handle: object, error: NodeJS.ErrnoException): void {
    const outgoing = open.get(handle);
    open.delete(handle);
    if (outgoing && error.name !== 'AbortError') report(outgoing, `failed: ${error.message || error.code}`);
  }

  const beginHttp = ({ request }: { request: ClientRequest }) => {
    if (open.has(request)) return;
    begin(
      request,
      request.method,
      `${request.protocol}//${String(request.getHeader('host') ?? request.host)}`,
      request.path,
    );
    request.once(errorMonitor, (error: Error) => failed(request, error));
  };

  return [
    subscribe<{ request: UndiciRequest }>('undici:request:create', ({ request }) =>
      begin(request, request.method, String(request.origin).replace(/\/$/, ''), request.path),
    ),
    subscribe<{ request: object; response: { statusCode: number; headers: unknown[] } }>(
      'undici:request:headers',
      ({ request, response }) => answered(request, response.statusCode, response.headers),
    ),
    subscribe<{ request: object; error: Error }>('undici:request:error', ({ request, error }) =>
      failed(request, error),
    ),
    // `created` has the caller's stack, but only newer versions of Node publish it.
    subscribe('http.client.request.created', beginHttp),
    subscribe('http.client.request.start', beginHttp),
    subscribe<{ request: object; response: IncomingMessage }>(
      'http.client.response.finish',
      ({ request, response }) => {
        answered(request, response.statusCode ?? 0, response.rawHeaders);
        // A proxy may keep the browser's Host header, so only the socket tells where the request went.
        const { remoteAddress = '', remotePort } = response.socket;
        if (remotePort && /^(127\.|::1$|::ffff:127\.)/.test(remoteAddress)) noteUpstream(remotePort);
      },
    ),
  ];
}
