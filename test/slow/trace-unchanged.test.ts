import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startEsbuild, startVite, startWebpack } from '../fixtures/apps';
import { useEngine } from '../support/engine';

const APPS = {
  'Vite and React': (folder) => startVite(folder),
  'Vite and React, minified': (folder) => startVite(folder, { built: true }),
  webpack: (folder) => startWebpack(folder, { devtool: 'eval-source-map' }),
  esbuild: (folder) => startEsbuild(folder),
};

describe.each(Object.entries(APPS))('%s', (_name, start) => {
  const web = useEngine();
  let app;
  beforeAll(async () => (app = await start(web.workspace)));
  afterAll(() => app.close());

  /** What each button does to a fresh page: the errors at their positions, the requests, and the markup afterwards. */
  async function clickEveryButton() {
    const open = async () => {
      await web.text('navigate', { url: app.url, wait_until: 'networkidle' });
      await web.text('wait_for', { selector: 'button' });
    };
    await open();
    const outcomes = [];
    for (const id of await web.evaluate(`[...document.querySelectorAll('button[id]')].map(({ id }) => id)`)) {
      await open();
      const { errors, failed_requests } = (await web.data('click', { selector: `#${id}` })).effects;
      const problems = JSON.stringify({ errors, failed_requests }, (key, value) => (key === 'id' ? undefined : value));
      outcomes.push({ id, problems, html: await web.evaluate('document.body.innerHTML') });
    }
    return outcomes;
  }

  test('behaves the same traced and untraced', { timeout: 240_000 }, async () => {
    const plain = await clickEveryButton();
    expect(plain.some(({ problems }) => /src\/\w+\.\w+:\d+:\d+/.test(problems))).toBe(true);
    await web.text('trace', { action: 'start' });
    expect(await clickEveryButton()).toEqual(plain);
    expect((await web.data('trace', { action: 'calls' })).total).toBeGreaterThan(0);
  });
});
