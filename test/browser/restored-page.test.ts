import { expect, test } from 'vitest';
import { startOn } from '../support/browsers';
import { startSite } from '../support/site';

// A launched browser has no back/forward cache, so this takes an attached one.
test('a page restored from the back/forward cache repeats no message', async ({ onTestFinished }) => {
  const site = await startSite({
    '/first': `<script>console.log('first')</script>`,
    '/second': `<script>console.log('second')</script>`,
  });
  const web = await startOn('attach');
  onTestFinished(() => Promise.all([web.stop(), site.close()]));
  await web.text('navigate', { url: site.url('/first') });
  await web.text('navigate', { url: site.crossUrl('/second') });
  const { session } = web.runtime.tabs.current(web.caller);
  const returned = new Promise((resolve) => session.on('Page.frameNavigated', resolve));
  await web.text('navigate', { action: 'back' });
  expect((await returned).type).toBe('BackForwardCacheRestore');
  await web.evaluate(`console.log('third')`);
  expect((await web.data('page_log')).data.map(({ message }) => message)).toEqual(['first', 'second', 'third']);
});
