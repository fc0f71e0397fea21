import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { OutputFeed } from '../../src/server/output/feed';
import { groupLines, printedLine } from '../../src/server/output/grouping';
import { levelOf } from '../../src/server/output/levels';
import { LineSplitter, plainLine } from '../../src/server/output/line-splitter';
import { readEntry } from '../../src/server/output/traces';
import { positionOf } from '../../src/sources/stack';
import { Workspace } from '../../src/sources/workspace';
import { temporaryFolder } from '../support/offline';

const SEEDED = { seed: 14, numRuns: 200 };
const root = temporaryFolder();
afterAll(() => fs.rmSync(root, { recursive: true }));

function addFile(file, first = '') {
  fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
  fs.writeFileSync(
    path.join(root, file),
    [first, ...Array.from({ length: 40 }, (_, i) => `  line ${i + 2}`)].join('\n'),
  );
}
// The last ones have the names of library files in the traces.
`shop/db.py shop/broken.py plain.py web.py lib/db.rb app.rb lib/db.php index.php goapp/main.go goapp/orders/orders.go
net/Program.cs lib/db.ts serve.ts crash.ts lib/db.cjs crash.mjs app/controllers/orders_controller.rb vendor/lib.php
server.go app.py base.py`
  .split(/\s/)
  .forEach((file) => addFile(file));
addFile('src/main/java/com/shop/Orders.java', 'package com.shop;');
addFile('src/main/java/com/shop/Arrays.java', 'package com.shop;');
addFile('src/main/kotlin/Routes.kt', 'package com.shop');

const printed = (name) => fs.readFileSync(path.join(__dirname, `../fixtures/traces/${name}.txt`), 'utf8');

/** The entries for some output. `cuts` are the lines after which the feed is flushed, as it is between reads. */
async function entriesOf(text, cuts = []) {
  const entries = [];
  const servers = { addOutput: () => ({ write: (entry) => entries.push(entry), dispose() {} }) };
  const feed = new OutputFeed(servers, new Workspace(() => [root]), { name: 'test', kind: 'run', cwd: root });
  for (const [index, line] of text.split('\n').entries()) {
    feed.push(plainLine(line), 0);
    if (cuts.includes(index)) await feed.flushMost();
  }
  await feed.flushAll();
  return entries;
}
const ownLines = ({ frames }) => frames.filter(({ library }) => !library).map(positionOf);
const exceptionsOf = async (...args) =>
  (await entriesOf(...args)).filter(({ type }) => type === 'exception').map((entry) => [entry.text, ownLines(entry)]);

const UNDEFINED = "TypeError: Cannot read properties of undefined (reading 'name')";
const BUN = "TypeError: undefined is not an object (evaluating 'product.supplier.name')";
const NIL = 'runtime error: invalid memory address or nil pointer dereference';
const NULL = 'System.NullReferenceException: Object reference not set to an instance of an object.';
const PHP = 'Uncaught Error: Call to a member function name() on null';
const ending = (text) => expect.stringMatching(new RegExp(`${text.replace(/[()[\].]/g, '\\$&')}$`));
const REAL = {
  'python-chained': [
    "RuntimeError: The order failed\nCaused by: KeyError: 'supplier'",
    ['shop/db.py:2', 'shop/db.py:6', 'shop/db.py:8', 'plain.py:3'],
  ],
  'python-group': [ending("KeyError: 'supplier'"), ['shop/db.py:2', 'plain.py:5', 'plain.py:6']],
  'python-syntax': ['SyntaxError: invalid syntax', ['shop/broken.py:1', 'plain.py:7']],
  'python-django': ["KeyError: 'supplier'\nInternal Server Error: /api/orders", ['shop/db.py:2', 'web.py:31']],
  'python-flask': [ending('Exception on /api/orders [POST]'), ['shop/db.py:2', 'web.py:17']],
  'python-uvicorn': ["KeyError: 'supplier'\nERROR:    Exception in ASGI application", ['shop/db.py:2', 'web.py:24']],
  ruby: ["undefined method '[]' for nil (NoMethodError)", ['lib/db.rb:3', 'app.rb:6']],
  'ruby-logger': [ending('for nil (NoMethodError)'), ['lib/db.rb:3', 'app.rb:4']],
  php: [`PHP Fatal error:  ${PHP}`, ['lib/db.php:3', 'index.php:3']],
  'go-http': [ending(NIL), ['goapp/orders/orders.go:6', 'goapp/main.go:15']],
  'go-panic': [`panic: ${NIL}`, ['goapp/orders/orders.go:6', 'goapp/main.go:12']],
  java: [
    expect.stringMatching(/^Exception in .*The order failed\nCaused by: java.lang.NullPointerException: .* is null$/),
    [4, 7, 8].map((line) => `src/main/java/com/shop/Orders.java:${line}`),
  ],
  dotnet: [ending(`The order failed\nCaused by: ${NULL}`), ['net/Program.cs:9', 'net/Program.cs:1']],
  'dotnet-aspnet': [ending(NULL), ['net/Program.cs:9', 'net/Program.cs:3']],
  bun: [BUN, ['lib/db.ts:2:18', 'serve.ts:2:41']],
  'bun-crash': [BUN, ['lib/db.ts:2:18', 'crash.ts:2:1']],
  deno: [UNDEFINED, ['lib/db.ts:2:27', 'serve.ts:2:41']],
  'deno-crash': [`error: Uncaught (in promise) ${UNDEFINED}`, ['lib/db.ts:2:27', 'crash.ts:2:1']],
  'node-crash': [UNDEFINED, ['lib/db.cjs:2:20', 'crash.mjs:3:9']],
  'node-cause': [
    `Error: The order failed\n  code: 'E_ORDER',\nCaused by: ${UNDEFINED}`,
    ['lib/db.cjs:2:20', 'crash.mjs:2:31', 'crash.mjs:2:91'],
  ],
};

describe('what real runtimes print', () => {
  test.each(Object.keys(REAL))('%s, on this machine and in a container', async (name) => {
    expect(await exceptionsOf(printed(name))).toEqual([REAL[name]]);
    const here = printed(name).replace(/(?<![\w.])\/app\//g, `${root}/`);
    expect(await exceptionsOf(here.replaceAll('\n', '\r\n'))).toEqual([REAL[name]]);
  });

  test.each(['[api] ', 'web-1  | ', 'api:dev: '])("behind a runner's prefix, %j", async (prefix) => {
    for (const [name, [, lines]] of Object.entries(REAL)) {
      const found = await exceptionsOf(printed(name).replace(/^/gm, prefix));
      expect(found, name).toEqual([[expect.stringContaining(prefix.trim()), lines]]);
    }
  });

  test("PHP's warnings have their line, and functions have their own names", async () => {
    const [warning, error] = (await entriesOf(printed('php-server'))).filter(({ frames }) => frames);
    expect([warning.level, ownLines(warning)]).toEqual(['warn', ['lib/db.php:3']]);
    expect(error.frames[0]).toMatchObject({ name: 'supplier', code: 'line 3', file: path.join(root, 'lib/db.php') });
  });

  test('the same is found among other lines, wherever the reads end', async () => {
    const noise = fc.array(fc.constantFrom('GET /a 200 3ms', 'INFO ready', '10.0.0.1 - "GET / HTTP/1.1" 200'));
    const part = fc.tuple(fc.constantFrom(...Object.keys(REAL)), noise);
    await fc.assert(
      fc.asyncProperty(
        fc.array(part, { maxLength: 4 }),
        fc.array(fc.nat(200), { size: 'large' }),
        async (parts, cuts) => {
          const text = parts.map(([name, lines]) => [printed(name), '# end', ...lines].join('\n')).join('\n');
          const found = await exceptionsOf(text, cuts);
          expect(found).toEqual(parts.map(([name]) => REAL[name]));
        },
      ),
      { ...SEEDED, numRuns: 60 },
    );
  });
});

describe('other forms', () => {
  const python = (file, line, message) =>
    `Traceback (most recent call last):\n  File "${file}", line ${line}, in f\n    x\n${message}`;
  test.each([
    [
      'a message of several lines',
      'ready\nError: Invalid query\n\nin orders\n    at f (/app/serve.ts:3:4)',
      'Error: Invalid query\nin orders',
      ['serve.ts:3:4'],
    ],
    [
      "Node's syntax error",
      '/app/lib/db.cjs:7\nfoo(;\n    ^\n\nSyntaxError: Unexpected token\n    at wrap (node:internal/x:1:2)',
      'SyntaxError: Unexpected token',
      ['lib/db.cjs:7'],
    ],
    [
      'a line of JSON',
      JSON.stringify({ level: 50, err: { stack: 'Error: no\n    at f (/app/serve.ts:3:4)' }, msg: 'no' }),
      'Error: no',
      ['serve.ts:3:4'],
    ],
    [
      'Rails',
      "NoMethodError (undefined method):\n  \napp/controllers/orders_controller.rb:5:in `create'\n<internal:kernel>:90:in `tap'\napp.rb:2:in `x'",
      'NoMethodError (undefined method):',
      ['app/controllers/orders_controller.rb:5', 'app.rb:2'],
    ],
    [
      'Kotlin outside its package folder',
      'java.lang.Error: no\n\tat com.shop.RoutesKt.f(Routes.kt:9) ~[main/:na]',
      'java.lang.Error: no',
      ['src/main/kotlin/Routes.kt:9'],
    ],
    [
      'an error while handling another',
      `${python('/app/web.py', 2, 'KeyError: 1')}\n\nDuring handling of the above exception, another exception occurred:\n\n${python('/app/web.py', 4, 'NameError: x')}`,
      'NameError: x\nWhile handling: KeyError: 1',
      ['web.py:4'],
    ],
    [
      "Go's recovering code",
      'panic: no\ngoroutine 1 [running]:\nmain.rescue()\n\t/app/server.go:3 +0x1\npanic({0x1})\n\t/go/src/runtime/panic.go:8 +0x1\nmain.f()\n\t/app/server.go:9 +0x1',
      'panic: no',
      ['server.go:9'],
    ],
  ])('%s', async (_name, text, message, lines) => {
    expect(await exceptionsOf(text)).toEqual([[message, lines]]);
  });

  test.each([
    ['another project', '/home/ann/other/web.py', 2],
    ['a dependency in the workspace', `${root}/vendor/lib.php`, 2],
    ['a line past the end', `${root}/web.py`, 99],
    ['a path that leaves the workspace', '../web.py', 2],
    ["a bundler's generated code", 'webpack-internal:///./lib/db.ts', 2],
  ])('%s is not taken for a workspace line', async (_name, file, line) => {
    expect(await exceptionsOf(python(file, line, 'KeyError: 1'))).toEqual([['KeyError: 1', []]]);
  });

  test.each([
    ['2026-01-01 10:00:00 ERROR 7 --- failed', 'error'],
    ['time=10:00 level=warn msg=slow', 'warn'],
    ['INFO: ERROR is a level', 'info'],
    ['{"level":"debug","msg":"x"}', 'debug'],
    ['GET /error.png 200', 'log'],
    ['Found 0 errors.', 'log'],
  ])('the level of %j is %s', (line, level) => expect(levelOf(line)).toBe(level));
});

test('what would let a page into a debugger is never recorded', async () => {
  const id = '0f2c936f-b1cd-4ac9-aab3-f63b0f33d55e';
  const lines = [
    `Debugger listening on ws://127.0.0.1:9229/${id}`,
    'For help, see: https://nodejs.org/en/docs/inspector',
    'Debugger attached.',
    `Open ws://localhost:9229/ws/${id} now`,
    ' * Debugger PIN: 123-456-789',
  ];
  expect((await entriesOf(lines.join('\n'))).map(({ text }) => text)).toEqual([
    'Open ws://localhost:9229/ws/[masked] now',
    ' * Debugger PIN: [masked]',
  ]);
});

describe('properties', () => {
  const word = fc.stringMatching(/^[a-z][a-z_\d]{0,7}$/);
  const folder = fc.oneof(word, fc.constantFrom('My Shop', 'café', '商店', '(shop)', '[id]'));
  const start = fc.constantFrom('/', 'C:/');
  const frame = fc.record({
    start,
    folders: fc.array(folder, { minLength: 1, maxLength: 3 }),
    name: word,
    line: fc.integer({ min: 1, max: 99_999 }),
  });
  const FORMATS = {
    py: (frames) => [
      'Traceback (most recent call last):',
      ...frames.toReversed().map((f) => `  File "${f.path}", line ${f.line}, in ${f.name}`),
      'KeyError: 1',
    ],
    rb: (frames) =>
      frames.map((f, i) =>
        i ? `\tfrom ${f.path}:${f.line}:in '${f.name}'` : `${f.path}:${f.line}:in '${f.name}': no (KeyError)`,
      ),
    php: (frames) =>
      frames.map((f, i) =>
        i ? `#${i - 1} ${f.path}(${f.line}): ${f.name}()` : `PHP Fatal error:  no in ${f.path}:${f.line}`,
      ),
    go: (frames) => [
      'panic: no',
      '',
      'goroutine 1 [running]:',
      ...frames.flatMap((f) => [`main.${f.name}()`, `\t${f.path}:${f.line} +0x1d`]),
    ],
    cs: (frames) => [
      'System.Exception: no',
      ...frames.map((f) => `   at A.${f.name}(Int32 id) in ${f.path}:line ${f.line}`),
    ],
    js: (frames) => ['Error: no', ...frames.map((f) => `    at ${f.name} (${f.path}:${f.line}:7)`)],
  };
  const read = (lines) => groupLines(lines.map((line) => printedLine(line, 0)));

  test.each(Object.keys(FORMATS))('any .%s frames are read back, innermost first', (extension) => {
    fc.assert(
      fc.property(fc.uniqueArray(frame, { minLength: 1, selector: ({ line }) => line }), (given) => {
        const frames = given.map((one) => ({
          ...one,
          path: `${one.start}${one.folders.join('/')}/${one.name}.${extension}`,
        }));
        const place = ({ path, line }) => `${path}:${line}`;
        expect(read(FORMATS[extension](frames)).map(({ lines }) => readEntry(lines).frames.map(place))).toEqual([
          frames.map(place),
        ]);
      }),
      SEEDED,
    );
  });

  test('in any mixture of lines, each is in one group, in order, and each group can be read', () => {
    const all = Object.keys(REAL).flatMap((name) => printed(name).split('\n').map(plainLine));
    fc.assert(
      fc.property(fc.array(fc.oneof(fc.constantFrom(...all), fc.string()), { maxLength: 80, size: 'max' }), (lines) => {
        const groups = read(lines);
        expect(groups.flatMap((group) => group.lines.map(({ text }) => text))).toEqual(lines);
        for (const group of groups)
          if (group.lines.some(({ body }) => body.trim())) expect(readEntry(group.lines).text).not.toBe('');
      }),
      SEEDED,
    );
  });

  test('lines do not depend on how their text arrives, and are bounded', () => {
    fc.assert(
      fc.property(fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '\n', '\r') })), (chunks) => {
        const splitter = new LineSplitter(5);
        const expected = chunks
          .join('')
          .replace(/([^\n])$/, '$1\n')
          .split('\n')
          .slice(0, -1);
        expect([...chunks.flatMap((chunk) => splitter.push(chunk)), ...splitter.end()]).toEqual(
          expected.map((line) => line.slice(0, 5)),
        );
      }),
      SEEDED,
    );
  });

  test('a line is what a terminal would show', () => {
    expect(plainLine('\x1b]0;my title\x07 10%\r\x1b[2K\x1b[32mdone\x1b[0m\r')).toBe('done');
  });
});
