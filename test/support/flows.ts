/** Short ways to record and replay a flow named `test` on the page at /app. */
export function flowHelpers(web) {
  const flow = (action, args = {}) => web.text('flow', { action, name: 'test', ...args });
  const refusal = (args = {}, call = {}) => web.failure('flow', { action: 'replay', name: 'test', ...args }, call);
  const serve = (html) => (web.site.routes['/app'] = `<!doctype html>${html}`);
  const open = (html, query = '') => (serve(html), web.text('navigate', { url: web.site.url(`/app${query}`) }));

  return { flow, refusal, serve, open };
}
