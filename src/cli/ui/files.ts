import fs from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import path from 'node:path';
import { ignore } from '../../base/errors';
import { assetPath } from '../../base/product';
import { PANELS } from '../../protocol/panels';

const TYPES: Record<string, string> = {
  '.css': 'text/css; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.ttf': 'font/ttf',
};

/** Our own files run, and the only connection is the page's WebSocket. */
const policy = (host: string) =>
  [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self' data:",
    'media-src data:',
    `connect-src ws://${host}`,
    "frame-src 'self'",
    "frame-ancestors 'self'",
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');

const html = (bundle: string, bodyAttributes = '') => `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Web Debug</title>
    <link rel="icon" href="/icon.svg">
    <link rel="stylesheet" href="/theme.css">
    <link rel="stylesheet" href="/${bundle}.css">
  </head>
  <body ${bodyAttributes}>
    <script src="/${bundle}.js"></script>
  </body>
</html>`;

async function contentOf(route: string): Promise<{ type: string; body: string | Buffer } | undefined> {
  const panel = PANELS.find((kind) => route === `/panel/${kind}`);
  if (panel || route === '/')
    return { type: 'text/html; charset=utf-8', body: panel ? html('panels', `data-panel="${panel}"`) : html('page') };
  const type = /^\/[\w-]+\.\w+$/.test(route) && TYPES[path.extname(route)];
  const file = assetPath(route === '/icon.svg' ? '../media/panel.svg' : `webview${route}`);
  const body = type && (await fs.readFile(file).catch(ignore));
  return type && body ? { type, body } : undefined;
}

/** Serves the page and its bundles. They hold no data, so they need no token. */
export async function serveFile(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const content = await contentOf((request.url ?? '').replace(/\?.*/, ''));
  response.writeHead(content ? 200 : 404, {
    'content-type': content?.type ?? 'text/plain',
    'content-security-policy': policy(request.headers.host ?? ''),
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-resource-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-cache',
  });
  response.end(content?.body ?? 'Not found.');
}
