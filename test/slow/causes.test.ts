import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { readFiles, useApp } from '../support/frameworks';

/** An app of `test/fixtures/causes`, whose lines of interest end in a comment such as `@axios`. */
function useFaultyApp(kind, name) {
  const files = readFiles(path.join(import.meta.dirname, '../fixtures/causes', name));
  const app = useApp(kind, files);
  let mocked;
  return {
    app,
    /** `src/App.tsx:12:` */
    line(marker) {
      for (const [file, text] of Object.entries(files)) {
        const at = String(text)
          .split('\n')
          .findIndex((one) => new RegExp(`[/*-] @${marker}\\b`).test(one));
        if (at >= 0) return `${file}:${at + 1}:`;
      }
      throw new Error(`No line is marked @${marker}.`);
    },
    async click(id, route = '/') {
      const mock = (url, response) => app.text('page_monitor', { command: 'mock', url, response });
      await (mocked ??= Promise.all([
        mock('re:/api/(orders|levels)', { status: 500, body: 'Locked' }),
        mock('/api/stock', { body: { n: 1 } }),
      ]));
      await app.open(route);
      return app.text('click', { selector: id.includes('=') ? id : `#${id}` });
    },
  };
}

/** The first position after the text. */
const positionAfter = (report, text) => {
  expect(report).toContain(text);
  return /\n +(?:sent )?at (\S+)/.exec(report.slice(report.indexOf(text)))?.[1];
};

function firstPositions({ click, line }, cases) {
  test.each(cases)("%s: %s is at the user's line", async (id, text, marker) => {
    const report = await click(id);
    expect(positionAfter(report, text), report).toContain(line(marker));
    expect(report).not.toMatch(/node_modules|_next\/static|react\.dev|svelte\.dev|angular\.dev/);
  });
}

/** The server's markup shows, and the fixture holds hydration back until `hydrate()`. */
function clickBeforeHydration({ app }, framework) {
  test('a click before hydration says so, and a later one does not', async () => {
    await app.text('navigate', { url: `${app.url}/late` });
    await vi.waitFor(async () => expect(await app.evaluate('typeof hydrate')).toBe('function'), {
      timeout: 60_000,
      interval: 200,
    });
    expect(await app.text('click', { selector: '#Add' })).toContain(`${framework} had not hydrated`);
    await app.evaluate('hydrate()');
    const report = await vi.waitFor(
      async () => {
        const text = await app.text('click', { selector: '#Add' });
        expect(text).not.toContain('hydrated');
        return text;
      },
      { timeout: 20_000 },
    );
    expect(report).toMatch(/Added [1-9]/);
  });
}

describe('React with MUI', () => {
  const react = useFaultyApp('vite-react', 'react');
  firstPositions(react, [
    ['Keys', 'unique "key" prop', 'keys'],
    ['Nesting', '<div> cannot be a descendant of <p>.\n    This will cause a hydration error.\n  at', 'nesting'],
    ['Range', 'out-of-range value', 'range'],
    ['Broken', "reading 'name'", 'render'],
    ['Child', 'Objects are not valid as a React child', 'child'],
    ['Loop', 'Maximum update depth exceeded', 'loop'],
    ['Rerender', 'Too many re-renders', 'case'],
    ['Query', 'GET /api/orders 500', 'axios'],
    ['Refetch', 'Repeated request', 'refetch'],
  ]);

  test('an Axios error is its request', async () => {
    const report = await react.click('Axios');
    expect(positionAfter(report, '500 Internal Server Error (mock) (not caught)')).toContain(react.line('axios'));
    expect(report).not.toContain('AxiosError');
    expect(await react.app.text('page_errors', { limit: 1 })).toMatch(
      /Uncaught \(in promise\) AxiosError: 500 Internal Server Error from GET \/api\/orders \(request #\d+\)\n {2}at src\/api\.ts/,
    );
  });
});

describe('Next.js', () => {
  const next = useFaultyApp('next', 'next');
  firstPositions(next, [
    ['Axios', 'GET /api/orders 500', 'axios'],
    ['Throw', 'Out of stock', 'throw'],
  ]);

  test.each(['Call', 'Form'])('a server action by %s is at its definition', async (id) => {
    await next.app.text('page_errors', { command: 'clear' });
    await next.click(id);
    // The first call compiles the action, which can outlast the click's report.
    const errors = () => next.app.text('page_errors');
    await expect.poll(errors, { timeout: 30_000 }).toContain('POST / 500');
    expect(positionAfter(await errors(), 'POST / 500')).toContain(next.line('action'));
    if (id === 'Call') expect(await errors()).toContain(`from ${next.line('call')}`);
  });

  test.each([
    [
      '/clock',
      "text didn't match the client, at <p> in <Clock>\n    client: Made on the browser\n    server: Made on the server\n  at",
      'text',
    ],
    ['/theme', 'at <p> in <Theme>\n    client: className="dark"\n    server: className="light"\n  at', 'attribute'],
  ])('the hydration mismatch of %s', async (route, text, marker) => {
    await next.app.open(route);
    const errors = () => next.app.text('page_errors', { limit: 1 });
    await expect.poll(errors, { timeout: 20_000 }).toContain(text);
    expect(positionAfter(await errors(), text)).toContain(next.line(marker));
  });

  test('a client navigation has no chatter and no announcer', async () => {
    const report = await next.click('text=About');
    await next.app.text('wait_for', { text: 'About us' });
    expect(await next.app.text('page_log')).toContain('[HMR] connected');
    expect(report + (await next.app.open())).not.toMatch(/Fast Refresh|HMR|hmr(?!-client)|alert/);
    await next.click('text=About');
    const announced = `document.querySelector('next-route-announcer').shadowRoot.textContent`;
    await expect.poll(() => next.app.evaluate(announced), { timeout: 20_000 }).toBeTruthy();
    expect(await next.app.text('read_page')).not.toContain('alert');
  });

  clickBeforeHydration(next, 'React');
});

describe('Vue', () => {
  const vue = useFaultyApp('vite-vue', 'vue');
  firstPositions(vue, [
    ['Prop', 'Invalid prop', 'prop'],
    ['Broken', "reading 'name'", 'render'],
    ['Missing', '"totl" was accessed during render', 'missing'],
    ['Axios', 'GET /api/orders 500', 'axios'],
  ]);

  test("an update loop is in the component's file", async () => {
    expect(positionAfter(await vue.click('Loop'), 'Maximum recursive updates')).toContain('src/Loop.vue:');
  });
});

describe('SvelteKit', () => {
  const svelte = useFaultyApp('sveltekit', 'svelte');
  firstPositions(svelte, [
    ['Loop', 'effect_update_depth_exceeded', 'loop'],
    ['Twins', 'each_key_duplicate', 'twins'],
    ['Form', 'POST /?/save 500', 'form'],
  ]);

  test('the route announcer takes no room', async () => {
    const report = await svelte.click('text=About');
    const announced = `document.querySelector('#svelte-announcer').textContent`;
    await expect.poll(() => svelte.app.evaluate(announced), { timeout: 20_000 }).toBe('Our story');
    expect(report).not.toContain('+ "Our story"');
    expect((await svelte.app.text('read_page')).split('\n').slice(1).join()).not.toContain('Our story');
  });

  clickBeforeHydration(svelte, 'SvelteKit');
});

describe('Angular', () => {
  const angular = useFaultyApp('angular', 'angular');
  firstPositions(angular, [
    ['Http', 'GET /api/orders 500', 'http'],
    ['Search', 'GET /api/orders 500', 'search'],
    ['Stock', 'GET /api/levels 500', 'resource'],
    ['Broken', "reading 'name'", 'render'],
    ['Ticket', 'NG0100', 'changed'],
    ['Needy', 'NG0201', 'provider'],
  ]);

  test('an HttpErrorResponse leads with its status and URL', async () => {
    await angular.click('Http');
    const errors = await angular.app.text('page_errors', { limit: 1 });
    const text = 'ERROR HttpErrorResponse: 500 Internal Server Error from GET /api/orders (request #';
    expect(positionAfter(errors, text)).toContain(angular.line('http'));
  });
});
