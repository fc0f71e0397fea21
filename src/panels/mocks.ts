import { clip } from '../base/text';
import type { Tab } from '../browser/tab';
import type { MockResponse } from '../network/mocks';
import type { RequestRecord } from '../protocol/monitor';
import type { MockInfo } from '../protocol/panels';
import type { Runtime } from '../runtime/runtime';

/** Everyone's mocks and blocks. */
export function activeMocks(runtime: Runtime): MockInfo[] {
  return runtime.network.list().map(({ id, action, url, status, har }) => ({
    id,
    pattern: clip(url, 300),
    answer: action === 'block' ? undefined : String(status ?? har ?? action),
  }));
}

/** Mocks the request's URL and method in the tab. Without a response, blocks the URL. */
export async function intercept(
  runtime: Runtime,
  tab: Tab,
  request: RequestRecord,
  response?: MockResponse,
): Promise<void> {
  const mocks = runtime.network.mocksOf(tab);
  const rule = { url: request.url, exact: true };
  await (response ? mocks.mock({ ...rule, method: request.method || undefined }, response) : mocks.block(rule));
}
