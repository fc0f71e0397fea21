import { clip } from '../../base/text';
import type { MockResponse } from '../../monitors/mocks';
import type { RequestRecord } from '../../protocol/monitor';
import type { MockInfo } from '../../protocol/panels';
import { USER } from './callers';
import type { Host } from './host';

/** Everyone's mocks and blocks. */
export function activeMocks({ runtime }: Host): MockInfo[] {
  return runtime.monitors.rules().map(({ id, action, url, status, har }) => ({
    id,
    pattern: clip(url, 300),
    answer: action === 'block' ? undefined : String(status ?? har ?? action),
  }));
}

/** Mocks the request's address and method, or without a response blocks its address, in the request's tab and the window's own. */
export async function intercept(
  { runtime, focus }: Host,
  request: RequestRecord,
  response?: MockResponse,
): Promise<void> {
  const scope = runtime.monitors.scope(USER);
  // In a glob, the address's own asterisks would match anything.
  const url = request.url.includes('*') ? `re:^${request.url.replace(/[^\w/:=&%-]/g, '\\$&')}$` : request.url;
  scope.cover(focus.requireTab(request.tabId));
  await (response
    ? scope.mocks.mock({ url, method: request.method || undefined }, response)
    : scope.mocks.block({ url }));
}
