import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, describe, expect, test } from 'vitest';
import { startEsbuild, startVite, startWebpack } from '../fixtures/apps';
import { useEngine } from '../support/engine';
import { problemsOf, textOnceItHas } from '../support/monitors';

const web = useEngine();
let app;

afterEach(async () => {
  await web.text('navigate', { url: 'about:blank' });
  await web.text('page_monitor', { command: 'clear' });
  await app?.close();
  app = undefined;
  for (const name of fs.readdirSync(web.workspace)) fs.rmSync(path.join(web.workspace, name), { recursive: true });
});

async function open(url) {
  await web.text('navigate', { url });
}

const press = (id, expected = /Error/) => problemsOf(web, `document.querySelector('#${id}').click()`, expected);
const FAULT = /\n {2}at src\/cart\.js:5:\d+ {2}total \+= item\.price\.amount;\n {2}from src\/main\.js:11:\d+/;

function write(file, text) {
  fs.mkdirSync(path.dirname(path.join(web.workspace, file)), { recursive: true });
  fs.writeFileSync(path.join(web.workspace, file), text);
  return text;
}

describe('bundlers', () => {
  test.each([
    ['webpack, minified', startWebpack, {}],
    ['webpack, evaluated modules with maps', startWebpack, { mode: 'development', devtool: 'eval-source-map' }],
    ['webpack, evaluated modules without maps', startWebpack, { mode: 'development', devtool: 'eval' }],
    ['webpack, a map that nothing names', startWebpack, { devtool: 'hidden-source-map' }],
    ['webpack, a map without sources', startWebpack, { devtool: 'nosources-source-map' }],
    ['esbuild, an external map', startEsbuild, {}],
    ['esbuild, an inline map', startEsbuild, { sourcemap: 'inline' }],
  ])('%s', async (name, start, options) => {
    app = await start(web.workspace, options);
    await open(app.url);
    const text = await press('gift');
    // Without a map, only a line that the bundler left alone can be found again.
    expect(text).toMatch(name.includes('without maps') ? /at src\/cart\.js:5:\d+ {2}total \+=/ : FAULT);
    const tab = web.runtime.tabs.current(web.caller);
    expect(tab.state.session(tab.session).debugger.scripts.size).toBe(0);
  });

  test('a console call is listed at its source line', async () => {
    app = await startEsbuild(web.workspace);
    await open(app.url);
    await press('add', /console\.log: total 39/);
    expect(await web.text('page_log')).toMatch(/#\d+ total 39 @ src\/main\.js:7:\d+$/);
  });

  test.each(['SourceMap', 'X-SourceMap'])('a map named by the %s header', async (header) => {
    app = await startEsbuild(web.workspace, { sourcemap: 'external' });
    fs.rmSync(path.join(web.workspace, 'dist'), { recursive: true });
    const script = app.site.routes['/main.js'];
    app.site.routes['/main.js'] = (_request, response) =>
      response.writeHead(200, { [header]: '/main.js.map' }).end(script);
    await open(app.url);
    expect(await press('gift')).toMatch(FAULT);
  });

  test('an index map', async () => {
    app = await startEsbuild(web.workspace);
    const { routes } = app.site;
    routes['/main.js'] = `// One\n// Two\n${routes['/main.js']}`;
    const sections = [{ offset: { line: 2, column: 0 }, map: JSON.parse(routes['/main.js.map']) }];
    routes['/main.js.map'] = JSON.stringify({ version: 3, sections });
    await open(app.url);
    expect(await press('gift')).toMatch(FAULT);
  });

  test('a large map, behind a policy that forbids fetching it', async () => {
    app = await startEsbuild(web.workspace);
    const { routes } = app.site;
    routes['/main.js.map'] = JSON.stringify({ ...JSON.parse(routes['/main.js.map']), padding: 'x'.repeat(3e6) });
    const page = routes['/'];
    routes['/'] = (_request, response) =>
      response
        .writeHead(200, { 'content-type': 'text/html', 'content-security-policy': "connect-src 'none'" })
        .end(page);
    await open(app.url);
    await press('gift');
    await textOnceItHas(web, 'page_errors', FAULT);
  });

  test('in a monorepo, files of one name are told apart', async () => {
    write('src/cart.js', 'export const other = 1;\n');
    write('apps/admin/src/cart.js', 'export function totalOf() {\n  return 0;\n}\n');
    app = await startEsbuild(path.join(web.workspace, 'apps/shop'));
    await open(app.url);
    expect(await press('gift')).toMatch(/at apps\/shop\/src\/cart\.js:5:\d+ {2}total/);
  });

  test('after a rebuild, each error is mapped with the version that threw it', async () => {
    app = await startEsbuild(web.workspace);
    await open(app.url);
    await press('gift');
    app.edit('src/cart.js', (text) => `// Two more\n// lines.\n${text}`);
    await app.rebuild();
    await open(`${app.url}?again`);
    expect(await press('gift')).toMatch(/at src\/cart\.js:7:\d+ {2}total/);
    expect((await web.data('page_errors')).data.map(({ location }) => location.split(':')[1])).toEqual(['5', '7']);
  });

  test('a position is found while a dialog blocks the page', async () => {
    app = await startEsbuild(web.workspace);
    await open(app.url);
    const tab = web.runtime.tabs.current(web.caller);
    tab.session.post('Runtime.evaluate', { expression: `document.querySelector('#gift').click(); alert('Stop')` });
    await textOnceItHas(web, 'page_errors', FAULT);
    await expect.poll(() => tab.dialog).toBeDefined();
    await tab.session.send('Page.handleJavaScriptDialog', { accept: true });
  });

  test('a line of the source leads back to the generated code', async () => {
    app = await startEsbuild(web.workspace);
    await open(app.url);
    const code = await web.runtime.tabs.current(web.caller).state.sources.code(`${app.url}main.js`);
    const [position] = await code.generated('src/cart.js', 5);
    expect(await code.original(position)).toMatchObject({ path: 'src/cart.js', line: 5, column: 5 });
    expect(code.map.original(position).name).toBe('total');
    expect(await code.generated('src/other.js', 5)).toEqual([]);
  });

  test.each([
    ['missing', (_request, response) => response.writeHead(404).end()],
    ['not JSON', '<!doctype html><title>Fallback page</title>'],
    ['broken', '{"version":3,"sources":["a.js"],"mappings":"!!"}'],
    ['huge', (_request, response) => response.end(Buffer.alloc(65 * 1024 * 1024, ' '))],
    ['never answered', () => {}],
  ])('a map that is %s leaves the position at its URL', async (_name, route) => {
    app = await startEsbuild(web.workspace);
    fs.rmSync(path.join(web.workspace, 'dist'), { recursive: true });
    app.site.routes['/main.js.map'] = route;
    await open(app.url);
    expect(await press('gift')).toMatch(/TypeError.*\n {2}at \/main\.js:1:\d+/);
  });
});

describe('files without a map', () => {
  const SCRIPT = 'function boom() {\n  const cart = null;\n  return cart.total;\n}\n';

  test('a served script, saved with a byte-order mark and CRLF', async () => {
    web.site.routes['/js/boom.js'] = SCRIPT;
    write('public/js/boom.js', `\uFEFF${SCRIPT.replaceAll('\n', '\r\n')}`);
    await open(web.site.url(web.site.add('<script src="/js/boom.js?v=3"></script>')));
    expect(await problemsOf(web, 'void setTimeout(boom)', /Error/)).toContain(
      'at public/js/boom.js:3:15  return cart.total;',
    );
  });

  test('an inline script in a page to which the server adds lines', async () => {
    const page = write(
      'site/index.html',
      `<!doctype html>\n<title>Inline</title>\n<script>\n${SCRIPT}boom();\n</script>\n`,
    );
    web.site.routes['/'] = page.replace('\n', '\n<meta name="added">\n<meta name="added too">\n');
    await open(web.site.url());
    await textOnceItHas(web, 'page_errors', 'at site/index.html:6:15  return cart.total;');
  });

  test('a page opened from disk, and a syntax error', async () => {
    write('my site/bad.js', 'const a = 1;\nconst b = ;\n');
    write('my site/index.html', '<script src="bad.js"></script>');
    await open(pathToFileURL(path.join(web.workspace, 'my site/index.html')).href);
    await textOnceItHas(web, 'page_errors', /SyntaxError.*\n {2}at my site\/bad\.js:2:11 {2}const b = ;/);
  });

  test("another site's script is not taken for a workspace file of its name", async () => {
    web.site.routes['/boom.js'] = SCRIPT;
    write('boom.js', 'one();\ntwo();\nthree();\n');
    await open(web.site.remoteUrl(web.site.add('<script src="/boom.js"></script>')));
    expect(await problemsOf(web, 'void setTimeout(boom)', /Error/)).toContain('at /boom.js:3:15  return cart.total;');
  });

  test('a map cannot have a hidden or an outside file read', async () => {
    write('.env', 'DATABASE=private-line\n');
    fs.writeFileSync(path.join(web.workspace, '../outside.js'), 'private-line\n');
    fs.symlinkSync(path.join(web.workspace, '../outside.js'), path.join(web.workspace, 'link.js'));
    for (const source of ['.env', path.join(web.workspace, '../outside.js'), 'link.js']) {
      const map = btoa(JSON.stringify({ version: 3, sources: [source], names: [], mappings: 'AAAA' }));
      web.site.routes['/mapped.js'] =
        `function boom(){null.x}\n//# sourceMappingURL=data:application/json;base64,${map}`;
      await open(web.site.url(web.site.add('<script src="/mapped.js"></script>')));
      const text = await problemsOf(web, 'void setTimeout(boom)', /Error/);
      expect(text).toContain(`${path.basename(source)}:1:1`);
      expect(text).not.toContain('private-line');
    }
  });
});

describe("Vite's development server", () => {
  test('a hot reload moves the position, and a build error is an error', async () => {
    app = await startVite(path.join(web.workspace, 'packages/web'));
    await open(app.url);
    await textOnceItHas(web, 'page_log', '[vite] connected');
    await expect.poll(() => web.evaluate(`!!document.querySelector('#gift')`), { timeout: 30_000 }).toBe(true);
    expect(await press('gift')).toMatch(/at packages\/web\/src\/cart\.ts:9:\d+ {2}total/);

    app.edit('src/cart.ts', (text) => `// Two more\n// lines.\n${text.replace('total = 0', 'total = 100')}`);
    await expect.poll(() => web.evaluate('document.body.innerText'), { timeout: 30_000 }).toContain('Total: 109');
    expect(await press('gift')).toMatch(/at packages\/web\/src\/cart\.ts:11:\d+ {2}total/);

    app.edit('src/cart.ts', (text) => text.replace('total = 100', 'total = = 100'));
    const text = await textOnceItHas(web, 'page_errors', /build: /, { filters: { errors: { types: ['build'] } } });
    expect(text).toMatch(/at packages\/web\/src\/cart\.ts:9:\d+ {2}let total = = 100;/);
  });
});
