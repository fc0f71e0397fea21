import http from 'node:http';

const TYPES = { js: 'text/javascript', css: 'text/css', json: 'application/json', map: 'application/json' };

/**
 * A loopback server. A route is text, typed by its extension (HTML without one), or a request handler.
 * `crossUrl` reaches the same server as another site, whose frames get their own process.
 */
export async function startSite(routes = {}) {
  let pages = 0;
  const server = http.createServer((request, response) => {
    const { pathname } = new URL(request.url, 'http://site');
    const route = routes[pathname];
    if (typeof route === 'function') return route(request, response);
    if (route === undefined) return response.writeHead(pathname === '/favicon.ico' ? 204 : 404).end();
    response
      .writeHead(200, { 'content-type': `${TYPES[pathname.split('.').pop()] ?? 'text/html'}; charset=utf-8` })
      .end(route);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  const site = {
    server,
    port,
    routes,
    url: (path = '/') => `http://127.0.0.1:${port}${path}`,
    crossUrl: (path = '/') => `http://localhost:${port}${path}`,
    /** The same server under a name that does not count as local. */
    remoteUrl: (path = '/') => `http://remote.test:${port}${path}`,
    /** Serves the markup as a new page, and returns its path. */
    add(html) {
      routes[`/page-${++pages}`] = `<!doctype html>${html}`;
      return `/page-${pages}`;
    },
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  return site;
}
