import { ignore } from '../base/errors';
import type { Browser } from '../browser/browser';
import type { Frame } from '../browser/frames';
import { PageLoad } from './navigation';
import { Operation } from './operation';

/** Works in an empty page of an origin, in a tab that is closed afterwards. No server is asked for anything. */
export async function inBlankPage<T>(
  op: Operation,
  browser: Browser,
  origin: string,
  work: (op: Operation, frame: Frame) => Promise<T>,
): Promise<T> {
  const tab = await browser.openTab({ background: true, browserContextId: op.tab.contextId });
  try {
    const interceptor = tab.state.interceptor;
    const respond = {
      responseCode: 200,
      responseHeaders: [{ name: 'content-type', value: 'text/html' }],
      body: btoa('<html>'),
    };
    await Promise.all([
      tab.ready,
      interceptor.add({ onRequest: () => ({ respond }) }).ready,
      interceptor.bypassServiceWorkers(tab, true),
    ]);
    const own = new Operation(tab, {
      signal: op.signal,
      sites: op.sites,
      deadline: performance.now() + op.remaining(),
    });
    await new PageLoad(own, 'domcontentloaded').open(origin);
    return await work(own, tab.frames.main);
  } finally {
    const page = browser.list().find(({ id }) => id === tab.id);
    if (page) await browser.closePage(page).catch(ignore);
  }
}
