import { clip } from '../../base/text';
import type { MockResponse } from '../../network/mocks';
import type { RequestRecord } from '../../protocol/monitor';
import type { MockInfo } from '../../protocol/panels';
import type { Host } from './host';

/** Everyone's mocks and blocks. */
export function activeMocks({ runtime }: Host): MockInfo[] {
  return runtime.monitors.rules().map(({ id, action, url, status, har }) => ({
    id,
    pattern: clip(url, 300),
    answer: action === 'block' ? undefined : String(status ?? har ?? action),
  }));
}

/** In the request's own tab, mocks its address and method; without a response, blocks its address. */
export async function intercept(
  { runtime, focus }: Host,
  request: RequestRecord,
  response?: MockResponse,
): Promise<void> {
  const mocks = runtime.monitors.mocksOf(focus.requireTab(request.tabId));
  const rule = { url: request.url, exact: true };
  await (response ? mocks.mock({ ...rule, method: request.method || undefined }, response) : mocks.block(rule));
}
