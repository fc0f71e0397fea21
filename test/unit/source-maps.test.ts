import fs from 'node:fs';
import path from 'node:path';
import { AnyMap, TraceMap, encodedMappings, originalPositionFor } from '@jridgewell/trace-mapping';
import { transformSync } from 'esbuild';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Code } from '../../src/sources/code';
import { mapUrlIn } from '../../src/sources/fetch-map';
import { isLibrary, pathOf, segmentsOf } from '../../src/sources/names';
import { SourceMap } from '../../src/sources/source-map';
import { parseStack } from '../../src/sources/stack';
import { Workspace } from '../../src/sources/workspace';

const CORPUS = process.env.WEB_DEBUG_CORPUS;
const BASE = 'http://localhost/resources/';
const seeded = { seed: 11, numRuns: 300 };

/** What a tool does with a map: it uses it if it can be read, and the URL if not. */
async function frameWith(text, position) {
  const map = await SourceMap.parse(text, BASE).catch(() => undefined);
  return new Code(`${BASE}a.js`, map, undefined, new Workspace(() => []), true).original(position);
}

describe("the specification's cases", () => {
  const read = (name) => fs.readFileSync(path.join(CORPUS, 'source-maps', name), 'utf8');
  const cases = (valid) =>
    JSON.parse(read('source-map-spec-tests.json')).tests.filter((one) => one.sourceMapIsValid === valid);
  const load = (name) => SourceMap.parse(read(`resources/${name}`), BASE + name);

  test('valid maps give the expected positions', async ({ skip }) => {
    skip(!CORPUS, 'WEB_DEBUG_CORPUS is not set');
    let checked = 0;
    for (const { name, sourceMapFile, testActions = [] } of cases(true)) {
      const first = await load(sourceMapFile);
      for (const action of testActions) {
        checked++;
        if (action.actionType === 'checkIgnoreList') {
          expect
            .soft(
              first.sources.filter((_, index) => first.isIgnored(index)),
              name,
            )
            .toEqual(action.present.map((file) => BASE + file));
          continue;
        }
        let map = first;
        let found = map.original({ line: action.generatedLine + 1, column: action.generatedColumn + 1 });
        for (const next of action.intermediateMaps ?? []) found = (map = await load(next)).original(found);
        const { originalSource, originalLine, originalColumn, mappedName } = action;
        const source = originalSource === null ? '' : new URL(originalSource, BASE).href;
        const expected = { source, line: originalLine + 1, column: originalColumn + 1, name: mappedName ?? undefined };
        expect
          .soft(found && { ...found, source: map.sources[found.source] }, name)
          .toEqual(originalLine === null ? undefined : expected);
      }
    }
    expect(checked).toBeGreaterThan(90);
  });

  test('no invalid map fails a call', async ({ skip }) => {
    skip(!CORPUS, 'WEB_DEBUG_CORPUS is not set');
    expect(cases(false).length).toBeGreaterThan(50);
    for (const { name, sourceMapFile } of cases(false)) {
      const frame = await frameWith(read(`resources/${sourceMapFile}`), { line: 1, column: 2 });
      expect(frame.line >= 1 && frame.column >= 1 && typeof frame.path === 'string', name).toBe(true);
    }
  });
});

test('look-ups agree with the reference library, in both directions', async () => {
  const source = fs.readFileSync('src/sources/workspace.ts', 'utf8');
  const built = transformSync(source, {
    loader: 'ts',
    minify: true,
    lineLimit: 200,
    sourcemap: true,
    sourcefile: 'a.ts',
  });
  const [ours, theirs] = [await SourceMap.parse(built.map, BASE), new TraceMap(built.map)];
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 20 }), fc.nat(250), (line, column) => {
      const expected = originalPositionFor(theirs, { line, column });
      const found = ours.original({ line, column: column + 1 });
      expect(found && [found.line, found.column - 1]).toEqual(
        expected.line ? [expected.line, expected.column] : undefined,
      );
      if (found)
        expect([...ours.mappings(0, found.line)].map(({ generated }) => ours.original(generated))).toContainEqual(
          found,
        );
    }),
    seeded,
  );
});

test('look-ups agree with it for long lines, columns out of order and sections', async () => {
  const segment = fc.tuple(fc.nat(1), fc.nat(5000), fc.nat(90));
  const line = fc.uniqueArray(fc.tuple(fc.nat(400), segment), {
    maxLength: 250,
    size: 'max',
    selector: ([column]) => column,
  });
  const part = fc.tuple(fc.array(line, { maxLength: 4 }), fc.boolean()).map(([lines, sorted]) => {
    const map = { version: 3, sources: ['a.js', 'b.js'], names: [] };
    const decoded = lines.map((segments) => segments.map((fields) => fields.flat()));
    if (sorted) for (const segments of decoded) segments.sort((a, b) => a[0] - b[0]);
    // Assigned afterwards, since the constructor would sort them.
    return {
      ...map,
      mappings: encodedMappings(Object.assign(new TraceMap({ ...map, mappings: [] }), { _decoded: decoded })),
    };
  });
  const positions = fc.array(fc.tuple(fc.integer({ min: 1, max: 10 }), fc.nat(420)), { minLength: 30, maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(part, part, positions, async (first, second, wanted) => {
      const sections = [first, second].map((map, at) => ({ offset: { line: 5 * at, column: 7 * at }, map }));
      const text = JSON.stringify({ version: 3, sections });
      const [ours, theirs] = [await SourceMap.parse(text, BASE), new AnyMap(text, BASE)];
      for (const [line, column] of wanted) {
        const [found, expected] = [
          ours.original({ line, column: column + 1 }),
          originalPositionFor(theirs, { line, column }),
        ];
        expect(found ? [ours.sources[found.source], found.line, found.column - 1] : [null, null, null]).toEqual([
          expected.source,
          expected.line,
          expected.column,
        ]);
      }
    }),
    { ...seeded, numRuns: 40 },
  );
});

test('no damaged map fails a call', async () => {
  const whole = { version: 3, sources: ['a.js'], sourcesContent: ['one'], names: ['a'], mappings: 'AAAAA,CAAC;AACA' };
  const field = fc.constantFrom(...Object.keys(whole), 'sections', 'sourceRoot', 'ignoreList');
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.stringMatching(/^[A-Za-z\d+/,;]{0,30}$/));
  await fc.assert(
    fc.asyncProperty(field, value, async (name, damage) => {
      const frame = await frameWith(JSON.stringify({ ...whole, [name]: damage }), { line: 1, column: 2 });
      expect(frame.line).toBeGreaterThanOrEqual(1);
    }),
    seeded,
  );
  const farAway = { version: 3, sections: [{ offset: { line: 2e9, column: 0 }, map: whole }] };
  await expect(SourceMap.parse(JSON.stringify(farAway), BASE)).rejects.toThrow('bad offset');
});

test.each([
  ['http://localhost:5173/src/App.tsx?t=17', 'src/App.tsx'],
  ['http://localhost:5173/@fs/C:/shop/ui/My%20Button.tsx', 'C:/shop/ui/My Button.tsx'],
  ['webpack://shop/./src/cart.ts?8f2c', 'src/cart.ts'],
  ['webpack://_N_E/../ui/button.tsx', 'ui/button.tsx'],
  ['webpack:///./node_modules/loader/index.js!./src/a.vue', 'src/a.vue'],
  ['webpack-internal:///(app-pages-browser)/./app/(shop)/[id]/page.tsx', 'app/(shop)/[id]/page.tsx'],
  ['turbopack:///[project]/app/page.tsx', 'app/page.tsx'],
  ['about://React/Server/file:///home/shop/app/page.tsx?3', 'home/shop/app/page.tsx'],
])('%s names %s', (name, expected) => {
  expect(segmentsOf(pathOf(name)).join('/')).toBe(expected);
});

test('libraries are known by their names', () => {
  const libraries = [
    'http://localhost/node_modules/.vite/deps/react.js?v=1',
    'http://localhost/@vite/client',
    'webpack://shop/webpack/bootstrap',
  ];
  expect([...libraries, 'webpack://shop/./src/webpack/config.js'].map(isLibrary)).toEqual([true, true, true, false]);
});

test.each([
  ['a()\n//# sourceMappingURL=a.js.map\r\n', 'a.js.map'],
  ['a{}/*# sourceMappingURL=a.css.map */', 'a.css.map'],
  ['//@ sourceMappingURL=old.map\n//# sourceMappingURL=new.map\n//# sourceURL=a.js', 'new.map'],
  ['eval("a()//# sourceMappingURL=inner.map\\n//# sourceURL=x");\n', undefined],
  ['const mark = "//# sourceMappingURL=" + name;', undefined],
])('the map comment of %j', (text, expected) => {
  expect(mapUrlIn(text)).toBe(expected);
});

test('a stack is read whatever its addresses hold', () => {
  const url = fc.oneof(
    fc.webUrl({ withQueryParameters: true }),
    fc.constant('webpack-internal:///(app)/./app/(shop)/page.tsx'),
  );
  const frame = fc.record({
    url,
    line: fc.nat(99_999),
    column: fc.nat(99_999),
    name: fc.constantFrom('f', 'new Cart', undefined),
  });
  fc.assert(
    fc.property(fc.array(frame, { maxLength: 5 }), (frames) => {
      const lines = frames.map(
        ({ url, line, column, name }) =>
          `    at ${name ? `${name} (${url}:${line}:${column})` : `${url}:${line}:${column}`}`,
      );
      expect(parseStack(['Error: two', 'lines', '    at Array.map (<anonymous>)', ...lines].join('\n'))).toEqual({
        message: 'Error: two\nlines',
        frames,
      });
    }),
    seeded,
  );
});
