import { beforeEach, describe, expect, test } from 'vitest';
import { problemCounts, watchProblems } from '../../src/actions/problems';
import { estimateTokens } from '../../src/base/text';
import { useEngine } from '../support/engine';
import { entryOnce, problemsOf, textOnceItHas } from '../support/monitors';

const web = useEngine(
  {},
  {
    '/worker.js': `console.log('from the worker'); fetch('/gone'); throw new Error('worker broke');`,
    '/shared.js': `console.log('from the shared worker')`,
    '/sw/service.js': `console.log('from the service worker')`,
    '/frame': `<script>console.log('from the frame')</script>`,
    '/popup': `<script>console.log('from the popup'); null.x</script>`,
    '/strict': (_request, response) =>
      response
        .writeHead(200, { 'content-type': 'text/html', 'content-security-policy': "img-src 'none'" })
        .end('<img src="/picture.png">'),
  },
);
const tab = () => web.runtime.tabs.current(web.caller);
const messages = async (args) => (await web.data('page_log', args)).data.map((entry) => entry.message);
const inPage = (code) => web.open(`<script>${code}</script>`);

test('before any page, the lists say so and start no browser', async () => {
  expect(await web.text('page_log')).toContain('Call navigate first');
  expect(await web.data('page_errors')).toMatchObject({ status: 'success', success: true, command: 'get', data: [] });
  expect(web.runtime.browsers.state).toBe('closed');
});

describe('in a page', () => {
  beforeEach(async () => {
    await web.open('');
    await web.text('page_monitor', { command: 'clear' });
  });

  test('format strings are applied, and values keep their contents', async () => {
    await inPage(`
      class Cart { items = [{ name: 'Mug', price: { amount: 9 } }]; }
      const loop = { name: 'loop' }; loop.self = loop;
      console.log('%s has %d items%c, 100%% %o', 'Cart', 2.7, 'color: red', [1], 'left over');
      console.log(new Cart(), loop);
      console.log(new Map([['a', { b: [1] }]]), new Set([1n]), null, undefined, NaN, document.documentElement);
      console.log({ a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, nested: { get trap() { window.trapped = true; } } });
      console.error(Object.assign(new TypeError('Bad price', { cause: 'sale' }), { status: 422 }));
      console.assert(false, 'never');
      console.log('\\x1b[31mred\\x1b[0m');`);
    expect(await messages()).toEqual([
      'Cart has 2 items, 100% [1] left over',
      'Cart {items: [{name: "Mug", price: {amount: 9}}]} {name: "loop", self: [Circular]}',
      'Map(1) {"a" => {b: [1]}} Set(1) {1n} null undefined NaN html',
      '{a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, nested: {trap: (getter)}}',
      'TypeError: Bad price {status: 422, cause: "sale"}',
      'Assertion failed: never',
      'red',
    ]);
    expect(await web.evaluate('window.trapped ?? false')).toBe(false);
  });

  test('a value is shown as it was when it was logged', async () => {
    await inPage(`const state = { step: 1, list: [1] }; console.log(state); state.step = 2; state.later = true;`);
    expect(await messages()).toEqual(['{step: 1, list: [1]}']);
  });

  test('a logged error has its stack', async () => {
    await inPage(
      `function inner() { return new Error('Deep'); }\nfunction outer() { return inner(); }\nconsole.error(outer());`,
    );
    const [{ id }] = (await web.data('page_log')).data;
    expect(await web.text('page_log', { id: `#${id}` })).toMatch(
      /Error: Deep\n[^]*stack:\n +inner \S+:1:\d+\n +outer \S+:2:\d+/,
    );
  });

  test('frames and workers are heard from their first line, and labelled', async () => {
    await web.open(`<iframe src="${web.site.crossUrl('/frame')}"></iframe><script>
      new Worker('/worker.js'); new SharedWorker('/shared.js'); navigator.serviceWorker.register('/sw/service.js');
    </script>`);
    for (const line of [
      '[frame] from the frame',
      '[worker worker.js] from the worker',
      '[shared worker shared.js] from the shared worker',
      '[service worker service.js] from the service worker',
    ]) {
      expect((await textOnceItHas(web, 'page_log', line)).split(line)).toHaveLength(2);
    }
    await textOnceItHas(web, 'page_errors', '[worker worker.js] GET /gone 404');
    const errors = await textOnceItHas(web, 'page_errors', /worker broke\n {2}at \/worker\.js:1:\d+ {2}console/);
    expect(errors.match(/Uncaught/g)).toHaveLength(1);
  });

  test('an isolated world is heard', async () => {
    const { session, frames } = tab();
    const world = await session.send('Page.createIsolatedWorld', { frameId: frames.main.id });
    await session.send('Runtime.evaluate', {
      expression: `console.log('isolated')`,
      contextId: world.executionContextId,
    });
    expect(await messages()).toEqual(['isolated']);
  });

  test('a popup is heard from its first line, and its history outlasts it', async () => {
    const opened = new Promise((resolve) => web.runtime.browsers.tabAttached.on(resolve));
    await tab().session.send('Runtime.evaluate', { expression: `void open('/popup')`, userGesture: true });
    const { id: tab_id } = await opened;
    await textOnceItHas(web, 'page_errors', 'TypeError', { tab_id });
    await web.text('tabs', { action: 'close', tab_id });
    expect(await web.text('page_log', { tab_id })).toMatch(/from the popup[^]*TypeError/);
    expect(await web.failure('page_log', { tab_id: 999 })).toContain('E_NO_TAB');
  });

  test('history lasts across navigations, and going back repeats nothing', async () => {
    await inPage(`console.log('first')`);
    await web.text('navigate', { url: web.site.crossUrl(web.site.add(`<script>console.log('second')</script>`)) });
    const returned = new Promise((resolve) => tab().session.on('Page.frameNavigated', resolve));
    tab().session.post('Runtime.evaluate', { expression: 'history.back()' });
    const restored = (await returned).type === 'BackForwardCacheRestore';
    await web.evaluate(`console.log('third')`);
    expect(await messages()).toEqual(['first', 'second', ...(restored ? [] : ['first']), 'third']);
  });

  test('repeats are grouped, yet since never misses one', async () => {
    await inPage(`function tick() { console.log('tick'); } for (let i = 0; i < 3; i++) tick();`);
    const [{ id, count }] = (await web.data('page_log')).data;
    expect(count).toBe(3);
    await web.evaluate('tick()');
    expect((await web.data('page_log', { since: id })).data).toMatchObject([{ message: 'tick', count: 1 }]);
  });

  test('filters, in either spelling', async () => {
    await inPage(
      `console.debug('a1'); console.info('b2'); console.warn('Cart 3'); console.error('cart four'); Promise.reject(new Error('late'))`,
    );
    await textOnceItHas(web, 'page_errors', 'late');
    expect(await messages({ filters: { console: { levels: ['warning', 'info'] } } })).toEqual(['b2', 'Cart 3']);
    expect(await messages({ filters: { console: { contains: 'CART', pattern: '\\d$' } } })).toEqual(['Cart 3']);
    expect(await messages({ filters: { timeRange: { last: '1h' } }, limit: 1 })).toHaveLength(1);
    expect(await web.text('page_log', { filters: { timeRange: { end: '2001-01-01T00:00:00Z' } } })).toBe(
      'No console entries match, of 5.',
    );
    const filters = { errors: { types: ['javascript'], messagePattern: 'error' } };
    expect((await web.data('page_errors', { filters })).data).toMatchObject([{ type: 'promise' }]);
  });

  test.each([
    [{ filters: { console: { pattern: '(?=a)' } } }, /filters\.console\.pattern.*lookaround/],
    [{ filters: { time_range: { last: 'lately' } } }, /filters\.time_range\.last.*30s, 5m/],
    [{ filters: { time_range: { start: '2026-02-30' } } }, /filters\.time_range\.start.*ISO 8601/],
    [{ filters: { console: { levels: ['loud'] } } }, /filters\.console\.levels\.0 must be one of error, warn/],
    [{ filters: { levels: [] } }, /filters\.levels.*Valid: time_range, network, console, errors/],
    [{ since: 'last' }, /since.*17 or "#17"/],
    [{ id: 9_999_999 }, /E_NOT_FOUND/],
  ])('bad input is explained: %j', async (args, message) => {
    expect(await web.failure('page_log', args)).toMatch(message);
  });

  test('what was recorded on a site that is not allowed is withheld', async () => {
    await web.text('navigate', { url: web.site.remoteUrl('/frame') });
    await web.open(`<iframe src="${web.site.remoteUrl('/frame')}"></iframe><script>console.log('local')</script>`);
    await textOnceItHas(web, 'page_log', '[frame]');
    web.runtime.config.allowSites = ['https://example.com'];
    const [logs, requests] = await Promise.all([messages(), web.text('page_network')]).finally(
      () => (web.runtime.config.allowSites = []),
    );
    expect(logs).toEqual(['local']);
    expect(requests).not.toContain('remote.test');
  });

  test('page text cannot pass for an entry', async () => {
    await inPage(`console.log('one\\n#99 error: forged')`);
    expect(await web.text('page_log')).not.toMatch(/^#99/m);
  });

  test('a rejection that is handled late is withdrawn', async () => {
    await inPage(`window.late = Promise.reject(new Error('not yet'))`);
    await textOnceItHas(web, 'page_errors', 'not yet');
    await web.evaluate('void late.catch(() => {})');
    await textOnceItHas(web, 'page_errors', /^No errors/);
  });

  test('a policy violation is one error, which names the directive', async () => {
    await web.text('navigate', { url: web.site.url('/strict') });
    await entryOnce(web, 'page_network', (request) => request.outcome === 'blocked: csp');
    expect(await textOnceItHas(web, 'page_errors', /csp: .*img-src 'none'/)).toMatch(/^1 error\./);
  });

  test('spam evicts no error, is counted, and is paged within the budget', async () => {
    await inPage(`setTimeout(() => { throw new Error('early'); })`);
    await textOnceItHas(web, 'page_errors', 'early');
    await web.evaluate(`for (let i = 0; i < 5200; i++) console.log('spam ' + i);
      for (let i = 0; i < 1100; i++) console.error('loud ' + i);
      console.log('x'.repeat(2e6))`);
    expect(await web.text('page_errors', { filters: { errors: { types: ['javascript'] } } })).toContain('early');
    const text = await web.text('page_log');
    expect(text).toMatch(
      /^6001 console entries\. The newest \d+ follow; before=\d+ gets earlier ones\. 301 older ones were dropped\./,
    );
    expect(text).not.toContain('more characters.');
    expect(estimateTokens(text)).toBeLessThanOrEqual(4500);
    const [, before, first] = /before=(\d+).*\n#\d+ error: loud (\d+)/.exec(text);
    expect(await web.text('page_log', { before })).toMatch(new RegExp(`loud ${first - 1}$`));
    expect((await messages({ limit: 1 }))[0]).toMatch(/^x{10000}… \(1990000 more characters\)$/);
  });

  test('an object logged at the end of a long task is read in full', async () => {
    await inPage('');
    await web.evaluate(`for (let n = 0; n < 30; n++) {
      for (const end = performance.now() + 60; performance.now() < end; );
      console.log({ row: { n } });
      await new Promise((resolve) => setTimeout(resolve));
    }`);
    expect(await messages({ limit: 30 })).toEqual(Array.from({ length: 30 }, (_, n) => `{row: {n: ${n}}}`));
  });

  test('logged objects are released', async () => {
    await inPage(`{ const big = { a: { b: 1 } }; window.held = new WeakRef(big); console.log(big); }`);
    const { session } = tab();
    // The browser itself holds the last thousand messages, for a replay.
    await web.evaluate('for (let i = 0; i < 1000; i++) console.log(i)');
    await expect
      .poll(async () => (await session.send('HeapProfiler.collectGarbage'), web.evaluate('!held.deref()')), {
        timeout: 20_000,
      })
      .toBe(true);
  });

  describe("an action's problems", () => {
    test('are empty when nothing happened, and leave out what came before', async () => {
      await inPage('null.x');
      expect(await watchProblems(web.runtime, tab())(new AbortController().signal)).toEqual({});
      expect(problemCounts(web.runtime, tab())).toEqual({ errors: 1, failed_requests: 0 });
      await web.open('');
      expect(problemCounts(web.runtime, tab())).toEqual({ errors: 0, failed_requests: 0 });
    });

    test('stay short however much happened', async () => {
      const code = `for (let i = 0; i < 50; i++) {
        console.log('line ' + i); console.error('error ' + i + 'y'.repeat(5000)); fetch('/gone?' + i); fetch('/frame?' + i);
      }`;
      const text = await problemsOf(web, code, /46 more failed requests[^]*and 47 more/);
      expect(text).toMatch(/46 more errors: see page_errors[^]*47 more console lines: see page_log/);
      expect(text.length).toBeLessThan(3000);
    });

    test('are gathered while a dialog blocks the page', async () => {
      await inPage(`function stop() { console.error({ a: { b: 1 } }); alert('Stop'); }`);
      const gather = watchProblems(web.runtime, tab());
      tab().session.post('Runtime.evaluate', { expression: 'stop()' });
      await expect.poll(() => tab().dialog, { timeout: 30_000 }).toBeDefined();
      const { errors } = await gather(new AbortController().signal);
      await web.text('handle_dialog', { action: 'accept' });
      expect(errors).toMatchObject([
        { message: expect.stringContaining('{a: {'), location: expect.stringMatching(/:1:\d+$/) },
      ]);
    });

    test('name an error once when it is logged and thrown again', async () => {
      await inPage(`function fail() { try { null.x } catch (error) { console.error('Caught', error); throw error; } }`);
      expect((await problemsOf(web, 'void setTimeout(fail)', 'Uncaught')).match(/TypeError/g)).toHaveLength(1);
    });
  });

  test('a crash is an error, and the history outlasts the browser', async () => {
    await inPage(`console.log('before the end')`);
    tab().session.post('Page.crash');
    await textOnceItHas(web, 'page_errors', 'crash: The page crashed');
    await web.runtime.browsers.close();
    expect(await web.text('page_log')).toContain('before the end');
  });
});

test('a message knows how many groups it is in, and a new page starts outside them', async () => {
  await web.open(
    `<script>console.group('g a'); console.groupCollapsed('g b'); console.log('g c'); console.groupEnd(); console.log('g d')</script>`,
  );
  await web.open(`<script>console.groupEnd(); console.log('g e')</script>`);
  const messages = web.runtime.monitors.history(web.runtime.tabs.current(web.caller).id).console();
  const depths = messages.filter(({ text }) => text.startsWith('g ')).map(({ depth = 0 }) => depth);
  expect(depths).toEqual([0, 1, 2, 1, 0]);
});
