import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Secrets } from '../../src/base/secrets';
import { guardedCall } from '../../src/devtools/debugger/server-access';
import { nameOf } from '../../src/server/attachments';
import { Correlation } from '../../src/server/correlation';
import { maskEnvironment } from '../../src/server/environment';
import { catchingIn, isGuarded } from '../../src/server/node/catching';
import { valueText } from '../../src/server/probe/format';
import { findHolders } from '../../src/server/probe/value-search';
import { isNode } from '../../src/server/processes';
import { parseSocketTable } from '../../src/server/processes/linux';
import { parseListeners } from '../../src/server/processes/macos';
import { parseNetstat, parseProcesses } from '../../src/server/processes/windows';
import { wantedAt } from '../../src/trace/server-hops';

const SEEDED = { seed: 14, numRuns: 200 };

describe('listing processes', () => {
  test("Linux: only the user's listening sockets", () => {
    const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:0BB8 00000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 111 1 0 100 0 0 10 0
   1: 0100007F:0BB8 0100007F:C000 01 00000000:00000000 00:00000000 00000000  1000        0 222 1 0 100 0 0 10 0
   2: 00000000:0016 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 333 1 0 100 0 0 10 0
   0: 00000000000000000000000001000000:1435 00000000000000000000000000000000:0000 0A 00000000:00000000 00:00000000 00000000  1000        0 444 1`;
    expect([...parseSocketTable(table, 1000)]).toEqual([
      ['111', 3000],
      ['444', 5173],
    ]);
  });

  test('macOS: lsof and ps', () => {
    const sockets = 'p501\nf21\nn*:3000\nf22\nn[::1]:3000\nf23\nn127.0.0.1:9229\np777\nf4\nn*:7000\n';
    const paths = 'p501\nfcwd\nn/Users/ann/my shop\nftxt\nn/opt/homebrew/bin/node\nftxt\nn/usr/lib/dyld\n';
    const table = '    1     0 /sbin/launchd\n  400     1 npm run dev\n  501   400 next-server (v16.0.0)  \n';
    expect(parseListeners(sockets, paths, table)).toEqual([
      {
        pid: 501,
        ancestors: [400, 1],
        ports: [3000, 9229],
        cwd: '/Users/ann/my shop',
        executable: '/opt/homebrew/bin/node',
        command: 'next-server (v16.0.0)',
      },
    ]);
  });

  test('Windows: netstat in any language, and only processes whose folder could be read', () => {
    const ports = parseNetstat(
      [
        '  Proto  Lokale Adresse  Remoteadresse  Status  PID',
        '  TCP    0.0.0.0:135            0.0.0.0:0              ABHÖREN         900',
        '  TCP    [::1]:5173             [::]:0                 IN ASCOLTO      42',
        '  TCP    127.0.0.1:5173         127.0.0.1:50000        HERGESTELLT     42',
        '  UDP    0.0.0.0:5353           *:*                                    42',
      ].join('\r\n'),
    );
    expect([...ports]).toEqual([
      [900, [135]],
      [42, [5173]],
    ]);
    const node = {
      pid: 42,
      parent: 7,
      executable: 'C:\\Program Files\\nodejs\\node.exe',
      command: '"node" "C:\\shop\\node_modules\\vite\\bin\\vite.js"',
      cwd: 'C:\\shop\\',
    };
    // Windows reuses ids, so parents can form a loop.
    const rows = [
      node,
      { pid: 7, parent: 42, executable: null, command: null },
      { pid: 900, parent: 4, executable: 'svchost.exe' },
    ];
    const [found, ...others] = parseProcesses(`\uFEFF${JSON.stringify(rows)}\r\n`, ports);
    expect([found.cwd, found.ports, others, isNode(found), nameOf(found)]).toEqual([
      'C:\\shop\\',
      [5173],
      [],
      true,
      'vite on 5173',
    ]);
  });

  test('any output parses', () => {
    fc.assert(
      fc.property(fc.string(), (text) => {
        expect([
          parseSocketTable(text, 1000).size,
          parseNetstat(text).size,
          parseListeners(text, '', text).length,
        ]).toEqual([0, 0, 0]);
      }),
      SEEDED,
    );
  });

  test.each([
    ['/usr/bin/nodejs', true],
    ['/usr/bin/node-22', true],
    ['/home/a/.bun/bin/bun', false],
    ['/usr/bin/node_exporter', false],
    ['/opt/node/bin/deno', false],
  ])('%s is Node: %s', (executable, expected) => expect(isNode({ executable })).toBe(expected));
});

test.each([
  ['try { HERE() } catch {}', true],
  ['try { HERE() } finally {}', false],
  ['try {} catch { HERE() }', false],
  ['try { app.get("/", () => { HERE() }) } catch {}', false],
  ['function f() { HERE().catch(g) }', true],
  ['async function f() { const a = HEREawait load().catch(g) }', true],
  ['load().then(() => HERE()).catch(g)', true],
  ['load().catch(() => HERE())', false],
  ['Promise.allSettled([HERE()])', true],
  ['import a from "a"; export default async () => { try { await HERE() } catch {} }', true],
  ['not JavaScript HERE', false],
])('%s is caught: %s', (marked, expected) => {
  const source = marked.replace('HEREawait', 'await');
  expect(isGuarded(catchingIn(source), 1, marked.indexOf('HERE') + 1)).toBe(expected);
});

test("the environment's secrets are masked, even cut short, and its settings are not", () => {
  const secrets = new Secrets(() => false);
  const hidden = {
    STRIPE_KEY: 'rk_51Hx9aBcD3fGh1JkLmN0p',
    JWT_SECRET: 'keyboard cat',
    SLACK_WEBHOOK: 'https://hooks.example/T0/B1',
  };
  const shown = {
    AUTH_PROVIDER: 'github',
    NEXT_PUBLIC_MAP_KEY: 'pk1234567890abcdef',
    __NEXT_PRIVATE_ORIGIN: 'http://localhost:3000',
    AUTH_ORIGIN: 'http://localhost:3001',
    PWD: '/home/ann/shop',
    TOKEN_TTL: '3600',
  };
  maskEnvironment(Object.entries({ ...hidden, ...shown, DATABASE_URL: 'postgres://shop:s3cr3t-pw@db/shop' }), secrets);
  for (const value of [...Object.values(hidden), 's3cr3t-pw'])
    expect(secrets.maskText(`got ${value}.`)).toBe('got [masked].');
  for (const value of Object.values(shown)) expect(secrets.maskText(`got ${value}.`)).toBe(`got ${value}.`);
  expect(secrets.maskText('"k=rk_51Hx9aBcD3fGh…"')).toBe('"k=[masked]…"');
});

test('no expression reaches out of the call that formats it', () => {
  const pieces = fc.array(fc.constantFrom(...'()[]{},`"a', '/*', '*/', '//', '${', '=>'), { maxLength: 8 });
  fc.assert(
    fc.property(pieces, (parts) => {
      let code;
      try {
        code = guardedCall(parts.join(''), 10);
      } catch (error) {
        expect(error.code).toBe('E_INVALID_ARGS');
        return;
      }
      const probe = { describe: (...args) => args.map((arg) => typeof arg).join() };
      expect(new Function('globalThis', `return ${code}`)(new Proxy({}, { get: () => probe }))).toBe('function,number');
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

test('any value is shown within its limit, and no getter runs', () => {
  fc.assert(
    fc.property(
      fc.anything({ withMap: true, withSet: true, withDate: true, withBigInt: true, withNullPrototype: true }),
      (value) => {
        const text = valueText(
          {
            value,
            get trap() {
              return expect.unreachable();
            },
          },
          100,
        );
        expect(text.length).toBeLessThanOrEqual(140);
        expect(text).not.toContain('[Inaccessible]');
      },
    ),
    SEEDED,
  );
});

test("a response's value is found in the variables that it was made from", () => {
  const order = { lines: [{ price: 5 }, { price: 80, at: new Date(0), total: NaN }] };
  const pathOf = (path) => findHolders([['order', order]], wantedAt(JSON.parse(JSON.stringify(order)), path))[0].path;
  expect(['lines[1].price', 'lines[1].at', 'lines[1].total', 'lines[0].missing', 'lines'].map(pathOf)).toEqual([
    'order.lines[1].price',
    'order.lines[1].at',
    'order.lines[1].total',
    'order.lines[0]',
    'order.lines',
  ]);
  expect(wantedAt({ a: { b: 1 }, 'a.b': 2 }, '["a.b"]')).toEqual({ value: 2, key: 'a.b' });
  expect(
    findHolders(
      [
        ['a', 805],
        ['b', 8053],
      ],
      { text: 'Total: $8053' },
    ).map(({ path }) => path),
  ).toEqual(['b']);
});

test('a record is tied by its key, or else only where one request fits', () => {
  const request = (id, key, fields = {}) => ({
    id,
    method: 'POST',
    url: 'http://localhost:3000/a',
    time: 1000,
    state: 'open',
    responseHeaders: key ? { 'x-web-debug-request': key } : {},
    ...fields,
  });
  const record = (key) => ({ time: 1010, request: { key, method: 'POST', url: '/a', time: 1005 } });
  const correlation = new Correlation();
  correlation.link('front-2', 'api-9');
  const tie = (requests, key) => correlation.among(requests, () => false)(record(key))?.request.id;
  const answered = [request(1, 'front-1\napi-1'), request(2, 'front-2')];
  expect(['api-1', 'api-9', 'api-5'].map((key) => tie(answered, key))).toEqual([1, 2, undefined]);
  expect(tie([...answered, request(3)], 'api-5')).toBe(3);
  expect(tie([request(3), request(4)], 'api-5')).toBeUndefined();
  expect(tie([request(5, 'api-1', { servedBy: 'mock' })], 'api-1')).toBeUndefined();
});
