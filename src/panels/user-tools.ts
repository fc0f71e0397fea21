import type { Runtime } from '../runtime/runtime';
import type { CallOptions } from '../tools/dispatcher';
import { USER } from './callers';

/** Calls tools on behalf of the user, who needs no approval. A tool's error is thrown. */
export class UserTools {
  constructor(
    private readonly runtime: Runtime,
    private readonly addresses?: { remember(url: string): void },
  ) {}

  async call(tool: string, args: object, options: Partial<CallOptions> = {}) {
    const result = await this.runtime.dispatcher.dispatch(tool, args, { ...options, caller: USER });
    if (result.isError) throw result.error;
    return result;
  }

  /** Also adds the URL to the recent addresses, unless it contains a secret. */
  async navigate(where: { url: string } | { action: string }, tabId?: number, signal?: AbortSignal): Promise<void> {
    await this.call('navigate', { ...where, tab_id: tabId }, { signal });
    if ('url' in where && this.runtime.secrets.maskText(where.url) === where.url) this.addresses?.remember(where.url);
  }
}
