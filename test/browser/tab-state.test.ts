import { expect, onTestFinished, test, vi } from 'vitest';
import { useEngine } from '../support/engine';
import { textOnceItHas } from '../support/monitors';

const web = useEngine({}, { '/worker.js': `console.log('the worker ran')` });

test('listeners that throw are logged, and leave no page or worker waiting', async () => {
  const logged = vi.spyOn(web.runtime.log, 'error').mockImplementation(() => {});
  const broken = web.runtime.browsers.tabAttached.on((tab) => {
    tab.eachTarget(({ type }) => {
      throw new Error(`broken for a ${type}`);
    });
    throw new Error('broken for a tab');
  });
  const heard = [];
  const later = web.runtime.browsers.tabAttached.on((tab) => tab.eachTarget(({ type }) => heard.push(type)));
  onTestFinished(() => {
    broken.dispose();
    later.dispose();
    logged.mockRestore();
  });

  await web.open(`<script>new Worker('/worker.js')</script>`);
  await textOnceItHas(web, 'page_log', 'the worker ran');
  expect(heard).toEqual(expect.arrayContaining(['page', 'worker']));
  for (const what of ['tab', 'page', 'worker'])
    expect(logged).toHaveBeenCalledWith(expect.stringContaining(`broken for a ${what}`));
});

test('closing a tab disposes what it owns, once', async () => {
  await web.open('<p>Hello</p>');
  const { id, state } = web.runtime.tabs.current(web.caller);
  const disposals = [state.emulation, state.debugging, state.measurements].map((part) => vi.spyOn(part, 'dispose'));
  await web.text('tabs', { action: 'close', tab_id: id });
  await expect.poll(() => disposals.map((spy) => spy.mock.calls.length)).toEqual([1, 1, 1]);
});
