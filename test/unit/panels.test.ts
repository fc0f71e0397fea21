import { execFile, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { devServers } from '../../src/panels/dev-server';
import { asCurl, asFetch } from '../../src/panels/copy-request';
import { Feed } from '../../src/panels/feed';
import { shellWord } from '../../src/panels/shell-quoting';
import { handle } from '../../src/panels/requests';
import { parseFilter } from '../../webview/ui/filter';
import { indentJson } from '../../src/protocol/json';
import { upsert } from '../../webview/ui/sorted';
import { temporaryFolder } from '../support/engine';
import { startSite } from '../support/site';

const check = (property, numRuns = 200) => fc.assert(property, { seed: 5, numRuns });
const has = (program) => spawnSync(program, ['--version']).status === 0;
const awkward = fc.string({ unit: fc.constantFrom(...`'"\\$\`!;&|(){}@*?~# \n\r\t\x1b\u2028\u202eaé😀`) });

describe('copying a request', () => {
  test.skipIf(!has('bash'))('a quoted word is one printable line, which bash reads back unchanged', () => {
    const words = fc.sample(awkward, { seed: 5, numRuns: 500 });
    const line = words.map(shellWord).join(' ');
    expect(line).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}]/u);
    const { stdout } = spawnSync('bash', ['-c', `printf '%s\\0' ${line}`], { encoding: 'utf8' });
    expect(stdout.split('\0').slice(0, -1)).toEqual(words);
  });

  test.skipIf(!has('bash') || !has('curl'))('curl sends the same address, headers and body', async () => {
    const seen = [];
    const site = await startSite({
      '/a': async (request, response) => {
        const { method, url, headers } = request;
        seen.push([method, url, headers['x-note'], headers['x-empty'], Buffer.concat(await request.toArray())]);
        response.end();
      },
    });
    const request = {
      method: 'PUT',
      url: site.url('/a?b[1-2]={c,d}'),
      requestHeaders: { 'x-note': "it's $HOME", 'x-empty': '' },
    };
    const [text, binary] = [Buffer.from('@package.json\n$(x)'), Buffer.from([0, 255, 10])];
    for (const body of [{ text: text.toString() }, { text: binary.toString('base64'), base64: true }]) {
      await promisify(execFile)('bash', ['-c', asCurl(request, body)], { env: { PATH: process.env.PATH } });
    }
    await site.close();
    expect(seen).toEqual([text, binary].map((body) => ['PUT', '/a?b[1-2]={c,d}', "it's $HOME", '', body]));
  });

  test('the fetch call holds page text only as data', () =>
    check(
      fc.asyncProperty(awkward, awkward, awkward, async (url, note, text) => {
        const code = asFetch({ method: 'POST', url, requestHeaders: { note, host: 'x' } }, { text });
        const sent = await new Function('fetch', `return (async () => ${code.slice(0, -1)})()`)((...args) => args);
        expect(sent).toEqual([url, { method: 'POST', headers: { note }, body: text }]);
      }),
    ));
});

describe("a panel's requests", () => {
  const handlers = { command: ({ name }) => name, openFrame: ({ index }) => index };

  test('are answered when they are valid', () => {
    expect(handle(handlers, 'command', { name: 'openUrl' })).toBe('openUrl');
  });

  test.each([
    ['command', { name: 'workbench.action.terminal.new' }, 'not valid'],
    ['openFrame', { id: 1, index: 0, file: 'elsewhere.js' }, 'not valid'],
    ['openFrame', { id: '1', index: -1 }, 'not valid'],
    ['openFrame', undefined, 'not valid'],
    ['evaluate', { code: '1' }, 'cannot ask'],
    ['constructor', {}, 'cannot ask'],
  ])('%s with %j is refused', (method, params, reason) => {
    expect(() => handle(handlers, method, params)).toThrow(reason);
  });
});

describe('lists', () => {
  test('a feed sends everything in bounded batches, then only what changes', async () => {
    const ids = Array.from({ length: 5000 }, (_, index) => index + 1);
    const feed = new Feed({ ids: () => ids, row: (id) => (id === 2 ? undefined : { id }) }, async () => {});
    const batches = [await feed.next()];
    while (batches.at(-1).more) batches.push(await feed.next());
    expect(batches.map(({ reset }) => reset)).toEqual(batches.map((_, index) => index === 0));
    expect(Math.max(...batches.map(({ rows }) => rows.length))).toBeLessThanOrEqual(1500);
    expect(batches.flatMap(({ rows }) => rows.map(({ id }) => id))).toEqual(ids.filter((id) => id !== 2));

    const waiting = feed.next();
    for (const id of [7, 7]) feed.touch(id);
    expect(await waiting).toEqual({ reset: false, rows: [{ id: 7 }], more: false });
  });

  test('rows stay sorted, and the newest version of each wins', () =>
    check(
      fc.property(fc.array(fc.array(fc.record({ id: fc.nat(30), version: fc.nat() }))), (batches) => {
        const newest = new Map(batches.flat().map((row) => [row.id, row]));
        expect(batches.reduce(upsert, [])).toEqual([...newest.values()].sort((a, b) => a.id - b.id));
      }),
    ));

  test.each([
    ['', true],
    ['FAILED load', true],
    ['load -api', false],
    ['/api/cart', true],
    [String.raw`/\d{3}$/`, true],
    ['-/^failed/', false],
  ])('the filter %j gives %s', (query, matches) => {
    expect(parseFilter(query).matches('Failed to load /api/cart 500')).toBe(matches);
  });

  test('no filter throws, and one that backtracking would hang on is answered', () => {
    check(fc.property(fc.string(), (query) => typeof parseFilter(`/${query}/`).matches(query) === 'boolean'));
    expect(parseFilter('/(a+)+$/').matches(`${'a'.repeat(5000)}!`)).toBe(false);
    expect(parseFilter('/(/').problem).toBeTruthy();
  });

  test('JSON is indented as the standard one is, with long numbers intact', () => {
    check(
      fc.property(
        fc.jsonValue({ maxDepth: 5 }),
        (value) => indentJson(JSON.stringify(value)) === JSON.stringify(value, null, 2),
      ),
    );
    expect(indentJson('[12345678901234567890,"cut')).toBe('[\n  12345678901234567890,\n  "cut');
  });
});

describe("the workspace's dev server", () => {
  async function urlsFor(files) {
    const folder = temporaryFolder();
    for (const [name, content] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), content);
    const servers = await devServers(folder);
    fs.rmSync(folder, { recursive: true });
    return servers.map(({ url }) => url);
  }
  const scripts = (given) => ({
    'package.json': `\uFEFF${JSON.stringify({ scripts: given }, null, 2).replaceAll('\n', '\r\n')}`,
  });

  test.each([
    [scripts({ dev: 'vite', preview: 'vite preview', build: 'vite build' }), [5173, 4173]],
    [{ ...scripts({ dev: 'vite' }), 'vite.config.ts': 'export default { server: {\r\n port: 4000 } }' }, [4000]],
    [scripts({ dev: 'next dev -p 3005', start: 'PORT=3005 next start' }), [3005]],
    [scripts({ start: 'node server.js', dev: 7, serve: 'x --port 99999' }), []],
    [{ 'package.json': '{ broken' }, []],
    [{ 'package.json': 'null' }, []],
    [{}, []],
  ])('is read from %j', async (files, ports) => {
    expect(await urlsFor(files)).toEqual(ports.map((port) => `http://localhost:${port}/`));
  });
});
